/* Our file driver for libhdf5. It opens nothing: it serves one file, through its pager. */
#ifndef TENLODE_STORES_LIBHDF5_DRIVER_H
#define TENLODE_STORES_LIBHDF5_DRIVER_H

#include <hdf5.h>
#include <sys/types.h>

#include "stores/hdf5/pager/pager.h"

typedef struct driver_files {
    const char *main_name; /* as libhdf5 is given it */
    pager *pager;          /* NULL with MPI */
    tenlode_error read_failure;
    tenlode_error failure; /* with MPI, where there is no pager to keep it */
    pid_t opener;
    bool is_in_call; /* libhdf5 is at work because we asked it */
} driver_files;

/* Registers the driver, and gives its id or a negative one. */
hid_t driver_register(void);

/* Makes a file access list serve `files`, which outlive all that is opened with it. */
herr_t driver_use(hid_t access, hid_t driver, driver_files *files);

/* Refuses a file that a writer has marked as open, which libhdf5 would explain badly. */
TENLODE_NODISCARD tenlode_status driver_check_mark(pager *p, bool ignore_writer,
                                                   tenlode_error *err);

/* Likewise one that libhdf5 is to open by itself, and so must have no fence either. */
TENLODE_NODISCARD tenlode_status driver_check_superblock(int fd, uint64_t size, bool ignore_writer,
                                                         tenlode_error *err);

/* The failure that ended the transaction, if any; and the way to end it. */
TENLODE_NODISCARD tenlode_status driver_status(const driver_files *files, tenlode_error *err);
void driver_fail(driver_files *files, const tenlode_error *why);

#endif
