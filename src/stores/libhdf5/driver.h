/*
 * Our file driver for libhdf5. It opens nothing itself: it serves the files that were admitted to
 * it, each through a transaction, and so decides which files libhdf5 can reach.
 */
#ifndef TENLODE_STORES_LIBHDF5_DRIVER_H
#define TENLODE_STORES_LIBHDF5_DRIVER_H

#include <hdf5.h>
#include <sys/stat.h>

#include "stores/hdf5/pager/transaction.h"

typedef struct driver_file {
    struct driver_file *next;
    dev_t device;
    ino_t inode;
    transaction view;
} driver_file;

typedef struct driver_files {
    const char *main_name; /* as libhdf5 is given it; others are found by their inodes */
    driver_file main;      /* the first of a list */
    tenlode_error read_failure;
    pid_t opener;
    bool is_in_call; /* libhdf5 is at work because we asked it */
} driver_files;

/* Registers the driver, and gives its id or a negative one. */
hid_t driver_register(void);

/* Makes a file access list serve `files`, which outlive all that is opened with it. */
herr_t driver_use(hid_t access, hid_t driver, driver_files *files);

/* The admitted file with that inode, or NULL. */
driver_file *driver_find(driver_files *files, const struct stat *about);

/* Refuses what libhdf5 would explain badly or not notice: no superblock, a fence, a writer's mark.
 */
TENLODE_NODISCARD tenlode_status driver_check_superblock(int fd, uint64_t offset, uint64_t size,
                                                         bool ignore_writer, tenlode_error *err);

#endif
