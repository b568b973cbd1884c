#include "stores/adios2/write/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file_access.h"
#include "base/io.h"
#include "base/staged_folder.h"
#include "stores/adios2/folder/cut.h"

#define PROFILE_FILE "profiling.json"

static bool is_numbered(const char *name, const char *stem)
{
    const size_t size = strlen(stem);
    return strncmp(name, stem, size) == 0 && name[size] &&
           !name[size + strspn(name + size, "0123456789")];
}

static bool is_bp_file(void *context, int folder, const char *name)
{
    (void)context, (void)folder;
    return is_numbered(name, "data.") || is_numbered(name, "md.") || is_numbered(name, "mmd.") ||
           strcmp(name, INDEX_FILE) == 0 || strcmp(name, PROFILE_FILE) == 0 ||
           strcmp(name, ".bpversion") == 0;
}

/* A file system without locks has to do without. */
static tenlode_status lock_index(int folder, int *index, tenlode_error *err)
{
    *index = io_open_at(folder, INDEX_FILE, O_RDWR | O_NONBLOCK, 0);
    if (*index < 0)
        return errno == ENOENT ? TENLODE_OK : error_system(err, errno, "opening " INDEX_FILE);
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(*index, F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES) &&
        !io_locks_are_off())
        return error_set(err, TENLODE_ERR_BUSY, "another writer has it open");
    return TENLODE_OK;
}

static tenlode_status may_replace(int old, tenlode_error *err)
{
    errno = 0;
    if (old < 0 || !folder_visit(old, is_bp_file, NULL))
        return errno ? error_system(err, errno, "listing its files")
                     : error_set(err, TENLODE_ERR_EXISTS,
                                 "exists, and only a folder of nothing but BP files is replaced");
    int index = -1;
    const tenlode_status status = lock_index(old, &index, err);
    io_close(index, NULL);
    return status;
}

tenlode_status output_create(output *o, const team *t, const store_request *request,
                             tenlode_error *err)
{
    staged_folder_check *check = request->mode == TENLODE_REPLACE ? may_replace : NULL;
    o->team = t;
    TRY(team_agree(
        t, t->is_leader ? staged_folder_open(&o->staged, request->name, check, err) : TENLODE_OK,
        err));
    o->staged.options = &request->options;
    o->is_hidden = true;
    char path[PATH_MAX] = "";
    if (t->is_leader && t->is_parallel)
        snprintf(path, sizeof path, "%s", o->staged.path);
    else if (t->is_leader)
        folder_alias(o->staged.fd, path);
    team_share(t, path, sizeof path);
    return team_agree(t, folder_open(path, &o->folder, err), err);
}

tenlode_status output_resume(output *o, const team *t, const store_request *request,
                             uint64_t kept_steps, tenlode_error *err)
{
    o->team = t;
    tenlode_status status = folder_open(request->name, &o->folder, err);
    if (status == TENLODE_OK && t->is_leader)
        status = lock_index(o->folder, &o->index, err);
    if (status == TENLODE_OK && t->is_leader)
        status = folder_cut(o->folder, kept_steps, err);
    return team_agree(t, status, err);
}

static tenlode_status publish_as_leader(output *o, bool sync, tenlode_error *err)
{
    if (sync)
        TRY(folder_sync(o->folder, err));
    if (!o->is_hidden)
        return TENLODE_OK;
    TRY(lock_index(o->folder, &o->index, err));
    return staged_folder_publish(&o->staged, o->staged.replace ? may_replace : NULL, sync, err);
}

tenlode_status output_publish(output *o, bool sync, tenlode_error *err)
{
    /* Once every rank has written. */
    TRY(team_agree(o->team, TENLODE_OK, err));
    TRY(team_agree(o->team, o->team->is_leader ? publish_as_leader(o, sync, err) : TENLODE_OK,
                   err));
    o->is_hidden = false;
    return TENLODE_OK;
}

tenlode_status output_adopt_profile(const output *o, tenlode_error *err)
{
    const int fd =
        o->index < 0 ? -1 : io_open_at(o->folder, PROFILE_FILE, O_RDONLY | O_NOFOLLOW, 0);
    struct stat facts;
    const bool is_ours = fd >= 0 && fstat(fd, &facts) == 0 && facts.st_uid == geteuid();
    const tenlode_status status = is_ours ? access_copy(o->index, fd, err) : TENLODE_OK;
    io_close(fd, NULL);
    return status;
}

void output_close(output *o)
{
    /* A forked child shares the lock, and must not keep it alive. */
    if (o->index >= 0)
        (void)fcntl(o->index, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    io_close(o->index, NULL);
    io_close(o->folder, NULL);
    staged_folder_close(&o->staged);
    *o = OUTPUT_NONE;
}
