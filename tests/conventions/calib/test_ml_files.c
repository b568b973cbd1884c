/* The calls for calibration sets, dumps and Keras that the command line does not make. */
#include "support/harness.h"
#include "tenlode/calib.h"
#include "tenlode/dumps.h"
#include "tenlode/keras.h"

static const float floats[] = {1.5F, -2};
static const uint8_t flags[] = {1, 0};
static const uint64_t pair[] = {2};
static const tenlode_tensor inputs[] = {{TENLODE_F32, 1, pair, floats},
                                        {TENLODE_BOOL, 1, pair, flags}};

static tenlode_calib *open_set(tenlode_mode mode, const tenlode_calib_options *options)
{
    tenlode_calib *set = NULL;
    assert_ok(tenlode_calib_open(scratch_path("set.h5"), mode, options, &set, &test_error));
    return set;
}

static tenlode_calib *reopen(tenlode_calib *set, tenlode_mode mode)
{
    assert_ok(tenlode_calib_close(set, &test_error));
    return open_set(mode, NULL);
}

static void a_typed_set_gives_values_and_bytes_in_host_order(void **state)
{
    const tenlode_write_options big = TENLODE_WRITE_OPTIONS(.byte_order = TENLODE_BIG_ENDIAN);
    tenlode_calib *set = open_set(TENLODE_REPLACE, &TENLODE_CALIB_OPTIONS(.write = &big));
    tenlode_info info;
    uint32_t count = 0;
    float narrow[2];
    double wide[2];

    (void)state;
    for (int record = 0; record < 11; record++)
        assert_ok(tenlode_calib_append(set, inputs, record == 2 ? 1 : 2, NULL, &test_error));
    for (int pass = 0; pass < 2; pass++, set = reopen(set, TENLODE_READ)) {
        assert_int_equal(tenlode_calib_record_count(set), 11);
        assert_false(tenlode_calib_is_raw(set));
        assert_ok(tenlode_calib_input_count(set, 2, &count, &test_error));
        assert_int_equal(count, 1);
        assert_ok(tenlode_calib_describe(set, 10, 1, &info, &test_error));
        assert_true(info.dtype == TENLODE_BOOL && info.rank == 1 && info.shape[0] == 2);
        assert_ok(tenlode_calib_read(set, 10, 0, TENLODE_F64, wide, 2, &test_error));
        assert_true(wide[0] == 1.5 && wide[1] == -2);
        assert_ok(tenlode_calib_read_bytes(set, 0, 0, narrow, 8, &test_error));
        assert_memory_equal(narrow, floats, 8);

        assert_fails(tenlode_calib_read_bytes(set, 3, 0, wide, 16, &test_error), TENLODE_ERR_SHAPE,
                     "set.h5: /value/3/0: has 8 bytes, but the buffer has 16");
        assert_fails(tenlode_calib_read(set, 0, 0, TENLODE_F32, narrow, 1, &test_error),
                     TENLODE_ERR_SHAPE, "/value/0/0");
        assert_fails(tenlode_calib_describe(set, 2, 1, &info, &test_error), TENLODE_ERR_NOT_FOUND,
                     "/value/2/1");
        assert_fails(tenlode_calib_input_count(set, 11, &count, &test_error), TENLODE_ERR_NOT_FOUND,
                     "/value/11");
    }
    tenlode_calib_discard(set);
}

static void a_raw_set_gives_only_bytes(void **state)
{
    tenlode_calib *set =
        open_set(TENLODE_REPLACE, &TENLODE_CALIB_OPTIONS(.flags = TENLODE_CALIB_RAW));
    float got[8];

    (void)state;
    assert_ok(tenlode_calib_append(set, inputs, 1, "first", &test_error));
    assert_ok(tenlode_write(tenlode_root(tenlode_calib_file(set)), "/value/1/0", inputs, NULL,
                            &test_error));
    set = reopen(set, TENLODE_READ);
    assert_true(tenlode_calib_is_raw(set));
    assert_ok(tenlode_calib_read(set, 0, 0, TENLODE_U8, got, 8, &test_error));
    assert_memory_equal(got, floats, 8);
    assert_fails(tenlode_calib_read(set, 0, 0, TENLODE_F32, got, 8, &test_error), TENLODE_ERR_TYPE,
                 "the set is raw");
    assert_fails(tenlode_calib_read_bytes(set, 1, 0, got, 8, &test_error), TENLODE_ERR_TYPE,
                 "holds float32, not the uint8 of a raw set");
    tenlode_calib_discard(set);
}

