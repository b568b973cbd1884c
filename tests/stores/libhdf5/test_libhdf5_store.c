/* What libhdf5 is given through the whole store interface, our own reader finds, and the reverse.
 */
#include <string.h>

#include "support/harness.h"
#include "tenlode/storage.h"

typedef struct pairing {
    tenlode_backend writer;
    tenlode_backend reader;
    tenlode_file *file;
} pairing;

static tenlode_node create(pairing *p, tenlode_open_options options)
{
    options.backend = p->writer;
    options.flags = TENLODE_OPEN_NO_SYNC;
    assert_ok(tenlode_open(scratch_path("a.h5"), TENLODE_REPLACE, &options, &p->file, &test_error));
    return tenlode_root(p->file);
}

static tenlode_node reopen(pairing *p)
{
    assert_ok(tenlode_close(p->file, &test_error));
    assert_ok(tenlode_open(scratch_path("a.h5"), TENLODE_READ,
                           &TENLODE_OPEN_OPTIONS(.backend = p->reader), &p->file, &test_error));
    return tenlode_root(p->file);
}

static int close_file(void **state)
{
    pairing *p = *state;
    tenlode_discard(p->file);
    p->file = NULL;
    return 0;
}

static tenlode_type *made(tenlode_type_spec spec)
{
    tenlode_type *type;
    assert_ok(tenlode_type_make(&spec, &type, &test_error));
    return type;
}

static void write_numbers(tenlode_node root, const char *path, uint64_t count,
                          const int32_t *numbers, const tenlode_write_options *options)
{
    assert_ok(tenlode_write(root, path, &(tenlode_tensor){TENLODE_I32, 1, &count, numbers}, options,
                            &test_error));
}

static void expect_numbers(tenlode_node root, const char *path, uint64_t count, const int32_t *want)
{
    int32_t got[16];
    assert_ok(tenlode_read(root, path, TENLODE_I32, got, count, NULL, &test_error));
    assert_memory_equal(got, want, count * sizeof *got);
}

static void expect_path(tenlode_node node, const char *want)
{
    char path[64];
    assert_non_null(node.file);
    tenlode_node_path(node, path, sizeof path);
    assert_string_equal(path, want);
}

typedef struct entry {
    tenlode_text names[2];
    int16_t number;
    tenlode_sequence rows; /* of sequences of int32 */
    tenlode_reference target;
} entry;

static void records_hold_every_kind_of_handle(void **state)
{
    tenlode_node root = create(*state, TENLODE_OPEN_OPTIONS());
    tenlode_type *names =
        made(TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_ARRAY, .count = 1,
                               .shape = (uint64_t[]){2}, .base = tenlode_type_of(TENLODE_STRING)));
    tenlode_type *row = made(TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_SEQUENCE,
                                               .base = tenlode_type_of(TENLODE_I32)));
    tenlode_type *rows = made(TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_SEQUENCE, .base = row));
    const tenlode_field fields[] = {
        {"target", offsetof(entry, target), tenlode_reference_type()},
        {"names", offsetof(entry, names), names},
        {"rows", offsetof(entry, rows), rows},
        {"number", offsetof(entry, number), tenlode_type_of(TENLODE_I16)}};
    tenlode_type *type = made(TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_RECORD, .count = 4,
                                                .fields = fields, .size = sizeof(entry)));
    const tenlode_sequence inner[] = {{(int32_t[]){1, 2}, 2}, {0}, {(int32_t[]){3}, 1}};
    entry given[2] = {{.names = {{"one", 3}, {"two", 3}}, .number = -7, .rows = {inner, 3}}};
    assert_ok(tenlode_make_group(root, "g", &given[0].target.node, &test_error));
    const tenlode_elements elements = {type, 1, (uint64_t[]){2}, given};
    assert_ok(tenlode_write_typed(root, "x", &elements, NULL, &test_error));
    assert_ok(tenlode_write_attr_typed(root, "x", "a", &elements, NULL, &test_error));
    assert_ok(tenlode_write_typed(root, "grown", &elements,
                                  &TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_APPEND),
                                  &test_error));
    assert_ok(tenlode_write_typed(root, "grown", &elements,
                                  &TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_APPEND),
                                  &test_error));
    assert_ok(tenlode_move(root, "g", "moved/g", &test_error));

    root = reopen(*state);
    tenlode_node nodes[3];
    assert_ok(tenlode_find(root, "x", &nodes[0], &test_error));
    assert_ok(tenlode_find_attr(root, "x", "a", &nodes[1], &test_error));
    assert_ok(tenlode_find(root, "grown", &nodes[2], &test_error));
    for (int i = 0; i < 3; i++) {
        entry got[2];
        void *memory;
        const tenlode_range last = {i == 2 ? 2 : 0, 2, 1};
        assert_ok(tenlode_read_typed(nodes[i], NULL, type, got, 2,
                                     &TENLODE_READ_OPTIONS(.slice = &last, .slice_rank = 1),
                                     &memory, &test_error));
        const tenlode_sequence *got_rows = got[0].rows.items;
        assert_string_equal(got[0].names[1].bytes, "two");
        assert_true(got[0].number == -7 && got[0].rows.count == 3 && got_rows[1].count == 0);
        assert_int_equal(((const int32_t *)got_rows[2].items)[0], 3);
        expect_path(got[0].target.node, "/moved/g");
        assert_true(!got[1].target.node.file && !got[1].rows.count && !got[1].names[0].size);
        tenlode_free(memory);
    }
    void *const types[] = {names, row, rows, type};
    for (size_t i = 0; i < 4; i++)
        tenlode_free(types[i]);
}

