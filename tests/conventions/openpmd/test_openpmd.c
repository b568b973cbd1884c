/* The openPMD calls on HDF5: what the writer accepts and refuses, and how components read. */
#include "support/harness.h"

#include <math.h>
#include <string.h>

#include "tenlode/openpmd.h"

#define ERR (&test_error)
#define VECTOR(dtype, count, data) (&(tenlode_tensor){dtype, 1, (uint64_t[]){count}, data})
#define SCALAR(dtype, data) (&(tenlode_tensor){dtype, 0, NULL, data})

static const double numbers[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
static const uint64_t counters[] = {2, 0};
static const tenlode_tensor plane = {TENLODE_F64, 2, (const uint64_t[]){2, 3}, numbers};
static const tenlode_tensor cube = {TENLODE_F64, 3, (const uint64_t[]){3, 2, 2}, numbers};
static const tenlode_open_options quick = {.struct_size = sizeof quick,
                                           .flags = TENLODE_OPEN_NO_SYNC};

static tenlode_pmd_series *open_series(const char *name, tenlode_mode mode)
{
    tenlode_pmd_series *series = NULL;
    assert_ok(tenlode_pmd_open(scratch_path(name), mode, &TENLODE_PMD_OPTIONS(.open = &quick),
                               &series, ERR));
    return series;
}

/* A new series, within iteration 1. */
static tenlode_pmd_series *begin_series(const char *name)
{
    tenlode_pmd_series *series = open_series(name, TENLODE_REPLACE);
    assert_ok(tenlode_pmd_begin(series, 1, 0.5, 0.25, ERR));
    return series;
}

/* Closes a writer, and opens its series at iteration 1. */
static tenlode_pmd_series *reopen(tenlode_pmd_series *series, const char *name)
{
    assert_ok(tenlode_pmd_close(series, ERR));
    series = open_series(name, TENLODE_READ);
    assert_ok(tenlode_pmd_seek(series, 1, NULL, ERR));
    return series;
}

static void put(tenlode_pmd_series *series, const char *path, const tenlode_tensor *tensor)
{
    assert_ok(tenlode_pmd_write(series, path, tensor, NULL, ERR));
}

static tenlode_info attr_info(tenlode_pmd_series *series, const char *path, const char *name)
{
    tenlode_node node;
    tenlode_info info;
    assert_ok(tenlode_pmd_find(series, path, &node, ERR));
    assert_ok(tenlode_find_attr(node, NULL, name, &node, ERR));
    assert_ok(tenlode_describe(node, NULL, &info, ERR));
    return info;
}

static void assert_lists(tenlode_pmd_series *series, const char *path, const char *joined)
{
    tenlode_texts *names = NULL;
    assert_ok(tenlode_pmd_list(series, path, &names, ERR));
    for (uint64_t i = 0; i < names->count; i++) {
        assert_memory_equal(joined, names->items[i].bytes, names->items[i].size);
        joined += names->items[i].size + (i + 1 < names->count);
    }
    assert_string_equal(joined, "");
    tenlode_free(names);
}

#define assert_end_fails(series, words)                                                            \
    assert_fails(tenlode_pmd_end(series, ERR), TENLODE_ERR_FORMAT, words)

static void a_constant_reads_like_a_tensor(void **state)
{
    enum { COUNT = 5000 };
    static double got[COUNT];
    const int32_t value = 300;
    const tenlode_range part = {.start = 4998, .count = TENLODE_TO_END};
    const tenlode_range beyond = {.start = 4998, .count = 3};
    tenlode_pmd_component component;
    int8_t narrow[2];
    (void)state;

    tenlode_pmd_series *series = begin_series("constant.h5");
    assert_ok(
        tenlode_pmd_write_constant(series, "meshes/B/x", VECTOR(TENLODE_I32, COUNT, &value), ERR));
    assert_ok(
        tenlode_pmd_set_unit(series, "meshes/B", 0.5, (double[]){0, 1, -2, -1, 0, 0, 0}, ERR));
    assert_ok(tenlode_pmd_write_attr_double(series, "meshes/B", "timeOffset", 0.125, ERR));
    series = reopen(series, "constant.h5");

    assert_ok(tenlode_pmd_describe(series, "meshes/B/x", &component, ERR));
    assert_true(component.is_constant && component.dtype == TENLODE_I32);
    assert_true(component.rank == 1 && component.shape[0] == COUNT && component.count == COUNT);
    assert_true(component.unit_si == 0.5 && component.time_offset == 0.125);
    assert_true(component.unit_dimension[2] == -2);
    assert_ok(tenlode_pmd_read_si(series, "meshes/B/x", got, COUNT, NULL, ERR));
    for (size_t i = 0; i < COUNT; i++)
        assert_true(got[i] == 150);
    tenlode_read_options options = TENLODE_READ_OPTIONS(.slice = &part, .slice_rank = 1);
    assert_fails(tenlode_pmd_read(series, "meshes/B/x", TENLODE_I8, narrow, 2, &options, ERR),
                 TENLODE_ERR_RANGE, "300");
    options.cast = TENLODE_CAST_SATURATE;
    assert_ok(tenlode_pmd_read(series, "meshes/B/x", TENLODE_I8, narrow, 2, &options, ERR));
    assert_int_equal(narrow[1], 127);
    options.slice = &beyond;
    assert_fails(tenlode_pmd_read(series, "meshes/B/x", TENLODE_F64, got, 3, &options, ERR),
                 TENLODE_ERR_SHAPE, "/data/1/meshes/B/x");
    assert_fails(tenlode_pmd_read(series, "meshes/B/x", TENLODE_F64, got, 3, NULL, ERR),
                 TENLODE_ERR_SHAPE, "5000 elements, not 3");
    assert_fails(tenlode_pmd_describe(series, "meshes/B", &component, ERR), TENLODE_ERR_TYPE,
                 "not a component");
    tenlode_pmd_discard(series);
}

static void standard_attributes_get_their_types_and_are_checked(void **state)
{
    const float single = 0.5F;
    const int32_t whole = 2;
    (void)state;

    tenlode_pmd_series *s = begin_series("types.h5");
    assert_ok(tenlode_pmd_write_attr(s, "meshes/a", "unitSI", SCALAR(TENLODE_F32, &single), ERR));
    assert_ok(
        tenlode_pmd_write_attr(s, "meshes/a", "gridSpacing", SCALAR(TENLODE_I32, &whole), ERR));
    assert_ok(tenlode_pmd_write_attr(s, "", "time", VECTOR(TENLODE_F32, 1, &single), ERR));
    assert_ok(tenlode_pmd_write_attr_text(s, "meshes/a", "axisLabels", "r", ERR));
    put(s, "meshes/a", VECTOR(TENLODE_F64, 4, numbers));

    assert_fails(tenlode_pmd_write_attr_text(s, "meshes/a", "unitSI", "1", ERR), TENLODE_ERR_TYPE,
                 "/data/1/meshes/a: attribute unitSI: the standard asks for real numbers");
    assert_fails(tenlode_pmd_write_attr_double(s, "/", "author", 1, ERR), TENLODE_ERR_TYPE, "text");
    assert_fails(tenlode_pmd_write_attr(s, "", "dt", VECTOR(TENLODE_F64, 2, numbers), ERR),
                 TENLODE_ERR_SHAPE, "one value");
    assert_fails(tenlode_pmd_write_attr_double(s, "meshes/a", "unitDimension", 1, ERR),
                 TENLODE_ERR_SHAPE, "7 powers");
    assert_fails(tenlode_pmd_write_attr_double(s, "meshes/a", "position", 1, ERR),
                 TENLODE_ERR_RANGE, "[0, 1)");
    assert_fails(tenlode_pmd_write_attr_double(s, "", "timeUnitSI", NAN, ERR), TENLODE_ERR_RANGE,
                 "finite");
    static const char *const bad_texts[][4] = {{"meshes/a", "geometry", "Cartesian", "cartesian"},
                                               {"meshes/a", "dataOrder", "row", "C or F"},
                                               {"/", "openPMD", "2.0.0", "1.1.0"},
                                               {"/", "date", "2024-02-29", "+0100"}};
    for (size_t i = 0; i < 4; i++)
        assert_fails(
            tenlode_pmd_write_attr_text(s, bad_texts[i][0], bad_texts[i][1], bad_texts[i][2], ERR),
            TENLODE_ERR_RANGE, bad_texts[i][3]);
    static const char *const reserved[][2] = {
        {"/", "basePath"}, {"/", "meshesPath"}, {"", "snapshot"}, {"meshes/a", "value"}};
    for (size_t i = 0; i < 4; i++)
        assert_fails(tenlode_pmd_write_attr_text(s, reserved[i][0], reserved[i][1], "x", ERR),
                     TENLODE_ERR_ARGUMENT, "writer's own");
    assert_fails(tenlode_pmd_set_grid(s, "meshes/a", "y x", numbers, NULL, 1, ERR),
                 TENLODE_ERR_ARGUMENT, "z,y,x");
    assert_fails(tenlode_pmd_set_grid(s, "particles/e/x", "x", numbers, NULL, 1, ERR),
                 TENLODE_ERR_ARGUMENT, "of a mesh");
    assert_fails(tenlode_pmd_set_unit(s, "meshes/a/x", 1, NULL, ERR), TENLODE_ERR_ARGUMENT,
                 "of a record");

    s = reopen(s, "types.h5");
    assert_int_equal(attr_info(s, "meshes/a", "unitSI").dtype, TENLODE_F64);
    assert_int_equal(attr_info(s, "meshes/a", "gridSpacing").dtype, TENLODE_F64);
    assert_int_equal(attr_info(s, "meshes/a", "gridSpacing").rank, 1);
    assert_int_equal(attr_info(s, "meshes/a", "axisLabels").rank, 1);
    assert_int_equal(attr_info(s, "", "time").dtype, TENLODE_F32);
    assert_int_equal(attr_info(s, "", "time").rank, 0);
    assert_int_equal(attr_info(s, "/", "date").string_size, sizeof "2015-12-02 17:48:42 +0100");
    tenlode_pmd_discard(s);
}

static void values_go_only_where_the_standard_has_them(void **state)
{
    static const struct {
        const char *path;
        tenlode_status status;
        const char *words;
    } cases[] = {
        {"meshes", TENLODE_ERR_ARGUMENT, "in a record"},
        {"particles/e", TENLODE_ERR_ARGUMENT, "in a record"},
        {"/data/1/x", TENLODE_ERR_ARGUMENT, "without a slash"},
        {"meshes/E field", TENLODE_ERR_ARGUMENT, "letters, digits"},
        {"meshes/B/x/y", TENLODE_ERR_ARGUMENT, "below a component"},
        {"meshes/rho/x", TENLODE_ERR_TYPE, "has values"},
        {"meshes/E", TENLODE_ERR_TYPE, "has components"},
        {"meshes/E/y", TENLODE_ERR_EXISTS, "a constant"},
    };
    const tenlode_write_options in_place = TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_IN_PLACE);
    const tenlode_write_options append = TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_APPEND);
    (void)state;

    tenlode_pmd_series *s = begin_series("places.h5");
    put(s, "meshes/rho", &plane);
    put(s, "meshes//E/./x", &plane);
    put(s, "notes/scalar", SCALAR(TENLODE_F64, numbers));
    assert_ok(tenlode_pmd_write_constant(s, "meshes/E/y", &plane, ERR));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(tenlode_pmd_write(s, cases[i].path, &plane, NULL, ERR), cases[i].status,
                     cases[i].words);
    assert_fails(tenlode_pmd_write(s, "meshes/a", SCALAR(TENLODE_F64, numbers), NULL, ERR),
                 TENLODE_ERR_SHAPE, "one axis");
    assert_fails(tenlode_pmd_write(s, "meshes/a", &plane, &in_place, ERR), TENLODE_ERR_NOT_FOUND,
                 "define it");
    assert_fails(tenlode_pmd_write(s, "meshes/E/y", &plane, &in_place, ERR), TENLODE_ERR_SHAPE,
                 "constant");
    assert_fails(tenlode_pmd_write(s, "meshes/rho", &plane, &append, ERR), TENLODE_ERR_ARGUMENT,
                 "one shape");
    assert_fails(tenlode_pmd_write_constant(s, "notes/a", &plane, ERR), TENLODE_ERR_ARGUMENT,
                 "only a record");
    s = reopen(s, "places.h5");
    assert_lists(s, "", "meshes notes particles");
    assert_lists(s, "meshes", "E rho");
    assert_lists(s, "meshes/E", "x y");
    assert_lists(s, "meshes/rho", "");
    tenlode_pmd_discard(s);
}

