/* Errors, text, selections and columns: what a program like the command line builds on. */
#include <string.h>

#include "support/harness.h"
#include "tenlode/archive.h"
#include "tenlode/convert.h"
#include "tenlode/errors.h"
#include "tenlode/recognise.h"
#include "tenlode/selection.h"
#include "tenlode/text.h"

#define E (&test_error)

static const uint64_t shape[] = {6, 5, 4};

static tenlode_file *new_file(const char *name)
{
    tenlode_file *file;
    assert_ok(tenlode_open(scratch_path(name), TENLODE_REPLACE, NULL, &file, E));
    return file;
}

static void an_error_gets_one_place_before_its_causes(void **state)
{
    (void)state;
    tenlode_error err;
    tenlode_error_set(&err, TENLODE_ERR_RANGE, "%d is too large", 300);
    tenlode_error_place(&err, "a.h5", "/x");
    tenlode_error_wrap(&err, "row %d", 2);
    tenlode_error_place(&err, "b.h5", NULL);
    assert_int_equal(err.status, TENLODE_ERR_RANGE);
    assert_string_equal(err.message, "a.h5: /x: row 2: 300 is too large");
    assert_string_equal(err.message + err.cause, "row 2: 300 is too large");

    tenlode_file *file = new_file("placed.h5");
    tenlode_error_set(&err, TENLODE_ERR_TYPE, "is odd");
    tenlode_error_place_at(&err, tenlode_root(file));
    assert_non_null(strstr(err.message, "placed.h5: /: is odd"));
    assert_int_equal(err.status, TENLODE_ERR_TYPE);
    tenlode_error_set(NULL, TENLODE_ERR_TYPE, "nobody asks");
    tenlode_error_place_at(NULL, tenlode_root(file));
    tenlode_discard(file);
}

static void numbers_shapes_and_characters_are_text(void **state)
{
    (void)state;
    char text[TENLODE_SHAPE_TEXT_SIZE];
    uint32_t code;
    assert_int_equal(tenlode_number_text(TENLODE_F32, &(float){0.1F}, text), 3);
    assert_string_equal(text, "0.1");
    assert_int_equal(tenlode_number_text(TENLODE_RECORD, NULL, text), 0);
    assert_string_equal(text, "");
    assert_string_equal(tenlode_shape_text(3, shape, text), "(6, 5, 4)");
    assert_int_equal(tenlode_character("\xc3\xa9!", 3, &code), 2);
    assert_int_equal(code, 0xe9);
    assert_int_equal(tenlode_character("\xc3", 1, &code), 0);
    assert_true(tenlode_is_control(0x1b) && !tenlode_is_control(0xe9));
}

static void assert_part(const tenlode_select_options *options, const char *expected, uint64_t count)
{
    char text[TENLODE_SHAPE_TEXT_SIZE];
    tenlode_selection *part;
    assert_ok(tenlode_select(3, shape, options, &part, E));
    assert_string_equal(tenlode_shape_text(part->rank, part->shape, text), expected);
    assert_int_equal(part->count, count);
    tenlode_free(part);
}

static void selections_have_the_shapes_of_numpy(void **state)
{
    (void)state;
    assert_part(NULL, "(6, 5, 4)", 120);
    assert_part(&TENLODE_SELECT_OPTIONS(.slice = "-1, ..., ::3"), "(5, 2)", 10);
    assert_part(&TENLODE_SELECT_OPTIONS(.index = "4, 0, -1", .index_axis = 1), "(6, 3, 4)", 72);
    assert_part(&TENLODE_SELECT_OPTIONS(.index = "(5,0), (1,3)", .slice = ":, 1:"), "(2, 3)", 6);
    assert_part(
        &TENLODE_SELECT_OPTIONS(.slice = "0, 1", .rows = &(tenlode_range){2, TENLODE_TO_END, 0}),
        "(4, 4)", 16);
}

