/* A caller's buffer, for the time of one call. */
#ifndef TENLODE_API_LENT_BUFFER_H
#define TENLODE_API_LENT_BUFFER_H

#include "base/buffer.h"
#include "tenlode/columns.h"

/* It starts empty, with the memory that the caller's has. */
static inline buffer buffer_borrow(const tenlode_buffer *given)
{
    return (buffer){given->bytes, 0, given->capacity};
}

static inline void buffer_give_back(const buffer *b, tenlode_buffer *given)
{
    *given = (tenlode_buffer){b->bytes, b->size, b->capacity};
}

#endif