static void a_mesh_that_fails_a_check_can_be_put_right(void **state)
{
    (void)state;
    tenlode_pmd_series *s = begin_series("mesh.h5");
    assert_ok(tenlode_pmd_set_grid(s, "meshes/E", "z,y,x", numbers, NULL, 1, ERR));
    assert_end_fails(s, "/data/1/meshes/E: it has attributes or a unit, but no values");
    put(s, "meshes/E/r", &plane);
    assert_end_fails(s, "axisLabels has 3 elements, but the grid has 2 axes");
    assert_ok(tenlode_pmd_write_attr_text(s, "meshes/E", "geometry", "thetaMode", ERR));
    assert_end_fails(s, "three axes");
    put(s, "meshes/E/z", &cube);
    assert_end_fails(s, "geometryParameters");
    assert_ok(tenlode_pmd_write_attr_text(s, "meshes/E", "geometryParameters", "m=2;imag=+", ERR));
    assert_ok(tenlode_pmd_set_grid(s, "meshes/E", "r,z", numbers, NULL, 1, ERR));
    assert_end_fails(s, "meshes/E/r: it has 2 axes, but z has 3");
    put(s, "meshes/E/r", &cube);
    s = reopen(s, "mesh.h5");
    assert_int_equal(attr_info(s, "meshes/E/r", "position").count, 2);
    tenlode_pmd_discard(s);
}

