/*
 * Writes a new .npy or .npz file. The numbers of a .npy file go straight to their place. All else
 * waits for the commit in a spool, a nameless file in the same folder, because a ZIP member is
 * written in one piece and the width of strings is known only with the last of them.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"
#include "base/options.h"
#include "base/scratch_file.h"
#include "base/slice.h"
#include "stores/numpy/encoder.h"
#include "stores/numpy/member_name.h"
#include "stores/numpy/numpy.h"
#include "stores/numpy/tree.h"

#define BLOCK_BYTES (256 << 10)

/* Writing across a gap up to this size costs less than another system call. */
#define BRIDGED_GAP 4096

typedef struct writer writer;

typedef struct entry {
    spooled tensor;
    writer *owner;
    const tree_node *node; /* leads back here unless the tensor was replaced or removed */
    struct entry *next;    /* in the order of writing */
    const char *path;
    const char *given_name; /* of the member that it is a copy of, or NULL */
    uint64_t given_number;
    uint64_t number; /* its place in the order of writing, at the commit */
    const void *fill;
    uint64_t room; /* bytes of the spool that are its own */
    bool takes_rows;
    uint32_t deflate_level;
} entry;

struct writer {
    tree_store tree;
    const store_request *request;
    const archive_services *zip;
    bool is_committed;
    arena memory; /* entries and types */
    entry *first;
    entry **end;
    const entry *selected;
    int spool;
    bool has_spool;
    uint64_t spool_size;
    buffer block;
    buffer kept; /* elements whose strings have been copied */
    encoder encoder;
};

static void writer_close(store *s)
{
    writer *w = (writer *)s;

    if (w->has_spool)
        close(w->spool);
    tree_free(&w->tree);
    arena_free(&w->memory);
    buffer_free(&w->block);
    buffer_free(&w->kept);
    encoder_free(&w->encoder);
    free(w);
}

static tenlode_status writer_select(store *s, store_ref object, const store_object **out,
                                    tenlode_error *err)
{
    writer *w = (writer *)s;
    store_object *current = &w->tree.current;
    tree_node *node = NULL;

    TRY(tree_need(&w->tree, object.path, &node, err));
    const entry *e = w->selected = node->tensor;
    *current = (store_object){.kind = e ? TENLODE_KIND_TENSOR : TENLODE_KIND_GROUP};
    if (e) {
        current->value.type = e->tensor.type;
        current->value.rank = e->tensor.rank;
        current->value.count = e->tensor.count;
        current->value.layout = TENLODE_LAYOUT_CONTIGUOUS;
        current->value.has_max_shape = e->takes_rows;
        memcpy(current->value.max_shape, e->tensor.shape, e->tensor.rank * sizeof(uint64_t));
        current->value.max_shape[0] = TENLODE_UNLIMITED;
        memcpy(current->value.shape, e->tensor.shape, e->tensor.rank * sizeof(uint64_t));
    }
    *out = current;
    return TENLODE_OK;
}

static tenlode_status writer_read(store *s, const tenlode_range *slice, store_sink *sink,
                                  tenlode_error *err)
{
    const writer *w = (writer *)s;
    const spooled *t = &w->selected->tensor;

    return sink_read_slice(sink, io_reader_of(t->fd), t->offset, t->rank, t->shape, slice,
                           w->request->options.threads, err);
}

static tenlode_status writer_text(store *s, const void *handle, tenlode_text *text,
                                  tenlode_error *err)
{
    text_heap *texts = &((writer *)s)->encoder.texts;

    *text = text_heap_get(texts, handle);
    return text_heap_check(texts, err);
}

static tenlode_status check_open(const writer *w, tenlode_error *err)
{
    if (w->is_committed)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "a NumPy file cannot change after its first commit");
    return TENLODE_OK;
}

