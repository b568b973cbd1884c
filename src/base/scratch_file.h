/* Temporary files. */
#ifndef TENLODE_BASE_SCRATCH_FILE_H
#define TENLODE_BASE_SCRATCH_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define HIDDEN_NAME_SIZE 32

/* A name that no other process, on this machine or another, is likely to choose. */
void hidden_name_next(char name[HIDDEN_NAME_SIZE]);

/* A new file under such a name, or -1 with errno and an empty `name`. */
int hidden_file_create(int folder, mode_t mode, char name[HIDDEN_NAME_SIZE]);

/*
 * A file that only we can open, and that vanishes when it is closed. It is in `folder` if that is
 * not NULL and can be written, else in TMPDIR. Returns -1 with errno if there can be none.
 */
int nameless_file_create(const char *folder);

/* One in TMPDIR, for what does not fit in memory. All zeros is a new one. */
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
