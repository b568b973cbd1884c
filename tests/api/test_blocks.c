/* The block reader, with so little memory that small values take all of its ways. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/io.h"
#include "base/slice.h"
#include "support/harness.h"
#include "tenlode/blocks.h"

#define TEXT_ROOM 700

/* A file whose reads are counted, and which keeps no chunks that could hide a second one. */
typedef struct watched {
    buffer content;
    uint64_t bytes_read;
    tenlode_file *file;
} watched;

static int32_t size_of_content(void *context, uint64_t *size)
{
    *size = ((watched *)context)->content.size;
    return 0;
}

static int32_t read_content(void *context, uint64_t offset, void *dst, uint64_t size)
{
    watched *w = context;
    w->bytes_read += size;
    memcpy(dst, w->content.bytes + offset, size);
    return 0;
}

static tenlode_node watch(watched *w, tenlode_file *written)
{
    *w = (watched){0};
    assert_ok(tenlode_close(written, &test_error));
    assert_ok(io_load(scratch_path("blocks.h5"), UINT32_MAX, &w->content, &test_error));
    const tenlode_io io = TENLODE_IO(.context = w, .size = size_of_content, .read = read_content);
    assert_ok(tenlode_open("watched", TENLODE_READ,
                           &TENLODE_OPEN_OPTIONS(.io = &io, .cache_memory = 1), &w->file,
                           &test_error));
    return tenlode_root(w->file);
}

static void unwatch(watched *w)
{
    tenlode_discard(w->file);
    buffer_free(&w->content);
}

static tenlode_file *create(void)
{
    tenlode_file *file;
    assert_ok(tenlode_open(scratch_path("blocks.h5"), TENLODE_REPLACE,
                           &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC), &file,
                           &test_error));
    return file;
}

static uint64_t number_at(uint64_t index)
{
    return next_random(&index);
}

/* Most are short, and a run of them is long. */
static tenlode_text text_at(uint64_t index, char room[TEXT_ROOM])
{
    const int width = index % 256 < 32 ? TEXT_ROOM - 1 : (int)(index % 7);
    return (tenlode_text){room, (uint64_t)snprintf(room, TEXT_ROOM, "%*u", width, (unsigned)index)};
}

static void write_value(tenlode_file *file, const char *path, tenlode_dtype dtype, uint32_t rank,
                        const uint64_t *shape, const uint64_t *chunk)
{
    uint64_t count;
    assert_true(checked_count(rank, shape, &count));
    uint64_t *numbers = calloc(count, sizeof *numbers);
    tenlode_text *texts = calloc(count, sizeof *texts);
    char *rooms = malloc(count * TEXT_ROOM);
    if (!numbers || !texts || !rooms)
        abort();
    for (uint64_t i = 0; i < count; i++) {
        numbers[i] = number_at(i);
        if (dtype == TENLODE_STRING)
            texts[i] = text_at(i, rooms + i * TEXT_ROOM);
    }
    const bool is_text = dtype == TENLODE_STRING;
    assert_ok(tenlode_write(
        tenlode_root(file), path,
        &(tenlode_tensor){dtype, rank, shape, is_text ? (void *)texts : (void *)numbers},
        &TENLODE_WRITE_OPTIONS(.chunk = chunk, .deflate = chunk && !is_text), &test_error));
    free(numbers);
    free(texts);
    free(rooms);
}

static uint64_t index_of(const tenlode_block *block, const uint64_t *shape, uint64_t position)
{
    uint64_t index = 0, pitch = 1;
    for (uint32_t axis = block->rank; axis-- > 0; pitch *= shape[axis]) {
        index +=
            (block->box[axis].start + position % block->box[axis].count * block->box[axis].step) *
            pitch;
        position /= block->box[axis].count;
    }
    return index;
}

static void assert_text(const tenlode_text *got, uint64_t index)
{
    char room[TEXT_ROOM];
    assert_int_equal(got->size, text_at(index, room).size);
    assert_string_equal(got->bytes, room);
}

