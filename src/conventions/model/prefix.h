/*
 * New tables to go before a whole old FlatBuffer. References only point forward, so they can lead
 * to any old object, and nothing that stays the same has to be understood or moved.
 */
#ifndef TENLODE_MODEL_PREFIX_H
#define TENLODE_MODEL_PREFIX_H

#include "base/buffer.h"
#include "conventions/model/flat.h"

#define TABLE_MAX_SLOTS 16

typedef struct table_schema {
    const char *name;
    const char *slots; /* a letter for each: 'r' is a reference, '1' and '4' are scalars so wide */
} table_schema;

/* Positions count from the start of `bytes`. Failure sticks, in `old`. */
typedef struct prefix {
    flat_file *old;
    buffer bytes;
    buffer links; /* what can be filled in only once the size is known */
} prefix;

/*
 * Adds a copy of the table `old`, and returns its position. Each slot with its bit in `fresh` is a
 * reference left for the caller to set, at fields[slot].
 */
uint64_t prefix_copy_table(prefix *p, flat_table old, const table_schema *schema, uint32_t fresh,
                           uint64_t fields[TABLE_MAX_SLOTS]);

/* Adds a vector of `count` items of 4 bytes, which start 4 bytes after the position returned. */
uint64_t prefix_add_vector(prefix *p, uint32_t count);

void prefix_store(prefix *p, uint64_t position, uint64_t value, unsigned width);

/* Makes the reference at `position` lead to a later place in the prefix, or to one in the old file.
 */
void prefix_refer(prefix *p, uint64_t position, uint64_t target);
void prefix_refer_to_old(prefix *p, uint64_t position, uint64_t target);

/* Settles the links, for an old file that follows at once. The size becomes a multiple of 16. */
void prefix_finish(prefix *p);

void prefix_free(prefix *p);

#endif
