/* A new file, written front to back through one buffer. What is never written reads as zeros. */
#ifndef TENLODE_STORES_HDF5_WRITE_OUTPUT_H
#define TENLODE_STORES_HDF5_WRITE_OUTPUT_H

#include "stores/hdf5/format/packer.h"

typedef struct output {
    int fd;
    bool will_sync;
    uint64_t tail_address;
    buffer tail;
    uint64_t unsynced; /* bytes that the disk has not been asked to take yet */
} output;

static inline uint64_t output_end(const output *o)
{
    return o->tail_address + o->tail.size;
}

TENLODE_NODISCARD tenlode_status output_append(output *o, const void *bytes, size_t size,
                                               tenlode_error *err);
TENLODE_NODISCARD tenlode_status output_append_packed(output *o, const packer *p,
                                                      tenlode_error *err);

/* Adds `size` zeros, for output_write_at() to replace. */
TENLODE_NODISCARD tenlode_status output_reserve(output *o, uint64_t size, tenlode_error *err);

/* These two work within one earlier append or reservation. */
TENLODE_NODISCARD tenlode_status output_write_at(output *o, uint64_t address, const void *bytes,
                                                 size_t size, tenlode_error *err);
TENLODE_NODISCARD tenlode_status output_read_at(const output *o, uint64_t address, void *bytes,
                                                size_t size, tenlode_error *err);

/* Puts everything in the file, and makes that `size` bytes long, at most output_end(). */
TENLODE_NODISCARD tenlode_status output_settle(output *o, uint64_t size, tenlode_error *err);

#endif