static void a_record_that_fails_leaves_nothing(void **state)
{
    const tenlode_write_options as_int8 = TENLODE_WRITE_OPTIONS(.stored_dtype = TENLODE_I8);
    tenlode_calib *set = open_set(TENLODE_REPLACE, &TENLODE_CALIB_OPTIONS(.write = &as_int8));

    (void)state;
    assert_fails(tenlode_calib_append(set, inputs, 0, NULL, &test_error), TENLODE_ERR_ARGUMENT,
                 "needs an input");
    assert_fails(tenlode_calib_append(set, inputs, 1, NULL, &test_error), TENLODE_ERR_RANGE, "1.5");
    assert_fails(
        tenlode_calib_append(set, (tenlode_tensor[]){inputs[1], inputs[0]}, 2, NULL, &test_error),
        TENLODE_ERR_RANGE, "/value/0/1");
    set = reopen(set, TENLODE_UPDATE_OR_CREATE);
    assert_int_equal(tenlode_calib_record_count(set), 0);
    assert_ok(tenlode_calib_append(set, inputs, 1, NULL, &test_error));
    set = reopen(set, TENLODE_READ);
    assert_int_equal(tenlode_calib_record_count(set), 1);
    tenlode_calib_discard(set);
}

static void a_dumps_tensor_is_replaced_with_its_name(void **state)
{
    const tenlode_write_options own_type = TENLODE_WRITE_OPTIONS(.stored_dtype = TENLODE_BOOL);
    tenlode_file *file = NULL;
    tenlode_node node;
    tenlode_info info;
    char *name = NULL;

    (void)state;
    assert_ok(tenlode_open(scratch_path("dump.h5"), TENLODE_CREATE, NULL, &file, &test_error));
    assert_ok(tenlode_dumps_write(file, 4, "old", &inputs[0], NULL, &test_error));
    assert_ok(tenlode_dumps_name(file, 4, &name, &test_error));
    assert_string_equal(name, "old");
    tenlode_free(name);
    assert_ok(tenlode_dumps_write(file, 4, "", &inputs[1], &own_type, &test_error));
    assert_ok(tenlode_dumps_name(file, 4, &name, &test_error));
    assert_null(name);
    assert_ok(tenlode_dumps_find(file, 4, &node, &test_error));
    assert_ok(tenlode_describe(node, NULL, &info, &test_error));
    assert_int_equal(info.dtype, TENLODE_BOOL);
    tenlode_discard(file);
}

static void a_keras_weight_is_found_by_its_key_and_read(void **state)
{
    const char *name = scratch_path("m.weights.h5");
    tenlode_file *file = NULL;
    tenlode_keras *model = NULL;
    const tenlode_keras_weight *weight = NULL;
    double got[2];

    (void)state;
    assert_ok(tenlode_open(name, TENLODE_CREATE, NULL, &file, &test_error));
    assert_ok(tenlode_write(tenlode_root(file), "layers/dense/vars/0", inputs, NULL, &test_error));
    assert_ok(tenlode_write_attr_text(tenlode_root(file), "layers/dense/vars", "name", "head", NULL,
                                      &test_error));
    assert_ok(tenlode_close(file, &test_error));

    assert_ok(tenlode_keras_open(name, NULL, &model, &test_error));
    assert_fails(tenlode_keras_find(model, "dense/0", &weight, &test_error), TENLODE_ERR_NOT_FOUND,
                 "m.weights.h5: dense/0: no such weight");
    assert_ok(tenlode_keras_find(model, "head/0", &weight, &test_error));
    assert_ptr_equal(weight, tenlode_keras_weight_at(model, 0));
    assert_null(tenlode_keras_weight_at(model, 1));
    assert_ok(tenlode_keras_read(weight, TENLODE_F64, got, 2, &test_error));
    assert_true(got[0] == 1.5 && got[1] == -2);
    assert_fails(tenlode_keras_read(weight, TENLODE_F64, got, 1, &test_error), TENLODE_ERR_SHAPE,
                 "has 2 elements, but the buffer has 1");
    tenlode_keras_close(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_typed_set_gives_values_and_bytes_in_host_order),
        cmocka_unit_test(a_raw_set_gives_only_bytes),
        cmocka_unit_test(a_record_that_fails_leaves_nothing),
        cmocka_unit_test(a_dumps_tensor_is_replaced_with_its_name),
        cmocka_unit_test(a_keras_weight_is_found_by_its_key_and_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