/* Makes the variable-length strings of one element handles to copies. */
static tenlode_status keep_strings(writer *w, const tenlode_type *type, uint8_t *element,
                                   tenlode_error *err)
{
    const bool is_handle =
        type->dtype == TENLODE_STRING && type->padding == TENLODE_VARIABLE_LENGTH;

    for (size_t i = 0; (is_handle || type->field_count) && i < type->items; i++) {
        uint8_t *item = element + i * type->item_size;
        tenlode_text text = {0};
        for (uint32_t f = 0; f < type->field_count; f++)
            TRY(keep_strings(w, type->fields[f].type, item + type->fields[f].offset, err));
        if (!is_handle)
            continue;
        memcpy(&text, item, sizeof text);
        if (text.size && text.bytes[text.size - 1] == '\0')
            return error_set(err, TENLODE_ERR_UNSUPPORTED,
                             "a NumPy file cannot hold a string that ends in a NUL");
        if (!text_heap_keep(&w->encoder.texts, item))
            return error_memory(err);
    }
    return TENLODE_OK;
}

/* Replaces *elements, until the next call, with some that do not point into the caller's memory. */
static tenlode_status keep_elements(writer *w, const tenlode_type *type, const void **elements,
                                    uint64_t count, tenlode_error *err)
{
    if (!*elements || !type_has_handles(type))
        return TENLODE_OK;
    w->kept.size = 0;
    if (!buffer_append(&w->kept, *elements, (size_t)count * type->size))
        return error_memory(err);
    for (uint64_t i = 0; i < count; i++)
        TRY(keep_strings(w, type, w->kept.bytes + i * type->size, err));
    *elements = w->kept.bytes;
    return TENLODE_OK;
}

static tenlode_status open_spool(writer *w, tenlode_error *err)
{
    if (w->has_spool)
        return TENLODE_OK;
    w->spool = nameless_file_create(w->request->folder);
    if (w->spool < 0)
        return error_system(err, errno, "cannot create a temporary file");
    w->has_spool = true;
    return TENLODE_OK;
}

static tenlode_status too_large(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_LIMIT, "the tensor is too large for any file");
}

static tenlode_status claim_room(writer *w, entry *e, uint64_t room, tenlode_error *err)
{
    TRY(open_spool(w, err));
    if (room > INT64_MAX - w->spool_size)
        return too_large(err);
    e->tensor.fd = w->spool;
    e->tensor.offset = w->spool_size;
    e->room = room;
    w->spool_size += room;
    return TENLODE_OK;
}

static bool is_in_place(const writer *w, const entry *e)
{
    return !w->zip && encoder_keeps_bytes(e->tensor.type);
}

/* Gives the elements from `first` on, which were never written, their fill value. */
static tenlode_status fill_from(writer *w, const entry *e, uint64_t first, tenlode_error *err)
{
    const spooled *t = &e->tensor;
    const size_t size = t->type->size;

    if (!e->fill || first == t->count)
        return io_truncate(t->fd, is_in_place(w, e) ? t->offset + t->count * size : w->spool_size,
                           err);
    const uint64_t per_block = min_u64(ceil_div(BLOCK_BYTES, size), t->count - first);
    store_sink block = {.element_size = size, .direct = buffer_reuse(&w->block, per_block * size)};
    if (!block.direct)
        return error_memory(err);
    sink_put_strided(&block, 0, e->fill, 0, per_block);
    for (uint64_t at = first; at < t->count; at += per_block)
        TRY(io_write(t->fd, t->offset + at * size, block.direct,
                     (size_t)min_u64(per_block, t->count - at) * size, err));
    return TENLODE_OK;
}

