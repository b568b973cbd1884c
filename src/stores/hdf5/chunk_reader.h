/* Reads, decodes and delivers the chunks of a slice, on several threads. */
#ifndef TENLODE_STORES_HDF5_CHUNK_READER_H
#define TENLODE_STORES_HDF5_CHUNK_READER_H

#include "base/parallel.h"
#include "stores/hdf5/chunk_cache.h"
#include "stores/hdf5/format/chunk_scan.h"

typedef struct chunk_worker {
    buffer stored;
    pipeline_scratch scratch;
} chunk_worker;

/* Memory that is used again for each read. All zeros is a fresh one. */
typedef struct chunk_reader {
    buffer jobs;
    buffer cells;
    buffer turns;
    chunk_worker workers[PARALLEL_MAX_THREADS];
} chunk_reader;

typedef struct chunk_request {
    chunk_cache *cache;
    chunk_link *owner; /* these two name the tensor in the cache: see chunk_key */
    uint64_t id;
    const stored_tensor *tensor;
    const tenlode_range *slice; /* never NULL */
    store_sink *sink;
    uint32_t threads;
    buffer *fill; /* one element; if empty, zeros are put there when they are needed */
} chunk_request;

TENLODE_NODISCARD tenlode_status chunks_read(chunk_reader *reader, source *s,
                                             const chunk_request *request, tenlode_error *err);

void chunk_reader_free(chunk_reader *reader);

#endif
