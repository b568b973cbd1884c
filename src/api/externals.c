#include "api/externals.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "api/open.h"
#include "base/error.h"
#include "base/io.h"

/* More are open only while calls are using them. */
#define MOST_OPEN 32

/* The owner's lock guards it. */
typedef struct external {
    tenlode_file *file;
    struct external *earlier;    /* of all that the owner has */
    struct external *next_awake; /* from the one that was used last */
    bool is_awake;
    bool may_have_changed;
    uint32_t pins;
    struct stat facts; /* by which it is known again */
} external;

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* Puts `used` first, and closes those past the limit. */
static void note_use(tenlode_file *owner, external *used)
{
    external *rest = owner->awake_externals;
    if (rest == used)
        return;
    uint32_t open = 1;
    for (external **link = &rest; *link;) {
        external *other = *link;
        if (other != used && (open++ < MOST_OPEN || other->pins)) {
            link = &other->next_awake;
            continue;
        }
        *link = other->next_awake;
        if (other != used) {
            file_suspend(other->file);
            other->is_awake = false;
        }
    }
    used->is_awake = true;
    used->next_awake = rest;
    owner->awake_externals = used;
}

/* The ids in its nodes hold only if it is still the same. */
static tenlode_status wake(external *e, tenlode_error *err)
{
    const char *name = e->file->request.name;
    struct stat facts;
    tenlode_status status = file_resume(e->file, err);
    if (status == TENLODE_OK && e->may_have_changed)
        e->may_have_changed = stat(name, &e->facts) != 0;
    else if (status == TENLODE_OK && (stat(name, &facts) != 0 || !is_unchanged(&facts, &e->facts)))
        status = error_set(err, TENLODE_ERR_STALE, "it has changed since it was first opened");
    if (status != TENLODE_OK)
        file_suspend(e->file);
    return error_wrap(err, status, "%s", name);
}

tenlode_status external_pin(tenlode_file *file, tenlode_error *err)
{
    external *e = file->external;
    pthread_mutex_lock(&file->owner->lock);
    const tenlode_status status = e->is_awake ? TENLODE_OK : wake(e, err);
    if (status == TENLODE_OK) {
        e->pins++;
        note_use(file->owner, e);
    }
    pthread_mutex_unlock(&file->owner->lock);
    return status;
}

void external_unpin(tenlode_file *file)
{
    pthread_mutex_lock(&file->owner->lock);
    file->external->pins--;
    pthread_mutex_unlock(&file->owner->lock);
}

static tenlode_status add_external(tenlode_file *owner, const char *real, const struct stat *facts,
                                   map_entry *known, tenlode_error *err)
{
    const tenlode_open_options *own = &owner->request.options;
    const tenlode_open_options options =
        TENLODE_OPEN_OPTIONS(.flags = own->flags &
                                      (TENLODE_OPEN_IGNORE_WRITER | TENLODE_OPEN_ALLOW_OUTSIDE),
                             .threads = own->threads, .format = TENLODE_FORMAT_HDF5,
                             .backend = own->backend);
    external *e = arena_alloc(&owner->memory, sizeof *e);
    if (!e)
        return error_memory(err);
    const tenlode_status status = tenlode_open(real, TENLODE_READ, &options, &e->file, err);
    if (status != TENLODE_OK) {
        err->cause = 0;
        return status;
    }
    e->file->owner = owner;
    e->file->external = e;
    e->facts = *facts;
    e->earlier = owner->last_external;
    known->value.pointer = owner->last_external = e;
    note_use(owner, e);
    return TENLODE_OK;
}

/* A name counts from the folder of the file that has it, and must stay in `top`. */
static tenlode_status confine(const tenlode_file *file, const char *top, const char *name,
                              char **real, tenlode_error *err)
{
    const bool allow_outside = file->owner->request.options.flags & TENLODE_OPEN_ALLOW_OUTSIDE;
    if (file == file->owner || name[0] == '/' || !file->request.folder)
        return io_confine(top, name, allow_outside, real, err);
    buffer joined = {0};
    const tenlode_status status =
        buffer_printf(&joined, "%s/%s", file->request.folder, name)
            ? io_confine(top, (const char *)joined.bytes, allow_outside, real, err)
            : error_memory(err);
    buffer_free(&joined);
    return status;
}

static tenlode_status locate_below(const tenlode_file *file, const char *top, const char *name,
                                   char **real, tenlode_error *err)
{
    const tenlode_status status = confine(file, top, name, real, err);
    if (status != TENLODE_ERR_NOT_FOUND || name[0] != '/')
        return status;
    /* As in libhdf5, files that were moved together find each other by their last names. */
    const tenlode_status moved = confine(file, top, strrchr(name, '/') + 1, real, NULL);
    return moved == TENLODE_OK ? moved : moved == TENLODE_ERR_MEMORY ? error_memory(err) : status;
}

/* As in libhdf5, a file that was opened by a symbolic link looks beside itself second. */
tenlode_status external_locate(const tenlode_file *file, const char *name, char **real,
                               tenlode_error *err)
{
    const store_request *outermost = &file->owner->request;
    *real = NULL;
    const tenlode_status status = locate_below(file, outermost->folder, name, real, err);
    if ((status != TENLODE_ERR_NOT_FOUND && status != TENLODE_ERR_OUTSIDE) || !outermost->folder)
        return status;

    const char *slash = strrchr(outermost->name, '/');
    char *home = NULL;
    tenlode_status second =
        io_confine(outermost->folder, slash ? slash + 1 : outermost->name, true, &home, NULL);
    if (second == TENLODE_OK) {
        char *last = strrchr(home, '/');
        last[last == home] = 0;
        second = locate_below(file, home, name, real, NULL);
    }
    free(home);
    return second == TENLODE_OK           ? second
           : second == TENLODE_ERR_MEMORY ? error_memory(err)
                                          : status;
}

static tenlode_status open_real(tenlode_file *owner, const char *real, tenlode_file **out,
                                tenlode_error *err)
{
    struct stat facts;
    struct stat own;
    if (stat(real, &facts) != 0)
        return error_system(err, errno, "%s: cannot open", real);
    *out = owner;
    if (!owner->request.options.offset && fstat(owner->request.fd, &own) == 0 &&
        own.st_dev == facts.st_dev && own.st_ino == facts.st_ino)
        return TENLODE_OK;

    pthread_mutex_lock(&owner->lock);
    map_entry *known = map_insert(&owner->externals, real, strlen(real));
    const tenlode_status status = !known ? error_memory(err)
                                  : known->value.pointer
                                      ? TENLODE_OK
                                      : add_external(owner, real, &facts, known, err);
    if (status == TENLODE_OK)
        *out = ((external *)known->value.pointer)->file;
    pthread_mutex_unlock(&owner->lock);
    return status;
}

tenlode_status file_open_external(tenlode_file *file, const char *name, tenlode_file **out,
                                  tenlode_error *err)
{
    char *real = NULL;
    TRY(external_locate(file, name, &real, err));
    const tenlode_status status = open_real(file->owner, real, out, err);
    free(real);
    return status;
}

void externals_refresh(tenlode_file *owner)
{
    for (external *e = owner->last_external; e; e = e->earlier) {
        file_suspend(e->file);
        e->is_awake = false;
        e->may_have_changed = e->file->has_old_nodes = true;
    }
    owner->awake_externals = NULL;
}

void externals_visit(tenlode_file *owner, void (*visit)(tenlode_file *file))
{
    for (const external *e = owner->last_external; e; e = e->earlier)
        visit(e->file);
}
