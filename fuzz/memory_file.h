/* A fuzzer's input as a file, for parsers that take a name. */
#ifndef TENLODE_FUZZ_MEMORY_FILE_H
#define TENLODE_FUZZ_MEMORY_FILE_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Close `fd` when done. */
typedef struct memory_file {
    int fd;
    char name[32];
} memory_file;

static inline memory_file memory_file_of(const uint8_t *data, size_t size)
{
    memory_file file = {.fd = memfd_create("fuzz", 0)};
    if (file.fd < 0 || (size && write(file.fd, data, size) != (ssize_t)size))
        abort();
    snprintf(file.name, sizeof file.name, "/proc/self/fd/%d", file.fd);
    return file;
}

#endif
