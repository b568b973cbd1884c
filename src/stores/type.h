/* The type model: how one stored element is laid out, whichever store holds it. */
#ifndef TENLODE_STORES_TYPE_H
#define TENLODE_STORES_TYPE_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/cast.h"
#include "base/dtype.h"
#include "tenlode/types.h"

/*
 * Stores use the public tenlode_type. A variable-length string, a sequence or a reference is a
 * *handle*. When reading it is the store's own, of any size, for store_ops.text(), .sequence() and
 * .reference(). Odd numbers are delivered, and taken, as they are stored.
 *
 * In the *form for writing*, a type is laid out as in an HDF5 file with 8-byte addresses, and a
 * handle starts, at any alignment, with one of these:
 *
 *   string     a tenlode_text, which need not end in a NUL; `bytes` may be NULL if it is empty
 *   sequence   a tenlode_sequence, whose items are again in the form for writing
 *   reference  a pointer to a store_reference, or NULL for none; its form is never ..._NODE
 *
 * So all zeros is an empty string, an empty sequence and no reference.
 */
typedef struct handle_sizes {
    uint32_t text;
    uint32_t sequence;
    uint32_t object;
    uint32_t region;
    uint32_t any;
} handle_sizes;

#define VARIABLE_HANDLE_SIZE 16
#define HANDLES_FOR_WRITING ((handle_sizes){VARIABLE_HANDLE_SIZE, VARIABLE_HANDLE_SIZE, 8, 12, 18})

/* ---- Making ---------------------------------------------------------------------------------- */

/* A number or a bool with no axes of its own. What it points to is static. */
tenlode_type type_of_number(tenlode_dtype dtype, bool big_endian);

/* A string of `size` bytes; for TENLODE_VARIABLE_LENGTH, that is the size of its handle. */
tenlode_type type_of_string(tenlode_padding padding, tenlode_charset charset, uint32_t size);

/* Stands for what a store cannot describe, so that it can be listed. No store takes it. */
tenlode_type type_of_unknown(uint32_t size, const char *note);

/*
 * The one way to any other type. *out lives in `memory`, and points to the spec's types, lists and
 * names, but not to its `shape` or `bits`. A handle has the spec's `size`; if that is 0, the size
 * for writing. An impossible spec is TENLODE_ERR_ARGUMENT.
 */
TENLODE_NODISCARD tenlode_status type_build(const tenlode_type_spec *spec, arena *memory,
                                            const tenlode_type **out, tenlode_error *err);

/*
 * The type with handles of these sizes: itself if it has them, else one in `memory` that points
 * into it. Gaps stay, and each field moves by the growth of those below it, as in libhdf5. A
 * tenlode_reference becomes a reference to an object. NULL if memory runs out, or an element
 * would pass TENLODE_MAX_STRING.
 */
const tenlode_type *type_resize_handles(const tenlode_type *type, const handle_sizes *sizes,
                                        arena *memory);

static inline const tenlode_type *type_for_writing(const tenlode_type *type, arena *memory)
{
    return type_resize_handles(type, &HANDLES_FOR_WRITING, memory);
}

/* As tenlode_type_for_memory(); *out points into `stored`. */
TENLODE_NODISCARD tenlode_status type_for_memory(const tenlode_type *stored, arena *memory,
                                                 const tenlode_type **out, tenlode_error *err);

/* A deep copy that lives in `memory`, or in one allocation for free(); NULL if memory runs out. */
const tenlode_type *type_clone(const tenlode_type *type, arena *memory);
tenlode_type *type_export(const tenlode_type *type);

/* ---- Asking ---------------------------------------------------------------------------------- */

static inline bool type_is_variable_text(const tenlode_type *type)
{
    return type->dtype == TENLODE_STRING && type->padding == TENLODE_VARIABLE_LENGTH;
}

/* Whether it, or a part at any depth, is a variable-length string, a sequence or a reference. */
bool type_has_handles(const tenlode_type *type);

/* `type` is that of the handle at `item`. */
typedef tenlode_status handle_visitor(void *context, const tenlode_type *type, uint8_t *item);

/* Visits the handles of `count` elements, through arrays and records but not into sequences. */
TENLODE_NODISCARD tenlode_status type_visit_handles(const tenlode_type *type, uint8_t *elements,
                                                    uint64_t count, handle_visitor *visit,
                                                    void *context);

/* Whether it, or a part at any depth, has that class. */
bool type_has_class(const tenlode_type *type, tenlode_class type_class);

/* The first part of it that is TENLODE_OTHER, or NULL. */
const tenlode_type *type_find_other(const tenlode_type *type);

/* The first part of it that is a type_of_unknown(), or NULL. */
const tenlode_type *type_find_unknown(const tenlode_type *type);

/* The cast between single items of two types of number, bool, enum or time. */
cast_plan type_cast(const tenlode_type *from, const tenlode_type *to, tenlode_cast_rule rule);

/* A few static words for a message, such as "int8" or "object reference". */
const char *type_name(const tenlode_type *type);

#endif
