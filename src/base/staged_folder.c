#include "base/staged_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file_access.h"
#include "base/io.h"
#include "base/options.h"

static int open_folder(int parent, const char *name)
{
    return io_open_at(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
}

static int open_member(int folder, const char *name)
{
    return io_open_at(folder, name, O_RDONLY | O_NONBLOCK, 0);
}

bool folder_visit(int folder, folder_visitor *visit, void *context)
{
    const int fd = open_folder(folder, ".");
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    if (!entries) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    bool is_ok = true;
    while (is_ok) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry) {
            is_ok = errno == 0;
            break;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            is_ok = visit(context, folder, entry->d_name);
    }
    const int number = errno;
    closedir(entries);
    errno = number;
    return is_ok;
}

static bool remove_member(void *context, int folder, const char *name)
{
    (void)context;
    (void)unlinkat(folder, name, 0);
    return true;
}

void folder_remove(int parent, const char *name)
{
    const int folder = open_folder(parent, name);
    if (folder >= 0) {
        folder_visit(folder, remove_member, NULL);
        close(folder);
    }
    (void)unlinkat(parent, name, AT_REMOVEDIR);
}

/* A job for each file of a folder. */
typedef struct member_job {
    tenlode_status (*run)(struct member_job *job, const char *name, int fd);
    int old_folder;
    int old_member; /* any one of them */
    tenlode_status status;
    tenlode_error *err;
} member_job;

static bool run_on_member(void *context, int folder, const char *name)
{
    member_job *job = context;
    const int fd = open_member(folder, name);
    job->status =
        fd < 0 ? error_system(job->err, errno, "cannot open %s", name) : job->run(job, name, fd);
    if (fd >= 0)
        close(fd);
    return job->status == TENLODE_OK;
}

static tenlode_status run_on_members(int folder, member_job *job)
{
    if (!folder_visit(folder, run_on_member, job) && job->status == TENLODE_OK)
        return error_system(job->err, errno, "cannot list its files");
    return job->status;
}

static tenlode_status sync_member(member_job *job, const char *name, int fd)
{
    (void)name;
    return io_sync(fd, job->err);
}

tenlode_status folder_sync(int folder, tenlode_error *err)
{
    TRY(run_on_members(folder, &(member_job){.run = sync_member, .err = err}));
    return io_sync_folder(folder, folder, err);
}

static bool open_any_member(void *fd, int folder, const char *name)
{
    *(int *)fd = open_member(folder, name);
    return *(int *)fd < 0;
}

static tenlode_status inherit_member(member_job *job, const char *name, int fd)
{
    const int namesake = open_member(job->old_folder, name);
    const tenlode_status status =
        access_copy(namesake < 0 ? job->old_member : namesake, fd, job->err);
    if (namesake >= 0)
        close(namesake);
    return status;
}

static tenlode_status inherit_access(const staged_file *staged, tenlode_error *err)
{
    member_job job = {inherit_member, staged->old_fd, -1, TENLODE_OK, err};
    folder_visit(staged->old_fd, open_any_member, &job.old_member);
    if (job.old_member >= 0) {
        const tenlode_status status = run_on_members(staged->fd, &job);
        close(job.old_member);
        TRY(status);
    }
    return access_copy(staged->old_fd, staged->fd, err);
}

/* Leaves what has the name now in staged->old_fd, if anything does. */
static tenlode_status claim_name(staged_file *staged, staged_folder_check *may_replace,
                                 tenlode_error *err)
{
    io_close(staged->old_fd, NULL);
    staged->old_fd = open_folder(staged->folder_fd, staged->name);
    const int number = staged->old_fd < 0 ? errno : 0;
    if (number == ENOENT)
        return TENLODE_OK;
    if (number && number != ENOTDIR && number != ELOOP)
        return error_system(err, number, "cannot open");
    if (may_replace)
        TRY(may_replace(staged->old_fd, err));
    if (!may_replace || number)
        return error_set(err, TENLODE_ERR_EXISTS, "already exists");
    /* It could be renamed but not emptied, and would stay under a hidden name. */
    if (faccessat(staged->old_fd, ".", W_OK, AT_EACCESS) != 0 && errno == EACCES)
        return error_system(err, errno, "cannot open for writing");
    return TENLODE_OK;
}

static tenlode_status start(staged_file *staged, const char *name, staged_folder_check *may_replace,
                            tenlode_error *err)
{
    bool is_taken = false;
    TRY(staged_begin(staged, name, may_replace, &is_taken, err));
    if (is_taken)
        TRY(claim_name(staged, may_replace, err));
    int made = -1;
    do {
        hidden_name_next(staged->temporary);
        made = mkdirat(staged->folder_fd, staged->temporary, is_taken ? 0700 : 0777);
    } while (made != 0 && (errno == EEXIST || errno == EINTR));
    if (made != 0)
        staged->temporary[0] = 0;
    if (made != 0 || (staged->fd = open_folder(staged->folder_fd, staged->temporary)) < 0)
        return error_system(err, errno, "cannot create");
    return staged_settle_path(staged, err);
}

tenlode_status staged_folder_open(staged_file *staged, const char *name,
                                  staged_folder_check *may_replace, tenlode_error *err)
{
    *staged = STAGED_NONE;
    size_t size = strlen(name);
    while (size > 1 && name[size - 1] == '/')
        size--;
    char *bare = strndup(name, size);
    const tenlode_status status = bare ? start(staged, bare, may_replace, err) : error_memory(err);
    free(bare);
    if (status != TENLODE_OK)
        staged_folder_close(staged);
    return status;
}

/* Leaves the old folder under the temporary name. Network mounts cannot do it in one move. */
static int swap_names(staged_file *staged)
{
    const int at = staged->folder_fd;
    if (renameat2(at, staged->temporary, at, staged->name, RENAME_EXCHANGE) == 0)
        return 0;
    char aside[HIDDEN_NAME_SIZE];
    hidden_name_next(aside);
    if (renameat(at, staged->name, at, aside) != 0)
        return -1;
    if (renameat(at, staged->temporary, at, staged->name) == 0) {
        memcpy(staged->temporary, aside, sizeof aside);
        return 0;
    }
    const int number = errno;
    (void)renameat(at, aside, at, staged->name);
    errno = number;
    return -1;
}

tenlode_status staged_folder_publish(staged_file *staged, staged_folder_check *may_replace,
                                     bool sync, tenlode_error *err)
{
    const int at = staged->folder_fd;
    TRY(options_ask_cancel(staged->options, err));
    TRY(claim_name(staged, may_replace, err));
    const bool is_taken = staged->old_fd >= 0;
    if (is_taken)
        TRY(inherit_access(staged, err));
    /* A rename replaces no folder that has anything in it. */
    if ((is_taken ? swap_names(staged) : renameat(at, staged->temporary, at, staged->name)) != 0)
        return error_system(err, errno == ENOTEMPTY ? EEXIST : errno, "cannot give it its name");
    staged->is_published = true;
    const tenlode_status status = sync ? io_sync_folder(at, staged->fd, err) : TENLODE_OK;
    if (is_taken)
        folder_remove(at, staged->temporary);
    staged->temporary[0] = 0;
    return status;
}

void staged_folder_close(staged_file *staged)
{
    if (staged->temporary[0])
        folder_remove(staged->folder_fd, staged->temporary);
    staged->temporary[0] = 0;
    staged_close(staged, NULL);
}
