/* The elements of a new tensor, and the messages that describe them. */
#ifndef TENLODE_STORES_HDF5_WRITE_TENSOR_H
#define TENLODE_STORES_HDF5_WRITE_TENSOR_H

#include "stores/hdf5/write/writer.h"

typedef struct open_tensor {
    store_value value;
    const void *fill;
    arena memory;

    uint64_t address; /* of contiguous elements, or HDF5_UNDEFINED */
    uint64_t written; /* elements; those of a contiguous tensor come in order */
    bool is_filled;   /* the rest of them hold the fill value */

    packer chunks; /* the records of its B-tree, in order */
    buffer rows;   /* rows that do not make a layer of whole chunks yet */
    uint64_t first_row;
} open_tensor;

/* Whether the direct writer can hold this tensor. */
TENLODE_NODISCARD tenlode_status tensor_check(writer *w, const store_definition *definition,
                                              tenlode_error *err);

/* Gives a held object, which is empty, its tensor. */
TENLODE_NODISCARD tenlode_status held_tensor_define(writer *w, held_object *held,
                                                    const store_definition *definition,
                                                    const void *elements, tenlode_error *err);

/* The tensor is closed once it has all its elements. */
TENLODE_NODISCARD tenlode_status held_tensor_write(writer *w, held_object *held,
                                                   const tenlode_range *slice, const void *elements,
                                                   tenlode_error *err);

/* Writes what the tensor still needs in the file, and adds its messages. It stays open. */
TENLODE_NODISCARD tenlode_status tensor_describe(writer *w, open_tensor *t, header *h,
                                                 tenlode_error *err);

void tensor_free(open_tensor *t);

/* chunks.c */

/* Whether a box is one that can follow those written so far. */
bool chunks_can_take(const open_tensor *t, const tenlode_range *box);
TENLODE_NODISCARD tenlode_status held_chunks_write(writer *w, open_tensor *t,
                                                   const tenlode_range *box,
                                                   const uint8_t *elements, tenlode_error *err);
/* Writes the rows that wait, and the B-tree. The tensor is left as it was. */
TENLODE_NODISCARD tenlode_status chunks_write_index(writer *w, open_tensor *t, uint64_t *root,
                                                    tenlode_error *err);

#endif
