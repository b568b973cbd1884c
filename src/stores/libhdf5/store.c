/* The libhdf5 store's entry points, each of which guards one operation. */
#include <stdlib.h>

#include "stores/libhdf5/chunks.h"
#include "stores/libhdf5/descriptions.h"
#include "stores/libhdf5/filters.h"
#include "stores/libhdf5/handles.h"
#include "stores/libhdf5/mpi_file.h"
#include "stores/libhdf5/mpi_member.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/operations.h"
#include "stores/libhdf5/references.h"
#include "stores/module.h"

/* The body of an entry point that has `base` and `err`. `call` may use `s`. */
#define RUN(call)                                                                                  \
    h5_store *s = (h5_store *)base;                                                                \
    TRY(h5_check_store(s, err));                                                                   \
    tenlode_status status;                                                                         \
    s->files.is_in_call = true;                                                                    \
    H5_QUIETLY(status = h5_finish(s, call, err));                                                  \
    return status

/* With MPI, all ranks make a change together, and hear the same result. */
#define CHANGE(call) RUN(h5_mpi_agree(s, call, err))

/* The same, unless the ranks differ in `path` or in other arguments that they have noted. */
#define CHANGE_ALIKE(path, call)                                                                   \
    note_name(base, path);                                                                         \
    RUN(h5_mpi_agree(s, TENLODE_OK, err) ? err->status : h5_mpi_agree(s, call, err))

static void note_name(store *base, const char *name)
{
    h5_store *s = (h5_store *)base;
    if (s->is_parallel)
        h5_mpi_note(s, name, strlen(name));
}

static void close_store(store *base)
{
    h5_store *s = (h5_store *)base;
    if (!s->is_cut_off)
        H5_QUIETLY(h5_close_file(s));
    h5_mpi_leave(s);
    h5_free_objects(s);
    buffer_free(&s->main_name);
    buffer_free(&s->pending);
    buffer_free(&s->zeros);
    buffer_free(&s->elements);
    buffer_free(&s->link_text);
    buffer_free(&s->held_elements);
    buffer_free(&s->references);
    buffer_free(&s->encoded_type.data);
    arena_free(&s->lent);
    arena_free(&s->details);
    arena_free(&s->scratch);
    free(s);
}

/* Ranks write to what they have just defined. Only to silence libhdf5 would add a tenth to that. */
static bool may_recall(store *base, tenlode_error *err)
{
    const h5_store *s = (h5_store *)base;
    return s->is_parallel && h5_check_store(s, err) == TENLODE_OK;
}

static tenlode_status lookup(store *base, store_ref group, const char *name, size_t name_size,
                             store_link *link, bool *found, tenlode_error *err)
{
    *found = may_recall(base, err) &&
             h5_recall_link((h5_store *)base, group.path, name, name_size, link);
    if (*found)
        return TENLODE_OK;
    RUN(h5_lookup(s, group.path, name, name_size, link, found, err));
}

static tenlode_status list(store *base, store_ref group, store_listing *listing, tenlode_error *err)
{
    RUN(h5_list(s, group.path, listing, err));
}

static tenlode_status list_attrs(store *base, store_ref object, store_listing *listing,
                                 tenlode_error *err)
{
    RUN(h5_list_attrs(s, object.path, listing, err));
}

static tenlode_status select_object(store *base, store_ref object, const store_object **out,
                                    tenlode_error *err)
{
    if (may_recall(base, err) && h5_recall_object((h5_store *)base, object.path, out))
        return TENLODE_OK;
    RUN(h5_select(s, object.path, out, err));
}

static tenlode_status select_attr(store *base, store_ref object, const char *name,
                                  const store_object **out, tenlode_error *err)
{
    RUN(h5_select_attr(s, object.path, name, out, err));
}

static tenlode_status read_value(store *base, const tenlode_range *slice, store_sink *sink,
                                 tenlode_error *err)
{
    RUN(h5_read(s, slice, sink, err));
}

static tenlode_status boxes(store *base, store_box_visitor *visit, void *context,
                            tenlode_error *err)
{
    RUN(h5_boxes(s, visit, context, err));
}

