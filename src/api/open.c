#include "api/open.h"
#include "api/node.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/acquire.h"
#include "api/detect.h"
#include "api/file_store.h"
#include "api/hand_over.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/host.h"
#include "base/io.h"
#include "base/options.h"
#include "stores/hdf5/pager/pager.h"
#include "stores/module.h"
#include "stores/openers.h"

#define DEFAULT_UPDATE_MEMORY (64 << 20)
#define DEFAULT_TIMEOUT 30
#define SMALLEST_USER_BLOCK 512
#define KNOWN_FLAGS (2U * TENLODE_OPEN_TIMED_WAIT - 1)

static tenlode_status settle_options(tenlode_open_options *options, tenlode_mode mode,
                                     const tenlode_open_options *given, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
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
    if (io_sync_is_off())
        options->flags |= TENLODE_OPEN_NO_SYNC;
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
    if (request->options.image || request->options.io)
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

/* A rollback makes the user block anew, and the callbacks are used to the end. */
static tenlode_status keep_sources(tenlode_file *file, tenlode_error *err)
{
    tenlode_open_options *options = &file->request.options;
    const uint64_t block = options->user_block_size;

    if (block && (block < SMALLEST_USER_BLOCK || block & (block - 1)))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "a user block of %" PRIu64 " bytes: it must be a power of two from %d",
                         block, SMALLEST_USER_BLOCK);
    if (options->user_block &&
        !(options->user_block = arena_copy(&file->memory, options->user_block, (size_t)block)))
        return error_memory(err);
    file->given_size = options->size;
    if (options->image)
        options->offset = 0;
    if (!options->io)
        return TENLODE_OK;

    tenlode_io *io = arena_alloc(&file->memory, sizeof *io);
    if (!io)
        return error_memory(err);
    TRY(options_copy(io, sizeof *io, options->io, err));
    options->io = io;
    options->threads = 1;
    if (options->image)
        return error_set(err, TENLODE_ERR_ARGUMENT, "give an image or callbacks, not both");
    if (!io->size || !io->read || (file->mode != TENLODE_READ && (!io->write || !io->truncate)))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "a reader needs the callbacks size and read; a writer, write and truncate "
                         "too");
    return TENLODE_OK;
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

tenlode_status file_open_store(tenlode_file *file, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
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

tenlode_status file_resume(tenlode_file *file, tenlode_error *err)
{
    TRY(file_acquire(file, err));
    return file_open_store(file, err);
}

/* A file of no bytes, as mktemp makes, is as good as none. */
static tenlode_status choose_mode(tenlode_file *file, tenlode_error *err)
{
    store_request *request = &file->request;
    const tenlode_io *io = request->options.io;

    file->mode = request->mode = TENLODE_UPDATE;
    if (!io && !file_opens_as_regular(request)) {
        file->would_update = access(request->name, F_OK) != 0;
        file->mode = file->would_update ? TENLODE_CREATE : TENLODE_UPDATE;
        return TENLODE_OK;
    }
    uint64_t size = 0;
    TRY(medium_size(&(medium){.fd = request->fd, .io = io}, &size, err));
    if (size)
        return TENLODE_OK;
    io_close(request->fd, NULL);
    request->fd = -1;
    file->would_update = !io;
    file->mode = io ? TENLODE_CREATE : TENLODE_REPLACE;
    return TENLODE_OK;
}

static tenlode_status open_file(tenlode_file *file, const char *name, tenlode_mode mode,
                                const tenlode_open_options *options, tenlode_error *err)
{
    TRY(settle_options(&file->request.options, mode, options, err));
    TRY(keep_strings(file, name, err));
    file->mode = mode;
    TRY(keep_sources(file, err));
    if (mode == TENLODE_UPDATE_OR_CREATE)
        TRY(choose_mode(file, err));
    file->request.mode = file->mode;
    return file_explain_rival(file, file_resume(file, err), err);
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
        node_set_root(file, 0);
        pthread_mutex_init(&file->lock, NULL);
        pthread_mutex_init(&file->store_lock, NULL);
        status = open_file(file, name, mode, options, &own);
    }
    if (status == TENLODE_OK)
        *out = file;
    else
        file_free(file);
    return error_deliver(err, error_place(&own, status, name, NULL), &own);
}

void file_suspend(tenlode_file *file)
{
    file_close_store(file);
    file_release(file, NULL);
}

void file_free(tenlode_file *file)
{
    if (!file)
        return;
    file_suspend(file);
    buffer_free(&file->first_view.path);
    buffer_free(&file->changed_path);
    buffer_free(&file->encoded);
    free(file->last_write);
    buffer_free(&file->defined_path);
    map_free(&file->long_paths);
    map_free(&file->externals);
    arena_free(&file->memory);
    pthread_mutex_destroy(&file->lock);
    pthread_mutex_destroy(&file->store_lock);
    free(file);
}

void tenlode_read_ahead(tenlode_file *file)
{
    if (file && file->mode == TENLODE_READ && file->request.pager)
        pager_read_ahead(file->request.pager, 0, (uint64_t)512 << 20);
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
    else if (request->pager)
        info->size = pager_size(request->pager);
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
