/* A nameless temporary file in TMPDIR, for what does not fit in memory. All zeros is a new one. */
#ifndef TENLODE_BASE_SCRATCH_FILE_H
#define TENLODE_BASE_SCRATCH_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct scratch_file {
    bool is_open;
    int fd;
    pid_t owner;
    uint64_t size; /* lower it to use the room again */
} scratch_file;

/*
 * Whether it can take `more` bytes and leave half of the disk's free space to others. In the child
 * of a fork it cannot: the parent would put its own bytes in the same place.
 */
bool scratch_has_room(scratch_file *s, uint64_t more);

/* False if there is no room. Its users then do without it, more slowly. */
bool scratch_append(scratch_file *s, const void *bytes, size_t size);

void scratch_close(scratch_file *s);

#endif
