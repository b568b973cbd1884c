/*
 * Edits the links and attributes of one group below the store, so that a test decides what comes in
 * one batch:  driver_groups FILE [new|ordered] <COMMANDS.  See tests/support/group_model.py.
 *
 * The group is the root. A hard link leads to the empty group "!" in it.
 */
#include <stdio.h>
#include <stdlib.h>

#include "stores/hdf5/format/attribute_edit.h"
#include "stores/hdf5/format/dense_edit.h"
#include "stores/hdf5/format/group_edit.h"
#include "stores/hdf5/format/header_blocks.h"
#include "support/editing.h"
#include "support/harness.h"

static edited_file *file;
static object_header root, target, unused;
static group_reader groups;
static shared_messages shared;
static type_cache types;
static attribute_reader attrs;
static buffer batch, values, touched;
static arena strings;
static packer scratch;
static tenlode_error error, *const err = &error;

static void must(tenlode_status status)
{
    if (status == TENLODE_OK)
        return;
    fprintf(stderr, "%s\n", err->message);
    _Exit(1);
}

static tenlode_text next_word(void)
{
    const char *word = strtok(NULL, " \n");
    return text_from(word ? arena_text(&strings, word, strlen(word)) : NULL);
}

static void get_queued(const void *context, size_t index, store_link *link)
{
    *link = ((const store_link *)context)[index];
}

static void queue_link(void)
{
    store_link link = {.name = next_word(), .id = target.address};
    link.kind = (tenlode_link_kind)atoi(next_word().bytes);
    link.target = next_word();
    link.target_file = next_word();
    assert_true(buffer_append(&batch, &link, sizeof link));
}

static void apply(bool removes)
{
    const link_batch links = {batch.size / sizeof(store_link), get_queued, batch.bytes, false};
    store_link link, stored;
    bool found = false;

    for (size_t i = 0; i < links.count; i++) {
        get_queued(batch.bytes, i, &link);
        must(group_find_in(&groups, &root, link.name, &stored, &found, err));
        target.hard_links -= found && stored.kind == TENLODE_LINK_HARD;
        target.hard_links += !removes && link.kind == TENLODE_LINK_HARD;
    }
    must((removes ? group_remove_all : group_put_all)(&groups, &root, &links, err));
    for (size_t i = 0; i < links.count; i++) {
        get_queued(batch.bytes, i, &link);
        must(group_find_in(&groups, &root, link.name, &stored, &found, err));
        assert_true(removes ? !found : found && stored.kind == link.kind);
    }
    assert_true(buffer_append(&touched, batch.bytes, batch.size));
    batch.size = 0;
}

/* Lookups by address go through caches, which remember a link that a path has led through. */
static void look_up_again(void)
{
    const size_t count = touched.size / sizeof(store_link);

    for (size_t i = count - (size_t)min_u64(count, 400); i < count; i++) {
        const tenlode_text name = ((const store_link *)touched.bytes)[i].name;
        store_link link, cached;
        bool found = false, is_cached = false;
        must(group_find_in(&groups, &root, name, &link, &found, err));
        must(group_find(&groups, root.address, name, &cached, &is_cached, err));
        assert_true(found ? is_cached && cached.kind == link.kind : !is_cached);
        must(group_find(&groups, target.address, name, &link, &found, err));
    }
}

static void set_attr(void)
{
    const tenlode_type type = type_of_number(TENLODE_U8, false);
    const tenlode_text name = next_word();
    const uint64_t size = (uint64_t)atol(next_word().bytes);
    store_value value = {.type = &type, .rank = 1, .count = size, .shape = {size}};
    const uint8_t *elements = NULL;

    memset(buffer_reuse(&values, size), atoi(next_word().bytes), (size_t)size);
    must(attribute_set(&attrs, &root, name, &value, values.bytes, err));
    must(attribute_open(&attrs, &root, name, &value, &elements, err));
    assert_true(elements && value.count == size && !memcmp(elements, values.bytes, (size_t)size));
}

static void commit(void)
{
    must(header_store(&file->source, &target, 0, &scratch, err));
    must(attributes_settle(&attrs, &root, err));
    must(header_store(&file->source, &root, 0, &scratch, err));
    group_forget(&groups, root.address);
    file->superblock.root = root.address;
    editing_commit(file);
    look_up_again();
}