static void a_species_that_fails_a_check_can_be_put_right(void **state)
{
    const tenlode_tensor *pair = VECTOR(TENLODE_F64, 2, numbers);
    (void)state;

    tenlode_pmd_series *s = begin_series("species.h5");
    put(s, "particles/e/id", pair);
    assert_end_fails(s, "particles/e: a species needs the record position");
    put(s, "particles/e/position/x", pair);
    assert_end_fails(s, "id as a scalar record of uint64");
    put(s, "particles/e/id", VECTOR(TENLODE_U64, 1, counters));
    assert_end_fails(s, "id: it has 1 entries, but particles/e/position/x has 2");
    put(s, "particles/e/id", VECTOR(TENLODE_U64, 2, counters));
    put(s, "particles/e/positionOffset/y", pair);
    assert_end_fails(s, "it needs positionOffset/x");
    put(s, "particles/e/positionOffset/x", pair);
    assert_end_fails(s, "it has positionOffset/y");
    put(s, "particles/e/position/y", pair);
    put(s, "particles/e/particlePatches/numParticles", VECTOR(TENLODE_U64, 1, counters));
    assert_end_fails(s, "particlePatches: it needs numParticlesOffset");
    put(s, "particles/e/particlePatches/numParticlesOffset", VECTOR(TENLODE_U64, 1, counters + 1));
    assert_end_fails(s, "it needs offset/");
    /* Closing gives the same answer, and the iteration is not there. */
    assert_fails(tenlode_pmd_close(s, ERR), TENLODE_ERR_FORMAT, "it needs offset/");
    assert_fails(tenlode_pmd_open(scratch_path("species.h5"), TENLODE_READ, NULL, &s, ERR),
                 TENLODE_ERR_NOT_FOUND, "species.h5");
}

