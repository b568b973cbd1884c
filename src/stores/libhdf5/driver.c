#include "stores/libhdf5/driver.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/io.h"
#include "stores/hdf5/format/constants.h"
#include "stores/hdf5/pager/signature.h"

/* Numbers from 256 to 511 are free for drivers that The HDF Group has not registered. */
#define DRIVER_NUMBER 476

/* libhdf5 opens one file several times, to compare it with those that it has. */
typedef struct opened_file {
    H5FD_t common;
    driver_files *files;
    haddr_t allocated_end;
} opened_file;

typedef struct driver_settings {
    driver_files *files;
} driver_settings;

static void *copy_settings(const void *settings)
{
    driver_settings *copy = malloc(sizeof *copy);
    return copy ? memcpy(copy, settings, sizeof *copy) : NULL;
}

static herr_t free_settings(void *settings)
{
    free(settings);
    return 0;
}

static void *settings_of(H5FD_t *common)
{
    return copy_settings(&(driver_settings){((opened_file *)common)->files});
}

static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t largest)
{
    (void)flags;
    (void)largest;
    const driver_settings *settings = H5Pget_driver_info(access);
    if (!settings || strcmp(name, settings->files->main_name) != 0)
        return NULL;

    opened_file *opened = calloc(1, sizeof *opened);
    if (!opened) {
        (void)error_memory(&settings->files->read_failure);
        return NULL;
    }
    opened->files = settings->files;
    return &opened->common;
}

static herr_t close_file(H5FD_t *common)
{
    free(common);
    return 0;
}

static int compare_files(const H5FD_t *left, const H5FD_t *right)
{
    const uintptr_t a = (uintptr_t)((const opened_file *)left)->files;
    const uintptr_t b = (uintptr_t)((const opened_file *)right)->files;
    return (a > b) - (a < b);
}

/* No aggregation: the unused rest of each block would be lost at every commit. */
static herr_t query_features(const H5FD_t *common, unsigned long *features)
{
    (void)common;
    *features = H5FD_FEAT_ACCUMULATE_METADATA | H5FD_FEAT_DATA_SIEVE;
    return 0;
}

static haddr_t get_allocated_end(const H5FD_t *common, H5FD_mem_t use)
{
    (void)use;
    return ((const opened_file *)common)->allocated_end;
}

static herr_t set_allocated_end(H5FD_t *common, H5FD_mem_t use, haddr_t end)
{
    (void)use;
    ((opened_file *)common)->allocated_end = end;
    return 0;
}

static haddr_t get_size(const H5FD_t *common, H5FD_mem_t use)
{
    (void)use;
    return pager_size(((const opened_file *)common)->files->pager);
}

static herr_t read_bytes(H5FD_t *common, H5FD_mem_t use, hid_t transfer, haddr_t offset,
                         size_t size, void *dst)
{
    (void)use;
    (void)transfer;
    driver_files *files = ((opened_file *)common)->files;
    tenlode_error why;
    const tenlode_status status = pager_read(files->pager, offset, dst, size, &why);
    return error_deliver(&files->read_failure, status, &why) == TENLODE_OK ? 0 : -1;
}

/* It never fails: after a failed write libhdf5 cannot close the file, and 1.10 crashes at exit. */
static herr_t write_bytes(H5FD_t *common, H5FD_mem_t use, hid_t transfer, haddr_t offset,
                          size_t size, const void *src)
{
    (void)transfer;
    opened_file *opened = (opened_file *)common;
    /* When a forked child exits, libhdf5 flushes its stale caches into the parent's file. */
    if (!opened->files->is_in_call && getpid() != opened->files->opener) {
        tenlode_error why;
        error_format(&why, TENLODE_ERR_IO, "libhdf5 flushed the file in a forked process");
        pager_fail(opened->files->pager, &why);
    }
    pager_write_anyway(opened->files->pager, offset, src, size, use == H5FD_MEM_DRAW);
    return 0;
}

static herr_t truncate_file(H5FD_t *common, hid_t transfer, hbool_t is_closing)
{
    (void)transfer;
    (void)is_closing;
    opened_file *opened = (opened_file *)common;
    pager_resize(opened->files->pager, opened->allocated_end);
    return 0;
}

/* It has no `lock`, so libhdf5 never marks the superblock as open for writing. */
static const H5FD_class_t driver_class = {
#ifdef H5FD_CLASS_VERSION
    .version = H5FD_CLASS_VERSION,
    .value = DRIVER_NUMBER,
#endif
    .name = "tenlode",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .fapl_size = sizeof(driver_settings),
    .fapl_get = settings_of,
    .fapl_copy = copy_settings,
    .fapl_free = free_settings,
    .open = open_file,
    .close = close_file,
    .cmp = compare_files,
    .query = query_features,
    .get_eoa = get_allocated_end,
    .set_eoa = set_allocated_end,
    .get_eof = get_size,
    .read = read_bytes,
    .write = write_bytes,
    .truncate = truncate_file,
    .fl_map = H5FD_FLMAP_DICHOTOMY};

hid_t driver_register(void)
{
    return H5FDregister(&driver_class);
}

herr_t driver_use(hid_t access, hid_t driver, driver_files *files)
{
    files->opener = getpid();
    return H5Pset_driver(access, driver, &(driver_settings){files});
}

static tenlode_status read_mark(io_reader file, uint64_t base, bool *is_marked, tenlode_error *err)
{
    struct {
        uint8_t signature[HDF5_SIGNATURE_SIZE], version, offset_size, length_size, status;
    } start;
    TRY(file.read(file.context, base, &start, sizeof start, err));
    *is_marked =
        start.version == 3 && start.status & (HDF5_STATUS_WRITING | HDF5_STATUS_SWMR_WRITING);
    return TENLODE_OK;
}

static tenlode_status refuse_marked(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_BUSY,
                     "busy: a writer has the file open, or died and left it marked so "
                     "(`h5clear -s` removes the mark)");
}

tenlode_status driver_check_mark(pager *p, bool ignore_writer, tenlode_error *err)
{
    bool is_marked = false;
    TRY(read_mark(pager_reader(p), pager_base(p), &is_marked, err));
    if (is_marked && ignore_writer)
        pager_note_foreign_writer(p);
    return is_marked && !ignore_writer ? refuse_marked(err) : TENLODE_OK;
}

tenlode_status driver_check_superblock(int fd, uint64_t size, bool ignore_writer,
                                       tenlode_error *err)
{
    fence found;
    bool is_marked = false;
    TRY(fence_find(&(medium){.fd = fd}, size, &found, err));
    if (found.state != FENCE_DOWN)
        return error_set(err, TENLODE_ERR_RECOVER,
                         "a commit was interrupted: run `tenlode recover` on the file");
    TRY(read_mark(io_reader_of(fd), found.offset - HDF5_SIGNATURE_SIZE, &is_marked, err));
    return is_marked && !ignore_writer ? refuse_marked(err) : TENLODE_OK;
}

tenlode_status driver_status(const driver_files *files, tenlode_error *err)
{
    return files->pager ? pager_status(files->pager, err)
                        : error_deliver(err, files->failure.status, &files->failure);
}

void driver_fail(driver_files *files, const tenlode_error *why)
{
    if (files->pager)
        pager_fail(files->pager, why);
    else if (files->failure.status == TENLODE_OK)
        files->failure = *why;
}
