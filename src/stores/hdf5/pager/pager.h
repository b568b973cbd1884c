/*
 * The bytes of an HDF5 file, changed all at once or not at all. It alone knows the log, the locks
 * and the operating system. Offsets count from the file's first byte, a user block included.
 *
 * Any number of threads may read while none changes anything. The first failure of a change
 * sticks: every later change and commit gives it again.
 */
#ifndef TENLODE_STORES_HDF5_PAGER_PAGER_H
#define TENLODE_STORES_HDF5_PAGER_PAGER_H

#include <stdbool.h>

#include "base/io.h"

typedef struct pager pager;

/* ---- Opening ---- */

typedef struct pager_options {
    int fd;
    uint64_t offset; /* where the file starts in `fd` */
    uint64_t size;
    const char *folder; /* for what exceeds `memory_cap` */
    uint64_t memory_cap;
    bool is_writer;
    bool is_staged; /* nobody else can see the file before its first commit */
    bool sync;
} pager_options;

TENLODE_NODISCARD tenlode_status pager_open(const pager_options *options, pager **out,
                                            tenlode_error *err);

/* Abandons what was not committed. NULL is fine. */
void pager_close(pager *p);

/* ---- Bytes ---- */

uint64_t pager_size(const pager *p);

/* It sees the open transaction. */
TENLODE_NODISCARD tenlode_status pager_read(pager *p, uint64_t offset, void *dst, size_t size,
                                            tenlode_error *err);

/* pager_read(), for code that knows no pager. */
io_reader pager_reader(pager *p);

TENLODE_NODISCARD tenlode_status pager_write(pager *p, uint64_t offset, const void *src,
                                             size_t size, tenlode_error *err);

/* It costs nothing where the file has never held anything. */
TENLODE_NODISCARD tenlode_status pager_zero(pager *p, uint64_t offset, uint64_t size,
                                            tenlode_error *err);

/* ---- Space ---- */

/* The bytes hold anything at all. */
TENLODE_NODISCARD tenlode_status pager_allocate(pager *p, uint64_t size, uint64_t *offset,
                                                tenlode_error *err);

/* Allocates the `more` bytes from `end`, if they are free. */
TENLODE_NODISCARD tenlode_status pager_extend(pager *p, uint64_t end, uint64_t more,
                                              bool *is_extended, tenlode_error *err);

/* The bytes may be given out again at once; the last commit keeps its own. */
TENLODE_NODISCARD tenlode_status pager_release(pager *p, uint64_t offset, uint64_t size,
                                               tenlode_error *err);

/* ---- Transactions ---- */

/* The caller syncs a staged file. A commit that fails is rolled back, if that can be. */
TENLODE_NODISCARD tenlode_status pager_commit(pager *p, tenlode_error *err);

#endif