static void the_words_meshes_and_particles_follow_the_series_paths(void **state)
{
    const tenlode_pmd_options options =
        TENLODE_PMD_OPTIONS(.open = &quick, .meshes_path = "all/fields/", .particles_path = "");
    tenlode_pmd_series *s = NULL;
    tenlode_pmd_info info;
    tenlode_node node;
    (void)state;

    assert_fails(tenlode_pmd_open(scratch_path("paths.h5"), TENLODE_CREATE,
                                  &TENLODE_PMD_OPTIONS(.meshes_path = "particles/a"), &s, ERR),
                 TENLODE_ERR_ARGUMENT, "separate paths");
    assert_ok(tenlode_pmd_open(scratch_path("paths.h5"), TENLODE_CREATE, &options, &s, ERR));
    assert_ok(tenlode_pmd_begin(s, 1, 0, 1, ERR));
    put(s, "meshes/a", &plane);
    put(s, "all/fields/b", &plane);
    assert_fails(tenlode_pmd_write(s, "particles/e/id", &plane, NULL, ERR), TENLODE_ERR_ARGUMENT,
                 "no particlesPath");
    s = reopen(s, "paths.h5");
    tenlode_pmd_describe_series(s, &info);
    assert_string_equal(info.meshes_path, "all/fields");
    assert_string_equal(info.particles_path, "");
    assert_lists(s, "meshes", "a b");
    assert_lists(s, "particles", "");
    assert_fails(tenlode_pmd_find(s, "./meshes", &node, ERR), TENLODE_ERR_NOT_FOUND, "meshes");
    tenlode_pmd_discard(s);
}

static void iterations_are_listed_in_order_and_each_has_its_own_time(void **state)
{
    static const char *const names[] = {"order.h5", "order/a_%T.h5"};
    static const uint64_t written[] = {UINT64_MAX, 0, 10, 9};
    static const uint64_t sorted[] = {0, 9, 10, UINT64_MAX};
    (void)state;

    for (size_t n = 0; n < 2; n++) {
        const uint64_t *indices = NULL;
        uint64_t count = 0;
        tenlode_pmd_iteration iteration;
        tenlode_step_state step;
        tenlode_pmd_series *s = NULL;
        for (size_t i = 0; i < 4; i++) {
            s = open_series(names[n], TENLODE_UPDATE_OR_CREATE);
            assert_ok(tenlode_pmd_begin(s, written[i], (double)written[i], 1, ERR));
            assert_ok(tenlode_pmd_close(s, ERR));
        }
        s = open_series(names[n], TENLODE_READ);
        assert_ok(tenlode_pmd_iterations(s, &indices, &count, ERR));
        assert_int_equal(count, 4);
        for (size_t i = 0; i < 4; i++) {
            assert_ok(tenlode_pmd_next(s, 0, &step, &iteration, ERR));
            assert_true(step == TENLODE_STEP_READY && iteration.index == sorted[i]);
            assert_true(indices[i] == sorted[i] && iteration.time == (double)sorted[i]);
        }
        assert_ok(tenlode_pmd_next(s, 0, &step, &iteration, ERR));
        assert_int_equal(step, TENLODE_STEP_END);
        tenlode_pmd_discard(s);
    }
}

