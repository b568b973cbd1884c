/* Virtual tensors that we define, read in the transaction that made them and after it. */
#include "support/harness.h"
#include "tenlode/storage.h"

#define SLAB(...)                                                                                  \
    {                                                                                              \
        TENLODE_REGION_SLABS, 1, 1, NULL, &(const tenlode_span)                                    \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define ALL                                                                                        \
    {                                                                                              \
        TENLODE_REGION_ALL, 0, 0, NULL, NULL                                                       \
    }

static tenlode_file *open_scratch(tenlode_mode mode, tenlode_backend backend, uint32_t flags)
{
    tenlode_file *file;
    assert_ok(tenlode_open(
        scratch_path("virtual.h5"), mode,
        &TENLODE_OPEN_OPTIONS(.flags = flags | TENLODE_OPEN_NO_SYNC, .backend = backend), &file,
        &test_error));
    return file;
}

static tenlode_status define(tenlode_node root, const char *path, const tenlode_mapping *mappings,
                             uint64_t count)
{
    const tenlode_elements six = {tenlode_type_of(TENLODE_I32), 1, (uint64_t[]){6}, NULL};
    return tenlode_define_virtual(root, path, &six, mappings, count,
                                  &TENLODE_WRITE_OPTIONS(.fill = &(int32_t){-1}), &test_error);
}

static void assert_reads(tenlode_file *file, const char *path, const int32_t want[6])
{
    int32_t got[6];
    assert_ok(tenlode_read(tenlode_root(file), path, TENLODE_I32, got, 6, NULL, &test_error));
    assert_memory_equal(got, want, sizeof got);
}

static void sources_in_the_same_file_are_read_while_it_is_written(void **state)
{
    const tenlode_backend backend = *(tenlode_backend *)*state;
    const int32_t inner[] = {1, -1, 2, -1, 3, -1}, outer[] = {2, -1, 3, -1, -1, -1};
    tenlode_file *file = open_scratch(TENLODE_REPLACE, backend, 0);
    const tenlode_node root = tenlode_root(file);
    const tenlode_elements three = {tenlode_type_of(TENLODE_I8), 1, (uint64_t[]){3},
                                    (int8_t[]){1, 2, 3}};
    assert_ok(define(root, "inner", &(tenlode_mapping){".", "x", ALL, SLAB(0, 2, 3, 1)}, 1));
    assert_ok(define(root, "outer",
                     &(tenlode_mapping){".", "/inner", SLAB(2, 1, 1, 3), SLAB(0, 1, 3, 1)}, 1));
    assert_ok(tenlode_write_typed(root, "x", &three, NULL, &test_error));
    assert_reads(file, "outer", outer);
    assert_reads(file, "inner", inner);
    assert_ok(tenlode_close(file, &test_error));

    file =
        open_scratch(TENLODE_READ, TENLODE_BACKEND_DIRECT + TENLODE_BACKEND_LIBHDF5 - backend, 0);
    assert_reads(file, "outer", outer);
    tenlode_discard(file);
}

static void a_missing_source_is_fill_values_only_on_request(void **state)
{
    const tenlode_backend backend = *(tenlode_backend *)*state;
    const tenlode_mapping mappings[] = {{"gone.h5", "x", ALL, SLAB(0, 1, 1, 3)},
                                        {".", "gone", ALL, SLAB(3, 1, 1, 3)}};
    tenlode_file *file = open_scratch(TENLODE_REPLACE, backend, 0);
    int32_t got[6];
    assert_ok(define(tenlode_root(file), "v", mappings, 2));
    assert_fails(tenlode_read(tenlode_root(file), "v", TENLODE_I32, got, 6, NULL, &test_error),
                 TENLODE_ERR_NOT_FOUND, "virtual source gone.h5:x");
    assert_ok(tenlode_close(file, &test_error));

    file = open_scratch(TENLODE_READ, backend, TENLODE_OPEN_FILL_MISSING);
    assert_reads(file, "v", (int32_t[]){-1, -1, -1, -1, -1, -1});
    tenlode_discard(file);
}

static void impossible_mappings_are_refused(void **state)
{
    (void)state;
    const struct {
        tenlode_mapping mapping;
        const char *words;
    } cases[] = {
        {{NULL, "x", ALL, ALL}, "its file is empty"},
        {{"100%.h5", "x", ALL, ALL}, "must be doubled"},
        {{"%b.h5", "x", ALL, ALL}, "target of unlimited blocks"},
        {{".", "x", SLAB(0, 1, 1, 5), ALL}, "its source has 5 elements, and its target 6"},
        {{".", "x", ALL, SLAB(4, 1, 1, 3)}, "index 6 on axis 0"},
        {{".", "x", SLAB(0, 1, TENLODE_UNLIMITED, 1), ALL}, "only one of"},
        {{".", "x", ALL, {TENLODE_REGION_POINTS, 1, 1, (uint64_t[]){0}, NULL}}, "points"},
    };
    tenlode_file *file = open_scratch(TENLODE_REPLACE, TENLODE_BACKEND_DIRECT, 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(define(tenlode_root(file), "v", &cases[i].mapping, 1), TENLODE_ERR_ARGUMENT,
                     cases[i].words);
    tenlode_discard(file);
}

int main(void)
{
    static tenlode_backend direct = TENLODE_BACKEND_DIRECT, libhdf5 = TENLODE_BACKEND_LIBHDF5;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(sources_in_the_same_file_are_read_while_it_is_written, &direct),
        cmocka_unit_test_prestate(sources_in_the_same_file_are_read_while_it_is_written, &libhdf5),
        cmocka_unit_test_prestate(a_missing_source_is_fill_values_only_on_request, &direct),
        cmocka_unit_test_prestate(a_missing_source_is_fill_values_only_on_request, &libhdf5),
        cmocka_unit_test(impossible_mappings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
