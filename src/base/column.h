/* One part of every element in memory: a field at any depth, or the items of sequences. */
#ifndef TENLODE_BASE_COLUMN_H
#define TENLODE_BASE_COLUMN_H

#include "base/buffer.h"
#include "base/dtype.h"
#include "tenlode/columns.h"

/* About what an element takes in memory, together with what it points to. */
#define USUAL_HANDLE_BYTES 64
uint64_t type_usual_bytes(const tenlode_type *type);

/* The string, less its padding, in one item of a type of strings in memory. */
tenlode_text text_of_item(const tenlode_type *type, const void *item);

/* The integer of an enum's label, sign-extended if the enum is signed. */
uint64_t type_label_number(const tenlode_type *type, uint32_t index);

typedef tenlode_column column;

/* As tenlode_column_gather(). False when memory runs out. */
bool column_gather(const column *part, const void *elements, uint64_t count, buffer *out,
                   uint64_t *item_count);

#endif
