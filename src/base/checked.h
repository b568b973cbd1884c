/* Arithmetic for sizes that come from a file. */
#ifndef TENLODE_BASE_CHECKED_H
#define TENLODE_BASE_CHECKED_H

#include <stdbool.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* These three return false on overflow. */
static inline bool checked_add(uint64_t a, uint64_t b, uint64_t *sum)
{
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool checked_mul(uint64_t a, uint64_t b, uint64_t *product)
{
    return !__builtin_mul_overflow(a, b, product);
}

/* The elements of a shape. An empty axis makes it 0, however long the others are. */
static inline bool checked_count(uint32_t rank, const uint64_t *shape, uint64_t *count)
{
    bool fits = true;
    *count = 1;
    for (uint32_t axis = 0; axis < rank; axis++) {
        if (shape[axis] == 0) {
            *count = 0;
            return true;
        }
        fits &= checked_mul(*count, shape[axis], count);
    }
    return fits;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t ceil_div(uint64_t a, uint64_t b)
{
    return a / b + (a % b != 0);
}

/* The padding that makes `size` a multiple of 8. */
static inline uint64_t padding_to_8(uint64_t size)
{
    return -size % 8;
}

#endif
