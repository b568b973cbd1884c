#include "base/options.h"
#include "stores/libhdf5/mpi_file.h"
#include "stores/libhdf5/mpi_pending.h"
#include "stores/libhdf5/mpi_update.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/operations.h"
#include "stores/libhdf5/order.h"

/* A prime, well above the number of chunks that fit. */
#define CHUNK_CACHE_SLOTS 1009

/* libhdf5's default. At 1, chunks that were used in part stay, however large the cache gets. */
#define CHUNK_CACHE_BIAS 0.75

/* libhdf5 finds the files that this one names from the folder in its name. */
static tenlode_status name_main_file(h5_store *s, tenlode_error *err)
{
    const store_request *request = s->request;
    if (!buffer_printf(&s->main_name, "%s/(tenlode)", request->folder ? request->folder : ""))
        return error_memory(err);
    s->files.main_name = (const char *)s->main_name.bytes;
    return TENLODE_OK;
}

static tenlode_status prepare_driver(h5_store *s, bool is_new, tenlode_error *err)
{
    const store_request *request = s->request;
    const tenlode_open_options *options = &request->options;
    const bool ignores_writer =
        request->mode == TENLODE_READ && options->flags & TENLODE_OPEN_IGNORE_WRITER;

    s->files.pager = request->pager;
    /* A hand-over may leave changes for our commit to finish. */
    s->changes += request->mode != TENLODE_READ && pager_has_changes(request->pager);
    if (!is_new && !s->changes)
        TRY(driver_check_mark(request->pager, ignores_writer, err));
    TRY(name_main_file(s, err));
    H5_TRY(s->driver = driver_register());
    H5_TRY(driver_use(s->file_access, s->driver, &s->files));
    return TENLODE_OK;
}

static herr_t refuse_external_link(const char *from_file, const char *from_group,
                                   const char *to_file, const char *to_path, unsigned *mode,
                                   hid_t access, void *context)
{
    (void)from_file;
    (void)from_group;
    (void)to_file;
    (void)to_path;
    (void)mode;
    (void)access;
    ((h5_store *)context)->met_external_link = true;
    return -1;
}

static tenlode_status make_property_lists(h5_store *s, tenlode_error *err)
{
    H5_TRY(s->file_access = H5Pcreate(H5P_FILE_ACCESS));
    /* From 1.8's format, which has checksums and large attributes: a newer one only on demand. */
    if (s->request->mode != TENLODE_READ)
        H5_TRY(H5Pset_libver_bounds(s->file_access, H5F_LIBVER_V18, H5F_LIBVER_LATEST));
    H5_TRY(
        H5Pset_cache(s->file_access, 0, CHUNK_CACHE_SLOTS, H5_CHUNK_CACHE_BYTES, CHUNK_CACHE_BIAS));

    H5_TRY(s->object_access = H5Pcreate(H5P_DATASET_ACCESS));
    H5_TRY(H5Pset_elink_cb(s->object_access, refuse_external_link, s));
    H5_TRY(H5Pset_nlinks(s->object_access, TENLODE_MAX_LINKS));

    H5_TRY(s->transfer = H5Pcreate(H5P_DATASET_XFER));
    H5_TRY(s->tensor_creation = H5Pcreate(H5P_DATASET_CREATE));
    H5_TRY(H5Pset_obj_track_times(s->tensor_creation, false));
    return TENLODE_OK;
}

static tenlode_status open_existing(h5_store *s, tenlode_error *err)
{
    const unsigned mode = s->request->mode == TENLODE_READ ? H5F_ACC_RDONLY : H5F_ACC_RDWR;
    H5_TRY(s->file = H5Fopen(s->files.main_name, mode, s->file_access));
    s->has_freed = true;
    return TENLODE_OK;
}

static tenlode_status write_user_block(h5_store *s, tenlode_error *err)
{
    const tenlode_open_options *options = &s->request->options;
    if (!options->user_block || !options->user_block_size)
        return TENLODE_OK;
    if (s->is_parallel)
        return h5_mpi_write_start(s, options->user_block, (size_t)options->user_block_size, err);
    return pager_write(s->files.pager, 0, options->user_block, (size_t)options->user_block_size,
                       err);
}