static tenlode_status claim_name(writer *w, const char *path, bool must_be_new, tree_node **out,
                                 tenlode_error *err)
{
    if (w->zip)
        TRY(member_name_check(path, err));
    TRY(tree_reach(&w->tree, path, out, err));
    const tree_node *node = *out;
    if (must_be_new && node->tensors)
        return error_set(err, TENLODE_ERR_EXISTS, "already exists");
    if (!node->links.parent || (node->tensors && !node->tensor))
        return error_set(err, TENLODE_ERR_TYPE, "is a group, which a tensor does not replace");
    if (!w->zip && !node->tensor && w->tree.root.tensors)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "a .npy file holds one tensor: write several to an .npz file");
    return TENLODE_OK;
}

static tenlode_status new_entry(writer *w, const char *path, const store_definition *definition,
                                entry **out, tenlode_error *err)
{
    const store_value *value = &definition->value;
    const void *fill = definition->fill;
    entry *e = *out = arena_alloc(&w->memory, sizeof *e);
    const char *given = value->member_name;

    if (!e || !(path = arena_text(&w->memory, path, strlen(path))) ||
        (given && !(given = arena_text(&w->memory, given, strlen(given)))))
        return error_memory(err);
    TRY(keep_elements(w, value->type, &fill, 1, err));
    *e = (entry){
        .tensor = {.type = type_clone(value->type, &w->memory),
                   .rank = value->rank,
                   .shape = arena_copy(&w->memory, value->shape, value->rank * sizeof(uint64_t)),
                   .count = value->count},
        .owner = w,
        .path = path,
        .given_name = given,
        .given_number = value->member_number,
        .fill = fill ? arena_copy(&w->memory, fill, value->type->size) : NULL,
        .takes_rows = value_takes_rows(value),
    };
    if (filters_find(value->filters, value->filter_count, TENLODE_FILTER_ID_DEFLATE))
        e->deflate_level =
            (uint32_t)max_u64(filters_deflate_level(value->filters, value->filter_count), 1);
    return e->tensor.type && e->tensor.shape && (e->fill || !fill) ? TENLODE_OK : error_memory(err);
}

static tenlode_status find_place(writer *w, entry *e, tenlode_error *err)
{
    spooled *t = &e->tensor;
    uint64_t file_size = 0;

    if (!is_in_place(w, e))
        return claim_room(w, e, t->count * t->type->size, err);
    TRY(encoder_plan(&w->encoder, t, &file_size, err));
    t->fd = w->request->fd;
    t->offset = w->encoder.out.size;
    return file_size > INT64_MAX ? too_large(err) : io_truncate(t->fd, 0, err);
}

static tenlode_status writer_define(store *s, const char *path, const store_definition *definition,
                                    const void *elements, tenlode_error *err)
{
    writer *w = (writer *)s;
    const store_value *value = &definition->value;
    tree_node *node = NULL;
    entry *e = NULL;

    TRY(check_open(w, err));
    TRY(encoder_check(value, err));
    TRY(claim_name(w, path, definition->must_be_new, &node, err));
    TRY(new_entry(w, path, definition, &e, err));
    TRY(keep_elements(w, value->type, &elements, value->count, err));
    TRY(find_place(w, e, err));
    if (elements)
        TRY(io_write(e->tensor.fd, e->tensor.offset, elements,
                     (size_t)value->count * value->type->size, err));
    else
        TRY(fill_from(w, e, 0, err));
    e->node = node;
    tree_set(node, e);
    *w->end = e;
    w->end = &e->next;
    return TENLODE_OK;
}

static tenlode_status find_entry(writer *w, const char *path, entry **out, tenlode_error *err)
{
    tree_node *node = NULL;

    TRY(check_open(w, err));
    TRY(tree_need(&w->tree, path, &node, err));
    *out = node->tensor;
    return *out ? TENLODE_OK : error_set(err, TENLODE_ERR_TYPE, "is a group, not a tensor");
}