static void wrong_selections_are_refused(void **state)
{
    (void)state;
    tenlode_selection *part;
    const tenlode_range rows = {5, 2, 1};
    assert_fails(tenlode_select(3, shape, &TENLODE_SELECT_OPTIONS(.index = "1;2"), &part, E),
                 TENLODE_ERR_ARGUMENT, "the index takes whole numbers");
    assert_null(part);
    assert_fails(tenlode_select(3, shape, &TENLODE_SELECT_OPTIONS(.slice = "6"), &part, E),
                 TENLODE_ERR_SHAPE, "outside axis 0");
    assert_fails(tenlode_select(3, shape, &TENLODE_SELECT_OPTIONS(.rows = &rows), &part, E),
                 TENLODE_ERR_SHAPE, "axis 0");
    assert_fails(tenlode_select(0, NULL, &TENLODE_SELECT_OPTIONS(.rows = &rows), &part, E),
                 TENLODE_ERR_SHAPE, "the value has 0");
    assert_fails(
        tenlode_select(3, shape, &TENLODE_SELECT_OPTIONS(.rows = &rows, .index = "1"), &part, E),
        TENLODE_ERR_ARGUMENT, "not both");
    assert_fails(tenlode_select(TENLODE_MAX_RANK + 1, shape, NULL, &part, E), TENLODE_ERR_ARGUMENT,
                 "too high");
}

static void a_selection_steers_the_block_reader(void **state)
{
    (void)state;
    int32_t numbers[120];
    for (int32_t i = 0; i < 120; i++)
        numbers[i] = i;
    tenlode_file *file = new_file("selected.h5");
    assert_ok(tenlode_write(tenlode_root(file), "x",
                            &(tenlode_tensor){TENLODE_I32, 3, shape, numbers}, NULL, E));

    tenlode_selection *part;
    tenlode_blocks *reader;
    const tenlode_block *block;
    tenlode_blocks_options options = TENLODE_BLOCKS_OPTIONS();
    assert_ok(tenlode_select(
        3, shape, &TENLODE_SELECT_OPTIONS(.index = "(5,0), (1,3)", .slice = ":, ::2"), &part, E));
    tenlode_selection_apply(part, &options);
    assert_ok(tenlode_blocks_open(tenlode_root(file), "x", &options, &reader, E));
    assert_ok(tenlode_blocks_next(reader, &block, E));
    assert_int_equal(block->count, 4);
    assert_memory_equal(block->elements, ((int32_t[]){100, 102, 32, 34}), 16);
    tenlode_blocks_close(reader);
    tenlode_free(part);
    tenlode_discard(file);
}

typedef struct sample {
    tenlode_text name;
    tenlode_sequence readings;
} sample;

static void records_come_apart_and_print(void **state)
{
    (void)state;
    const sample samples[] = {{{"a", 1}, {(int16_t[]){1, 2}, 2}},
                              {{"bc", 2}, {(int16_t[]){-3}, 1}}};
    tenlode_type *list, *record;
    assert_ok(tenlode_type_make(
        &TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_SEQUENCE, .dtype = TENLODE_I16), &list, E));
    const tenlode_field fields[] = {{"name", 0, tenlode_type_of(TENLODE_STRING)},
                                    {"readings", offsetof(sample, readings), list}};
    assert_ok(
        tenlode_type_make(&TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_RECORD,
                                             .size = sizeof(sample), .fields = fields, .count = 2),
                          &record, E));

    const tenlode_column records = {.type = record}, lists = {&records, list, fields[1].offset};
    tenlode_buffer out = {0};
    uint64_t count;
    assert_ok(tenlode_column_gather(&(tenlode_column){&lists, list->base, 0}, samples, 2, &out,
                                    &count, E));
    assert_int_equal(count, 3);
    assert_memory_equal(out.bytes, ((int16_t[]){1, 2, -3}), 6);
    assert_fails(tenlode_column_gather(&(tenlode_column){&records, list, sizeof(sample)}, samples,
                                       2, &out, &count, E),
                 TENLODE_ERR_ARGUMENT, "no part of");

    tenlode_file *file = new_file("printed.h5");
    assert_ok(tenlode_elements_text(tenlode_root(file), record, samples, 2, 0, &out, E));
    assert_string_equal(out.bytes, "(\"a\", [1, 2]), (\"bc\", [-3])");
    assert_int_equal(out.size, strlen(out.bytes));
    assert_ok(tenlode_elements_text(tenlode_root(file), record, samples, 2, 8, &out, E));
    assert_string_equal(out.bytes, "(\"a\", [1, ...]), ...");
    assert_ok(tenlode_elements_text(tenlode_root(file), record, NULL, 0, 0, &out, E));
    assert_string_equal(out.bytes, "");
    tenlode_discard(file);
    tenlode_free(out.bytes);
    tenlode_free(record);
    tenlode_free(list);
}

