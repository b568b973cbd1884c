/* The public calls, on files made by each writer and read back before and after their commit. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/harness.h"

#define E (&test_error)
#define SHAPE(...) ((const uint64_t[]){__VA_ARGS__})

static tenlode_backend backend;

static tenlode_file *open_as(const char *name, tenlode_mode mode)
{
    tenlode_file *file = NULL;
    assert_ok(tenlode_open(scratch_path(name), mode,
                           &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC, .backend = backend),
                           &file, E));
    return file;
}

static tenlode_node create(void)
{
    return tenlode_root(open_as("a.h5", TENLODE_REPLACE));
}

static tenlode_node reopen(tenlode_node root)
{
    assert_ok(tenlode_close(root.file, E));
    return tenlode_root(open_as("a.h5", TENLODE_READ));
}

static void put_pair(tenlode_node at, const char *path, int32_t first, int32_t second)
{
    const int32_t pair[] = {first, second};
    assert_ok(tenlode_write(at, path, &(tenlode_tensor){TENLODE_I32, 1, SHAPE(2), pair}, NULL, E));
}

static int32_t second_of(tenlode_node at, const char *path)
{
    int32_t pair[2];
    assert_ok(tenlode_read(at, path, TENLODE_I32, pair, 2, NULL, E));
    return pair[1];
}

static void assert_walk(tenlode_node at, const char *path, uint32_t flags, const char *want)
{
    char got[400] = "";
    tenlode_walk *walk = NULL;
    assert_ok(tenlode_walk_open(at, path, flags, &walk, E));
    for (const tenlode_entry *entry = NULL;;) {
        assert_ok(tenlode_walk_next(walk, &entry, E));
        if (!entry)
            break;
        snprintf(got + strlen(got), sizeof got - strlen(got), "%s%s%s ",
                 flags & TENLODE_WALK_ATTRS ? entry->name : entry->path, entry->target ? ">" : "",
                 entry->target ? entry->target : "");
        if (strcmp(entry->name, "skipped") == 0)
            tenlode_walk_skip(walk);
    }
    tenlode_walk_close(walk);
    assert_string_equal(got, want);
}

static void errors_name_file_path_and_cause(void **state)
{
    (void)state;
    tenlode_node root = create();
    put_pair(root, "g/x", 1, 300);
    for (int pass = 0; pass < 2; pass++, root = reopen(root)) {
        tenlode_node group;
        int8_t got[3];
        char *text = NULL;
        assert_ok(tenlode_find(root, "./g/", &group, E));
        assert_fails(tenlode_read(group, "x", TENLODE_I8, got, 2, NULL, E), TENLODE_ERR_RANGE,
                     "a.h5: /g/x: element 1 (300) does not fit int8");
        assert_string_equal(test_error.message + test_error.cause,
                            "element 1 (300) does not fit int8");
        const tenlode_range last = {.start = 1, .count = TENLODE_TO_END};
        assert_fails(tenlode_read(group, "x", TENLODE_I8, got, 1,
                                  &TENLODE_READ_OPTIONS(.slice = &last, .slice_rank = 1), E),
                     TENLODE_ERR_RANGE, "element 1 (300)");
        assert_fails(tenlode_read(group, "x", TENLODE_I8, got, 3, NULL, E), TENLODE_ERR_SHAPE,
                     "room for 3 elements, but the shape (2) has 2");
        assert_fails(
            tenlode_read(group, "x", TENLODE_I8, got, 2,
                         &TENLODE_READ_OPTIONS(.slice = &(tenlode_range){1, 2, 1}, .slice_rank = 1),
                         E),
            TENLODE_ERR_SHAPE, "runs past the 2 elements of axis 0");
        assert_fails(tenlode_read(group, "y/z", TENLODE_I8, got, 2, NULL, E), TENLODE_ERR_NOT_FOUND,
                     "/g/y/z: no such object: /g/y does not exist");
        assert_fails(tenlode_read(group, NULL, TENLODE_I8, got, 2, NULL, E), TENLODE_ERR_TYPE,
                     "/g: is a group");
        assert_fails(tenlode_read_text(group, "x", &text, E), TENLODE_ERR_TYPE, "not strings");
        assert_fails(tenlode_read_attr_text(group, "x", "unit", &text, E), TENLODE_ERR_NOT_FOUND,
                     "/g/x: attribute 'unit': no such attribute");
        assert_int_equal(tenlode_read(group, "x", TENLODE_STRING, got, 2, NULL, NULL),
                         TENLODE_ERR_TYPE);
    }
    assert_fails(tenlode_remove(root, "g", E), TENLODE_ERR_ARGUMENT, "open for reading only");
    tenlode_discard(root.file);
}

static void long_paths_keep_their_nodes_and_the_cause(void **state)
{
    (void)state;
    char path[3000];
    char name[200];
    char got[sizeof path];
    memset(path, 'p', sizeof path - 1);
    memset(name, 'n', sizeof name - 1);
    path[0] = path[1500] = path[2990] = '/';
    path[sizeof path - 1] = name[sizeof name - 1] = 0;

    tenlode_node root = create();
    put_pair(root, path, 1, 2);
    assert_ok(tenlode_write_attr_text(root, path, name, "long", NULL, E));
    assert_ok(tenlode_write_attr_text(root, path, "n", "short", NULL, E));
    root = reopen(root);
    for (int is_long = 0; is_long < 2; is_long++) {
        tenlode_node attr;
        char *text = NULL;
        assert_ok(tenlode_find_attr(root, path, is_long ? name : "n", &attr, E));
        assert_int_equal(tenlode_node_path(attr, got, sizeof got), strlen(path));
        assert_string_equal(got, path);
        assert_ok(tenlode_read_text(attr, NULL, &text, E));
        assert_string_equal(text, is_long ? "long" : "short");
        tenlode_free(text);
        assert_fails(tenlode_read(attr, NULL, TENLODE_U8, got, 1, NULL, E), TENLODE_ERR_TYPE,
                     "': holds strings, not numbers");
        assert_fails(tenlode_find(attr, "below", &attr, E), TENLODE_ERR_TYPE, "nothing below");
    }
    tenlode_discard(root.file);
}

static void a_path_of_any_length_is_spelled_as_snprintf_would(void **state)
{
    (void)state;
    char want[700] = "/";
    char got[sizeof want];
    const tenlode_node root = create();
    for (size_t size = 2; size < sizeof want; size++) {
        want[size - 1] = (char)('a' + size % 26);
        tenlode_node nodes[2];
        assert_ok(tenlode_make_group(root, want, &nodes[0], E));
        const char *attr = want + size / 2;
        assert_ok(tenlode_write_attr_text(nodes[0], NULL, attr, "", NULL, E));
        assert_ok(tenlode_find_attr(nodes[0], NULL, attr, &nodes[1], E));
        assert_ok(tenlode_verify(nodes[1], NULL, E));
        for (int i = 0; i < 2; i++) {
            assert_int_equal(tenlode_node_path(nodes[i], NULL, 0), size);
            assert_int_equal(tenlode_node_path(nodes[i], got, sizeof got), size);
            assert_string_equal(got, want);
            assert_int_equal(tenlode_node_path(nodes[i], got, size / 2), size);
            assert_int_equal(strlen(got), size / 2 - 1);
            assert_int_equal(strncmp(got, want, size / 2 - 1), 0);
        }
    }
    tenlode_discard(root.file);
}

static void links_are_followed_by_paths_and_listed_by_walks(void **state)
{
    (void)state;
    tenlode_node root = create();
    put_pair(root, "b/x", 1, 2);
    put_pair(root, "skipped/x", 1, 3);
    assert_ok(tenlode_link(root, "a", "/b", E));
    assert_ok(tenlode_link(root, "b/near", "x", E));
    assert_ok(tenlode_link(root, "b/loop", "loop", E));
    assert_ok(tenlode_link(root, "b/lost", "/none", E));
    assert_fails(tenlode_link(root, "a", "/c", E), TENLODE_ERR_EXISTS, "/a");
    for (int pass = 0; pass < 2; pass++, root = reopen(root)) {
        tenlode_node found;
        assert_int_equal(second_of(root, "a/near"), 2);
        assert_fails(tenlode_find(root, "b/loop", &found, E), TENLODE_ERR_LIMIT, "cycle");
        assert_fails(tenlode_find(root, "b/lost", &found, E), TENLODE_ERR_NOT_FOUND, "/none");
        assert_walk(root, NULL, TENLODE_WALK_RECURSIVE | TENLODE_WALK_SELF,
                    "/ /a>/b /b /b/loop>loop /b/lost>/none /b/near>x /b/x /skipped ");
        assert_walk(root, "skipped", TENLODE_WALK_CHILDREN, "/skipped/x ");
    }
    tenlode_discard(root.file);
}

static void strings_are_never_cut(void **state)
{
    (void)state;
    const tenlode_text words[] = {{"a\0b", 3}, {"", 0}, {"four", 4}};
    const tenlode_tensor tensor = {TENLODE_STRING, 1, SHAPE(3), words};
    tenlode_node root = create();
    assert_fails(tenlode_write(root, "s", &tensor, NULL, E), TENLODE_ERR_RANGE, "NUL");
    assert_fails(tenlode_write(root, "s", &tensor, &TENLODE_WRITE_OPTIONS(.string_size = 3), E),
                 TENLODE_ERR_RANGE, "element 2 (4 bytes) does not fit a string of 3");
    assert_ok(tenlode_write(root, "s", &tensor,
                            &TENLODE_WRITE_OPTIONS(.padding = TENLODE_NULL_PADDED), E));
    assert_ok(tenlode_write(root, "one",
                            &(tenlode_tensor){TENLODE_STRING, 2, SHAPE(1, 1), words + 2}, NULL, E));
    for (int pass = 0; pass < 2; pass++, root = reopen(root)) {
        tenlode_texts *texts = NULL;
        char *text = NULL;
        assert_ok(tenlode_read_texts(root, "s", NULL, &texts, E));
        assert_int_equal(texts->count, 3);
        for (int i = 0; i < 3; i++) {
            assert_int_equal(texts->items[i].size, words[i].size);
            assert_memory_equal(texts->items[i].bytes, words[i].bytes, words[i].size + 1);
        }
        tenlode_free(texts);
        assert_fails(tenlode_read_text(root, "s", &text, E), TENLODE_ERR_SHAPE, "3 strings");
        assert_ok(tenlode_read_text(root, "one", &text, E));
        assert_string_equal(text, "four");
        tenlode_free(text);
    }
    tenlode_discard(root.file);
}

static void a_node_outlives_commits_and_means_its_path(void **state)
{
    (void)state;
    const tenlode_node root = create();
    tenlode_node group;
    tenlode_node tensor;
    tenlode_info info;
    assert_ok(tenlode_make_group(root, "g/h", &group, E));
    put_pair(group, "x", 1, 2);
    assert_ok(tenlode_find(group, "x", &tensor, E));
    assert_ok(tenlode_write_attr_text(tensor, NULL, "b", "1", NULL, E));
    assert_ok(tenlode_write_attr_text(tensor, NULL, "a", "2", NULL, E));
    assert_ok(tenlode_commit(root.file, E));
    assert_walk(tensor, NULL, TENLODE_WALK_ATTRS, "a b ");
    put_pair(group, "x", 3, 4);
    assert_int_equal(second_of(tensor, NULL), 4);
    assert_ok(tenlode_remove(root, "g", E));
    assert_fails(tenlode_describe(tensor, NULL, &info, E), TENLODE_ERR_NOT_FOUND, "/g/h/x");
    tenlode_discard(root.file);

    tenlode_file *file = open_as("a.h5", TENLODE_READ);
    assert_int_equal(second_of(tenlode_root(file), "g/h/x"), 2);
    tenlode_discard(file);
}

static void a_new_file_appears_only_at_its_commit(void **state)
{
    (void)state;
    tenlode_file *other = NULL;
    unlink(scratch_path("new.h5"));
    tenlode_file *file = open_as("new.h5", TENLODE_UPDATE_OR_CREATE);
    put_pair(tenlode_root(file), "x", 1, 2);
    assert_int_not_equal(access(scratch_path("new.h5"), F_OK), 0);
    assert_ok(tenlode_commit(file, E));
    assert_fails(tenlode_open(scratch_path("new.h5"), TENLODE_READ, NULL, &other, E),
                 TENLODE_ERR_BUSY, "a writer");
    assert_fails(tenlode_open(scratch_path("new.h5"), TENLODE_REPLACE, NULL, &other, E),
                 TENLODE_ERR_BUSY, "busy");
    assert_ok(tenlode_close(file, E));
    assert_fails(tenlode_open(scratch_path("new.h5"), TENLODE_CREATE, NULL, &other, E),
                 TENLODE_ERR_EXISTS, "new.h5: already exists");

    struct stat facts;
    assert_int_equal(chmod(scratch_path("new.h5"), 0640), 0);
    tenlode_discard(open_as("new.h5", TENLODE_REPLACE));
    file = open_as("new.h5", TENLODE_READ);
    assert_int_equal(second_of(tenlode_root(file), "x"), 2);
    tenlode_discard(file);
    assert_ok(tenlode_close(open_as("new.h5", TENLODE_REPLACE), E));
    assert_int_equal(stat(scratch_path("new.h5"), &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0640);
}

static void a_replacement_spares_a_file_that_another_writer_made_meanwhile(void **state)
{
    (void)state;
    unlink(scratch_path("race.h5"));
    tenlode_file *slow = open_as("race.h5", TENLODE_REPLACE);
    tenlode_file *quick = open_as("race.h5", TENLODE_REPLACE);
    assert_ok(tenlode_commit(quick, E));
    assert_fails(tenlode_close(slow, E), TENLODE_ERR_BUSY, "another writer");
    put_pair(tenlode_root(quick), "x", 1, 2);
    assert_ok(tenlode_close(quick, E));
    quick = open_as("race.h5", TENLODE_READ);
    assert_int_equal(second_of(tenlode_root(quick), "x"), 2);
    tenlode_discard(quick);
}

static void a_call_that_succeeds_leaves_the_error_alone(void **state)
{
    (void)state;
    const int32_t one = 1;
    const tenlode_tensor row = {.dtype = TENLODE_I32, .data = &one};
    tenlode_error err = {.message = "untouched"};
    const tenlode_node root = create();
    assert_ok(tenlode_write(root, "x", &row, &TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_APPEND),
                            &err));
    assert_ok(tenlode_remove(root, "x", &err));
    assert_ok(tenlode_close(root.file, &err));
    assert_string_equal(err.message, "untouched");
}

static void a_new_attribute_needs_proof_that_its_name_is_free(void **state)
{
    (void)state;
    const tenlode_write_options only_new = TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_NEW);
    const tenlode_node root = create();
    assert_ok(tenlode_write_attr_text(root, NULL, "a", "1", &only_new, E));
    assert_fails(tenlode_write_attr_text(root, NULL, "a", "2", &only_new, E), TENLODE_ERR_EXISTS,
                 "attribute 'a': already exists");
    assert_ok(tenlode_link(root, "loop", "/loop", E));
    assert_fails(tenlode_write_attr_text(root, "loop", "a", "3", &only_new, E), TENLODE_ERR_LIMIT,
                 "the links form a cycle");
    tenlode_discard(root.file);
}

static void options_that_mean_nothing_here_are_refused(void **state)
{
    (void)state;
    const int32_t one = 1;
    const tenlode_tensor row = {.dtype = TENLODE_I32, .data = &one};
    tenlode_write_options options = TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_APPEND);
    const tenlode_node root = create();
    assert_ok(tenlode_write(root, "x", &row, &options, E));
    options.flags |= TENLODE_WRITE_NULL;
    assert_fails(tenlode_write(root, "x", &row, &options, E), TENLODE_ERR_ARGUMENT, "no rows");
    assert_fails(tenlode_write(root, "y", &row, &TENLODE_WRITE_OPTIONS(.codec = "bzip2"), E),
                 TENLODE_ERR_ARGUMENT, "HDF5 files take none");
    assert_ok(tenlode_close(root.file, E));
}

static void like_definitions_and_writes_keep_apart(void **state)
{
    (void)state;
    const char *const defined[] = {"a", "b", "d", "e"};
    tenlode_node root = create();
    for (size_t i = 0; i < 4; i++) {
        assert_ok(tenlode_define(root, defined[i], TENLODE_I32, 1, SHAPE(2), NULL, E));
        if (i == 1)
            put_pair(root, "c", 1, 2);
    }
    assert_fails(
        tenlode_write(root, "f", &(tenlode_tensor){TENLODE_I32, 1, SHAPE(2), NULL}, NULL, E),
        TENLODE_ERR_ARGUMENT, "data is NULL");
    assert_fails(tenlode_define(root, "/", TENLODE_I32, 1, SHAPE(2), NULL, E), TENLODE_ERR_EXISTS,
                 "root group");
    root = reopen(root);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(second_of(root, defined[i]), 0);
    assert_int_equal(second_of(root, "c"), 2);
    assert_ok(tenlode_close(root.file, E));
}

static void appends_and_slices_must_fit(void **state)
{
    (void)state;
    const int16_t rows[] = {1, 2, 3, 4, 5, 6};
    const tenlode_write_options append = TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_APPEND);
    tenlode_node root = create();
    put_pair(root, "fixed", 1, 2);
    assert_ok(
        tenlode_write(root, "t", &(tenlode_tensor){TENLODE_I16, 2, SHAPE(2, 3), rows}, &append, E));
    assert_ok(tenlode_write(root, "t", &(tenlode_tensor){TENLODE_I16, 1, SHAPE(3), rows + 1},
                            &append, E));
    assert_fails(
        tenlode_write(root, "t", &(tenlode_tensor){TENLODE_I16, 1, SHAPE(2), rows}, &append, E),
        TENLODE_ERR_SHAPE, "shape (2) do not fit the end of a tensor of shape (3, 3)");
    assert_fails(
        tenlode_write(root, "fixed", &(tenlode_tensor){TENLODE_I16, 0, NULL, rows}, &append, E),
        TENLODE_ERR_SHAPE, "not created for appending");
    assert_fails(tenlode_write(root, "t",
                               &(tenlode_tensor){TENLODE_F64, 1, SHAPE(3), (double[3]){.5}},
                               &append, E),
                 TENLODE_ERR_RANGE, "(0.5)");
    const tenlode_range corner[] = {{0, 2, 2}, {0, 3, 1}};
    const tenlode_write_options sliced = TENLODE_WRITE_OPTIONS(.slice = corner, .slice_rank = 2);
    assert_fails(
        tenlode_write(root, "t", &(tenlode_tensor){TENLODE_I16, 2, SHAPE(3, 2), rows}, &sliced, E),
        TENLODE_ERR_SHAPE, "a slice of shape (2, 3)");
    assert_fails(
        tenlode_write(root, "fixed/x", &(tenlode_tensor){TENLODE_I16, 0, NULL, rows}, NULL, E),
        TENLODE_ERR_TYPE, "not a group");

    root = reopen(root);
    int16_t got[9];
    assert_ok(tenlode_read(root, "t", TENLODE_I16, got, 9, NULL, E));
    assert_memory_equal(got, ((int16_t[]){1, 2, 3, 4, 5, 6, 2, 3, 4}), sizeof got);
    tenlode_discard(root.file);
}

static void options_of_older_and_newer_programs_work(void **state)
{
    (void)state;
    tenlode_node root = create();
    put_pair(root, "x", 1, 300);
    int8_t got[2];
    const struct {
        uint32_t size, cast;
    } older = {sizeof older, TENLODE_CAST_SATURATE};
    struct {
        tenlode_read_options known;
        uint64_t unknown;
    } newer = {{.struct_size = sizeof newer, .cast = TENLODE_CAST_SATURATE}, 0};
    assert_ok(tenlode_read(root, "x", TENLODE_I8, got, 2, (const void *)&older, E));
    assert_int_equal(got[1], 127);
    assert_ok(tenlode_read(root, "x", TENLODE_I8, got, 2, &newer.known, E));
    newer.unknown = 1;
    assert_fails(tenlode_read(root, "x", TENLODE_I8, got, 2, &newer.known, E),
                 TENLODE_ERR_UNSUPPORTED, "does not have");
    assert_fails(tenlode_read(root, "x", TENLODE_I8, got, 2, &(tenlode_read_options){0}, E),
                 TENLODE_ERR_ARGUMENT, "struct_size");
    tenlode_discard(root.file);
}

static void a_file_without_steps_is_one_step(void **state)
{
    (void)state;
    tenlode_file *file = reopen(create()).file;
    tenlode_step_state first = TENLODE_STEP_END;
    tenlode_step_state second = TENLODE_STEP_READY;
    uint64_t count = 0;
    assert_ok(tenlode_step_begin(file, 0, &first, E));
    assert_ok(tenlode_step_end(file, E));
    assert_ok(tenlode_step_begin(file, 0, &second, E));
    assert_ok(tenlode_step_count(file, &count, E));
    assert_true(first == TENLODE_STEP_READY && second == TENLODE_STEP_END && count == 1);
    assert_fails(tenlode_step_seek(file, 1, E), TENLODE_ERR_NOT_FOUND, "no step 1");
    tenlode_discard(file);
}

static void what_is_not_a_file_of_ours_says_so(void **state)
{
    (void)state;
    tenlode_file *file = NULL;
    tenlode_format format = TENLODE_FORMAT_AUTO;
    assert_fails(tenlode_open(scratch_path(""), TENLODE_READ, NULL, &file, E), TENLODE_ERR_FORMAT,
                 "is a folder");
    assert_fails(tenlode_open(scratch_path("no/a.h5"), TENLODE_CREATE, NULL, &file, E),
                 TENLODE_ERR_NOT_FOUND, "folder");
    assert_fails(tenlode_open("text", TENLODE_READ,
                              &TENLODE_OPEN_OPTIONS(.image = "plain text", .size = 10), &file, E),
                 TENLODE_ERR_FORMAT, "text: not an HDF5 file");
    unlink(scratch_path("pipe"));
    assert_int_equal(mkfifo(scratch_path("pipe"), 0600), 0);
    assert_fails(tenlode_detect(scratch_path("pipe"), &format, E), TENLODE_ERR_FORMAT, "a pipe");
    assert_null(file);
    assert_int_equal(tenlode_format_for_name("A.NPZ"), TENLODE_FORMAT_NPZ);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_name_file_path_and_cause),
        cmocka_unit_test(long_paths_keep_their_nodes_and_the_cause),
        cmocka_unit_test(a_path_of_any_length_is_spelled_as_snprintf_would),
        cmocka_unit_test(links_are_followed_by_paths_and_listed_by_walks),
        cmocka_unit_test(strings_are_never_cut),
        cmocka_unit_test(a_node_outlives_commits_and_means_its_path),
        cmocka_unit_test(a_new_file_appears_only_at_its_commit),
        cmocka_unit_test(a_replacement_spares_a_file_that_another_writer_made_meanwhile),
        cmocka_unit_test(a_call_that_succeeds_leaves_the_error_alone),
        cmocka_unit_test(a_new_attribute_needs_proof_that_its_name_is_free),
        cmocka_unit_test(options_that_mean_nothing_here_are_refused),
        cmocka_unit_test(like_definitions_and_writes_keep_apart),
        cmocka_unit_test(appends_and_slices_must_fit),
        cmocka_unit_test(options_of_older_and_newer_programs_work),
        cmocka_unit_test(a_file_without_steps_is_one_step),
        cmocka_unit_test(what_is_not_a_file_of_ours_says_so),
    };
    const int failed = cmocka_run_group_tests_name("direct", tests, NULL, NULL);
    backend = TENLODE_BACKEND_LIBHDF5;
    return failed + (has_libhdf5() ? cmocka_run_group_tests_name("libhdf5", tests, NULL, NULL) : 0);
}