/* Every element comes once and is right. Gives the most bytes that a block had. */
static uint64_t check_blocks(tenlode_blocks *reader, tenlode_dtype dtype, const uint64_t *shape,
                             uint64_t total, bool is_in_order)
{
    static bool is_met[1 << 17];
    uint64_t least_index = 0, largest = 0;
    const tenlode_block *block;
    memset(is_met, 0, sizeof is_met);
    for (assert_ok(tenlode_blocks_next(reader, &block, &test_error)); block->count;
         assert_ok(tenlode_blocks_next(reader, &block, &test_error))) {
        uint64_t bytes = block->count * tenlode_dtype_size(dtype);
        assert_int_equal(block->count, slice_count(block->rank, block->box));
        assert_int_equal(block->left, total -= block->count);
        for (uint64_t i = 0; i < block->count; i++) {
            const uint64_t index = index_of(block, shape, i);
            assert_false(is_met[index] || (is_in_order && index < least_index));
            is_met[index] = true;
            least_index = index;
            if (dtype == TENLODE_STRING) {
                assert_text((const tenlode_text *)block->elements + i, index);
                bytes += ((const tenlode_text *)block->elements)[i].size;
            } else {
                assert_int_equal(((const uint64_t *)block->elements)[i], number_at(index));
            }
            if (block->second)
                assert_int_equal(((const uint64_t *)block->second)[i], number_at(index));
        }
        largest = max_u64(largest, bytes);
    }
    assert_int_equal(total, 0);
    return largest;
}

static void try_random_value(uint64_t seed)
{
    const uint32_t rank = 1 + (uint32_t)(next_random(&seed) % 3);
    const tenlode_dtype dtype = next_random(&seed) % 3 ? TENLODE_U64 : TENLODE_STRING;
    const bool is_sliced = next_random(&seed) % 2;
    uint64_t shape[3], chunks[2][3];
    tenlode_range slice[3];
    for (uint32_t axis = 0; axis < rank; axis++) {
        shape[axis] = 1 + next_random(&seed) % (rank == 1 ? 900 : rank == 2 ? 40 : 12);
        for (int side = 0; side < 2; side++)
            chunks[side][axis] = next_random(&seed) % 3 ? 1 + next_random(&seed) % shape[axis] : 1;
        const uint64_t start = is_sliced ? next_random(&seed) % shape[axis] / 3 : 0;
        const uint64_t step = is_sliced ? 1 + next_random(&seed) % 3 : 1;
        slice[axis] = (tenlode_range){start, ceil_div(shape[axis] - start, step), step};
    }
    tenlode_file *file = create();
    write_value(file, "x", dtype, rank, shape, next_random(&seed) % 5 ? chunks[0] : NULL);
    write_value(file, "y", TENLODE_U64, rank, shape, next_random(&seed) % 3 ? chunks[1] : NULL);
    watched w;
    tenlode_node x, y;
    const tenlode_node root = watch(&w, file);
    assert_ok(tenlode_find(root, "x", &x, &test_error));
    assert_ok(tenlode_find(root, "y", &y, &test_error));
    for (int way = 0; way < 3; way++) {
        const tenlode_blocks_options options =
            TENLODE_BLOCKS_OPTIONS(.flags =
                                       way == 1 ? TENLODE_BLOCKS_ANY_ORDER : TENLODE_BLOCKS_VERIFY,
                                   .slice = slice, .slice_rank = rank,
                                   .memory = (dtype == TENLODE_STRING ? 4096U : 256U)
                                             << next_random(&seed) % 6);
        tenlode_blocks *reader;
        const tenlode_block *block;
        assert_ok(way == 2 ? tenlode_blocks_open_pair(x, &options, y, NULL, &reader, &test_error)
                           : tenlode_blocks_open(x, NULL, &options, &reader, &test_error));
        assert_ok(tenlode_blocks_next(reader, &block, &test_error));
        tenlode_blocks_rewind(reader);
        check_blocks(reader, dtype, shape, slice_count(rank, slice), way == 0);
        tenlode_blocks_close(reader);
    }
    unwatch(&w);
}

static void any_storage_gives_each_element_once(void **state)
{
    (void)state;
    const char *seeds = getenv("TENLODE_SEEDS");
    for (uint64_t seed = 0; seed < (seeds ? strtoull(seeds, NULL, 10) : 120); seed++)
        try_random_value(seed);
}