static tenlode_status fill(store *base, const void **element, tenlode_error *err)
{
    RUN(h5_fill(s, element, err));
}

static tenlode_status list_chunks(store *base, buffer *offsets, tenlode_error *err)
{
    RUN(h5_list_chunks(s, s->current, offsets, err));
}

static tenlode_status read_chunk(store *base, const char *path, store_chunk *chunk, buffer *bytes,
                                 tenlode_error *err)
{
    RUN(h5_read_chunk(s, path, chunk, bytes, err));
}

/* The visitor runs between operations, as it may well write through libhdf5 itself. */
static tenlode_status chunks(store *base, store_chunk_visitor *visit, void *context,
                             tenlode_error *err)
{
    const h5_object *tensor = ((h5_store *)base)->current;
    const size_t step = tensor->about.value.rank * sizeof(uint64_t);
    TRY(h5_check_parameters(&tensor->about.value, err));
    char *path = strdup((const char *)tensor->path.bytes);
    buffer offsets = {0};
    buffer bytes = {0};
    tenlode_status status = path ? list_chunks(base, &offsets, err) : error_memory(err);
    for (size_t at = 0; status == TENLODE_OK && at < offsets.size; at += step) {
        store_chunk chunk = {.offset = (const uint64_t *)(offsets.bytes + at)};
        status = read_chunk(base, path, &chunk, &bytes, err);
        if (status == TENLODE_OK)
            status = visit(context, &chunk, err);
    }
    buffer_free(&bytes);
    buffer_free(&offsets);
    free(path);
    return status;
}

static tenlode_status storage(store *base, bool measure, tenlode_storage *out, tenlode_error *err)
{
    RUN(h5_storage(s, measure, out, err));
}

static tenlode_status details(store *base, tenlode_object *object, tenlode_error *err)
{
    RUN(h5_details(s, object, err));
}

static tenlode_status user_block(store *base, buffer *bytes, tenlode_error *err)
{
    RUN(h5_user_block(s, bytes, err));
}

static tenlode_status define(store *base, const char *path, const store_definition *definition,
                             const void *elements, tenlode_error *err)
{
    h5_mpi_note_value((h5_store *)base, &definition->value, elements);
    CHANGE_ALIKE(path, h5_define(s, path, definition, elements, err));
}

static tenlode_status write_and_agree(h5_store *s, const char *path, const tenlode_range *slice,
                                      const void *elements, tenlode_error *err)
{
    s->has_agreed = false;
    const tenlode_status status = h5_write(s, path, slice, elements, err);
    return s->has_agreed ? status : h5_mpi_agree(s, status, err);
}

static tenlode_status write_slice(store *base, const char *path, const tenlode_type *type,
                                  const tenlode_range *slice, const void *elements,
                                  tenlode_error *err)
{
    (void)type;
    note_name(base, path);
    RUN(write_and_agree(s, path, slice, elements, err));
}

static tenlode_status write_chunk(store *base, const char *path, const store_chunk *chunk,
                                  tenlode_error *err)
{
    CHANGE(h5_write_chunk(s, path, chunk, err));
}

static tenlode_status resize(store *base, const char *path, const uint64_t *shape,
                             tenlode_error *err)
{
    CHANGE_ALIKE(path, h5_resize(s, path, shape, err));
}

static tenlode_status set_attr(store *base, const char *path, const char *name,
                               const store_value *value, const void *elements, tenlode_error *err)
{
    note_name(base, name);
    h5_mpi_note_value((h5_store *)base, value, elements);
    CHANGE_ALIKE(path, h5_set_attr(s, path, name, value, elements, err));
}

static tenlode_status make_group(store *base, const char *path, uint32_t order, tenlode_error *err)
{
    CHANGE_ALIKE(path, h5_make_group(s, path, order, err));
}

static tenlode_status make_type(store *base, const char *path, const tenlode_type *type,
                                tenlode_error *err)
{
    CHANGE(h5_make_type(s, path, type, err));
}

