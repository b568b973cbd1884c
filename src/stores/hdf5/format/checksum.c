#include "stores/hdf5/format/checksum.h"

#include "base/bytes.h"
#include "base/parallel.h"

static inline uint32_t rotate(uint32_t x, unsigned bits)
{
    return x << bits | x >> (32 - bits);
}

static inline void stir(uint32_t *x, uint32_t *y, uint32_t z, unsigned bits)
{
    *x = (*x - *y) ^ rotate(*y, bits);
    *y += z;
}

static inline uint32_t settle(uint32_t x, uint32_t y, unsigned bits)
{
    return (x ^ y) - rotate(y, bits);
}

static inline void take_round(lookup3_state *s, const uint8_t *next)
{
    s->a += (uint32_t)load_le(next, 4);
    s->b += (uint32_t)load_le(next + 4, 4);
    s->c += (uint32_t)load_le(next + 8, 4);
    stir(&s->a, &s->c, s->b, 4);
    stir(&s->b, &s->a, s->c, 6);
    stir(&s->c, &s->b, s->a, 8);
    stir(&s->a, &s->c, s->b, 16);
    stir(&s->b, &s->a, s->c, 19);
    stir(&s->c, &s->b, s->a, 4);
}

static inline uint32_t take_rest(lookup3_state state, const uint8_t *next, size_t size)
{
    if (size == 0)
        return state.c;
    for (; size > 12; size -= 12, next += 12)
        take_round(&state, next);

    uint32_t a = state.a, b = state.b, c = state.c;
    uint64_t low = 0;
    uint32_t high = 0;
    if (size >= 8) {
        low = load_le(next, 8);
        high = (uint32_t)(load_le(next + size - 4, 4) >> 8 * (12 - size));
    } else {
        for (size_t i = 0; i < size; i++)
            low |= (uint64_t)next[i] << 8 * i;
    }
    a += (uint32_t)low;
    b += (uint32_t)(low >> 32);
    c = settle(c + high, b, 14);
    a = settle(a, c, 11);
    b = settle(b, a, 25);
    c = settle(c, b, 16);
    a = settle(a, c, 4);
    b = settle(b, a, 14);
    return settle(c, b, 24);
}

static inline lookup3_state first_state(size_t size)
{
    const uint32_t seed = 0xdeadbeef + (uint32_t)size;
    return (lookup3_state){seed, seed, seed, 0};
}

uint32_t hdf5_lookup3(const void *bytes, size_t size)
{
    return take_rest(first_state(size), bytes, size);
}

lookup3_state hdf5_lookup3_begin(const void *bytes, size_t size, size_t fixed)
{
    lookup3_state state = first_state(size);

    for (; state.done + 12 <= fixed && state.done + 12 < size; state.done += 12)
        take_round(&state, (const uint8_t *)bytes + state.done);
    return state;
}

uint32_t hdf5_lookup3_end(const lookup3_state *state, const void *bytes, size_t size)
{
    return take_rest(*state, (const uint8_t *)bytes + state->done, size - state->done);
}

/* Reduces modulo 65535 as an end-around carry does: only 0 gives 0. */
static uint64_t fold(uint64_t sum)
{
    return sum ? (sum - 1) % 65535 + 1 : 0;
}

VECTORISED uint32_t hdf5_fletcher32(const void *bytes, size_t size)
{
    enum { BLOCK_WORDS = 256 }; /* few enough for the weighted sum to fit 32 bits */
    const uint8_t *next = bytes;
    uint64_t sum = 0, sum_of_sums = 0;

    for (size_t left = size / 2; left;) {
        const uint32_t words = left < BLOCK_WORDS ? (uint32_t)left : BLOCK_WORDS;
        uint32_t plain = 0, weighted = 0;
        for (uint32_t i = 0; i < words; i++, next += 2) {
            const uint32_t word = (uint32_t)next[0] << 8 | next[1];
            plain += word;
            weighted += word * (words - i);
        }
        sum_of_sums = fold(sum_of_sums + sum * words + weighted);
        sum = fold(sum + plain);
        left -= words;
    }
    if (size % 2) {
        sum = fold(sum + ((uint32_t)*next << 8));
        sum_of_sums = fold(sum_of_sums + sum);
    }
    return (uint32_t)(sum_of_sums << 16 | sum);
}
