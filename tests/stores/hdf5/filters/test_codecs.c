/* Every codec undoes its own work, and survives damaged streams and parameters. */
#include <stdlib.h>
#include <string.h>

#include "stores/filter_settle.h"
#include "stores/hdf5/filters/pipeline.h"
#include "support/harness.h"

#define FILTER(NAME, ...)                                                                          \
    {                                                                                              \
        TENLODE_FILTER_ID_##NAME, false, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t),     \
            (const uint32_t[]){__VA_ARGS__}, NULL                                                  \
    }

static const tenlode_filter lossless[] = {
    FILTER(DEFLATE, 0),
    FILTER(DEFLATE, 6),
    FILTER(SHUFFLE, 0),
    FILTER(FLETCHER32, 0),
    FILTER(LZF, 0),
    FILTER(ZSTD, 1),
    FILTER(LZ4, 0),
    FILTER(LZ4, 100),
    FILTER(BZIP2, 1),
    FILTER(BLOSC, 0, 0, 0, 0, 5, 1, 0),
    FILTER(BLOSC, 0, 0, 0, 0, 1, 2, 1),
    FILTER(BITSHUFFLE, 0),
    FILTER(BITSHUFFLE, 8, 2),
    FILTER(BITSHUFFLE, 0, 2),
    FILTER(BITSHUFFLE, 64, 3, 1),
    FILTER(SZIP, 32, 8),
    FILTER(SZIP, 4, 10),
    FILTER(NBIT, 0),
    FILTER(SCALE_OFFSET, 2, 0),
};

typedef struct trial {
    uint64_t seed;
    arena memory;
    pipeline_scratch scratch;
    tenlode_filter filters[2];
    hdf5_pipeline pipeline;
    uint8_t *chunk, *stored;
    size_t size, stored_size;
    uint32_t skip_mask;
} trial;

/* An integer of 1 to 8 bytes. For n-bit, its top bit is unused. */
static const tenlode_type *random_type(trial *t, bool is_narrow)
{
    static const tenlode_dtype dtypes[] = {TENLODE_U8, TENLODE_I16, TENLODE_U32, TENLODE_I64};
    const uint32_t size_log = (uint32_t)(next_random(&t->seed) % 4);
    const tenlode_type_spec spec = {
        .type_class = TENLODE_CLASS_INTEGER,
        .dtype = dtypes[size_log],
        .size = 1u << size_log,
        .byte_order = next_random(&t->seed) % 2 ? TENLODE_BIG_ENDIAN : TENLODE_LITTLE_ENDIAN,
        .bits = is_narrow ? &(tenlode_bits){.precision = (8u << size_log) - 1} : NULL};
    const tenlode_type *type;
    assert_ok(type_build(&spec, &t->memory, &type, &test_error));
    return type;
}

/* The buffers have no byte to spare, so that a sanitizer sees any step outside them. */
static void encode_random_chunk(trial *t, const tenlode_filter *filter)
{
    const bool is_narrow = filter->id == TENLODE_FILTER_ID_NBIT;
    const uint64_t count = 1 + next_random(&t->seed) % (next_random(&t->seed) % 3 ? 70 : 9000);
    const uint8_t mask = (uint8_t)((1u << next_random(&t->seed) % (is_narrow ? 8 : 9)) - 1);
    t->filters[0] = *filter;
    t->filters[0].is_optional = next_random(&t->seed) % 2;
    t->filters[1] = lossless[next_random(&t->seed) % 8];
    store_value value = {.type = random_type(t, is_narrow),
                         .rank = 1,
                         .chunk = {count},
                         .filters = t->filters,
                         .filter_count = 1 + (next_random(&t->seed) % 4 == 0)};
    assert_ok(filters_settle(&value, NULL, &t->memory, &test_error));
    t->pipeline = (hdf5_pipeline){value.filter_count, value.filters};
    t->size = (size_t)count * value.type->size;
    assert_non_null(t->chunk = malloc(t->size));
    for (size_t i = 0; i < t->size; i++)
        t->chunk[i] = (uint8_t)next_random(&t->seed) & mask;

    const uint8_t *stored;
    assert_ok(pipeline_encode(&t->pipeline, &t->scratch, t->chunk, t->size, &stored,
                              &t->stored_size, &t->skip_mask, &test_error));
    assert_non_null(t->stored = malloc(t->stored_size));
    memcpy(t->stored, stored, t->stored_size);
}

