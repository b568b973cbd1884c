/* Links, ids, moves, scales, copies, index lists and batches, with each writer. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "support/harness.h"
#include "tenlode/batch.h"
#include "tenlode/scales.h"
#include "tenlode/storage.h"

#define E (&test_error)
#define SHAPE(...) ((const uint64_t[]){__VA_ARGS__})

static tenlode_backend backend;

static tenlode_node open_root(const char *name, tenlode_mode mode)
{
    tenlode_file *file = NULL;
    assert_ok(tenlode_open(scratch_path(name), mode,
                           &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC, .backend = backend),
                           &file, E));
    return tenlode_root(file);
}

static void put(tenlode_node at, const char *path, int32_t number)
{
    assert_ok(
        tenlode_write(at, path, &(tenlode_tensor){TENLODE_I32, 1, SHAPE(1), &number}, NULL, E));
}

static tenlode_object describe(tenlode_node at, const char *path)
{
    tenlode_object *object = NULL;
    assert_ok(tenlode_describe_object(at, path, &object, E));
    const tenlode_object copy = *object;
    tenlode_free(object);
    return copy;
}

static tenlode_link_kind link_kind(tenlode_node at, const char *path)
{
    tenlode_link_info *link = NULL;
    assert_ok(tenlode_describe_link(at, path, &link, E));
    const tenlode_link_kind kind = link->kind;
    tenlode_free(link);
    return kind;
}

static void assert_path(tenlode_node node, const char *want)
{
    char path[100];
    tenlode_node_path(node, path, sizeof path);
    assert_string_equal(path, want);
}

static void an_id_follows_its_object(void **state)
{
    (void)state;
    const tenlode_node root = open_root("a.h5", TENLODE_REPLACE);
    tenlode_node found;
    put(root, "g/x", 1);
    const uint64_t id = describe(root, "g/x").id;
    assert_ok(tenlode_find_id(root.file, id, &found, E));
    assert_ok(tenlode_move(root, "g", "a/b", E));
    assert_ok(tenlode_find_id(root.file, id, &found, E));
    assert_path(found, "/a/b/x");

    assert_ok(tenlode_link_hard(root, "twin", root, "a/b/x", E));
    assert_ok(tenlode_commit(root.file, E));
    assert_int_equal(describe(root, "twin").hard_links, 2);
    assert_ok(tenlode_link(root, "soft", "/a/b", E));
    assert_fails(tenlode_move(root, "a", "soft/c", E), TENLODE_ERR_ARGUMENT, "below itself");
    assert_ok(tenlode_remove(root, "a", E));
    assert_ok(tenlode_find_id(root.file, id, &found, E));
    assert_path(found, "/twin");
    assert_ok(tenlode_remove(root, "twin", E));
    assert_fails(tenlode_find_id(root.file, id, &found, E), TENLODE_ERR_NOT_FOUND, "no object");
    tenlode_discard(root.file);
}

static void a_node_names_its_attribute(void **state)
{
    (void)state;
    const tenlode_node root = open_root("a.h5", TENLODE_REPLACE);
    char name[700], got[sizeof name];
    for (size_t size = 1; size < sizeof name; size += 47) {
        for (size_t i = 0; i < size; i++)
            name[i] = (char)('a' + i % 26);
        name[size] = 0;
        tenlode_node attr;
        put(root, name, 1);
        assert_ok(tenlode_write_attr_text(root, name, name, "", NULL, E));
        assert_ok(tenlode_find_attr(root, name, name, &attr, E));
        assert_int_equal(tenlode_node_attr(attr, got, sizeof got), size);
        assert_string_equal(got, name);
        assert_int_equal(tenlode_node_attr(attr, got, 2), size);
        assert_string_equal(got, "a");
        assert_int_equal(tenlode_node_attr(node_at(root, name), got, sizeof got), 0);
    }
    tenlode_discard(root.file);
}

static void many_external_links_need_few_descriptors(void **state)
{
    (void)state;
    const int count = backend == TENLODE_BACKEND_DIRECT ? 2000 : 200;
    tenlode_node root = open_root("a.h5", TENLODE_REPLACE);
    char name[32];
    for (int i = 0; i < count; i++) {
        snprintf(name, sizeof name, "part%d.h5", i);
        const tenlode_node part = open_root(name, TENLODE_REPLACE);
        put(part, "x", i);
        assert_ok(tenlode_close(part.file, E));
        assert_ok(tenlode_link_external(root, name, name, "/x", E));
    }
    assert_ok(tenlode_close(root.file, E));

    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, usual.rlim_max});
    root = open_root("a.h5", TENLODE_READ);
    const tenlode_node first = node_at(root, "part0.h5");
    for (int i = 0; i < count; i++) {
        snprintf(name, sizeof name, "part%d.h5", i);
        assert_int_equal(int32_at(root, name), i);
    }
    assert_int_equal(int32_at(first, NULL), 0);
    setrlimit(RLIMIT_NOFILE, &usual);
    tenlode_discard(root.file);
}

static uint64_t count_scales(tenlode_node root, uint32_t axis, const char *first)
{
    tenlode_node *scales = NULL;
    uint64_t count = 0;
    assert_ok(tenlode_scale_list(root, "v", axis, &scales, &count, E));
    if (count)
        assert_path(scales[0], first);
    tenlode_free(scales);
    return count;
}

static void scales_attach_and_detach(void **state)
{
    (void)state;
    const tenlode_node root = open_root("a.h5", TENLODE_REPLACE);
    char *text = NULL;
    put(root, "x", 1);
    put(root, "y", 2);
    assert_ok(tenlode_define(root, "v", TENLODE_F32, 2, SHAPE(1, 1), NULL, E));
    const tenlode_node x = node_at(root, "x"), y = node_at(root, "y"), v = node_at(root, "v");
    assert_ok(tenlode_scale_name(root, "x", &text, E));
    assert_null(text);
    assert_ok(tenlode_scale_make(root, "x", "east", E));
    for (int again = 0; again < 2; again++)
        assert_ok(tenlode_scale_attach(root, "v", 1, x, E));
    assert_ok(tenlode_scale_attach(root, "v", 1, y, E));
    assert_fails(tenlode_scale_attach(root, "v", 2, x, E), TENLODE_ERR_SHAPE, "no axis 2");
    assert_fails(tenlode_scale_attach(root, "x", 0, y, E), TENLODE_ERR_TYPE, "cannot have scales");
    assert_fails(tenlode_scale_make(v, NULL, NULL, E), TENLODE_ERR_TYPE, "has scales");
    assert_ok(tenlode_set_axis_label(root, "v", 1, "across", E));
    assert_ok(tenlode_commit(root.file, E));

    assert_int_equal(count_scales(root, 0, NULL), 0);
    assert_int_equal(count_scales(root, 1, "/x"), 2);
    assert_ok(tenlode_scale_name(root, "x", &text, E));
    assert_string_equal(text, "east");
    tenlode_free(text);
    assert_ok(tenlode_axis_label(root, "v", 1, &text, E));
    assert_string_equal(text, "across");
    tenlode_free(text);

    assert_ok(tenlode_scale_detach(root, "v", 1, x, E));
    assert_fails(tenlode_scale_detach(root, "v", 1, x, E), TENLODE_ERR_NOT_FOUND, "not attached");
    assert_int_equal(count_scales(root, 1, "/y"), 1);
    assert_ok(tenlode_scale_detach(root, "v", 1, y, E));
    tenlode_node attr;
    assert_fails(tenlode_find_attr(v, NULL, TENLODE_SCALES_ATTR, &attr, E), TENLODE_ERR_NOT_FOUND,
                 "");
    assert_fails(tenlode_find_attr(y, NULL, TENLODE_SCALE_USERS_ATTR, &attr, E),
                 TENLODE_ERR_NOT_FOUND, "");
    tenlode_discard(root.file);
}

static void a_scale_takes_many_axes_at_once(void **state)
{
    (void)state;
    const tenlode_node root = open_root("a.h5", TENLODE_REPLACE);
    put(root, "x", 1);
    put(root, "w", 2);
    assert_ok(tenlode_define(root, "v", TENLODE_F32, 2, SHAPE(1, 1), NULL, E));
    const tenlode_node x = node_at(root, "x"), v = node_at(root, "v");
    const tenlode_axis axes[] = {{v, 0}, {node_at(root, "w"), 0}, {v, 0}, {v, 1}};
    tenlode_node users;
    tenlode_info info;
    assert_ok(tenlode_scale_attach(root, "w", 0, x, E));
    assert_ok(tenlode_scale_attach_all(x, axes, 4, E));
    assert_int_equal(count_scales(root, 0, "/x") + count_scales(root, 1, "/x"), 2);
    assert_ok(tenlode_find_attr(x, NULL, TENLODE_SCALE_USERS_ATTR, &users, E));
    assert_ok(tenlode_describe(users, NULL, &info, E));
    assert_int_equal(info.count, 3);

    for (int again = 0; again < 2; again++)
        assert_ok(tenlode_scale_detach_all(x, axes, 3, E));
    assert_int_equal(count_scales(root, 0, NULL), 0);
    assert_int_equal(count_scales(root, 1, "/x"), 1);
    assert_ok(tenlode_describe(users, NULL, &info, E));
    assert_int_equal(info.count, 1);
    tenlode_discard(root.file);
}

static void a_virtual_tensor_reads_its_sources(void **state)
{
    (void)state;
    const tenlode_node other = open_root("b.h5", TENLODE_REPLACE);
    put(other, "far", 7);
    assert_ok(tenlode_close(other.file, E));
    tenlode_node root = open_root("a.h5", TENLODE_REPLACE);
    put(root, "near", 5);
    const tenlode_span places[] = {{3, 1, 1, 1}, {1, 1, 1, 1}, {4, 1, 1, 1}};
    tenlode_mapping mappings[] = {
        {".", "/near", .target = {TENLODE_REGION_SLABS, 1, 1, .spans = &places[0]}},
        {"b.h5", "/far", .target = {TENLODE_REGION_SLABS, 1, 1, .spans = &places[1]}}};
    const tenlode_elements form = {tenlode_type_of(TENLODE_I16), 1, SHAPE(4), NULL};
    assert_ok(tenlode_define_virtual(root, "v", &form, mappings, 2, NULL, E));
    mappings[1].path = "/missing";
    assert_ok(tenlode_define_virtual(root, "gap", &form, mappings, 2, NULL, E));
    mappings[1].target.spans = &places[2];
    assert_fails(tenlode_define_virtual(root, "bad", &form, mappings, 2, NULL, E),
                 TENLODE_ERR_ARGUMENT, "mapping 1");
    assert_ok(tenlode_close(root.file, E));

    root = open_root("a.h5", TENLODE_READ);
    int32_t got[4];
    assert_ok(tenlode_read(root, "v", TENLODE_I32, got, 4, NULL, E));
    assert_memory_equal(got, ((const int32_t[]){0, 7, 0, 5}), sizeof got);
    assert_fails(tenlode_read(root, "gap", TENLODE_I32, got, 4, NULL, E), TENLODE_ERR_NOT_FOUND,
                 "b.h5:/missing");
    tenlode_storage *storage = NULL;
    assert_ok(tenlode_describe_storage(root, "v", 0, &storage, E));
    assert_int_equal(storage->layout, TENLODE_LAYOUT_VIRTUAL);
    assert_int_equal(storage->mapping_count, 2);
    assert_string_equal(storage->mappings[1].file, "b.h5");
    tenlode_free(storage);
    tenlode_discard(root.file);
}

static tenlode_status copy(tenlode_node root, const char *to, uint32_t scope)
{
    return tenlode_copy(root, "g", root, to, &TENLODE_COPY_OPTIONS(.scope = scope), E);
}

static void a_copy_follows_the_links_that_it_is_told_to(void **state)
{
    (void)state;
    const tenlode_node other = open_root("b.h5", TENLODE_REPLACE);
    put(other, "far/x", 7);
    assert_ok(tenlode_close(other.file, E));
    const tenlode_node root = open_root("a.h5", TENLODE_REPLACE);
    put(root, "g/inner/x", 1);
    put(root, "beside", 2);
    assert_ok(tenlode_link(root, "g/soft", "/beside", E));
    assert_ok(tenlode_link(root, "g/circle", "/g", E));
    assert_ok(tenlode_link(root, "g/broken", "/nowhere", E));
    assert_ok(tenlode_link_external(root, "g/far", "b.h5", "/far", E));

    assert_ok(copy(root, "shallow", TENLODE_COPY_SHALLOW));
    assert_int_equal(describe(root, "shallow/inner").link_count, 0);
    assert_int_equal(link_kind(root, "shallow/soft"), TENLODE_LINK_SOFT);
    assert_fails(copy(root, "shallow", 0), TENLODE_ERR_EXISTS, "/shallow");

    assert_ok(copy(root, "whole", TENLODE_COPY_FOLLOW_SOFT | TENLODE_COPY_FOLLOW_EXTERNAL));
    assert_int_equal(int32_at(root, "whole/soft") + int32_at(root, "whole/far/x"), 9);
    assert_int_not_equal(describe(root, "whole/soft").id, describe(root, "beside").id);
    assert_int_equal(describe(root, "whole/circle").id, describe(root, "whole").id);
    assert_int_equal(link_kind(root, "whole/far"), TENLODE_LINK_HARD);
    assert_int_equal(link_kind(root, "whole/broken"), TENLODE_LINK_SOFT);
    assert_ok(tenlode_close(root.file, E));
}

enum { ROWS = 37, COLUMNS = 23, MOST_PICKS = 60 };

static void index_lists_pick_what_they_name(void **state)
{
    (void)state;
    const tenlode_node root = open_root("a.h5", TENLODE_REPLACE);
    int32_t all[ROWS * COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        all[i] = i;
    const tenlode_tensor tensor = {TENLODE_I32, 2, SHAPE(ROWS, COLUMNS), all};
    assert_ok(tenlode_write(root, "0", &tensor, NULL, E));
    assert_ok(tenlode_write(root, "1", &tensor,
                            &TENLODE_WRITE_OPTIONS(.chunk = SHAPE(5, 4), .deflate = 1), E));
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        uint64_t picks[2][MOST_PICKS];
        tenlode_indices lists[2];
        for (int axis = 0; axis < 2; axis++) {
            const bool is_listed = next_random(&seed) % 3;
            lists[axis].items = is_listed ? picks[axis] : NULL;
            lists[axis].count = is_listed ? next_random(&seed) % MOST_PICKS : tensor.shape[axis];
            for (uint64_t i = 0; i < lists[axis].count; i++)
                picks[axis][i] = is_listed ? next_random(&seed) % tensor.shape[axis] : i;
        }
        double got[MOST_PICKS * MOST_PICKS];
        assert_ok(tenlode_read(root, round % 2 ? "1" : "0", TENLODE_F64, got,
                               lists[0].count * lists[1].count,
                               &TENLODE_READ_OPTIONS(.indices = lists, .slice_rank = 2), E));
        for (uint64_t i = 0; i < lists[0].count * lists[1].count; i++)
            assert_int_equal(got[i],
                             picks[0][i / lists[1].count] * COLUMNS + picks[1][i % lists[1].count]);
    }
    const tenlode_indices past = {SHAPE(ROWS), 1};
    assert_fails(tenlode_read(root, "0", TENLODE_I32, all, COLUMNS,
                              &TENLODE_READ_OPTIONS(.indices = &past, .slice_rank = 1), E),
                 TENLODE_ERR_SHAPE, "37");
    tenlode_discard(root.file);
}

static void a_batch_keeps_its_order_and_names_its_first_failure(void **state)
{
    (void)state;
    enum { COUNT = 1500 };
    static char names[COUNT][16];
    const char *paths[COUNT];
    tenlode_node root = open_root("a.h5", TENLODE_REPLACE);
    for (int i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof names[i], "g%d/%d", i % 7, i);
        put(root, names[i], i);
        paths[COUNT - 1 - i] = names[i];
    }
    assert_ok(tenlode_close(root.file, E));
    root = open_root("a.h5", TENLODE_READ);

    tenlode_batch *batch = NULL;
    int64_t stacked[COUNT];
    assert_ok(tenlode_read_batch(root, paths, COUNT, TENLODE_NO_DTYPE, NULL, &batch, E));
    assert_ok(tenlode_read_stacked(root, paths, COUNT, TENLODE_I64, 1, SHAPE(1), stacked, NULL, E));
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(batch->items[i].dtype, TENLODE_I32);
        assert_int_equal(*(const int32_t *)batch->items[i].data, COUNT - 1 - i);
        assert_int_equal(stacked[i], COUNT - 1 - i);
    }
    tenlode_batch_free(batch);
    assert_fails(tenlode_read_stacked(root, paths, 1, TENLODE_I64, 1, SHAPE(2), stacked, NULL, E),
                 TENLODE_ERR_SHAPE, paths[0]);
    paths[700] = "first";
    paths[COUNT - 1] = "second";
    assert_fails(tenlode_read_batch(root, paths, COUNT, TENLODE_F32, NULL, &batch, E),
                 TENLODE_ERR_NOT_FOUND, "/first");
    tenlode_discard(root.file);
}

static void a_hard_link_counts_the_groups_below(void **state)
{
    (void)state;
    char path[2 * TENLODE_MAX_DEPTH] = "";
    for (size_t level = 0; level < TENLODE_MAX_DEPTH - 1; level++)
        memcpy(path + 2 * level, "/g", 2);
    const tenlode_node root = open_root("deep.h5", TENLODE_REPLACE);
    put(root, "a/b/x", 1);
    assert_fails(tenlode_link_hard(root, path, root, "a", E), TENLODE_ERR_LIMIT, "deep");
    assert_ok(tenlode_link_hard(root, path, root, "a/b", E));
    tenlode_discard(root.file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_id_follows_its_object),
        cmocka_unit_test(a_node_names_its_attribute),
        cmocka_unit_test(a_hard_link_counts_the_groups_below),
        cmocka_unit_test(many_external_links_need_few_descriptors),
        cmocka_unit_test(scales_attach_and_detach),
        cmocka_unit_test(a_scale_takes_many_axes_at_once),
        cmocka_unit_test(a_virtual_tensor_reads_its_sources),
        cmocka_unit_test(a_copy_follows_the_links_that_it_is_told_to),
        cmocka_unit_test(index_lists_pick_what_they_name),
        cmocka_unit_test(a_batch_keeps_its_order_and_names_its_first_failure),
    };
    backend = TENLODE_BACKEND_DIRECT;
    const int failures = cmocka_run_group_tests_name("direct", tests, NULL, NULL);
    backend = TENLODE_BACKEND_LIBHDF5;
    return failures +
           (has_libhdf5() ? cmocka_run_group_tests_name("libhdf5", tests, NULL, NULL) : 0);
}