static tenlode_status make_link(store *base, const char *path, const store_link *link,
                                tenlode_error *err)
{
    CHANGE_ALIKE(path, h5_make_link(s, path, link, err));
}

static tenlode_status move(store *base, const char *from, const char *to, tenlode_error *err)
{
    note_name(base, to);
    CHANGE_ALIKE(from, h5_move(s, from, to, err));
}

static tenlode_status set_comment(store *base, const char *path, const char *comment,
                                  tenlode_error *err)
{
    CHANGE(h5_set_comment(s, path, comment, err));
}

static tenlode_status remove_link(store *base, const char *path, tenlode_error *err)
{
    CHANGE_ALIKE(path, h5_remove(s, path, err));
}

static tenlode_status remove_attr(store *base, const char *path, const char *name,
                                  tenlode_error *err)
{
    CHANGE(h5_remove_attr(s, path, name, err));
}

static tenlode_status commit(store *base, bool is_staged, bool is_last, tenlode_error *err)
{
    CHANGE(h5_commit(s, is_staged, is_last, err));
}

static const store_ops operations = {.close = close_store,
                                     .lookup = lookup,
                                     .list = list,
                                     .list_attrs = list_attrs,
                                     .select = select_object,
                                     .select_attr = select_attr,
                                     .read = read_value,
                                     .text = h5_text,
                                     .sequence = h5_sequence,
                                     .reference = h5_reference,
                                     .boxes = boxes,
                                     .fill = fill,
                                     .chunks = chunks,
                                     .storage = storage,
                                     .details = details,
                                     .user_block = user_block,
                                     .define = define,
                                     .write = write_slice,
                                     .write_chunk = write_chunk,
                                     .resize = resize,
                                     .set_attr = set_attr,
                                     .make_group = make_group,
                                     .make_type = make_type,
                                     .make_link = make_link,
                                     .move = move,
                                     .set_comment = set_comment,
                                     .remove = remove_link,
                                     .remove_attr = remove_attr,
                                     .commit = commit};

static void library_version(uint32_t version[3])
{
    unsigned parts[3] = {0};
    H5_QUIETLY((void)H5get_libversion(&parts[0], &parts[1], &parts[2]));
    for (size_t i = 0; i < 3; i++)
        version[i] = parts[i];
}

/* A program that links a libhdf5 of its own lends us that one, whatever its structs look like. */
static tenlode_status check_version(tenlode_error *err)
{
    uint32_t version[3];
    library_version(version);
    if (version[0] == H5_VERS_MAJOR &&
        (version[1] == H5_VERS_MINOR || (H5_VERS_MAJOR >= 2 && version[1] > H5_VERS_MINOR)))
        return TENLODE_OK;
    return error_set(err, TENLODE_ERR_UNSUPPORTED,
                     "the program has libhdf5 %u.%u.%u, and tenlode was built for %d.%d",
                     version[0], version[1], version[2], H5_VERS_MAJOR, H5_VERS_MINOR);
}

static tenlode_status open_file(h5_store *s, tenlode_error *err)
{
    TRY(h5_watch_library(s, err));
    if (s->is_parallel)
        TRY(h5_mpi_join(s, err));
    return h5_open_file(s, err);
}

static tenlode_status open_store(const store_request *request, store **out, tenlode_error *err)
{
    TRY(check_version(err));
    h5_store *s = calloc(1, sizeof *s);
    if (!s)
        return error_memory(err);
    s->base = (store){.ops = &operations,
                      .capabilities = TENLODE_HAS_GROUPS | TENLODE_HAS_ATTRS | TENLODE_HAS_LINKS |
                                      TENLODE_HAS_RESIZE};
    s->request = request;
    s->staged = STAGED_NONE;
    s->is_parallel = request->options.flags & TENLODE_OPEN_MPI;
    tenlode_status status;
    H5_QUIETLY(status = h5_finish(s, open_file(s, err), err));
    if (status == TENLODE_OK)
        *out = &s->base;
    else
        close_store(&s->base);
    return status;
}

TENLODE_MODULE(libhdf5) = {MODULE_INTERFACE, open_store, library_version, NULL};
