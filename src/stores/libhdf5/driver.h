/*
 * Our file driver for libhdf5. It opens nothing itself: it serves the files that were admitted to
 * it, each through a pager, and so decides which files libhdf5 can reach.
 */
#ifndef TENLODE_STORES_LIBHDF5_DRIVER_H
#define TENLODE_STORES_LIBHDF5_DRIVER_H

#include <hdf5.h>
#include <sys/stat.h>

#include "stores/hdf5/pager/pager.h"

typedef struct driver_file {
    struct driver_file *next;
    dev_t device;
    ino_t inode;
    pager *pager; /* NULL with MPI */
    int fd;       /* of any but the main one */
} driver_file;

typedef struct driver_files {
    const char *main_name; /* as libhdf5 is given it; others are found by their inodes */
    driver_file main;      /* the first of a list */
    tenlode_error read_failure;
    tenlode_error failure; /* with MPI, where there is no pager to keep it */
    pid_t opener;
    bool is_in_call; /* libhdf5 is at work because we asked it */
} driver_files;

/* Registers the driver, and gives its id or a negative one. */
hid_t driver_register(void);

/* Makes a file access list serve `files`, which outlive all that is opened with it. */
herr_t driver_use(hid_t access, hid_t driver, driver_files *files);

/* The admitted file with that inode, or NULL. */
driver_file *driver_find(driver_files *files, const struct stat *about);

/* Refuses a file that a writer has marked as open, which libhdf5 would explain badly. */
TENLODE_NODISCARD tenlode_status driver_check_mark(pager *p, bool ignore_writer,
                                                   tenlode_error *err);

/* Likewise one that libhdf5 is to open by itself, and so must have no fence either. */
TENLODE_NODISCARD tenlode_status driver_check_superblock(int fd, uint64_t size, bool ignore_writer,
                                                         tenlode_error *err);

/* The failure that ended the main file's transaction, if any; and the way to end it. */
TENLODE_NODISCARD tenlode_status driver_status(const driver_files *files, tenlode_error *err);
void driver_fail(driver_files *files, const tenlode_error *why);

#endif
