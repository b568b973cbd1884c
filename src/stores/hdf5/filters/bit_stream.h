/* Numbers of any width up to 64 bits, end to end, each from its highest bit down. */
#ifndef TENLODE_STORES_HDF5_FILTERS_BIT_STREAM_H
#define TENLODE_STORES_HDF5_FILTERS_BIT_STREAM_H

#include <stdbool.h>

#include "base/bytes.h"
#include "base/checked.h"

/* Failure sticks, as in a cursor. For writing, the bytes start as zeros. */
typedef struct bit_stream {
    uint64_t position;
    uint64_t size; /* in bits too */
    bool overrun;
} bit_stream;

static inline uint64_t low_bits(unsigned count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline uint64_t bits_take(bit_stream *s, const uint8_t *bytes, unsigned count)
{
    if ((s->overrun |= count > s->size - s->position))
        return 0;
    uint64_t number = 0;
    if (count - 1 < 56 && s->size - s->position >= 64) {
        number = load_be(bytes + s->position / 8, 8) << s->position % 8 >> (64 - count);
        s->position += count;
        return number;
    }
    while (count) {
        const unsigned left = 8 - (unsigned)(s->position % 8), taken = left < count ? left : count;
        number = number << taken |
                 ((uint64_t)bytes[s->position / 8] >> (left - taken) & low_bits(taken));
        s->position += taken;
        count -= taken;
    }
    return number;
}

static inline void bits_put(bit_stream *s, uint8_t *bytes, uint64_t number, unsigned count)
{
    if ((s->overrun |= count > s->size - s->position))
        return;
    while (count) {
        const unsigned left = 8 - (unsigned)(s->position % 8), put = left < count ? left : count;
        count -= put;
        bytes[s->position / 8] |= (uint8_t)((number >> count & low_bits(put)) << (left - put));
        s->position += put;
    }
}

#endif