static void check_references(pairing *p, tenlode_reference_form form)
{
    tenlode_node root = create(p, TENLODE_OPEN_OPTIONS());
    const tenlode_region regions[] = {
        {TENLODE_REGION_POINTS, 1, 2, .points = (uint64_t[]){7, 2}},
        {TENLODE_REGION_SLABS, 1, 1, .spans = &(tenlode_span){1, 3, 3, 2}},
        {TENLODE_REGION_SLABS, 1, 2, .spans = (tenlode_span[]){{0, 1, 1, 2}, {5, 1, 1, 3}}}};
    tenlode_reference given[5] = {0};
    write_numbers(root, "x", 9, (int32_t[9]){0}, NULL);
    assert_ok(tenlode_write_attr_text(root, "x", "units", "m", NULL, &test_error));
    for (int i = 0; i < 3; i++) {
        given[i].region = &regions[i];
        assert_ok(tenlode_find(root, "x", &given[i].node, &test_error));
    }
    if (form == TENLODE_REFERENCE_ANY)
        assert_ok(tenlode_find_attr(root, "x", "units", &given[4].node, &test_error));
    tenlode_type *stored =
        made(TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_REFERENCE, .reference_form = form));
    assert_ok(tenlode_write_typed(
        root, "to", &(tenlode_elements){tenlode_reference_type(), 1, (uint64_t[]){5}, given},
        &TENLODE_WRITE_OPTIONS(.stored_type = stored), &test_error));

    root = reopen(p);
    tenlode_reference got[5];
    tenlode_type *found;
    void *memory;
    assert_ok(tenlode_describe_type(root, "to", &found, &test_error));
    assert_true(tenlode_types_equal(found, stored));
    assert_ok(tenlode_read_typed(root, "to", tenlode_reference_type(), got, 5, NULL, &memory,
                                 &test_error));
    for (int i = 0; i < 3; i++) {
        expect_path(got[i].node, "/x");
        assert_true(got[i].region->kind == regions[i].kind &&
                    got[i].region->count == regions[i].count);
    }
    assert_memory_equal(got[0].region->points, regions[0].points, 2 * sizeof(uint64_t));
    assert_memory_equal(got[1].region->spans, regions[1].spans, sizeof(tenlode_span));
    assert_true(got[2].region->spans[1].start == 5 && got[2].region->spans[1].block == 3);
    assert_null(got[3].node.file);
    char attr[8] = "";
    if (got[4].node.file)
        tenlode_node_attr(got[4].node, attr, sizeof attr);
    assert_string_equal(attr, form == TENLODE_REFERENCE_ANY ? "units" : "");
    tenlode_free(memory);
    tenlode_free(found);
    tenlode_free(stored);
    tenlode_discard(p->file);
    p->file = NULL;
}

static void references_lead_to_regions(void **state)
{
    uint32_t version[3];
    check_references(*state, TENLODE_REFERENCE_REGION);
    assert_ok(tenlode_libhdf5_version(version, &test_error));
    if (version[0] > 1 || version[1] >= 12)
        check_references(*state, TENLODE_REFERENCE_ANY);
}

static void expect_names(tenlode_node root, const char *path, uint32_t flags, const char *want)
{
    tenlode_walk *walk;
    const tenlode_entry *next;
    assert_ok(
        tenlode_walk_open(root, path, flags | TENLODE_WALK_CREATION_ORDER, &walk, &test_error));
    for (; *want; want++) {
        assert_ok(tenlode_walk_next(walk, &next, &test_error));
        assert_int_equal(next->name[0], *want);
    }
    tenlode_walk_close(walk);
}

static uint32_t order_of(tenlode_node root, const char *path)
{
    tenlode_object *object;
    assert_ok(tenlode_describe_object(root, path, &object, &test_error));
    const uint32_t order = object->order;
    tenlode_free(object);
    return order;
}