static tenlode_status create_new(h5_store *s, tenlode_error *err)
{
    const tenlode_open_options *options = &s->request->options;
    H5_TEMPORARY(creation, H5Pcreate(H5P_FILE_CREATE));
    H5_TRY(H5Pset_obj_track_times(creation, false));
    H5_TRY(H5Pset_userblock(creation, options->user_block_size));
    TRY(h5_set_order(s, creation, options->root_order, err));
    s->changes++;
    s->file = H5Fcreate(s->files.main_name, H5F_ACC_TRUNC, creation, s->file_access);
    if (s->file >= 0)
        return write_user_block(s, err);
    const tenlode_status status = h5_failure(s, err);
    return err->status = status == TENLODE_ERR_CORRUPT ? TENLODE_ERR_IO : status;
}

tenlode_status h5_open_file(h5_store *s, tenlode_error *err)
{
    const bool is_new = mode_makes_new(s->request->mode);
    TRY(make_property_lists(s, err));
    TRY(s->is_parallel ? h5_mpi_prepare(s, is_new, err) : prepare_driver(s, is_new, err));
    if (is_new)
        TRY(create_new(s, err));
    else if (s->is_parallel && s->request->mode != TENLODE_READ)
        TRY(h5_mpi_open_for_update(s, err));
    else
        TRY(open_existing(s, err));
    return h5_address(s, s->file, &s->base.root_id, err);
}

/* A file that keeps its list of free space only brings that up to date when it is closed. */
static tenlode_status keeps_free_space(h5_store *s, bool *keeps, tenlode_error *err)
{
    const size_t mark = s->temporary_count;
    hbool_t persists;
    H5_TEMPORARY(creation, H5Fget_create_plist(s->file));
    H5_TRY(H5Pget_file_space_strategy(creation, NULL, &persists, NULL));
    h5_release(s, mark);
    *keeps = persists;
    return TENLODE_OK;
}

tenlode_status h5_commit(h5_store *s, bool is_staged, bool is_last, tenlode_error *err)
{
    if (s->changes == s->committed_changes && !is_staged)
        return s->is_parallel || pager_has_changes(s->files.pager)
                   ? TENLODE_OK
                   : pager_commit(s->files.pager, err);
    s->is_changing = true;
    TRY(h5_mpi_settle_all(s, err));
    bool must_close = true;
    if (!is_last && !s->is_unpublished)
        TRY(keeps_free_space(s, &must_close, err));
    if (must_close)
        TRY(h5_close_objects(s, err));
    /* With MPI a flush always syncs, and closing never does. */
    if (!s->is_parallel || !must_close || !(s->request->options.flags & TENLODE_OPEN_NO_SYNC))
        H5_TRY(H5Fflush(s->file, H5F_SCOPE_LOCAL));
    if (must_close)
        H5_TRY(h5_close_id(&s->file));
    if (!s->is_parallel)
        TRY(pager_commit(s->files.pager, err));
    if (s->is_unpublished)
        TRY(h5_mpi_publish(s, err));
    s->committed_changes = s->changes;
    return must_close && !is_last ? open_existing(s, err) : TENLODE_OK;
}

void h5_close_file(h5_store *s)
{
    if (s->files.pager && s->request->mode != TENLODE_READ)
        pager_detach(s->files.pager);
    if (!s->is_unpublished)
        h5_mpi_settle_quietly(s);
    tenlode_error ignored; /* nothing more is committed */
    (void)!h5_close_objects(s, &ignored);
    hid_t *const ids[] = {&s->file,          &s->tensor_creation, &s->transfer,
                          &s->object_access, &s->file_access,     &s->driver,
                          &s->sentinel,      &s->plain_type_id,   &s->plain_space};
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++)
        (void)h5_close_id(ids[i]);
    (void)H5Eclear2(H5E_DEFAULT);
}
