#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/detect.h"
#include "api/externals.h"
#include "api/hand_over.h"
#include "api/ids.h"
#include "api/virtual_plan.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"
#include "base/options.h"
#include "stores/hdf5/pager/undo.h"
#include "stores/module.h"
#include "stores/openers.h"

#define DEFAULT_UPDATE_MEMORY (64 << 20)
#define DEFAULT_TIMEOUT 30
#define KNOWN_FLAGS (2U * TENLODE_OPEN_FILL_MISSING - 1)

static tenlode_status settle_options(tenlode_open_options *options, tenlode_mode mode,
                                     const tenlode_open_options *given, tenlode_error *err)
{
    TRY(options_copy(options, sizeof *options, given, err));
    if ((unsigned)mode > TENLODE_UPDATE_OR_CREATE || options->flags & ~KNOWN_FLAGS ||
        (unsigned)options->format > TENLODE_FORMAT_SST ||
        (unsigned)options->backend > TENLODE_BACKEND_LIBHDF5 ||
        (unsigned)options->attr_layout > TENLODE_ATTRS_VARIABLES || !(options->timeout >= 0))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the mode or an option has no such value");
    if (mode != TENLODE_READ && (options->offset || options->size || options->image))
        return error_set(err, TENLODE_ERR_ARGUMENT, "an image or part of a file can only be read");
    options->struct_size = sizeof *options;
    options->threads = options->threads ? (uint32_t)min_u64(options->threads, PARALLEL_MAX_THREADS)
                                        : parallel_cores();
    if (!options->update_memory)
        options->update_memory = DEFAULT_UPDATE_MEMORY;
    if (options->timeout == 0)
        options->timeout = DEFAULT_TIMEOUT;
    return TENLODE_OK;
}

static tenlode_status keep_strings(tenlode_file *file, const char *name, tenlode_error *err)
{
    store_request *request = &file->request;
    const char *parameters = request->options.parameters;
    request->name = arena_text(&file->memory, name, strlen(name));
    if (parameters)
        request->options.parameters = arena_text(&file->memory, parameters, strlen(parameters));
    if (!request->name || (parameters && !request->options.parameters))
        return error_memory(err);
    if (request->options.image)
        return TENLODE_OK;

    const char *slash = strrchr(name, '/');
    const char *given = slash ? arena_text(&file->memory, name, (size_t)(slash - name) + 1) : ".";
    char real[PATH_MAX];
    if (!given)
        return error_memory(err);
    if (realpath(given, real) && !(request->folder = arena_text(&file->memory, real, strlen(real))))
        return error_memory(err);
    return TENLODE_OK;
}

static bool is_same_file(int fd, const char *name)
{
    struct stat opened;
    struct stat named;
    return fstat(fd, &opened) == 0 && stat(name, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

/* The size counts only once the lock is held, and so does the name: it may have been replaced. */
static tenlode_status lock_and_measure(int fd, const char *name, bool for_writing, uint64_t *size,
                                       tenlode_error *err)
{
    TRY(io_lock(fd, for_writing, err));
    if (for_writing && !is_same_file(fd, name))
        return error_set(err, TENLODE_ERR_BUSY, "busy: another writer has just replaced the file");
    const off_t end = lseek(fd, 0, SEEK_END);
    if (end < 0)
        return error_system(err, errno, "cannot open");
    *size = (uint64_t)end;
    return TENLODE_OK;
}

static tenlode_status open_image(store_request *request, tenlode_error *err)
{
    request->fd = memfd_create("tenlode", MFD_CLOEXEC);
    if (request->fd < 0)
        return error_system(err, errno, "cannot hold the image");
    request->options.offset = 0;
    return io_write(request->fd, 0, request->options.image, (size_t)request->options.size, err);
}

static tenlode_status open_existing(store_request *request, tenlode_error *err)
{
    tenlode_open_options *options = &request->options;
    const bool for_writing = request->mode != TENLODE_READ;
    uint64_t size = 0;
    TRY(io_open(request->name, for_writing ? O_RDWR : O_RDONLY, &request->fd, &size, err));
    if (for_writing || !(options->flags & TENLODE_OPEN_IGNORE_WRITER))
        TRY(lock_and_measure(request->fd, request->name, for_writing, &size, err));
    if (options->offset > size || options->size > size - options->offset)
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "the file is cut short: it has %" PRIu64 " bytes", size);
    if (!options->size)
        options->size = size - options->offset;
    return TENLODE_OK;
}

static tenlode_status prepare_update(store_request *request, tenlode_error *err)
{
    if (request->options.format != TENLODE_FORMAT_HDF5)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "not an HDF5 file: %s files can be written anew, but not updated",
                         format_label(request->options.format));
    bool rolled_back = false;
    TRY(undo_recover(request->fd, &rolled_back, err));
    return lock_and_measure(request->fd, request->name, true, &request->options.size, err);
}

