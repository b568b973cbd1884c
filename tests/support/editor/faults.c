#include "faults.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REPLACES_LIBC __attribute__((visibility("default")))

static char armed_kind[16];
static int64_t armed_at = INT64_MAX;
static int armed_error;
static int64_t calls;
static FILE *record;

void faults_arm(const char *kind, int64_t at, int error_number)
{
    snprintf(armed_kind, sizeof armed_kind, "%s", kind);
    armed_at = at;
    armed_error = error_number;
    calls = 0;
}

void faults_record(const char *name)
{
    record = fopen(name, "wb");
    if (!record)
        abort();
}

int64_t faults_calls(void)
{
    return calls;
}

static bool is_kind(const char *kind)
{
    return strcmp(armed_kind, kind) == 0;
}

static bool may_proceed(char letter, int fd, off_t offset, const void *bytes, size_t size)
{
    const int64_t call = calls++;
    if (call == armed_at && is_kind("tear") && bytes)
        syscall(SYS_pwrite64, fd, bytes, size / 2, offset);
    if (call == armed_at && (is_kind("kill") || is_kind("tear")))
        raise(SIGKILL);
    if (call == armed_at || (call > armed_at && is_kind("onward"))) {
        errno = armed_error;
        return false;
    }
    struct stat facts;
    if (record && letter == 'w' && fstat(fd, &facts) == 0 && facts.st_nlink == 0)
        letter = 'n';
    const int64_t head[] = {letter, offset, (int64_t)size};
    if (record && (fwrite(head, sizeof head, 1, record) != 1 ||
                   (bytes && fwrite(bytes, 1, size, record) != size) || fflush(record)))
        abort();
    return true;
}

REPLACES_LIBC ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    return may_proceed('w', fd, offset, bytes, size)
               ? syscall(SYS_pwrite64, fd, bytes, size, offset)
               : -1;
}

REPLACES_LIBC ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
    return !is_kind("read") || may_proceed('r', fd, offset, NULL, 0)
               ? syscall(SYS_pread64, fd, bytes, size, offset)
               : -1;
}

REPLACES_LIBC int fstat(int fd, struct stat *facts)
{
    if (is_kind("stop") && calls++ == armed_at)
        raise(SIGSTOP);
    return fstatat(fd, "", facts, AT_EMPTY_PATH);
}

REPLACES_LIBC int ftruncate(int fd, off_t size)
{
    return may_proceed('t', fd, size, NULL, 0) ? (int)syscall(SYS_ftruncate, fd, size) : -1;
}

/* A kill keeps what is cached, and the tests model a power cut, so nothing waits for the disk. */
REPLACES_LIBC int fdatasync(int fd)
{
    return may_proceed('s', fd, 0, NULL, 0) ? 0 : -1;
}

REPLACES_LIBC int fsync(int fd)
{
    return fdatasync(fd);
}
