#include "base/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/io.h"

#define OWN_DESCRIPTORS "/proc/self/fd"

static tenlode_status already_exists(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_EXISTS, "already exists");
}

static tenlode_status open_folder(staged_file *staged, const char *name, tenlode_error *err)
{
    /* Replacing a symbolic link replaces the file that it leads to. */
    char *path = staged->replace ? realpath(name, NULL) : NULL;
    if (!path && staged->replace && errno == ENOMEM)
        return error_memory(err);
    if (!path && !(path = strdup(name)))
        return error_memory(err);

    char *slash = strrchr(path, '/');
    tenlode_status status = TENLODE_OK;
    staged->name = strdup(slash ? slash + 1 : path);
    if (slash)
        slash[1] = 0;
    if (!staged->name)
        status = error_memory(err);
    else if (!staged->name[0])
        status = error_set(err, TENLODE_ERR_ARGUMENT, "is not the name of a file");
    else if ((staged->folder_fd = open(slash ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        status = error_system(err, errno, "cannot open its folder");
    free(path);
    return status;
}

static tenlode_status claim_name(staged_file *staged, const char *name, tenlode_error *err)
{
    struct stat facts;
    if (fstatat(staged->folder_fd, staged->name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT ? TENLODE_OK : error_system(err, errno, "cannot create");
    if (!staged->replace)
        return already_exists(err);
    /* One that could not be resolved, such as /dev/stdout on a pipe, must not be replaced itself.
     */
    if (S_ISLNK(facts.st_mode))
        return error_set(err, TENLODE_ERR_FORMAT,
                         "is a symbolic link that leads to no regular file");
    TRY(io_open(name, O_RDWR, &staged->old_fd, NULL, err));
    return io_lock(staged->old_fd, true, err);
}

static void next_temporary_name(staged_file *staged)
{
    static atomic_uint serial;
    (void)snprintf(staged->temporary, sizeof staged->temporary, ".tenlode-%ld-%u.tmp",
                   (long)getpid(), atomic_fetch_add(&serial, 1));
}

/* A file with no name vanishes with its process. Some file systems, NFS for one, have none. */
static tenlode_status create(staged_file *staged, tenlode_error *err)
{
    if (access(OWN_DESCRIPTORS, X_OK) == 0)
        staged->fd = openat(staged->folder_fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    while (staged->fd < 0) {
        next_temporary_name(staged);
        staged->fd = openat(staged->folder_fd, staged->temporary,
                            O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
        if (staged->fd < 0 && errno != EEXIST) {
            staged->temporary[0] = 0;
            return error_system(err, errno, "cannot create");
        }
    }
    struct stat old;
    if (staged->old_fd >= 0 && fstat(staged->old_fd, &old) == 0)
        (void)fchmod(staged->fd, old.st_mode & 0777);
    return io_lock(staged->fd, true, err);
}

tenlode_status staged_open(staged_file *staged, const char *name, bool replace, tenlode_error *err)
{
    *staged = (staged_file){.fd = -1, .folder_fd = -1, .old_fd = -1, .replace = replace};
    tenlode_status status = open_folder(staged, name, err);
    if (status == TENLODE_OK)
        status = claim_name(staged, name, err);
    if (status == TENLODE_OK)
        status = create(staged, err);
    if (status != TENLODE_OK)
        staged_close(staged);
    return status;
}

/* Gives the file one more name, which must be free. */
static int link_as(const staged_file *staged, bool has_name, const char *name)
{
    if (has_name)
        return linkat(staged->folder_fd, staged->temporary, staged->folder_fd, name, 0);
    char own[sizeof OWN_DESCRIPTORS + 16];
    (void)snprintf(own, sizeof own, OWN_DESCRIPTORS "/%d", staged->fd);
    return linkat(AT_FDCWD, own, staged->folder_fd, name, AT_SYMLINK_FOLLOW);
}

/*
 * Another file may have taken the name since it was claimed. Replacing one that a writer holds
 * would lose that writer's later commits.
 */
static tenlode_status lock_successor(staged_file *staged, tenlode_error *err)
{
    struct stat named;
    struct stat claimed;
    if (fstatat(staged->folder_fd, staged->name, &named, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(named.st_mode) ||
        (staged->old_fd >= 0 && fstat(staged->old_fd, &claimed) == 0 &&
         claimed.st_dev == named.st_dev && claimed.st_ino == named.st_ino))
        return TENLODE_OK;
    io_unlock_and_close(staged->old_fd);
    staged->old_fd = openat(staged->folder_fd, staged->name, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (staged->old_fd < 0)
        return error_system(err, errno, "cannot open for writing");
    return io_lock(staged->old_fd, true, err);
}

static tenlode_status take_name(staged_file *staged, tenlode_error *err)
{
    if (staged->old_fd < 0 && link_as(staged, staged->temporary[0], staged->name) == 0)
        return TENLODE_OK;
    if (!staged->replace && errno == EEXIST)
        return already_exists(err);
    if (staged->replace)
        TRY(lock_successor(staged, err));

    /* The name is to be replaced, or the file system has no hard links. */
    while (!staged->temporary[0]) {
        next_temporary_name(staged);
        if (link_as(staged, false, staged->temporary) == 0)
            break;
        staged->temporary[0] = 0;
        if (errno != EEXIST)
            return error_system(err, errno, "cannot create");
    }
    if (renameat2(staged->folder_fd, staged->temporary, staged->folder_fd, staged->name,
                  staged->replace ? 0 : RENAME_NOREPLACE) != 0)
        return error_system(err, errno, "cannot create");
    staged->temporary[0] = 0;
    return TENLODE_OK;
}

static void drop_leftovers(staged_file *staged)
{
    if (staged->temporary[0])
        (void)unlinkat(staged->folder_fd, staged->temporary, 0);
    staged->temporary[0] = 0;
    io_unlock_and_close(staged->old_fd);
    staged->old_fd = -1;
}

static tenlode_status sync_folder(const staged_file *staged, tenlode_error *err)
{
    /* A folder that may be written but not read cannot be synced by itself. */
    const int fd = openat(staged->folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int number = (fd < 0 ? syncfs(staged->fd) : fsync(fd)) == 0 ? 0 : errno;
    if (fd >= 0)
        close(fd);
    return number ? error_system(err, number, "cannot sync its folder to disk") : TENLODE_OK;
}

tenlode_status staged_publish(staged_file *staged, bool sync, tenlode_error *err)
{
    if (sync)
        TRY(io_sync(staged->fd, err));
    TRY(take_name(staged, err));
    staged->is_published = true;
    drop_leftovers(staged);
    return sync && !io_sync_is_off() ? sync_folder(staged, err) : TENLODE_OK;
}

void staged_close(staged_file *staged)
{
    drop_leftovers(staged);
    io_unlock_and_close(staged->fd);
    if (staged->folder_fd >= 0)
        close(staged->folder_fd);
    free(staged->name);
    *staged = (staged_file){.fd = -1, .folder_fd = -1, .old_fd = -1};
}

tenlode_status staged_save(const char *name, bool replace, const void *bytes, size_t size,
                           tenlode_error *err)
{
    staged_file staged;
    TRY(staged_open(&staged, name, replace, err));
    tenlode_status status = io_write(staged.fd, 0, bytes, size, err);
    if (status == TENLODE_OK)
        status = staged_publish(&staged, true, err);
    staged_close(&staged);
    return status;
}