/* Writes `count` elements `stride` bytes apart, and keeps what lies between them. */
static tenlode_status write_strided(writer *w, const spooled *t, uint64_t offset, size_t stride,
                                    const uint8_t *src, uint64_t count, tenlode_error *err)
{
    const size_t size = t->type->size;
    const uint64_t per_block = stride - size > BRIDGED_GAP ? 1 : ceil_div(BLOCK_BYTES, stride);

    for (uint64_t done = 0; done < count; done += per_block) {
        const size_t part = (size_t)min_u64(per_block, count - done);
        uint8_t *span = buffer_reuse(&w->block, (part - 1) * stride + size);
        if (!span)
            return error_memory(err);
        if (part > 1)
            TRY(io_read(t->fd, offset + done * stride, span, w->block.size, err));
        for (size_t i = 0; i < part; i++)
            memcpy(span + i * stride, src + (done + i) * size, size);
        TRY(io_write(t->fd, offset + done * stride, span, w->block.size, err));
    }
    return TENLODE_OK;
}

static tenlode_status writer_write(store *s, const char *path, const tenlode_type *type,
                                   const tenlode_range *slice, const void *elements,
                                   tenlode_error *err)
{
    writer *w = (writer *)s;
    entry *e = NULL;
    slice_runs runs;

    TRY(find_entry(w, path, &e, err));
    const spooled *t = &e->tensor;
    slice_runs_init(&runs, t->rank, t->shape, slice);
    TRY(keep_elements(w, type, &elements, runs.total * runs.length, err));
    const size_t run_size = (size_t)runs.length * type->size;
    for (uint64_t run = 0; run < runs.total; run++) {
        const uint64_t offset = t->offset + slice_run_start(&runs, run) * type->size;
        const uint8_t *src = (const uint8_t *)elements + run * run_size;
        if (runs.stride == 1)
            TRY(io_write(t->fd, offset, src, run_size, err));
        else
            TRY(write_strided(w, t, offset, (size_t)runs.stride * type->size, src, runs.length,
                              err));
    }
    return TENLODE_OK;
}

/* Moves a tensor to the spool's end, with room to double, unless it is there already. */
static tenlode_status widen_room(writer *w, entry *e, uint64_t size, tenlode_error *err)
{
    const spooled old = e->tensor;
    const uint64_t used = old.count * old.type->size;

    if (old.offset + e->room == w->spool_size) {
        w->spool_size = old.offset;
        return claim_room(w, e, size, err);
    }
    TRY(claim_room(w, e, 2 * size, err));
    if (!buffer_reuse(&w->block, BLOCK_BYTES))
        return error_memory(err);
    for (uint64_t done = 0; done < used; done += BLOCK_BYTES) {
        const size_t part = (size_t)min_u64(BLOCK_BYTES, used - done);
        TRY(io_read(old.fd, old.offset + done, w->block.bytes, part, err));
        TRY(io_write(old.fd, e->tensor.offset + done, w->block.bytes, part, err));
    }
    return TENLODE_OK;
}

static tenlode_status writer_grow(store *s, const char *path, const uint64_t *grown,
                                  tenlode_error *err)
{
    const uint64_t rows = grown[0];
    writer *w = (writer *)s;
    entry *e = NULL;
    uint64_t count = 0;
    uint64_t size = 0;

    TRY(find_entry(w, path, &e, err));
    spooled *t = &e->tensor;
    if (!checked_count(t->rank - 1, t->shape + 1, &count) || !checked_mul(count, rows, &count) ||
        !checked_mul(count, t->type->size, &size) || size > INT64_MAX - t->offset)
        return too_large(err);
    if (!is_in_place(w, e) && size > e->room)
        TRY(widen_room(w, e, size, err));
    const uint64_t old_count = t->count;
    t->shape[0] = rows;
    t->count = count;
    return fill_from(w, e, old_count, err);
}

static tenlode_status writer_remove(store *s, const char *path, tenlode_error *err)
{
    writer *w = (writer *)s;
    tree_node *node = NULL;

    TRY(check_open(w, err));
    TRY(tree_need(&w->tree, path, &node, err));
    tree_set(node, NULL);
    return TENLODE_OK;
}

