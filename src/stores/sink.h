/* Where a store delivers the elements of a read, so that they are cast while still in cache. */
#ifndef TENLODE_STORES_SINK_H
#define TENLODE_STORES_SINK_H

#include <stdbool.h>
#include <string.h>

#include "base/io.h"
#include "base/slice.h"
#include "tenlode/tenlode.h"

/*
 * An index counts the elements of the slice, row-major. Each is delivered once, in any order and
 * from any thread. A sink with neither `direct` nor `put` wants what is stored read, decoded and
 * dropped, in bounded memory, and what has no storage skipped.
 */
typedef struct store_sink store_sink;
struct store_sink {
    size_t element_size;
    uint8_t *direct; /* if not NULL, element i belongs at direct + i * element_size, as stored */
    /* Otherwise this takes them, at any alignment. It is fastest on runs that fit the L2 cache. */
    void (*put)(store_sink *sink, uint64_t index, const void *elements, size_t count);
    /* If set, all that `put` does is to pass the bytes at this offset to it. A store may do that.
     */
    store_sink *field;
    uint32_t field_offset;
};

static inline bool sink_discards(const store_sink *sink)
{
    return !sink->direct && !sink->put;
}

static inline void sink_put(store_sink *sink, uint64_t index, const void *elements, size_t count)
{
    if (sink->direct)
        memcpy(sink->direct + index * sink->element_size, elements, count * sink->element_size);
    else if (sink->put)
        sink->put(sink, index, elements, count);
}

/* Delivers `count` elements that lie `stride` bytes apart; with a stride of 0, one many times. */
void sink_put_strided(store_sink *sink, uint64_t index, const void *first, size_t stride,
                      uint64_t count);

/* These deliver runs, or a slice (NULL: everything), of a tensor that is whole in memory. */
void sink_put_runs(store_sink *sink, const void *tensor, const slice_runs *runs);
void sink_put_slice(store_sink *sink, const void *tensor, uint32_t rank, const uint64_t *shape,
                    const tenlode_range *slice);

/*
 * Delivers a slice (NULL: everything) of a tensor that lies row-major from `offset` in a file.
 * Large runs go straight to `direct`, and are shared among `threads`.
 */
TENLODE_NODISCARD tenlode_status sink_read_slice(store_sink *sink, io_reader file, uint64_t offset,
                                                 uint32_t rank, const uint64_t *shape,
                                                 const tenlode_range *slice, uint32_t threads,
                                                 tenlode_error *err);

#endif
