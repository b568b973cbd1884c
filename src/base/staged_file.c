#include "base/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file_access.h"
#include "base/io.h"
#include "base/options.h"

#define OWN_DESCRIPTORS "/proc/self/fd"

static tenlode_status already_exists(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_EXISTS, "already exists");
}

static tenlode_status cannot_create(tenlode_error *err)
{
    return errno == EEXIST ? already_exists(err) : error_system(err, errno, "cannot create");
}

/* Leaves the folder's path, which is empty or ends in a slash, in staged->path. */
static tenlode_status open_folder(staged_file *staged, const char *name, tenlode_error *err)
{
    /* Replacing a symbolic link replaces the file that it leads to. */
    staged->path = staged->replace ? realpath(name, NULL) : NULL;
    if (!staged->path && staged->replace && errno == ENOMEM)
        return error_memory(err);
    if (!staged->path && !(staged->path = strdup(name)))
        return error_memory(err);

    char *slash = strrchr(staged->path, '/');
    char *last = slash ? slash + 1 : staged->path;
    if (!*last)
        return error_set(err, TENLODE_ERR_ARGUMENT, "is not the name of a file");
    if (!(staged->name = strdup(last)))
        return error_memory(err);
    *last = 0;
    staged->folder_fd = io_open_at(AT_FDCWD, slash ? staged->path : ".", O_PATH | O_DIRECTORY, 0);
    return staged->folder_fd < 0 ? error_system(err, errno, "cannot open its folder") : TENLODE_OK;
}

tenlode_status staged_begin(staged_file *staged, const char *name, bool replace, bool *is_taken,
                            tenlode_error *err)
{
    *staged = STAGED_NONE;
    staged->replace = replace;
    TRY(open_folder(staged, name, err));

    struct stat facts;
    *is_taken = fstatat(staged->folder_fd, staged->name, &facts, AT_SYMLINK_NOFOLLOW) == 0;
    if (!*is_taken)
        return errno == ENOENT ? TENLODE_OK : cannot_create(err);
    if (!replace)
        return already_exists(err);
    /* One that was not resolved, such as /dev/stdout on a pipe, must not be replaced itself. */
    if (S_ISLNK(facts.st_mode))
        return error_set(err, TENLODE_ERR_FORMAT,
                         "is a symbolic link that leads to no regular file");
    return TENLODE_OK;
}

tenlode_status staged_settle_path(staged_file *staged, tenlode_error *err)
{
    char *folder = realpath(staged->path[0] ? staged->path : ".", NULL);
    if (!folder)
        return error_system(err, errno, "cannot find the real path of its folder");
    free(staged->path);
    if (asprintf(&staged->path, "%s/%s", folder, staged->temporary) < 0)
        staged->path = NULL;
    free(folder);
    return staged->path ? TENLODE_OK : error_memory(err);
}

static tenlode_status start(staged_file *staged, const char *name, bool replace, bool is_shared,
                            tenlode_error *err)
{
    bool is_taken = false;
    TRY(staged_begin(staged, name, replace, &is_taken, err));
    if (is_taken) {
        TRY(io_open(name, O_RDWR, &staged->old_fd, NULL, err));
        TRY(io_lock(staged->old_fd, true, err));
    }
    /* A file with no name vanishes with its process. Some file systems, NFS for one, have none. */
    const mode_t mode = is_taken ? 0600 : 0666;
    if (!is_shared && access(OWN_DESCRIPTORS, X_OK) == 0)
        staged->fd = io_open_at(staged->folder_fd, ".", O_TMPFILE | O_RDWR, mode);
    if (staged->fd < 0)
        staged->fd = hidden_file_create(staged->folder_fd, mode, staged->temporary);
    if (staged->fd < 0)
        return cannot_create(err);
    return is_shared ? staged_settle_path(staged, err) : io_lock(staged->fd, true, err);
}

static tenlode_status close_on_failure(staged_file *staged, tenlode_status status)
{
    if (status != TENLODE_OK)
        staged_close(staged, NULL);
    return status;
}