/* libhdf5 trusts a heap's totals, and so does the choice of when to build it again. */
static void audit_heap(shared_messages *of_attrs, fractal_heap *heap)
{
    uint64_t sizes[3] = {0}, counts[3] = {0};
    dense_editor e;

    must(dense_open(&e, &file->source, of_attrs, heap, &root, err));
    if (dense_exists(&e)) {
        must(dense_gather(&e, &values, &strings, err));
        for (const dense_item *item = (dense_item *)values.bytes;
             item < (dense_item *)(values.bytes + values.size); item++) {
            sizes[fractal_id_kind(item->id)] += item->flags ? 0 : item->message.left;
            counts[fractal_id_kind(item->id)] += !item->flags;
        }
        assert_int_equal(counts[FRACTAL_MANAGED], heap->fields[HEAP_MANAGED_COUNT]);
        assert_int_equal(counts[FRACTAL_HUGE], heap->fields[HEAP_HUGE_COUNT]);
        assert_int_equal(sizes[FRACTAL_HUGE], heap->fields[HEAP_HUGE_SIZE]);
        assert_int_equal(sizes[FRACTAL_MANAGED] + heap->fields[HEAP_FREE],
                         heap_table_capacity(&file->source.file, heap));
    }
    must(dense_finish(&e, TENLODE_OK, err));
}

static void list(void)
{
    store_listing listing = {.wants_order = true};
    store_link link;

    must(group_list(&groups, root.address, &listing, err));
    listing_sort(&listing);
    for (size_t i = 0; i < listing.count; i++) {
        listing_get(&listing, i, &link);
        printf("link %s %d %s\n", link.name.bytes, link.kind, link.kind ? link.target.bytes : "-");
    }
    listing_clear(&listing);
    must(attributes_list(&attrs, &root, &listing, err));
    listing_sort(&listing);
    for (size_t i = 0; i < listing.count; i++) {
        const uint8_t *elements = NULL;
        store_value value;
        listing_get(&listing, i, &link);
        must(attribute_open(&attrs, &root, link.name, &value, &elements, err));
        printf("attr %s %" PRIu64 " %d\n", link.name.bytes, value.count, elements[value.count - 1]);
    }
    listing_free(&listing);
    audit_heap(NULL, &groups.heap);
    audit_heap(&shared, &attrs.heap);
}

static void obey(const char *command)
{
    bool found = false;

    if (strcmp(command, "link") == 0)
        queue_link();
    else if (strcmp(command, "put") == 0 || strcmp(command, "remove") == 0)
        apply(command[0] == 'r');
    else if (strcmp(command, "set") == 0)
        set_attr();
    else if (strcmp(command, "unset") == 0)
        must(attribute_remove(&attrs, &root, next_word(), &found, err));
    else if (strcmp(command, "commit") == 0)
        commit();
    else
        list();
}

int main(int argc, char **argv)
{
    char *line = NULL;
    size_t room = 0;
    store_link link = {.name = {"!", 1}};
    bool found = false;

    file = editing_open(argv[1], argc > 2 ? TENLODE_REPLACE : TENLODE_UPDATE);
    groups = (group_reader){.source = &file->source, .selected = &unused};
    shared = (shared_messages){.source = &file->source, .superblock = &file->superblock};
    attrs = (attribute_reader){.shared = &shared, .types = &types};
    if (argc > 2) {
        const bool is_ordered = strcmp(argv[2], "ordered") == 0;
        header_start(&root, is_ordered ? HDF5_HEADER_ORDER_TRACKED | HDF5_HEADER_ORDER_INDEXED : 0);
        must(group_start(&groups, &root, is_ordered, err));
        header_start(&target, 0);
        must(group_start(&groups, &target, false, err));
        must(header_store(&file->source, &target, 0, &scratch, err));
        link.id = target.address;
        must(group_put(&groups, &root, &link, err));
        commit();
    }
    must(header_load(&file->source, file->superblock.root, &root, err));
    must(group_check(&groups, &root, err));
    must(attributes_check(&attrs, &root, err));
    must(group_find(&groups, root.address, link.name, &link, &found, err));
    must(header_load(&file->source, link.id, &target, err));
    while (getline(&line, &room, stdin) > 0)
        obey(strtok(line, " \n"));
    free(line);
    editing_close(file);
    return 0;
}
