/* The six ways to index chunks (III.A.1, VII). */
#ifndef TENLODE_STORES_HDF5_FORMAT_CHUNK_INDEX_H
#define TENLODE_STORES_HDF5_FORMAT_CHUNK_INDEX_H

#include "stores/hdf5/format/btree2.h"
#include "stores/hdf5/format/chunk_scan.h"

/* Runs a scan from start to end. Its visitor may use the source. */
TENLODE_NODISCARD tenlode_status chunk_index_scan(source *s, chunk_scan *scan, tenlode_error *err);

/* Visits all stored chunks within the tensor's shape. */
TENLODE_NODISCARD tenlode_status chunk_index_visit(source *s, const stored_tensor *tensor,
                                                   chunk_visitor *visit, void *context,
                                                   tenlode_error *err);

/* *place is CHUNK_NOWHERE if the chunk is not stored. */
TENLODE_NODISCARD tenlode_status chunk_index_find(source *s, const stored_tensor *tensor,
                                                  const uint64_t *cell, chunk_place *place,
                                                  tenlode_error *err);

/* Arrays and the implicit index number the cells of the largest shape that the tensor may take. */
typedef struct chunk_numbers {
    uint32_t rank;
    uint64_t cells; /* UINT64_MAX in an extensible array */
    uint64_t strides[TENLODE_MAX_RANK];
} chunk_numbers;

TENLODE_NODISCARD tenlode_status chunk_numbers_init(chunk_numbers *numbers,
                                                    const stored_tensor *tensor,
                                                    tenlode_error *err);

/* UINT64_MAX if no entry can have it. */
uint64_t chunk_number(const chunk_numbers *numbers, const uint64_t *cell);

/* *size_width is that of a chunk's size in a record; 0 if chunks are not filtered. */
TENLODE_NODISCARD tenlode_status chunk_btree2_open(source *s, const stored_tensor *tensor,
                                                   btree2 *tree, uint32_t *size_width,
                                                   tenlode_error *err);

#endif