static tenlode_status supply_member(void *context, bool is_first, const void **bytes, size_t *size,
                                    tenlode_error *err)
{
    const entry *e = context;
    writer *w = e->owner;

    TRY(options_ask_cancel(&w->request->options, err));
    TRY(encoder_next(&w->encoder, &e->tensor, is_first, err));
    *bytes = w->encoder.out.bytes;
    *size = w->encoder.out.size;
    return TENLODE_OK;
}

/* Copied members keep the order that they had, and come before the others. */
static int compare_additions(const void *a, const void *b)
{
    const entry *left = ((const archive_addition *)a)->context;
    const entry *right = ((const archive_addition *)b)->context;
    if (!left->given_name != !right->given_name)
        return left->given_name ? -1 : 1;
    if (left->given_name && left->given_number != right->given_number)
        return left->given_number < right->given_number ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

static tenlode_status commit_npz(writer *w, tenlode_error *err)
{
    archive_addition *additions = arena_alloc(&w->memory, w->tree.root.tensors * sizeof *additions);
    size_t count = 0;

    if (!additions)
        return error_memory(err);
    for (entry *e = w->first; e; e = e->next) {
        if (e->node->tensor != e)
            continue;
        e->number = count;
        archive_addition *addition = &additions[count++];
        *addition = (archive_addition){NULL, 0, e->deflate_level, supply_member, e};
        TRY(member_name_choose(&w->tree, e->node, e->path, e->given_name, &w->memory,
                               &addition->name, err));
        TRY(encoder_plan(&w->encoder, &e->tensor, &addition->size, err));
    }
    qsort(additions, count, sizeof *additions, compare_additions);
    TRY(io_truncate(w->request->fd, 0, err));
    return w->zip->write(w->request->fd, additions, count, err);
}

static tenlode_status commit_npy(writer *w, tenlode_error *err)
{
    const int fd = w->request->fd;
    const buffer *out = &w->encoder.out;
    entry *e = w->first;
    uint64_t size = 0;

    while (e && e->node->tensor != e)
        e = e->next;
    if (!e)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "a .npy file holds one tensor, and none was written");
    TRY(encoder_plan(&w->encoder, &e->tensor, &size, err));
    TRY(io_write(fd, 0, out->bytes, out->size, err));
    for (uint64_t at = out->size; !is_in_place(w, e) && at < size; at += out->size) {
        TRY(options_ask_cancel(&w->request->options, err));
        TRY(encoder_next(&w->encoder, &e->tensor, false, err));
        TRY(io_write(fd, at, out->bytes, out->size, err));
    }
    return io_truncate(fd, size, err);
}

static tenlode_status writer_commit(store *s, bool is_staged, bool is_last, tenlode_error *err)
{
    writer *w = (writer *)s;

    (void)is_staged;
    (void)is_last;
    if (w->is_committed)
        return TENLODE_OK;
    TRY(w->zip ? commit_npz(w, err) : commit_npy(w, err));
    w->is_committed = true;
    return TENLODE_OK;
}

tenlode_status numpy_writer_open(const store_request *request, const archive_services *zip,
                                 store **out, tenlode_error *err)
{
    static const store_ops ops = {
        .close = writer_close,
        .lookup = tree_lookup,
        .list = tree_list,
        .list_attrs = tree_list_attrs,
        .select = writer_select,
        .select_attr = tree_select_attr,
        .read = writer_read,
        .text = writer_text,
        .define = writer_define,
        .write = writer_write,
        .resize = writer_grow,
        .remove = writer_remove,
        .commit = writer_commit,
    };
    writer *w = calloc(1, sizeof *w);

    if (!w)
        return error_memory(err);
    w->tree.base.ops = &ops;
    w->request = request;
    w->zip = zip;
    w->end = &w->first;
    *out = &w->tree.base;
    return TENLODE_OK;
}
