/* The `services` of the module "zip": ZIP archives on a descriptor. Errors give the cause alone. */
#ifndef TENLODE_STORES_ZIP_ARCHIVE_H
#define TENLODE_STORES_ZIP_ARCHIVE_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

typedef struct archive archive;

typedef struct archive_member {
    uint64_t size; /* inflated; the stored bytes could really give that many */
    bool is_stored;
} archive_member;

/* Lends the next bytes of a new member, until the next call. The first has `is_first`. */
typedef tenlode_status archive_supplier(void *context, bool is_first, const void **bytes,
                                        size_t *size, tenlode_error *err);

typedef struct archive_addition {
    const char *name;
    uint64_t size;
    uint32_t deflate_level; /* 0: stored */
    archive_supplier *supply;
    void *context;
} archive_addition;

typedef struct archive_services {
    /* The archive is the `size` bytes from `offset` in `fd`, which stays the caller's. */
    tenlode_status (*open)(int fd, uint64_t offset, uint64_t size, archive **out,
                           tenlode_error *err);
    void (*close)(archive *a);
    uint64_t (*count)(archive *a);
    /* Lends the name of any member, even one that describe() refuses; NULL if memory runs out. */
    const char *(*name)(archive *a, uint64_t index);
    tenlode_status (*describe)(archive *a, uint64_t index, archive_member *member,
                               tenlode_error *err);
    /*
     * Going forward in one member is fast, and going back inflates it again. The checksum is
     * compared when a read reaches the member's end, and not before.
     */
    tenlode_status (*read)(archive *a, uint64_t index, uint64_t position, void *dst, size_t size,
                           tenlode_error *err);
    /* Compares a member's checksum. For a stored one, *offset is where it lies in `fd`. */
    tenlode_status (*verify)(archive *a, uint64_t index, uint64_t *offset, tenlode_error *err);
    /* Writes a whole archive into the empty file `fd`, one member after another. */
    tenlode_status (*write)(int fd, const archive_addition *additions, size_t count,
                            tenlode_error *err);
} archive_services;

#endif