tenlode_status staged_open(staged_file *staged, const char *name, bool replace, tenlode_error *err)
{
    return close_on_failure(staged, start(staged, name, replace, false, err));
}

tenlode_status staged_open_shared(staged_file *staged, const char *name, bool replace,
                                  tenlode_error *err)
{
    return close_on_failure(staged, start(staged, name, replace, true, err));
}

static bool is_named(const staged_file *staged, const char *name, int fd)
{
    struct stat named;
    struct stat opened;
    return fstatat(staged->folder_fd, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           fstat(fd, &opened) == 0 && named.st_dev == opened.st_dev &&
           named.st_ino == opened.st_ino;
}

/* Gives the file one more name, which must be free. Returns 0 or an error number. */
static int link_as(const staged_file *staged, const char *name)
{
    char own[sizeof OWN_DESCRIPTORS + 16];
    (void)snprintf(own, sizeof own, OWN_DESCRIPTORS "/%d", staged->fd);
    const int folder = staged->folder_fd;
    if (TEMP_FAILURE_RETRY(staged->temporary[0]
                               ? linkat(folder, staged->temporary, folder, name, 0)
                               : linkat(AT_FDCWD, own, folder, name, AT_SYMLINK_FOLLOW)) == 0)
        return 0;
    /* An NFS server whose answer was lost refuses the repeated request. */
    const int number = errno;
    return is_named(staged, name, staged->fd) ? 0 : number;
}

static tenlode_status copy_bytes(int from, int to, tenlode_error *err)
{
    off_t at = 0;
    for (ssize_t moved = 1; moved;)
        if ((moved = TEMP_FAILURE_RETRY(sendfile(to, from, &at, 1 << 30))) < 0)
            return error_system(err, errno, "cannot write");
    return TENLODE_OK;
}

/* Where a nameless file cannot be linked, a named copy takes over its descriptor. */
static tenlode_status become_copy(staged_file *staged, bool sync, tenlode_error *err)
{
    const int copy =
        hidden_file_create(staged->folder_fd, staged->old_fd < 0 ? 0666 : 0600, staged->temporary);
    if (copy < 0)
        return cannot_create(err);
    tenlode_status status = copy_bytes(staged->fd, copy, err);
    if (status == TENLODE_OK && dup3(copy, staged->fd, O_CLOEXEC) < 0)
        status = cannot_create(err);
    TRY(io_close_after(copy, status, err));
    TRY(io_lock(staged->fd, true, err));
    return sync ? io_sync(staged->fd, err) : TENLODE_OK;
}

static tenlode_status take_hidden_name(staged_file *staged, bool sync, tenlode_error *err)
{
    char name[HIDDEN_NAME_SIZE];
    int number = EEXIST;
    while (number == EEXIST) {
        hidden_name_next(name);
        number = link_as(staged, name);
    }
    if (number)
        return become_copy(staged, sync, err);
    memcpy(staged->temporary, name, sizeof name);
    return TENLODE_OK;
}

/*
 * Another file may have taken the name since it was claimed. Replacing one that a writer holds
 * would lose that writer's later commits.
 */
static tenlode_status lock_successor(staged_file *staged, tenlode_error *err)
{
    struct stat named;
    if (is_named(staged, staged->name, staged->old_fd) ||
        fstatat(staged->folder_fd, staged->name, &named, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(named.st_mode))
        return TENLODE_OK;
    io_unlock_and_close(staged->old_fd, NULL);
    staged->old_fd = io_open_at(staged->folder_fd, staged->name, O_RDWR | O_NONBLOCK, 0);
    if (staged->old_fd < 0)
        return error_system(err, errno, "cannot open for writing");
    return io_lock(staged->old_fd, true, err);
}

static tenlode_status rename_over(const staged_file *staged, tenlode_error *err)
{
    const int folder = staged->folder_fd;
    if (TEMP_FAILURE_RETRY(renameat(folder, staged->temporary, folder, staged->name)) == 0)
        return TENLODE_OK;
    const int number = errno;
    return is_named(staged, staged->name, staged->fd)
               ? TENLODE_OK
               : error_system(err, number, "cannot give the new file its name");
}

/* Without hard links. If renames take no flags either, an empty file holds the name meanwhile. */
static tenlode_status rename_to_free_name(staged_file *staged, tenlode_error *err)
{
    const int folder = staged->folder_fd;
    if (renameat2(folder, staged->temporary, folder, staged->name, RENAME_NOREPLACE) == 0)
        return TENLODE_OK;
    staged->old_fd = io_open_at(folder, staged->name, O_CREAT | O_EXCL | O_RDWR, 0600);
    if (staged->old_fd < 0)
        return cannot_create(err);
    if (io_lock(staged->old_fd, true, NULL) != TENLODE_OK ||
        !is_named(staged, staged->name, staged->old_fd))
        return already_exists(err);
    const tenlode_status status = rename_over(staged, err);
    if (status != TENLODE_OK)
        (void)unlinkat(folder, staged->name, 0);
    return status;
}

static tenlode_status take_name(staged_file *staged, bool sync, tenlode_error *err)
{
    if (staged->old_fd < 0) {
        const int number = link_as(staged, staged->name);
        if (number == 0)
            return TENLODE_OK;
        if (number == EEXIST && !staged->replace)
            return already_exists(err);
    }
    if (staged->replace)
        TRY(lock_successor(staged, err));
    struct stat old;
    if (staged->replaces_only_empty && fstat(staged->old_fd, &old) == 0 && old.st_size > 0)
        return already_exists(err);
    if (!staged->temporary[0])
        TRY(take_hidden_name(staged, sync, err));
    /* Only a file whose lock we hold may be replaced: a rival may take a free name even now. */
    const bool is_taken = staged->old_fd >= 0;
    if (is_taken)
        TRY(access_copy(staged->old_fd, staged->fd, err));
    TRY(is_taken ? rename_over(staged, err) : rename_to_free_name(staged, err));
    staged->temporary[0] = 0;
    return TENLODE_OK;
}

static void drop_leftovers(staged_file *staged)
{
    if (staged->temporary[0])
        (void)unlinkat(staged->folder_fd, staged->temporary, 0);
    staged->temporary[0] = 0;
    io_unlock_and_close(staged->old_fd, NULL);
    staged->old_fd = -1;
}

tenlode_status staged_publish(staged_file *staged, bool sync, tenlode_error *err)
{
    if (sync)
        TRY(io_sync(staged->fd, err));
    TRY(io_flush(staged->fd, err));
    TRY(options_ask_cancel(staged->options, err));
    TRY(take_name(staged, sync, err));
    staged->is_published = true;
    drop_leftovers(staged);
    return sync ? io_sync_folder(staged->folder_fd, staged->fd, err) : TENLODE_OK;
}

tenlode_status staged_close(staged_file *staged, tenlode_error *err)
{
    /* First, or NFS would keep the deleted file under a name of its own. */
    const tenlode_status status = io_unlock_and_close(staged->fd, err);
    drop_leftovers(staged);
    if (staged->folder_fd >= 0)
        close(staged->folder_fd);
    free(staged->name);
    free(staged->path);
    *staged = STAGED_NONE;
    return status;
}

tenlode_status staged_save(const char *name, tenlode_mode mode, const tenlode_open_options *given,
                           staged_filler *fill, const void *context, tenlode_error *err)
{
    if (!name || !mode_makes_new(mode))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "saving takes a name, and TENLODE_CREATE or TENLODE_REPLACE");
    tenlode_open_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    staged_file staged;
    tenlode_status status = staged_open(&staged, name, mode == TENLODE_REPLACE, err);
    staged.options = &options;
    if (status == TENLODE_OK)
        status = fill(context, staged.fd, err);
    if (status == TENLODE_OK)
        status = staged_publish(&staged, !(options.flags & TENLODE_OPEN_NO_SYNC), err);
    staged_close(&staged, NULL);
    return error_place(err, status, name, NULL);
}
