#include "api/hand_over.h"

#include "api/file_store.h"
#include "base/error.h"
#include "stores/hdf5/pager/pager.h"
#include "stores/module.h"

static void count_reason(tenlode_file *file, const char *reason)
{
    pthread_mutex_lock(&file->lock);
    uint32_t i = 0;
    while (i < file->hand_over_reasons && strcmp(file->hand_overs[i].reason, reason) != 0)
        i++;
    if (i == file->hand_over_reasons && i < MOST_HAND_OVER_REASONS) {
        const bool is_last = i + 1 == MOST_HAND_OVER_REASONS;
        const char *kept = is_last ? NULL : arena_text(&file->memory, reason, strlen(reason));
        file->hand_overs[file->hand_over_reasons++].reason = kept ? kept : "other reasons";
    }
    file->hand_overs[i < MOST_HAND_OVER_REASONS ? i : i - 1].count++;
    pthread_mutex_unlock(&file->lock);
}

uint64_t tenlode_hand_overs(tenlode_file *file, uint32_t index, const char **reason)
{
    hand_over_count found = {0};
    if (file) {
        pthread_mutex_lock(&file->lock);
        if (index < file->hand_over_reasons)
            found = file->hand_overs[index];
        pthread_mutex_unlock(&file->lock);
    }
    if (reason)
        *reason = found.reason;
    return found.count;
}

/* Without libhdf5, the error keeps the reason for wanting it. */
static tenlode_status load_libhdf5(const store_module **module, tenlode_error *err)
{
    const tenlode_error reason = *err;
    const tenlode_status status = module_load(MODULE_LIBHDF5, module, err);
    return error_wrap(err, status, "%s", reason.message);
}

/* The store makes the file whole, but within the transaction, which libhdf5 goes on with. */
static tenlode_status seal(tenlode_file *file, tenlode_error *err)
{
    store_request *request = &file->request;
    pager_expect(request->pager, PAGER_HANDS_OVER);
    const tenlode_status status =
        file->store->ops->commit(file->store, request->is_staged, true, err);
    pager_expect(request->pager, PAGER_GOES_ON);
    TRY(status);
    views_set_store(file, NULL);
    request->mode = TENLODE_UPDATE;
    return TENLODE_OK;
}

tenlode_status hand_over_file(tenlode_file *file, tenlode_error *err)
{
    const store_module *module = NULL;
    TRY(load_libhdf5(&module, err));
    count_reason(file, err->message);

    store *successor = NULL;
    tenlode_status status = file->store ? seal(file, err) : TENLODE_OK;
    if (status == TENLODE_OK)
        status = module->open(&file->request, &successor, err);
    if (status != TENLODE_OK) {
        file_break(file, err);
        return status;
    }
    views_set_store(file, successor);
    file->backend = TENLODE_BACKEND_LIBHDF5;
    return TENLODE_OK;
}

tenlode_status hand_over_value(tenlode_file *file, bool is_counted, store **out, tenlode_error *err)
{
    const store_module *module = NULL;
    TRY(load_libhdf5(&module, err));
    if (is_counted)
        count_reason(file->owner, err->message);

    pthread_mutex_lock(&file->store_lock);
    const tenlode_status status =
        file->fallback ? TENLODE_OK : module->open(&file->request, &file->fallback, err);
    if (status != TENLODE_OK) {
        file->fallback = NULL;
        pthread_mutex_unlock(&file->store_lock);
    }
    *out = status == TENLODE_OK ? file->fallback : NULL;
    return status;
}

void hand_over_end(tenlode_file *file)
{
    pthread_mutex_unlock(&file->store_lock);
}

tenlode_status tenlode_libhdf5_version(uint32_t version[3], tenlode_error *err)
{
    const store_module *module = NULL;
    TRY(module_load(MODULE_LIBHDF5, &module, err));
    module->library_version(version);
    return TENLODE_OK;
}
