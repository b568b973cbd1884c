/* What is told only on request: a tensor's storage, an object's details, the user block. */
#include <fcntl.h>
#include <unistd.h>

#include "base/io.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/operations.h"
#include "stores/libhdf5/regions.h"

typedef ssize_t name_getter(hid_t creation, size_t index, char *name, size_t size);

static tenlode_status take_name(h5_store *s, name_getter *get, hid_t creation, size_t index,
                                const char **out, tenlode_error *err)
{
    const ssize_t size = get(creation, index, NULL, 0);
    H5_TRY(size);
    char *name = arena_alloc(&s->details, (uint64_t)size + 1);
    if (!name)
        return error_memory(err);
    H5_TRY(get(creation, index, name, (size_t)size + 1));
    *out = name;
    return TENLODE_OK;
}

static tenlode_status take_mappings(h5_store *s, hid_t creation, tenlode_storage *storage,
                                    tenlode_error *err)
{
    size_t count;
    H5_TRY(H5Pget_virtual_count(creation, &count));
    tenlode_mapping *mappings = arena_alloc(&s->details, count * sizeof *mappings);
    if (!mappings)
        return error_memory(err);
    for (size_t i = 0, mark = s->temporary_count; i < count; i++, h5_release(s, mark)) {
        TRY(take_name(s, H5Pget_virtual_filename, creation, i, &mappings[i].file, err));
        TRY(take_name(s, H5Pget_virtual_dsetname, creation, i, &mappings[i].path, err));
        H5_TEMPORARY(target, H5Pget_virtual_vspace(creation, i));
        TRY(h5_region_of(s, target, &s->details, &mappings[i].target, err));
        H5_TEMPORARY(origin, H5Pget_virtual_srcspace(creation, i));
        TRY(h5_region_of(s, origin, &s->details, &mappings[i].source, err));
    }
    storage->mappings = mappings;
    storage->mapping_count = count;
    return TENLODE_OK;
}

static tenlode_status take_externals(h5_store *s, hid_t creation, tenlode_storage *storage,
                                     tenlode_error *err)
{
    const int count = H5Pget_external_count(creation);
    H5_TRY(count);
    tenlode_external *externals = arena_alloc(&s->details, (uint64_t)count * sizeof *externals);
    if (!externals)
        return error_memory(err);
    for (unsigned i = 0; i < (unsigned)count; i++) {
        char name[PATH_MAX + 1] = {0};
#if H5_VERSION_GE(2, 0, 0)
        HDoff_t offset;
#else
        off_t offset;
#endif
        hsize_t size;
        H5_TRY(H5Pget_external(creation, i, sizeof name - 1, name, &offset, &size));
        externals[i] =
            (tenlode_external){arena_text(&s->details, name, strlen(name)), (uint64_t)offset, size};
        if (!externals[i].file)
            return error_memory(err);
    }
    storage->externals = count ? externals : NULL;
    storage->external_count = (uint64_t)count;
    return TENLODE_OK;
}

/* libhdf5 tells the version of a layout only by way of its chunk index. */
static tenlode_status note_format(h5_store *s, const h5_object *tensor, tenlode_storage *storage,
                                  tenlode_error *err)
{
    const tenlode_layout layout = tensor->about.value.layout;
    H5D_chunk_index_t index = H5D_CHUNK_IDX_BTREE;
    H5F_info2_t file;
    H5F_fspace_strategy_t strategy;
    hbool_t persists;
    hsize_t threshold;
    if (layout == TENLODE_LAYOUT_CHUNKED)
        H5_TRY(H5Dget_chunk_index_type(tensor->id, &index));
    H5_TRY(H5Fget_info2(s->file, &file));
    H5_TEMPORARY(creation, H5Fget_create_plist(s->file));
    H5_TRY(H5Pget_file_space_strategy(creation, &strategy, &persists, &threshold));
    storage->needs_hdf5_1_10 = layout == TENLODE_LAYOUT_VIRTUAL || index != H5D_CHUNK_IDX_BTREE ||
                               file.super.version >= 3 || persists || threshold != 1 ||
                               strategy != H5F_FSPACE_STRATEGY_FSM_AGGR;
    return TENLODE_OK;
}

tenlode_status h5_storage(h5_store *s, bool measure, tenlode_storage *storage, tenlode_error *err)
{
    h5_object *tensor = s->current;
    if (tensor == &s->attr) {
        if (measure)
            storage->stored_bytes = H5Aget_storage_size(tensor->id);
        return TENLODE_OK;
    }
    H5D_fill_value_t kind;
    H5D_fill_time_t when;
    arena_reset(&s->details);
    TRY(h5_need_creation(s, tensor, err));
    H5_TRY(H5Pfill_value_defined(tensor->creation, &kind));
    H5_TRY(H5Pget_fill_time(tensor->creation, &when));
    storage->has_fill = kind == H5D_FILL_VALUE_USER_DEFINED;
    storage->fill_time = when == H5D_FILL_TIME_ALLOC   ? TENLODE_FILL_ALWAYS
                         : when == H5D_FILL_TIME_NEVER ? TENLODE_FILL_NEVER
                                                       : TENLODE_FILL_IF_SET;
    TRY(note_format(s, tensor, storage, err));
    TRY(take_externals(s, tensor->creation, storage, err));
    if (tensor->about.value.layout == TENLODE_LAYOUT_VIRTUAL)
        TRY(take_mappings(s, tensor->creation, storage, err));
    if (!measure)
        return TENLODE_OK;
    storage->stored_bytes = storage->external_count ? 0 : H5Dget_storage_size(tensor->id);
    /* Its failure is a size of 0. */
    return H5Eget_num(H5E_DEFAULT) > 0 ? h5_failure(s, err) : TENLODE_OK;
}

tenlode_status h5_details(h5_store *s, tenlode_object *object, tenlode_error *err)
{
    const h5_object *current = s->current;
    object->hard_links = current->hard_links;
    if (current->id_type == H5I_GROUP) {
        H5G_info_t info;
        H5_TRY(H5Gget_info(current->id, &info));
        object->link_count = info.nlinks;
    }
    const ssize_t size = current == &s->attr ? 0 : H5Oget_comment(current->id, NULL, 0);
    H5_TRY(size);
    if (size == 0)
        return TENLODE_OK;
    arena_reset(&s->details);
    char *comment = arena_alloc(&s->details, (uint64_t)size + 1);
    if (!comment)
        return error_memory(err);
    H5_TRY(H5Oget_comment(current->id, comment, (size_t)size + 1));
    object->comment = comment;
    return TENLODE_OK;
}

tenlode_status h5_user_block(h5_store *s, buffer *bytes, tenlode_error *err)
{
    hsize_t size;
    H5_TEMPORARY(creation, H5Fget_create_plist(s->file));
    H5_TRY(H5Pget_userblock(creation, &size));
    void *block = buffer_extend(bytes, size);
    if (!block)
        return error_memory(err);
    if (!s->is_parallel)
        return pager_read(s->files.pager, 0, block, (size_t)size, err);
    int fd;
    uint64_t file_size;
    TRY(io_open(s->files.main_name, O_RDONLY, &fd, &file_size, err));
    const tenlode_status status = io_read(fd, 0, block, (size_t)size, err);
    close(fd);
    return status;
}
