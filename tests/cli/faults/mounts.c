/*
 * Stands in for the C library's calls, as an awkward mount would answer them. The words in MOUNT
 * choose how, and each prints "[word]" the first time that it has an effect. The program exports
 * these functions, so its modules use them too.
 */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#pragma GCC visibility push(default)

/* What follows "word=" in MOUNT, 1 for the word alone, or 0. */
static int setting(const char *word)
{
    const char *words = getenv("MOUNT");
    const char *found = words ? strstr(words, word) : NULL;
    if (!found)
        return 0;
    found += strlen(word);
    return *found == '=' ? (int)strtol(found + 1, NULL, 10) : 1;
}

static bool has(const char *word)
{
    static _Atomic(const char *) told[16];
    if (!setting(word))
        return false;
    for (size_t i = 0; told[i] != word; i++) {
        const char *none = NULL;
        if (atomic_compare_exchange_strong(&told[i], &none, word))
            return dprintf(STDERR_FILENO, "[%s]\n", word) != 0;
    }
    return true;
}

static bool fails(const char *word, int number)
{
    if (!has(word))
        return false;
    errno = number;
    return true;
}

static bool is_interrupted(void)
{
    static _Thread_local unsigned calls;
    return ++calls % 2 && fails("interrupts", EINTR);
}

/* Sends "signal" at the write or sync whose number is "moment". */
static void count_moment(void)
{
    static atomic_int moments;
    if (++moments == setting("moment") && has("moment"))
        raise(setting("signal"));
}

static size_t shortened(size_t size)
{
    return size > 1 && has("short-transfers") ? size / 2 : size;
}

int openat(int folder, const char *name, int flags, ...)
{
    const bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = flags & O_CREAT || is_nameless ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (is_interrupted() || (is_nameless && fails("no-nameless-files", EOPNOTSUPP)))
        return -1;
    return (int)syscall(SYS_openat, folder, name, flags | O_LARGEFILE, mode);
}

ssize_t pread(int fd, void *dst, size_t size, off_t offset)
{
    return is_interrupted() ? -1 : syscall(SYS_pread64, fd, dst, shortened(size), offset);
}

ssize_t pwrite(int fd, const void *src, size_t size, off_t offset)
{
    struct stat facts;
    if (setting("watch") && fstat(fd, &facts) == 0)
        dprintf(STDERR_FILENO, "[write %ju %o %d]\n", (uintmax_t)facts.st_ino,
                facts.st_mode & ACCESSPERMS, (int)syscall(SYS_fcntl, fd, F_GETFD));
    count_moment();
    if (is_interrupted() || fails("over-quota", EDQUOT))
        return -1;
    return syscall(SYS_pwrite64, fd, src, shortened(size), offset);
}

int ftruncate(int fd, off_t size)
{
    return is_interrupted() ? -1 : (int)syscall(SYS_ftruncate, fd, size);
}

/* No test here cuts the power, so a sync that succeeds need not be real. */
int fdatasync(int fd)
{
    (void)fd;
    count_moment();
    return is_interrupted() || fails("no-syncs", EINVAL) ? -1 : 0;
}

int fsync(int fd)
{
    (void)fd;
    return is_interrupted() || fails("no-folder-syncs", EINVAL) || fails("bad-folder-syncs", EIO)
               ? -1
               : 0;
}

int flock(int fd, int operation)
{
    if (is_interrupted() || fails("no-flock", setting("no-flock")))
        return -1;
    return (int)syscall(SYS_flock, fd, operation);
}

int fcntl(int fd, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if ((command == F_OFD_SETLK || command == F_OFD_GETLK) && fails("no-range-locks", ENOLCK))
        return -1;
    return (int)syscall(SYS_fcntl, fd, command, argument);
}

/* Without hard links, the second try comes after the last look at the target. */
int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    static int links;
    if (++links == 2 && has("late-rival"))
        close(openat(to_folder, "raced.h5", O_CREAT | O_WRONLY, 0666));
    if (is_interrupted() || fails("no-hard-links", EPERM))
        return -1;
    const int result = (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
    return result == 0 && fails("lost-answers", EEXIST) ? -1 : result;
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    if (flags && fails("no-rename-flags", EINVAL))
        return -1;
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int fchown(int fd, uid_t owner, gid_t group)
{
    return fails("no-chown", EPERM) ? -1 : (int)syscall(SYS_fchown, fd, owner, group);
}

int fchmod(int fd, mode_t mode)
{
    return fails("no-chmod", EPERM) ? -1 : (int)syscall(SYS_fchmod, fd, mode);
}

ssize_t fgetxattr(int fd, const char *name, void *value, size_t size)
{
    return fails("no-acls", EOPNOTSUPP) ? -1 : syscall(SYS_fgetxattr, fd, name, value, size);
}

int close(int fd)
{
    struct stat facts;
    const bool was_written = fstat(fd, &facts) == 0 && S_ISREG(facts.st_mode) &&
                             syscall(SYS_fcntl, fd, F_GETFL) & O_ACCMODE;
    const int result = (int)syscall(SYS_close, fd);
    return was_written && fails("late-errors", EDQUOT) ? -1 : result;
}