/* Settles the format, and gets the descriptor for the stores that work on one. */
static tenlode_status acquire(tenlode_file *file, tenlode_error *err)
{
    store_request *request = &file->request;
    tenlode_open_options *options = &request->options;
    const bool is_new = request->mode == TENLODE_CREATE || request->mode == TENLODE_REPLACE;
    if (!options->format && !options->image)
        options->format =
            is_new ? tenlode_format_for_name(request->name) : detect_adios2(request->name);
    if (!options->format && (is_new || options->flags & TENLODE_OPEN_MPI))
        options->format = TENLODE_FORMAT_HDF5;
    if (format_is_adios2(options->format) || options->flags & TENLODE_OPEN_MPI)
        return TENLODE_OK;

    if (is_new) {
        TRY(staged_open(&file->staged, request->name, request->mode == TENLODE_REPLACE, err));
        file->is_new = request->is_staged = true;
        request->fd = file->staged.fd;
        return TENLODE_OK;
    }
    TRY(options->image ? open_image(request, err) : open_existing(request, err));
    if (!options->format)
        TRY(detect_content(request->fd, options->offset, options->size, &options->format, err));
    return request->mode == TENLODE_UPDATE ? prepare_update(request, err) : TENLODE_OK;
}

static tenlode_status choose_opener(tenlode_file *file, store_opener **opener, tenlode_error *err)
{
    const store_request *request = &file->request;
    const tenlode_open_options *options = &request->options;
    const bool is_parallel = options->flags & TENLODE_OPEN_MPI;
    const bool is_hdf5 = options->format == TENLODE_FORMAT_HDF5;
    if (!is_hdf5 && !format_is_adios2(options->format)) {
        *opener = numpy_open;
        return is_parallel ? error_set(err, TENLODE_ERR_UNSUPPORTED, "NumPy files have no MPI I/O")
                           : TENLODE_OK;
    }
    if (is_hdf5 && options->backend != TENLODE_BACKEND_LIBHDF5 && !is_parallel) {
        file->backend = TENLODE_BACKEND_DIRECT;
        *opener = hdf5_open;
        return TENLODE_OK;
    }
    if (is_hdf5 && options->backend == TENLODE_BACKEND_DIRECT)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "MPI needs libhdf5, but the direct backend was asked for");
    const store_module *module = NULL;
    TRY(module_load(is_hdf5 ? MODULE_LIBHDF5 : MODULE_ADIOS2, &module, err));
    file->backend = is_hdf5 ? TENLODE_BACKEND_LIBHDF5 : TENLODE_BACKEND_AUTO;
    *opener = module->open;
    return TENLODE_OK;
}

tenlode_status file_resume(tenlode_file *file, tenlode_error *err)
{
    TRY(acquire(file, err));

    store_opener *opener = NULL;
    TRY(choose_opener(file, &opener, err));
    store *opened = NULL;
    const tenlode_status status = opener(&file->request, &opened, err);
    if (status == TENLODE_ERR_UNSUPPORTED && can_hand_over(file))
        return hand_over_file(file, err);
    if (status == TENLODE_OK)
        views_set_store(file, opened);
    return status;
}

