/* What the library's conversions promise a caller. The command line's tests cover the formats. */
#include <string.h>

#include "support/harness.h"
#include "tenlode/convert.h"
#include "tenlode/storage.h"

#define E (&test_error)

static tenlode_file *open_scratch(const char *name, tenlode_mode mode,
                                  const tenlode_open_options *options)
{
    tenlode_file *file;
    assert_ok(tenlode_open(scratch_path(name), mode, options, &file, E));
    return file;
}

/* /g/x is 2 by 3, and /g has an attribute. */
static int open_source(void **state)
{
    static const char block[512] = "preamble";
    const int32_t numbers[] = {1, 2, 3, 4, 5, 300};
    tenlode_file *file =
        open_scratch("source.h5", TENLODE_REPLACE,
                     &TENLODE_OPEN_OPTIONS(.user_block = block, .user_block_size = sizeof block));
    assert_ok(tenlode_write(tenlode_root(file), "g/x",
                            &(tenlode_tensor){TENLODE_I32, 2, (uint64_t[]){2, 3}, numbers}, NULL,
                            E));
    assert_ok(tenlode_write_attr_text(tenlode_root(file), "g", "unit", "m", NULL, E));
    assert_ok(tenlode_close(file, E));
    *state = open_scratch("source.h5", TENLODE_READ, NULL);
    return 0;
}

static int close_source(void **state)
{
    tenlode_discard(*state);
    return 0;
}

static void a_plain_file_is_one_step_and_keeps_its_user_block(void **state)
{
    tenlode_open_options options = TENLODE_OPEN_OPTIONS();
    tenlode_convert_outcome outcome;
    tenlode_steps steps;
    void *memory;
    assert_ok(tenlode_convert_prepare(*state, "copy.h5", &options, &memory, E));
    tenlode_file *copy = open_scratch("copy.h5", TENLODE_REPLACE, &options);
    tenlode_free(memory);
    assert_ok(tenlode_steps_reach(*state, NULL, E));
    assert_ok(tenlode_steps_begin(*state, NULL, &steps, E));
    assert_ok(tenlode_convert_steps(&steps, NULL, copy, NULL, &outcome, E));
    assert_true(steps.is_done && outcome.steps == 1 && !outcome.needs_steps);
    assert_int_equal(outcome.early_end.status, TENLODE_OK);
    assert_fails(tenlode_steps_next(&steps, E), TENLODE_ERR_ARGUMENT, "it is done");
    assert_ok(tenlode_close(copy, E));

    uint64_t size;
    copy = open_scratch("copy.h5", TENLODE_READ, NULL);
    assert_ok(tenlode_read_user_block(copy, &memory, &size, E));
    assert_string_equal(memory, "preamble");
    assert_ok(tenlode_convert_size(tenlode_root(copy), "g", NULL, &size, E));
    assert_int_equal(size, 24);
    tenlode_free(memory);
    tenlode_discard(copy);
}

static int32_t agree(void *context)
{
    (void)context;
    return 1;
}

static void steps_can_be_missing_or_cancelled(void **state)
{
    tenlode_convert_outcome outcome;
    tenlode_steps steps;
    assert_fails(tenlode_steps_reach(
                     *state, &TENLODE_STEPS_OPTIONS(.flags = TENLODE_STEPS_ONE, .index = 1), E),
                 TENLODE_ERR_NOT_FOUND, "no step 1");
    assert_fails(tenlode_steps_reach(*state, &TENLODE_STEPS_OPTIONS(.timeout = -1), E),
                 TENLODE_ERR_ARGUMENT, "negative");
    tenlode_file *copy = open_scratch("cancelled.h5", TENLODE_REPLACE, NULL);
    assert_ok(
        tenlode_steps_begin(*state, &TENLODE_STEPS_OPTIONS(.is_cancelled = agree), &steps, E));
    assert_fails(tenlode_convert_steps(&steps, NULL, copy, NULL, &outcome, E),
                 TENLODE_ERR_CANCELLED, "source.h5: cancelled");
    tenlode_discard(copy);
}

static void a_npy_file_drops_nothing_unasked(void **state)
{
    const tenlode_node root = tenlode_root(*state);
    const char *const unit[] = {"unit", NULL};
    tenlode_file *copy = open_scratch("copy.npy", TENLODE_REPLACE, NULL);
    assert_fails(tenlode_convert_object(root, "g", copy, NULL, NULL, E), TENLODE_ERR_UNSUPPORTED,
                 "/g: a .npy file holds no attributes");
    assert_ok(tenlode_convert_object(root, "g", copy, NULL,
                                     &TENLODE_COPY_OPTIONS(.exclude_attrs = unit), E));
    node_at(tenlode_root(copy), TENLODE_NPY_PATH);
    tenlode_discard(copy);
}

static void a_part_of_a_value_is_cast_and_written(void **state)
{
    const tenlode_node x = node_at(tenlode_root(*state), "g/x");
    tenlode_file *copy = open_scratch("values.h5", TENLODE_REPLACE, NULL);
    const tenlode_node root = tenlode_root(copy);
    tenlode_selection *part;
    int8_t got[2];
    assert_ok(
        tenlode_select(2, (uint64_t[]){2, 3}, &TENLODE_SELECT_OPTIONS(.slice = ":, -1"), &part, E));
    tenlode_convert_values_options options =
        TENLODE_CONVERT_VALUES_OPTIONS(.dtype = TENLODE_I8, .part = part, .attr = "last");
    assert_fails(tenlode_convert_values(x, root, NULL, &options, E), TENLODE_ERR_RANGE,
                 "(300) does not fit int8");
    options.cast = TENLODE_CAST_SATURATE;
    assert_ok(tenlode_convert_values(x, root, NULL, &options, E));
    assert_ok(tenlode_read_attr(root, NULL, "last", TENLODE_I8, got, 2, NULL, E));
    assert_memory_equal(got, ((int8_t[]){3, 127}), 2);

    tenlode_node last;
    assert_ok(tenlode_find_attr(root, NULL, "last", &last, E));
    assert_fails(tenlode_convert_values(last, root, "y", &options, E), TENLODE_ERR_SHAPE,
                 "with 2 axes, not 1");
    assert_fails(tenlode_convert_values(tenlode_root(*state), root, "y", NULL, E), TENLODE_ERR_TYPE,
                 "neither a tensor");
    tenlode_free(part);
    tenlode_discard(copy);
}

static void json_becomes_a_tensor(void **state)
{
    (void)state;
    tenlode_json_value *value;
    assert_ok(
        tenlode_json_value_parse("[[1, 2.5]]", TENLODE_NO_DTYPE, TENLODE_CAST_DEFAULT, &value, E));
    assert_true(value->tensor.dtype == TENLODE_F64 && value->tensor.rank == 2 && !value->is_null);
    assert_memory_equal(value->tensor.data, ((double[]){1, 2.5}), 16);
    tenlode_json_value_free(value);
    assert_fails(tenlode_json_value_parse("[1, 300]", TENLODE_U8, TENLODE_CAST_DEFAULT, &value, E),
                 TENLODE_ERR_RANGE, "element 1 (300)");
    assert_null(value);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plain_file_is_one_step_and_keeps_its_user_block),
        cmocka_unit_test(steps_can_be_missing_or_cancelled),
        cmocka_unit_test(a_npy_file_drops_nothing_unasked),
        cmocka_unit_test(a_part_of_a_value_is_cast_and_written),
        cmocka_unit_test(json_becomes_a_tensor)};
    return cmocka_run_group_tests(tests, open_source, close_source);
}