static tenlode_status decode(trial *t, size_t size)
{
    const uint8_t *decoded;
    uint8_t *dst = malloc(size);
    assert_non_null(dst);
    const tenlode_status status =
        pipeline_decode(&t->pipeline, t->skip_mask, &t->scratch, t->stored, t->stored_size, dst,
                        size, &decoded, &test_error);
    const bool is_same = status == TENLODE_OK && size == t->size && !memcmp(dst, t->chunk, size);
    free(dst);
    return status != TENLODE_OK ? status : is_same ? TENLODE_OK : TENLODE_ERR_RANGE;
}

static void for_random_chunks(void (*check)(trial *))
{
    const char *seeds = getenv("TENLODE_SEEDS");
    trial t = {.seed = 1};
    for (size_t i = 0; i < (seeds ? strtoul(seeds, NULL, 10) : 60) * COUNT_OF(lossless); i++) {
        encode_random_chunk(&t, &lossless[i % COUNT_OF(lossless)]);
        check(&t);
        free(t.chunk);
        free(t.stored);
        arena_reset(&t.memory);
    }
    arena_free(&t.memory);
    pipeline_scratch_free(&t.scratch);
}

static void check_sizes(trial *t)
{
    assert_ok(decode(t, t->size));
    assert_int_equal(decode(t, t->size + 8), TENLODE_ERR_CORRUPT);
    if (t->size > 8)
        assert_int_equal(decode(t, t->size - 8), TENLODE_ERR_CORRUPT);
}

static void a_chunk_comes_back_at_its_own_size_alone(void **state)
{
    (void)state;
    for_random_chunks(check_sizes);
}

/* Some streams end in a spare byte, so a cut may do no harm. It never gives other values. */
static void check_cut(trial *t)
{
    if (t->stored_size == 1)
        return;
    t->stored_size -= 1 + next_random(&t->seed) % (t->stored_size - 1);
    assert_non_null(t->stored = realloc(t->stored, t->stored_size));
    const tenlode_status status = decode(t, t->size);
    assert_true(status == TENLODE_ERR_CORRUPT || status == TENLODE_OK);
}

static void a_stream_that_is_cut_short_is_an_error(void **state)
{
    (void)state;
    for_random_chunks(check_cut);
}

/* Most codecs have no checksum, so other values may come. */
static void check_damage(trial *t)
{
    const tenlode_filter *filter = &t->pipeline.filters[0];
    for (int round = 0; round < 6; round++) {
        const uint64_t choice = next_random(&t->seed), number = next_random(&t->seed);
        if (choice % 3 == 0 && filter->parameter_count)
            ((uint32_t *)filter->parameters)[choice / 3 % filter->parameter_count] =
                (uint32_t)(number >> 8) >> number % 32;
        else
            t->stored[choice / 3 % min_u64(t->stored_size, choice % 3 == 1 ? 24 : SIZE_MAX)] =
                (uint8_t)number;
        const tenlode_status status = decode(t, t->size);
        assert_true(status == TENLODE_ERR_CORRUPT || status == TENLODE_ERR_UNSUPPORTED ||
                    status == TENLODE_ERR_RANGE || status == TENLODE_OK);

        const uint8_t *stored;
        size_t size;
        uint32_t mask;
        if (round == 5 && filter->id != TENLODE_FILTER_ID_ZSTD)
            assert_int_not_equal(pipeline_encode(&t->pipeline, &t->scratch, t->chunk, t->size,
                                                 &stored, &size, &mask, &test_error),
                                 TENLODE_ERR_MEMORY);
    }
}