static tenlode_status open_file(tenlode_file *file, const char *name, tenlode_mode mode,
                                const tenlode_open_options *options, tenlode_error *err)
{
    TRY(settle_options(&file->request.options, mode, options, err));
    TRY(keep_strings(file, name, err));
    if (mode == TENLODE_UPDATE_OR_CREATE)
        mode = access(name, F_OK) == 0 ? TENLODE_UPDATE : TENLODE_CREATE;
    file->mode = file->request.mode = mode;
    return file_resume(file, err);
}

tenlode_status tenlode_open(const char *name, tenlode_mode mode,
                            const tenlode_open_options *options, tenlode_file **out,
                            tenlode_error *err)
{
    tenlode_error own;
    if (out)
        *out = NULL;
    if (!name || !out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_open: `name` or `out` is NULL");

    tenlode_file *file = calloc(1, sizeof *file);
    tenlode_status status = file ? TENLODE_OK : error_memory(&own);
    if (file) {
        file->request.fd = -1;
        file->owner = file;
        pthread_mutex_init(&file->lock, NULL);
        pthread_mutex_init(&file->store_lock, NULL);
        status = open_file(file, name, mode, options, &own);
    }
    if (status == TENLODE_OK)
        *out = file;
    else
        tenlode_discard(file);
    return error_deliver(err, error_place(&own, status, name, NULL), &own);
}

void file_suspend(tenlode_file *file)
{
    if (file->fallback)
        file->fallback->ops->close(file->fallback);
    file->fallback = NULL;
    views_set_store(file, NULL);
    if (file->is_new)
        staged_close(&file->staged);
    else if (file->request.fd >= 0)
        close(file->request.fd);
    file->request.fd = -1;
}

void tenlode_discard(tenlode_file *file)
{
    if (!file)
        return;
    externals_free(file);
    virtual_plans_free(file);
    file_suspend(file);
    ids_forget(file);
    buffer_free(&file->first_view.path);
    buffer_free(&file->changed_path);
    buffer_free(&file->encoded);
    map_free(&file->long_paths);
    arena_free(&file->memory);
    pthread_mutex_destroy(&file->lock);
    pthread_mutex_destroy(&file->store_lock);
    free(file);
}

tenlode_status tenlode_recover(const char *name, int32_t *rolled_back, tenlode_error *err)
{
    tenlode_error own;
    if (!name)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_recover: `name` is NULL");

    int fd = -1;
    uint64_t size = 0;
    bool was_interrupted = false;
    tenlode_status status = io_open(name, O_RDWR, &fd, &size, &own);
    if (status == TENLODE_OK) {
        status = lock_and_measure(fd, name, true, &size, &own);
        if (status == TENLODE_OK)
            status = undo_recover(fd, &was_interrupted, &own);
        close(fd);
    }
    if (rolled_back)
        *rolled_back = was_interrupted;
    return error_deliver(err, error_place(&own, status, name, NULL), &own);
}

void tenlode_describe_file(tenlode_file *file, tenlode_file_info *info)
{
    *info = (tenlode_file_info){.name = ""};
    if (!file)
        return;
    const store_request *request = &file->request;
    struct stat facts;
    info->name = request->name;
    info->mode = file->mode;
    info->format = request->options.format;
    info->backend = file->backend;
    info->threads = request->options.threads;
    if (file->store) {
        info->attr_layout = file->store->attr_layout;
        info->capabilities =
            file->store->capabilities | (file->has_clones ? TENLODE_HAS_PARALLEL : 0);
    }
    if (file->mode == TENLODE_READ)
        info->size = request->options.size;
    else if (request->fd >= 0 && fstat(request->fd, &facts) == 0)
        info->size = (uint64_t)facts.st_size;
}

const char *tenlode_version(void)
{
    return TENLODE_VERSION;
}

void tenlode_free(void *memory)
{
    free(memory);
}
