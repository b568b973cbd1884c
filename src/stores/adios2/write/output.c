#include "stores/adios2/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/io.h"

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
           strcmp(name, INDEX_FILE) == 0 || strcmp(name, "profiling.json") == 0 ||
           strcmp(name, ".bpversion") == 0;
}

/* A file system without locks has to do without. */
static tenlode_status lock_index(int folder, int *index, tenlode_error *err)
{
    *index = openat(folder, INDEX_FILE, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (*index < 0)
        return errno == ENOENT ? TENLODE_OK : error_system(err, errno, "opening " INDEX_FILE);
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(*index, F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES))
        return error_set(err, TENLODE_ERR_BUSY, "another writer has it open");
    return TENLODE_OK;
}

/* Whether what has our name, if anything does, may make way. */
static tenlode_status check_name(const output *o, tenlode_error *err)
{
    struct stat facts;
    if (fstatat(o->parent, o->name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT ? TENLODE_OK : error_system(err, errno, "creating");
    if (!o->replaces)
        return error_set(err, TENLODE_ERR_EXISTS, "exists already");
    const int old = openat(o->parent, o->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    int index = -1;
    tenlode_status status = TENLODE_ERR_EXISTS;
    if (old >= 0 && folder_visit(old, is_bp_file, NULL))
        status = lock_index(old, &index, err);
    else
        error_format(err, status, "exists, and only a folder of nothing but BP files is replaced");
    if (index >= 0)
        close(index);
    if (old >= 0)
        close(old);
    return status;
}

static tenlode_status open_parent(output *o, const char *name, tenlode_error *err)
{
    /* A link to a folder stays one: what it leads to is replaced. */
    char *real = o->replaces ? realpath(name, NULL) : NULL;
    char *for_parent = strdup(real ? real : name);
    char *for_name = strdup(real ? real : name);
    o->name = for_parent && for_name ? strdup(basename(for_name)) : NULL;
    tenlode_status status = o->name ? TENLODE_OK : error_memory(err);
    if (o->name && (o->parent = open(dirname(for_parent), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        status = error_system(err, errno, "opening its folder");
    free(real);
    free(for_parent);
    free(for_name);
    return status;
}

static tenlode_status make_hidden(output *o, tenlode_error *err)
{
    TRY(check_name(o, err));
    uint64_t salt = 0;
    if (getrandom(&salt, sizeof salt, 0) < 0)
        return error_system(err, errno, "choosing a temporary name");
    snprintf(o->hidden_name, sizeof o->hidden_name, ".tenlode-%016" PRIx64, salt);
    if (mkdirat(o->parent, o->hidden_name, 0777) != 0)
        return error_system(err, errno, "creating");
    o->is_hidden = true;
    return TENLODE_OK;
}

tenlode_status output_create(output *o, const team *t, const char *name, bool replace,
                             tenlode_error *err)
{
    o->team = t;
    o->replaces = replace;
    tenlode_status status = open_parent(o, name, err);
    if (status == TENLODE_OK && t->is_leader)
        status = make_hidden(o, err);
    TRY(team_agree(t, status, err));
    team_share(t, o->hidden_name, sizeof o->hidden_name);
    o->is_hidden = true;
    o->folder = openat(o->parent, o->hidden_name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return team_agree(t, o->folder < 0 ? error_system(err, errno, "creating") : TENLODE_OK, err);
}

static tenlode_status cut_file(int folder, const char *name, uint64_t size, tenlode_error *err)
{
    const int fd = openat(folder, name, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return error_system(err, errno, "opening %s", name);
    /* Or after a power cut, the old index could describe what the new steps overwrote. */
    tenlode_status status = io_truncate(fd, size, err);
    if (status == TENLODE_OK && strcmp(name, INDEX_FILE) == 0)
        status = io_sync(fd, err);
    close(fd);
    return status;
}

/* BP4 appends after a torn end, which would then hide the new steps from folder_inspect(). */
static tenlode_status cut_torn_data(int folder, tenlode_error *err)
{
    for (uint64_t number = 0, size = 1, whole_size; size; number++) {
        char name[32];
        snprintf(name, sizeof name, "data.%" PRIu64, number);
        TRY(folder_measure_bp4_data(folder, number, &size, &whole_size, err));
        if (whole_size < size)
            TRY(cut_file(folder, name, whole_size, err));
    }
    return TENLODE_OK;
}

static tenlode_status take_over(output *o, uint64_t kept_steps, tenlode_error *err)
{
    TRY(lock_index(o->folder, &o->index, err));
    folder_state state;
    TRY(folder_inspect(o->folder, kept_steps, &state, err));
    const bool is_rewound = state.steps == kept_steps;
    if (kept_steps != UINT64_MAX && !is_rewound)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "it has only %" PRIu64 " complete steps",
                         state.steps);
    if ((!state.is_unfinished || state.lacks_listed_step) && !is_rewound && state.damage[0])
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "%s: to add to its complete steps and drop the rest, pass the parameter "
                         "AppendAfterSteps=%" PRIu64,
                         state.damage, state.steps);
    if (!state.is_unfinished && !is_rewound)
        return TENLODE_OK;
    TRY(cut_file(o->folder, INDEX_FILE, state.index_size, err));
    if (state.format == TENLODE_FORMAT_BP5)
        TRY(cut_file(o->folder, FORMATS_FILE, state.formats_size, err));
    else
        TRY(cut_torn_data(o->folder, err));
    return cut_file(o->folder, METADATA_FILE, state.metadata_size, err);
}

tenlode_status output_resume(output *o, const team *t, const char *name, uint64_t kept_steps,
                             tenlode_error *err)
{
    o->team = t;
    tenlode_status status = folder_open(name, &o->folder, err);
    if (status == TENLODE_OK && t->is_leader)
        status = take_over(o, kept_steps, err);
    return team_agree(t, status, err);
}

static bool sync_file(void *context, int folder, const char *name)
{
    (void)context;
    const int fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const bool is_synced = fd >= 0 && fsync(fd) == 0;
    const int number = errno;
    if (fd >= 0)
        close(fd);
    errno = number;
    return is_synced;
}

/* Leaves the old folder under the hidden name. Network file systems cannot do it in one move. */
static int swap_names(const output *o)
{
    const int at = o->parent;
    if (renameat2(at, o->hidden_name, at, o->name, RENAME_EXCHANGE) == 0)
        return 0;
    char aside[sizeof o->hidden_name + 4];
    snprintf(aside, sizeof aside, "%s.old", o->hidden_name);
    if (errno != EINVAL || renameat(at, o->name, at, aside) != 0)
        return -1;
    if (renameat(at, o->hidden_name, at, o->name) == 0)
        return renameat(at, aside, at, o->hidden_name);
    const int number = errno;
    renameat(at, aside, at, o->name);
    errno = number;
    return -1;
}

static tenlode_status take_name(output *o, bool sync, tenlode_error *err)
{
    TRY(lock_index(o->folder, &o->index, err));
    TRY(check_name(o, err));
    const bool is_taken = o->replaces && faccessat(o->parent, o->name, F_OK, 0) == 0;
    if ((is_taken ? swap_names(o) : renameat(o->parent, o->hidden_name, o->parent, o->name)) != 0)
        return error_system(err, errno, "giving it its name");
    o->is_hidden = false;
    const tenlode_status status = sync ? io_sync(o->parent, err) : TENLODE_OK;
    if (is_taken)
        folder_remove(o->parent, o->hidden_name);
    return status;
}

tenlode_status output_publish(output *o, bool sync, tenlode_error *err)
{
    tenlode_status status = TENLODE_OK;
    /* Once every rank has written. */
    TRY(team_agree(o->team, status, err));
    if (o->team->is_leader) {
        if (sync && (!folder_visit(o->folder, sync_file, NULL) || fsync(o->folder) != 0))
            status = error_system(err, errno, "syncing");
        if (status == TENLODE_OK && o->is_hidden)
            status = take_name(o, sync, err);
    }
    TRY(team_agree(o->team, status, err));
    o->is_hidden = false;
    return TENLODE_OK;
}

void output_close(output *o)
{
    if (o->is_hidden && o->team->is_leader)
        folder_remove(o->parent, o->hidden_name);
    const int descriptors[] = {o->folder, o->parent, o->index};
    for (size_t i = 0; i < 3; i++) {
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    }
    free(o->name);
    *o = OUTPUT_NONE;
}