static void damaged_bytes_and_parameters_stay_within_bounds(void **state)
{
    (void)state;
    for_random_chunks(check_damage);
}

static void settling_twice_changes_nothing(void **state)
{
    (void)state;
    arena memory = {0};
    for (const tenlode_filter *f = lossless; f < lossless + COUNT_OF(lossless); f++) {
        store_value value = {.type = tenlode_type_of(TENLODE_I32),
                             .rank = 2,
                             .chunk = {7, 30},
                             .filters = f,
                             .filter_count = 1};
        assert_ok(filters_settle(&value, &(int32_t){-5}, &memory, &test_error));
        const tenlode_filter once = value.filters[0];
        assert_ok(filters_settle(&value, &(int32_t){-5}, &memory, &test_error));
        assert_int_equal(value.filters[0].parameter_count, once.parameter_count);
        assert_true(
            !memcmp(value.filters[0].parameters, once.parameters, 4 * once.parameter_count));
        assert_false(filters_are_lossy(value.filters, 1));
    }
    arena_free(&memory);
}

static void impossible_parameters_are_named(void **state)
{
    (void)state;
    const struct {
        tenlode_filter filter;
        const char *words;
    } cases[] = {
        {FILTER(DEFLATE, 10), "deflate level 10 is not from 0 to 9"},
        {FILTER(SZIP, 32, 7), "even number of pixels"},
        {FILTER(BITSHUFFLE, 12), "multiple of 8"},
        {FILTER(BLOSC, 0, 0, 0, 0, 5, 3), "blosc shuffle 3"},
        {FILTER(SCALE_OFFSET, 0, 2), "scale-offset for integers"},
        {FILTER(SCALE_OFFSET, 2, 33), "bits 33"},
    };
    arena memory = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        store_value value = {.type = tenlode_type_of(TENLODE_I32),
                             .rank = 1,
                             .chunk = {64},
                             .filters = &cases[i].filter,
                             .filter_count = 1};
        assert_fails(filters_settle(&value, NULL, &memory, &test_error), TENLODE_ERR_ARGUMENT,
                     cases[i].words);
    }
    arena_free(&memory);
}

static void filters_are_chosen_by_name_and_level(void **state)
{
    (void)state;
    tenlode_filter f;
    uint32_t parameters[FILTER_PARSED_PARAMETERS];
    assert_ok(filter_parse("None", &f, parameters, &test_error));
    assert_int_equal(f.id, 0);
    assert_ok(filter_parse("BLOSC:7", &f, parameters, &test_error));
    assert_int_equal(f.id, TENLODE_FILTER_ID_BLOSC);
    assert_int_equal(f.parameters[BLOSC_AT_LEVEL], 7);
    assert_ok(filter_parse("bitshuffle:5", &f, parameters, &test_error));
    assert_memory_equal(f.parameters, ((uint32_t[]){0, BITSHUFFLE_ZSTD, 5}), 4 * f.parameter_count);

    static const char *const refused[][2] = {
        {"", "no filter ''"},        {"lz", "no filter 'lz'"},
        {"lzf:1", "takes no level"}, {"zstd:", "from 1 to 22"},
        {"zstd:23", "not '23'"},     {"deflate:-1", "from 0 to 9"},
        {"deflate:1x", "not '1x'"},  {"deflate:4294967297", "from 0 to 9"}};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_fails(filter_parse(refused[i][0], &f, parameters, &test_error), TENLODE_ERR_ARGUMENT,
                     refused[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chunk_comes_back_at_its_own_size_alone),
        cmocka_unit_test(a_stream_that_is_cut_short_is_an_error),
        cmocka_unit_test(damaged_bytes_and_parameters_stay_within_bounds),
        cmocka_unit_test(settling_twice_changes_nothing),
        cmocka_unit_test(impossible_parameters_are_named),
        cmocka_unit_test(filters_are_chosen_by_name_and_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