static void what_is_missing_or_absurd_is_refused(void **state)
{
    (void)state;
    const tenlode_node nowhere = {0};
    tenlode_file *file = new_file("refusing.h5"), *opened;
    const tenlode_node root = tenlode_root(file);
    tenlode_selection *part;
    tenlode_steps steps = {0};
    tenlode_convert_outcome outcome;
    tenlode_info info;
    uint64_t bytes;
    char *member;
    const tenlode_status statuses[] = {
        tenlode_convert_prepare(file, "a.h5", NULL, NULL, NULL),
        tenlode_convert_size(nowhere, NULL, NULL, &bytes, NULL),
        tenlode_convert_object(nowhere, NULL, file, NULL, NULL, NULL),
        tenlode_convert_steps(&steps, NULL, file, NULL, &outcome, NULL),
        tenlode_convert_values(nowhere, root, "x", NULL, NULL),
        tenlode_steps_reach(NULL, NULL, NULL),
        tenlode_steps_begin(file, NULL, NULL, NULL),
        tenlode_steps_next(&steps, NULL),
        tenlode_describe_read(nowhere, NULL, NULL, &info, NULL),
        tenlode_describe_read(root, NULL, NULL, NULL, NULL),
        tenlode_archive_member(nowhere, &member, NULL),
        tenlode_open_recognising(NULL, TENLODE_READ, NULL, &opened, NULL),
        tenlode_open_recognising("a.h5", TENLODE_READ, NULL, NULL, NULL),
        tenlode_select(1, NULL, NULL, &part, NULL)};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        if (statuses[i] != TENLODE_ERR_ARGUMENT)
            fail_msg("call %zu gave '%s'", i, tenlode_status_name(statuses[i]));
    assert_fails(tenlode_convert_values(root, root, "x", NULL, E), TENLODE_ERR_TYPE, "neither");
    tenlode_discard(file);

    const uint64_t vast[] = {UINT64_C(1) << 40, UINT64_C(1) << 40};
    assert_fails(tenlode_select(2, vast, NULL, &part, E), TENLODE_ERR_LIMIT, "too many");

    tenlode_json_value *value;
    assert_int_not_equal(tenlode_json_value_parse("[]", TENLODE_RECORD, 0, &value, E), TENLODE_OK);
    assert_int_not_equal(tenlode_json_value_parse("[]", TENLODE_I8, 77, &value, E), TENLODE_OK);

    uint32_t code;
    assert_int_equal(tenlode_character(NULL, 0, &code), 0);
    tenlode_error_set(E, TENLODE_ERR_TYPE, "is odd");
    tenlode_error_place(E, NULL, "/x");
    assert_string_equal(test_error.message, "/x: is odd");
    tenlode_error_set(E, TENLODE_ERR_TYPE, "is odd");
    tenlode_error_place_at(E, nowhere);
    assert_non_null(strstr(test_error.message, "is odd"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_error_gets_one_place_before_its_causes),
                                       cmocka_unit_test(numbers_shapes_and_characters_are_text),
                                       cmocka_unit_test(selections_have_the_shapes_of_numpy),
                                       cmocka_unit_test(wrong_selections_are_refused),
                                       cmocka_unit_test(a_selection_steers_the_block_reader),
                                       cmocka_unit_test(records_come_apart_and_print),
                                       cmocka_unit_test(what_is_missing_or_absurd_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
