/* Walks a file with the direct reader, looks every name up again, and reads every value. */
#include <stdlib.h>

#include "stores/hdf5/format/datatype.h"
#include "tenlode/storage.h"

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

/* A type comes back the same from its own message. */
static void encode_and_decode(const tenlode_type *type)
{
    const hdf5_extent file = {.offset_size = 8, .length_size = 8};
    const tenlode_type *again = NULL;
    packer message = {0};
    arena memory = {0};

    pack_datatype(&message, type);
    const tenlode_status status = datatype_decode(
        cursor_over(message.data.bytes, message.data.size), &file, &memory, &again, NULL);
    /* A damaged tag may be longer than any that is written. */
    const bool has_tag = type_has_class(type, TENLODE_CLASS_OPAQUE);
    if (status == TENLODE_OK ? !tenlode_types_equal(type, again) && !has_tag
                             : status != TENLODE_ERR_LIMIT)
        abort();
    buffer_free(&message.data);
    arena_free(&memory);
}

/* The last few elements of each axis, and the fill value, in a type for memory. */
static void read_whole_elements(tenlode_node node, const tenlode_info *info,
                                const tenlode_type *stored, const tenlode_type *held)
{
    tenlode_range slice[TENLODE_MAX_RANK];
    const uint32_t rank = info->rank - stored->rank;
    uint64_t count = 1;
    void *memory = NULL;
    tenlode_sequences *sequences = NULL;
    tenlode_error err;

    for (uint32_t axis = 0; axis < rank; axis++) {
        const uint64_t taken = min_u64(info->shape[axis], count < 8 ? 8 : 1);
        slice[axis] = (tenlode_range){info->shape[axis] - taken, taken, 1};
        count *= taken;
    }
    const tenlode_read_options options =
        TENLODE_READ_OPTIONS(.slice = rank ? slice : NULL, .slice_rank = rank);
    void *elements = malloc(count * held->size);
    expect_status(tenlode_read_typed(node, NULL, held, elements, count, &options, &memory, &err),
                  &err);
    tenlode_free(memory);
    expect_status(tenlode_read_fill(node, NULL, held, elements, &memory, &err), &err);
    tenlode_free(memory);
    free(elements);
    if (held->type_class == TENLODE_CLASS_SEQUENCE)
        expect_status(tenlode_read_sequences(node, NULL, held->base, &options, &sequences, &err),
                      &err);
    tenlode_free(sequences);
}

static void visit_type(const tenlode_entry *entry)
{
    tenlode_type *stored = NULL, *held = NULL;
    tenlode_error err;

    expect_status(tenlode_describe_type(entry->node, NULL, &stored, &err), &err);
    if (!stored)
        return;
    encode_and_decode(stored);
    expect_status(tenlode_type_for_memory(stored, &held, &err), &err);
    if (held && entry->info.count && stored->size <= LARGEST_STRING)
        read_whole_elements(entry->node, &entry->info, stored, held);
    tenlode_free(held);
    tenlode_free(stored);
}

static void describe_all(tenlode_node node)
{
    tenlode_storage *storage = NULL;
    tenlode_object *object = NULL;
    tenlode_error err;

    expect_status(tenlode_describe_object(node, NULL, &object, &err), &err);
    expect_status(tenlode_describe_storage(node, NULL, TENLODE_STORAGE_MEASURE, &storage, &err),
                  &err);
    tenlode_free(storage);
    tenlode_free(object);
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
        describe_all(entry->node);
        if (info->attr_count)
            walk(entry->node, TENLODE_WALK_ATTRS | (flags & TENLODE_WALK_CREATION_ORDER),
                 entries_left);
    }
    if (info->dtype)
        visit_type(entry);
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
    walk(tenlode_root(file),
         TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE | (size % 2 ? TENLODE_WALK_CREATION_ORDER : 0),
         &entries_left);
    tenlode_discard(file);
    return 0;
}