/* Gives how many times over the file was read. */
static double read_long_columns(bool as_pair)
{
    enum { MEMORY = 64 << 10 };
    const uint64_t shape[] = {1024, 96};
    tenlode_file *file = create();
    write_value(file, "x", TENLODE_U64, 2, shape, (uint64_t[]){1024, 1});
    if (as_pair)
        write_value(file, "y", TENLODE_U64, 2, shape, (uint64_t[]){8, 96});
    watched w;
    tenlode_node x, y;
    tenlode_blocks *reader;
    const tenlode_node root = watch(&w, file);
    const tenlode_blocks_options options = TENLODE_BLOCKS_OPTIONS(.memory = MEMORY);
    assert_ok(tenlode_find(root, "x", &x, &test_error));
    assert_ok(tenlode_find(root, as_pair ? "y" : "x", &y, &test_error));
    assert_ok(as_pair ? tenlode_blocks_open_pair(y, &options, x, NULL, &reader, &test_error)
                      : tenlode_blocks_open(x, NULL, &options, &reader, &test_error));
    assert_true(check_blocks(reader, TENLODE_U64, shape, shape[0] * shape[1], !as_pair) <= MEMORY);
    tenlode_blocks_close(reader);
    const double times = (double)w.bytes_read / (double)w.content.size;
    unwatch(&w);
    return times;
}

static void rows_out_of_long_columns_read_the_file_once(void **state)
{
    (void)state;
    assert_true(read_long_columns(false) < 3);
    assert_true(read_long_columns(true) < 3);
}

static void long_strings_come_in_blocks_that_fit(void **state)
{
    (void)state;
    enum { MEMORY = 8 << 10 };
    const uint64_t shape[] = {40, 50};
    tenlode_file *file = create();
    write_value(file, "x", TENLODE_STRING, 2, shape, NULL);
    watched w;
    tenlode_blocks *reader;
    assert_ok(tenlode_blocks_open(watch(&w, file), "x", &TENLODE_BLOCKS_OPTIONS(.memory = MEMORY),
                                  &reader, &test_error));
    assert_true(check_blocks(reader, TENLODE_STRING, shape, 2000, true) <= MEMORY / 2);
    tenlode_blocks_close(reader);
    unwatch(&w);
}

typedef struct inner {
    uint64_t pair[2];
    tenlode_sequence names;
} inner;

typedef struct record {
    tenlode_text text;
    inner inner;
    uint64_t number;
} record;

static tenlode_type *make_type(tenlode_type_spec spec)
{
    tenlode_type *type;
    assert_ok(tenlode_type_make(&spec, &type, &test_error));
    return type;
}

static tenlode_type *make_record_type(void)
{
    tenlode_type *pair =
        make_type(TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_ARRAY, .dtype = TENLODE_U64,
                                    .shape = (uint64_t[]){2}, .count = 1));
    tenlode_type *names = make_type(TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_SEQUENCE,
                                                      .base = tenlode_type_of(TENLODE_STRING)));
    const tenlode_field parts[] = {{"pair", offsetof(inner, pair), pair},
                                   {"names", offsetof(inner, names), names}};
    tenlode_type *middle =
        make_type(TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_RECORD, .fields = parts, .count = 2,
                                    .size = sizeof(inner)));
    const tenlode_field fields[] = {
        {"text", offsetof(record, text), tenlode_type_of(TENLODE_STRING)},
        {"inner", offsetof(record, inner), middle},
        {"number", offsetof(record, number), tenlode_type_of(TENLODE_U64)}};
    tenlode_type *whole =
        make_type(TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_RECORD, .fields = fields,
                                    .count = 3, .size = sizeof(record)));
    tenlode_free(pair);
    tenlode_free(names);
    tenlode_free(middle);
    return whole;
}

static void check_field(tenlode_blocks *reader, const char *name, uint64_t total)
{
    const tenlode_block *block;
    uint64_t index = 0;
    for (assert_ok(tenlode_blocks_next(reader, &block, &test_error)); block->count;
         assert_ok(tenlode_blocks_next(reader, &block, &test_error))) {
        for (uint64_t i = 0; i < block->count; i++, index++) {
            if (strcmp(name, "text") == 0) {
                assert_text((const tenlode_text *)block->elements + i, index);
            } else if (strcmp(name, "names") == 0) {
                const tenlode_sequence *names = (const tenlode_sequence *)block->elements + i;
                assert_int_equal(names->count, index % 3);
                for (uint64_t k = 0; k < names->count; k++)
                    assert_text((const tenlode_text *)names->items + k, k);
            } else {
                assert_int_equal(((const uint64_t *)block->elements)[i], number_at(index));
            }
        }
        assert_int_equal(block->left, total - index);
    }
    assert_int_equal(index, total);
}

