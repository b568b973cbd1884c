/* The counterpart of a cursor. Failure sticks: encode a structure, then check once. */
#ifndef TENLODE_STORES_HDF5_FORMAT_PACKER_H
#define TENLODE_STORES_HDF5_FORMAT_PACKER_H

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/checked.h"
#include "base/error.h"

/* Addresses and lengths have this many bytes in every file that we write. */
#define WORD 8

typedef struct packer {
    buffer data;
    bool failed;
} packer;

static inline void pack_reset(packer *p)
{
    p->data.size = 0;
    p->failed = false;
}

static inline void pack_bytes(packer *p, const void *bytes, size_t size)
{
    p->failed |= !buffer_append(&p->data, bytes, size);
}

static inline void pack_uint(packer *p, uint64_t number, unsigned width)
{
    uint8_t *end = buffer_extend(&p->data, width);
    if (end)
        store_le(end, number, width);
    p->failed |= !end;
}

static inline void pack_zeros(packer *p, size_t size)
{
    uint8_t *end = buffer_extend(&p->data, size);
    if (end)
        memset(end, 0, size);
    p->failed |= !end;
}

/* With its NUL. */
static inline void pack_string(packer *p, const char *text)
{
    pack_bytes(p, text, strlen(text) + 1);
}

static inline tenlode_status pack_status(const packer *p, tenlode_error *err)
{
    return p->failed ? error_memory(err) : TENLODE_OK;
}

#endif