static void creation_order_is_kept_and_inherited(void **state)
{
    enum { BOTH = TENLODE_ORDER_LINKS | TENLODE_ORDER_ATTRS };
    static const char letters[] = "zaymbxcwdveu";
    tenlode_node root = create(*state, TENLODE_OPEN_OPTIONS(.root_order = BOTH));
    write_numbers(root, "t/deep/x", 1, (int32_t[]){1}, NULL);
    assert_ok(tenlode_make_new_group(root, "plain", TENLODE_ORDER_NONE, NULL, &test_error));
    write_numbers(root, "plain/deep/x", 1, (int32_t[]){1}, NULL);
    tenlode_node group;
    assert_ok(tenlode_make_group(root, "g", &group, &test_error));
    for (const char *letter = letters; *letter; letter++) {
        const char name[] = {*letter, 0};
        assert_ok(tenlode_link(group, name, "/t", &test_error));
        assert_ok(tenlode_write_attr_text(root, "t/deep/x", name, "", NULL, &test_error));
    }
    root = reopen(*state);
    expect_names(root, "/", 0, "tpg");
    expect_names(root, "g", 0, letters);
    expect_names(root, "t/deep/x", TENLODE_WALK_ATTRS, letters);
    assert_true(order_of(root, "/") == BOTH && order_of(root, "t/deep") == BOTH);
    assert_int_equal(order_of(root, "t/deep/x"), TENLODE_ORDER_ATTRS);
    assert_true(order_of(root, "plain/deep") == 0 && order_of(root, "plain/deep/x") == 0);
}

static void user_blocks_comments_and_shared_types_stay(void **state)
{
    static const char header[512] = "a header";
    tenlode_node root = create(
        *state, TENLODE_OPEN_OPTIONS(.user_block = header, .user_block_size = sizeof header));
    assert_ok(tenlode_commit_type(root, "t", tenlode_type_of(TENLODE_I16), &test_error));
    write_numbers(root, "g/x", 2, (int32_t[]){4, 5}, &TENLODE_WRITE_OPTIONS(.type_path = "/t"));
    assert_ok(tenlode_link_hard(root, "g/y", root, "g/x", &test_error));
    assert_ok(tenlode_set_comment(root, "g", "first", &test_error));
    assert_ok(tenlode_set_comment(root, "g", "second", &test_error));
    assert_ok(tenlode_set_comment(root, "g/x", "gone", &test_error));
    assert_ok(tenlode_set_comment(root, "g/x", NULL, &test_error));

    root = reopen(*state);
    tenlode_object *type, *group, *tensor;
    tenlode_storage *storage;
    void *bytes;
    uint64_t size;
    assert_ok(tenlode_read_user_block(root.file, &bytes, &size, &test_error));
    assert_ok(tenlode_describe_object(root, "t", &type, &test_error));
    assert_ok(tenlode_describe_object(root, "g", &group, &test_error));
    assert_ok(tenlode_describe_object(root, "g/y", &tensor, &test_error));
    assert_ok(tenlode_describe_storage(root, "g/y", 0, &storage, &test_error));
    assert_true(size == sizeof header && memcmp(bytes, header, sizeof header) == 0);
    assert_string_equal(group->comment, "second");
    assert_true(group->link_count == 2 && tensor->hard_links == 2 && !tensor->comment);
    assert_int_equal(storage->type_id, type->id);
    expect_numbers(root, "g/y", 2, (int32_t[]){4, 5});
    void *const results[] = {bytes, type, group, tensor, storage};
    for (size_t i = 0; i < 5; i++)
        tenlode_free(results[i]);
}

static void every_filter_survives_shrinking_and_growing(void **state)
{
    static const char *const names[] = {"deflate", "lzf", "zstd", "lz4", "blosc", "bitshuffle"};
    tenlode_node root = create(*state, TENLODE_OPEN_OPTIONS());
    for (size_t i = 0; i < 6; i++) {
        const tenlode_write_options options =
            TENLODE_WRITE_OPTIONS(.filter = names[i], .chunk = (uint64_t[]){64},
                                  .max_shape = (uint64_t[]){99}, .fill = &(int32_t){-1});
        write_numbers(root, names[i], 3, (int32_t[]){1, 2, 3}, &options);
        assert_ok(tenlode_resize(root, names[i], 1, (uint64_t[]){1}, &test_error));
        assert_ok(tenlode_resize(root, names[i], 1, (uint64_t[]){4}, &test_error));
        write_numbers(root, names[i], 1, (int32_t[]){9},
                      &TENLODE_WRITE_OPTIONS(.slice = &(tenlode_range){2, 1, 1}, .slice_rank = 1));
    }
    root = reopen(*state);
    for (size_t i = 0; i < 6; i++) {
        tenlode_storage *storage;
        expect_numbers(root, names[i], 4, (int32_t[]){1, -1, 9, -1});
        assert_ok(tenlode_describe_storage(root, names[i], TENLODE_STORAGE_MEASURE, &storage,
                                           &test_error));
        assert_string_equal(tenlode_filter_name(storage->filters[storage->filter_count - 1].id),
                            names[i]);
        assert_true(storage->max_shape[0] == 99 && storage->has_fill);
        assert_true(storage->stored_bytes > 0 && storage->stored_bytes < 256);
        tenlode_free(storage);
    }
}