static void check_fields(uint64_t memory)
{
    enum { COUNT = 300 };
    static char rooms[COUNT][TEXT_ROOM];
    static record records[COUNT];
    tenlode_text texts[COUNT];
    for (uint64_t i = 0; i < COUNT; i++) {
        texts[i] = text_at(i, rooms[i]);
        records[i] = (record){
            texts[i], {{number_at(2 * i), number_at(2 * i + 1)}, {texts, i % 3}}, number_at(i)};
    }
    tenlode_type *type = make_record_type();
    tenlode_file *file = create();
    assert_ok(tenlode_write_typed(tenlode_root(file), "x",
                                  &(tenlode_elements){type, 1, (uint64_t[]){COUNT}, records}, NULL,
                                  &test_error));
    watched w;
    tenlode_blocks *reader;
    const tenlode_field *field;
    assert_ok(tenlode_blocks_open(
        watch(&w, file), "x",
        &TENLODE_BLOCKS_OPTIONS(.flags = TENLODE_BLOCKS_BY_FIELD, .type = type, .memory = memory),
        &reader, &test_error));
    const char *const names[] = {"text", "pair", "names", "number"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_ok(tenlode_blocks_next_field(reader, &field, &test_error));
        assert_string_equal(field->name, names[i]);
        for (int round = 0; round < 2; round++, tenlode_blocks_rewind(reader))
            check_field(reader, names[i], i == 1 ? 2 * COUNT : COUNT);
    }
    assert_ok(tenlode_blocks_next_field(reader, &field, &test_error));
    assert_null(field);
    check_field(reader, "", 0);
    tenlode_blocks_close(reader);
    tenlode_free(type);
    unwatch(&w);
}

static void records_come_field_by_field(void **state)
{
    (void)state;
    check_fields(0);
    check_fields(16 << 10);
}

static void all_is_right_without_a_scratch_file(void **state)
{
    (void)state;
    setenv("TMPDIR", scratch_path("missing"), 1);
    assert_true(read_long_columns(false) > 10);
    check_fields(16 << 10);
    unsetenv("TMPDIR");
}

static void wrong_calls_are_refused(void **state)
{
    (void)state;
    tenlode_file *file = create();
    write_value(file, "x", TENLODE_U64, 1, (uint64_t[]){3}, NULL);
    write_value(file, "y", TENLODE_U64, 1, (uint64_t[]){4}, NULL);
    tenlode_node x, y;
    tenlode_blocks *reader;
    const tenlode_field *field;
    assert_ok(tenlode_find(tenlode_root(file), "x", &x, &test_error));
    assert_ok(tenlode_find(tenlode_root(file), "y", &y, &test_error));
    assert_fails(tenlode_blocks_open_pair(x, NULL, y, NULL, &reader, &test_error),
                 TENLODE_ERR_SHAPE, "/x: the other value of the pair has another shape");
    assert_fails(tenlode_blocks_open(x, "/", NULL, &reader, &test_error), TENLODE_ERR_TYPE,
                 "neither a tensor nor an attribute");
    assert_fails(tenlode_blocks_open(x, NULL,
                                     &TENLODE_BLOCKS_OPTIONS(.rows = &(tenlode_indices){NULL, 2}),
                                     &reader, &test_error),
                 TENLODE_ERR_ARGUMENT, "its items are NULL");
    assert_ok(tenlode_blocks_open(x, NULL, NULL, &reader, &test_error));
    assert_fails(tenlode_blocks_next_field(reader, &field, &test_error), TENLODE_ERR_ARGUMENT,
                 "a type of records");
    tenlode_blocks_close(reader);
    tenlode_discard(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_storage_gives_each_element_once),
        cmocka_unit_test(rows_out_of_long_columns_read_the_file_once),
        cmocka_unit_test(long_strings_come_in_blocks_that_fit),
        cmocka_unit_test(records_come_field_by_field),
        cmocka_unit_test(wrong_calls_are_refused),
        cmocka_unit_test(all_is_right_without_a_scratch_file)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
