/* The Python literals that a .npy header is made of. */
#ifndef TENLODE_STORES_NUMPY_LITERAL_H
#define TENLODE_STORES_NUMPY_LITERAL_H

#include <stdbool.h>

#include "base/arena.h"
#include "tenlode/tenlode.h"

typedef enum literal_kind {
    LITERAL_STRING,
    LITERAL_NUMBER,
    LITERAL_BOOL,
    LITERAL_TUPLE,
    LITERAL_LIST,
    LITERAL_DICT
} literal_kind;

typedef struct literal literal;
struct literal {
    literal_kind kind;
    uint32_t count;       /* of items; a dict's keys and values alternate */
    uint64_t number;      /* a bool's is 0 or 1 */
    const char *text;     /* UTF-8 */
    const literal *first; /* item */
    const literal *next;  /* item of the same container */
};

/* Parses `size` bytes of Latin-1 or UTF-8 that hold one literal, which then lives in `memory`. */
TENLODE_NODISCARD tenlode_status literal_parse(const uint8_t *text, size_t size, bool is_latin1,
                                               arena *memory, const literal **out,
                                               tenlode_error *err);

#endif