static void calls_out_of_turn_are_refused(void **state)
{
    tenlode_node node;
    (void)state;

    tenlode_pmd_series *s = open_series("turns.h5", TENLODE_CREATE);
    assert_fails(tenlode_pmd_write(s, "meshes/a", &plane, NULL, ERR), TENLODE_ERR_ARGUMENT,
                 "begin");
    assert_fails(tenlode_pmd_end(s, ERR), TENLODE_ERR_ARGUMENT, "no iteration is open");
    assert_fails(tenlode_pmd_seek(s, 1, NULL, ERR), TENLODE_ERR_ARGUMENT, "open for writing");
    assert_fails(tenlode_pmd_begin(s, 1, NAN, 1, ERR), TENLODE_ERR_RANGE, "finite");
    assert_ok(tenlode_pmd_begin(s, 1, 0, 1, ERR));
    assert_fails(tenlode_pmd_begin(s, 2, 0, 1, ERR), TENLODE_ERR_ARGUMENT, "still open");
    assert_ok(tenlode_pmd_end(s, ERR));
    assert_fails(tenlode_pmd_begin(s, 1, 0, 1, ERR), TENLODE_ERR_EXISTS, "iteration 1 already");
    assert_ok(tenlode_pmd_close(s, ERR));
    s = open_series("turns.h5", TENLODE_READ);
    assert_fails(tenlode_pmd_begin(s, 2, 0, 1, ERR), TENLODE_ERR_ARGUMENT, "open for reading");
    assert_fails(tenlode_pmd_find(s, "meshes", &node, ERR), TENLODE_ERR_ARGUMENT, "is current");
    assert_ok(tenlode_pmd_find(s, "/", &node, ERR));
    tenlode_pmd_discard(s);
}

static void a_late_attribute_of_the_series_is_stored_or_reported(void **state)
{
    (void)state;
    tenlode_pmd_series *s = begin_series("late.h5");
    assert_ok(tenlode_pmd_end(s, ERR));
    assert_ok(tenlode_pmd_write_attr_text(s, "/", "comment", "done", ERR));
    s = reopen(s, "late.h5");
    assert_int_equal(attr_info(s, "/", "comment").string_size, 5);
    tenlode_pmd_discard(s);

    s = begin_series("late/a_%T.h5");
    assert_ok(tenlode_pmd_end(s, ERR));
    assert_ok(tenlode_pmd_write_attr_text(s, "/", "comment", "done", ERR));
    assert_fails(tenlode_pmd_close(s, ERR), TENLODE_ERR_UNSUPPORTED, "after the last iteration");
}

static void a_series_may_have_no_iteration(void **state)
{
    const uint64_t *indices = NULL;
    uint64_t count = 1;
    (void)state;

    assert_ok(tenlode_pmd_close(open_series("none.h5", TENLODE_CREATE), ERR));
    tenlode_pmd_series *s = open_series("none.h5", TENLODE_READ);
    assert_ok(tenlode_pmd_iterations(s, &indices, &count, ERR));
    assert_int_equal(count, 0);
    tenlode_pmd_discard(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_constant_reads_like_a_tensor),
        cmocka_unit_test(standard_attributes_get_their_types_and_are_checked),
        cmocka_unit_test(values_go_only_where_the_standard_has_them),
        cmocka_unit_test(a_mesh_that_fails_a_check_can_be_put_right),
        cmocka_unit_test(a_species_that_fails_a_check_can_be_put_right),
        cmocka_unit_test(the_words_meshes_and_particles_follow_the_series_paths),
        cmocka_unit_test(iterations_are_listed_in_order_and_each_has_its_own_time),
        cmocka_unit_test(calls_out_of_turn_are_refused),
        cmocka_unit_test(a_late_attribute_of_the_series_is_stored_or_reported),
        cmocka_unit_test(a_series_may_have_no_iteration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
