/*
 * FAIL_ALLOCATION=N or FAIL_READ=N makes call number N fail, counting from 1, and prints a mark
 * when it does. The linker puts these functions in the place of the real ones.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
char *__real_strdup(const char *text);
ssize_t __real_pread64(int fd, void *dst, size_t size, off_t offset);

static bool is_exiting;

static void note_exit(void)
{
    is_exiting = true;
}

/* A coverage build allocates after main() has returned, and does not check the result. */
__attribute__((constructor)) static void spare_the_exit(void)
{
    atexit(note_exit);
}

static bool is_due(atomic_long *calls, const char *variable, int number)
{
    const char *wanted = getenv(variable);
    if (!wanted || is_exiting || atomic_fetch_add(calls, 1) + 1 != strtol(wanted, NULL, 10))
        return false;
    fputs("[fault]\n", stderr);
    errno = number;
    return true;
}

static bool allocation_fails(void)
{
    static atomic_long calls;
    return is_due(&calls, "FAIL_ALLOCATION", ENOMEM);
}

void *__wrap_malloc(size_t size)
{
    return allocation_fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return allocation_fails() ? NULL : __real_realloc(memory, size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return allocation_fails() ? NULL : __real_aligned_alloc(alignment, size);
}

char *__wrap_strdup(const char *text)
{
    return allocation_fails() ? NULL : __real_strdup(text);
}

ssize_t __wrap_pread64(int fd, void *dst, size_t size, off_t offset)
{
    static atomic_long calls;
    return is_due(&calls, "FAIL_READ", EIO) ? -1 : __real_pread64(fd, dst, size, offset);
}
