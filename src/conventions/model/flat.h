/*
 * Bounds-checked reading of a FlatBuffer file, through a small cache. Positions are byte offsets in
 * the file. Failure sticks, and all reads give 0 from then on: check flat_status() at the end.
 */
#ifndef TENLODE_MODEL_FLAT_H
#define TENLODE_MODEL_FLAT_H

#include <stdbool.h>

#include "base/error.h"

#define FLAT_BLOCK_SIZE 4096
#define FLAT_BLOCKS 64

typedef struct flat_file {
    int fd;
    uint64_t size;
    tenlode_error failure;
    uint64_t cached[FLAT_BLOCKS]; /* block number + 1 */
    uint8_t blocks[FLAT_BLOCKS][FLAT_BLOCK_SIZE];
} flat_file;

/* All zeros is a table that is absent, and so are all its fields. */
typedef struct flat_table {
    uint64_t position;
    uint64_t vtable;
    uint32_t slot_count;
    uint32_t size;
} flat_table;

typedef struct flat_vector {
    uint64_t first;
    uint32_t count;
} flat_vector;

static inline bool flat_ok(const flat_file *f)
{
    return f->failure.status == TENLODE_OK;
}

/* Sets the failure, unless there is one already. */
#define flat_fail(f, status, ...)                                                                  \
    (flat_ok(f) ? error_format(&(f)->failure, status, __VA_ARGS__) : (void)0)

TENLODE_NODISCARD tenlode_status flat_status(const flat_file *f, tenlode_error *err);

/* Fails unless the file has these bytes. */
bool flat_has(flat_file *f, uint64_t position, uint64_t size, const char *what);

void flat_bytes(flat_file *f, uint64_t position, void *dst, size_t size);
uint64_t flat_uint(flat_file *f, uint64_t position, unsigned width);

/* Where the reference at `position` leads. */
uint64_t flat_follow(flat_file *f, uint64_t position);

flat_table flat_table_at(flat_file *f, uint64_t position);

/* The position of a field, or 0 if it is absent. */
uint64_t flat_field(flat_file *f, flat_table table, unsigned slot);

/* An absent scalar is 0, and an absent vector or string is empty. */
uint64_t flat_scalar(flat_file *f, flat_table table, unsigned slot, unsigned width);
flat_table flat_child(flat_file *f, flat_table table, unsigned slot);
flat_vector flat_items(flat_file *f, flat_table table, unsigned slot, unsigned width);

/* `index` must be below the vector's count. */
int32_t flat_int_item(flat_file *f, flat_vector vector, uint32_t index);
flat_table flat_table_item(flat_file *f, flat_vector vector, uint32_t index);

#endif
