/* The type model: how one stored element is laid out, whichever store holds it. */
#ifndef TENLODE_STORES_TYPE_H
#define TENLODE_STORES_TYPE_H

#include <stdbool.h>

#include "base/arena.h"
#include "tenlode/types.h"

/*
 * Stores use the public tenlode_type. A variable-length string, a sequence or a reference is a
 * *handle*. When reading it is the store's own, for store_ops.text(), .sequence() and .reference().
 * When writing, the type is laid out as in an HDF5 file with 8-byte addresses, and a handle starts,
 * at any alignment, with one of these:
 *
 *   string     a tenlode_text
 *   sequence   a tenlode_sequence, whose items are again in the form for writing
 *   reference  a pointer to a store_reference, or NULL for none
 */
#define VARIABLE_HANDLE_SIZE 16

/* A number or a bool with no axes of its own. */
tenlode_type type_of_number(tenlode_dtype dtype, bool big_endian);

/* A string of `size` bytes; for TENLODE_VARIABLE_LENGTH, that is the size of its handle. */
tenlode_type type_of_string(tenlode_padding padding, tenlode_charset charset, uint32_t size);

/* Whether it, or a field at any depth, is a variable-length string. */
bool type_has_handles(const tenlode_type *type);

/* The first part of it that is TENLODE_OTHER, or NULL. */
const tenlode_type *type_find_other(const tenlode_type *type);

/* A deep copy that lives in `memory`; NULL when memory runs out. */
const tenlode_type *type_clone(const tenlode_type *type, arena *memory);

/* Whether an enum over `dtype` with these labels is a bool: FALSE = 0, TRUE = 1, in any case. */
bool labels_mean_bool(tenlode_dtype dtype, const tenlode_label *labels, uint32_t count);

/* Turns a record of two packed floats named r/i or real/imag, in any case, into a complex. */
void type_recognise_complex(tenlode_type *record);

#endif
