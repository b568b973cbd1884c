/* Rollback and refresh. Both give the file a new store, so no cache can outlive its commit. */
#include "api/acquire.h"
#include "api/externals.h"
#include "api/file_store.h"
#include "api/ids.h"
#include "api/open.h"
#include "base/error.h"
#include "base/host.h"
#include "stores/hdf5/format/superblock.h"

static void forget_store(tenlode_file *file)
{
    file_close_store(file);
    ids_forget(file);
    file->is_broken = false;
}

/* Without a store, every call gives the reason. */
static tenlode_status finish(tenlode_file *file, tenlode_status status, const tenlode_error *own,
                             tenlode_error *err)
{
    if (status != TENLODE_OK && !file->store) {
        file->is_broken = true;
        file->breakage = *own;
    }
    (void)error_deliver(err, status, own);
    return error_place(err, status, file->request.name, NULL);
}

static tenlode_status roll_back(tenlode_file *file, tenlode_error *err)
{
    store_request *request = &file->request;

    if (file->mode == TENLODE_READ)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the file is open for reading only");
    if (!request->pager)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "only an HDF5 file that is written without MPI can be rolled back");
    forget_store(file);
    TRY(pager_roll_back(request->pager, err));
    request->mode = pager_size(request->pager) ? TENLODE_UPDATE : file->mode;
    if (request->mode == TENLODE_UPDATE)
        TRY(superblock_trim(request->pager, false, err));
    return file_open_store(file, err);
}

tenlode_status tenlode_rollback(tenlode_file *file, tenlode_error *err)
{
    tenlode_error own;
    if (!file)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_rollback: `file` is NULL");
    return finish(file, roll_back(file, &own), &own, err);
}

static tenlode_status refresh(tenlode_file *file, double timeout, tenlode_refresh_state *state,
                              tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    store_request *request = &file->request;

    if (file->mode != TENLODE_READ || !(timeout >= 0))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "only a reader can be refreshed, with a timeout of 0 or more");
    if (request->options.format != TENLODE_FORMAT_HDF5 || request->options.flags & TENLODE_OPEN_MPI)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "only an HDF5 file that is read without MPI can be refreshed");
    *state = request->pager ? pager_wait(request->pager, timeout) : TENLODE_REFRESHED;
    if (!(request->options.flags & TENLODE_OPEN_IGNORE_WRITER) || request->options.image ||
        request->options.io || request->options.offset || file->given_size)
        return TENLODE_OK;
    externals_refresh(file);
    externals_visit(file, ids_forget);
    const bool must_reopen =
        !file->store || (*state == TENLODE_NO_WRITER && file_is_replaced(file));
    if (!must_reopen && *state != TENLODE_REFRESHED)
        return TENLODE_OK;

    *state = TENLODE_REFRESHED;
    file->has_old_nodes = true;
    forget_store(file);
    if (must_reopen) {
        file_suspend(file);
        return file_resume(file, err);
    }
    TRY(pager_advance(request->pager, err));
    request->options.size = pager_size(request->pager);
    return file_open_store(file, err);
}

tenlode_status tenlode_refresh(tenlode_file *file, double timeout, tenlode_refresh_state *state,
                               tenlode_error *err)
{
    tenlode_error own;
    tenlode_refresh_state unwanted;
    if (!file)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_refresh: `file` is NULL");
    return finish(file, refresh(file, timeout, state ? state : &unwanted, &own), &own, err);
}
