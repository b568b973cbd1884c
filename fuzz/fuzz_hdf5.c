/* Walks a file with the direct reader, looks every name up again, and reads every value. */
#include <stdlib.h>

#include "tenlode/tenlode.h"

#define MOST_ENTRIES 300
#define MOST_ELEMENTS 4096

/* A small file may describe strings or records of up to 1 GiB, which say nothing new. */
#define LARGEST_STRING 4096

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void expect_status(tenlode_status status, const tenlode_error *err)
{
    if (status != TENLODE_OK && (err->status != status || !err->message[0]))
        abort();
}

/* Reads every `step`th element along each axis, from a corner that is small enough. */
static void read_corner(tenlode_node node, const tenlode_info *info, uint64_t step)
{
    static long double numbers[MOST_ELEMENTS];
    tenlode_range slice[TENLODE_MAX_RANK];
    tenlode_texts *texts = NULL;
    tenlode_error err;
    uint64_t count = 1;

    for (uint32_t axis = info->rank; axis-- > 0;) {
        const uint64_t start = step > 1 ? info->shape[axis] / 3 : 0;
        const uint64_t available = (info->shape[axis] - start - 1) / step + 1;
        const uint64_t room = MOST_ELEMENTS / count;
        slice[axis] = (tenlode_range){start, available < room ? available : room, step};
        count *= slice[axis].count;
        if (count == 0)
            abort();
    }
    const tenlode_read_options options =
        TENLODE_READ_OPTIONS(.slice = slice, .slice_rank = info->rank);
    if (info->dtype == TENLODE_STRING)
        expect_status(tenlode_read_texts(node, NULL, &options, &texts, &err), &err);
    else
        expect_status(tenlode_read(node, NULL, info->dtype, numbers, count, &options, &err), &err);
    tenlode_free(texts);
}

static void walk(tenlode_node at, uint32_t flags, int *entries_left);

static void visit(const tenlode_entry *entry, uint32_t flags, int *entries_left)
{
    const tenlode_info *info = &entry->info;
    tenlode_range *boxes = NULL;
    tenlode_node found;
    tenlode_error err;
    uint64_t count = 0;

    if (flags & TENLODE_WALK_RECURSIVE) {
        expect_status(tenlode_find(tenlode_root(entry->node.file), entry->path, &found, &err),
                      &err);
        if (info->attr_count)
            walk(entry->node, TENLODE_WALK_ATTRS, entries_left);
    }
    if (info->count == 0 || info->string_size > LARGEST_STRING)
        return;
    expect_status(tenlode_verify(entry->node, NULL, &err), &err);
    expect_status(tenlode_stored_boxes(entry->node, NULL, &boxes, &count, &err), &err);
    tenlode_free(boxes);
    if (info->dtype != TENLODE_RECORD) {
        read_corner(entry->node, info, 1);
        read_corner(entry->node, info, 3);
    } else if (info->count <= MOST_ELEMENTS) {
        walk(entry->node, TENLODE_WALK_FIELDS, entries_left);
    }
}

static void walk(tenlode_node at, uint32_t flags, int *entries_left)
{
    tenlode_walk *entries = NULL;
    tenlode_error err;

    if (tenlode_walk_open(at, NULL, flags, &entries, &err) != TENLODE_OK)
        return;
    while (--*entries_left > 0) {
        const tenlode_entry *entry = NULL;
        const tenlode_status status = tenlode_walk_next(entries, &entry, &err);
        expect_status(status, &err);
        if (status == TENLODE_OK && !entry)
            break;
        if (status == TENLODE_OK)
            visit(entry, flags, entries_left);
    }
    tenlode_walk_close(entries);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const tenlode_open_options options =
        TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_IGNORE_WRITER, .threads = 1,
                             .format = TENLODE_FORMAT_HDF5, .backend = TENLODE_BACKEND_DIRECT,
                             .image = data, .size = size);
    tenlode_file *file = NULL;
    int entries_left = MOST_ENTRIES;

    if (size == 0 || tenlode_open("input", TENLODE_READ, &options, &file, NULL) != TENLODE_OK)
        return 0;
    walk(tenlode_root(file), TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE, &entries_left);
    tenlode_discard(file);
    return 0;
}