static void storage_that_is_never_filled_holds_no_old_bytes(void **state)
{
    enum { COUNT = 1100000 };
    static int32_t numbers[COUNT];
    const tenlode_range second = {1, 1, 1};
    tenlode_node root = create(*state, TENLODE_OPEN_OPTIONS());
    for (int turn = 0; turn < 4; turn++) {
        memset(numbers, 0xEE, sizeof numbers);
        write_numbers(root, "x", COUNT, numbers, NULL);
        write_numbers(root, (char[]){(char)('a' + turn), 0}, 1000, numbers, NULL);
        assert_ok(tenlode_commit(root.file, &test_error));
        const tenlode_write_options options =
            TENLODE_WRITE_OPTIONS(.fill_time = turn & 1 ? TENLODE_FILL_NEVER : TENLODE_FILL_IF_SET,
                                  .chunk = turn & 2 ? (uint64_t[]){COUNT} : NULL);
        assert_ok(
            tenlode_define(root, "x", TENLODE_I32, 1, (uint64_t[]){COUNT}, &options, &test_error));
        write_numbers(root, "x", 1, (int32_t[]){0},
                      &TENLODE_WRITE_OPTIONS(.slice = &second, .slice_rank = 1));
        assert_ok(tenlode_read(root, "x", TENLODE_I32, numbers, COUNT, NULL, &test_error));
        assert_true(numbers[0] == 0 && memcmp(numbers, numbers + 1, sizeof numbers - 4) == 0);
    }
}

static void virtual_tensors_keep_their_mappings(void **state)
{
    tenlode_node root = create(*state, TENLODE_OPEN_OPTIONS());
    write_numbers(root, "a", 2, (int32_t[]){1, 2}, NULL);
    write_numbers(root, "b", 4, (int32_t[]){5, 6, 7, 8}, NULL);
    const tenlode_mapping mappings[] = {
        {".",
         "/a",
         {.kind = TENLODE_REGION_ALL},
         {TENLODE_REGION_SLABS, 1, 1, .spans = &(tenlode_span){0, 1, 1, 2}}},
        {".",
         "/b",
         {TENLODE_REGION_SLABS, 1, 1, .spans = &(tenlode_span){1, 2, 2, 1}},
         {TENLODE_REGION_SLABS, 1, 1, .spans = &(tenlode_span){3, 1, 1, 2}}}};
    assert_ok(tenlode_define_virtual(
        root, "v", &(tenlode_elements){tenlode_type_of(TENLODE_I32), 1, (uint64_t[]){5}, NULL},
        mappings, 2, &TENLODE_WRITE_OPTIONS(.fill = &(int32_t){-1}), &test_error));
    root = reopen(*state);
    tenlode_storage *storage;
    assert_ok(tenlode_describe_storage(root, "v", 0, &storage, &test_error));
    assert_true(storage->mapping_count == 2 &&
                storage->mappings[0].source.kind == TENLODE_REGION_ALL);
    assert_string_equal(storage->mappings[1].path, "/b");
    assert_memory_equal(storage->mappings[1].source.spans, mappings[1].source.spans,
                        sizeof(tenlode_span));
    tenlode_free(storage);
    expect_numbers(root, "v", 5, (int32_t[]){1, 2, -1, 6, 8});
}

#define BOTH_WAYS(test)                                                                            \
    {#test ", by libhdf5", test, NULL, close_file, &by_libhdf5},                                   \
    {                                                                                              \
#test ", for libhdf5", test, NULL, close_file, &for_libhdf5                                \
    }

int main(void)
{
    pairing by_libhdf5 = {TENLODE_BACKEND_LIBHDF5, TENLODE_BACKEND_DIRECT, NULL};
    pairing for_libhdf5 = {TENLODE_BACKEND_DIRECT, TENLODE_BACKEND_LIBHDF5, NULL};
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(records_hold_every_kind_of_handle),
        BOTH_WAYS(references_lead_to_regions),
        BOTH_WAYS(creation_order_is_kept_and_inherited),
        BOTH_WAYS(user_blocks_comments_and_shared_types_stay),
        BOTH_WAYS(every_filter_survives_shrinking_and_growing),
        BOTH_WAYS(storage_that_is_never_filled_holds_no_old_bytes),
        BOTH_WAYS(virtual_tensors_keep_their_mappings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
