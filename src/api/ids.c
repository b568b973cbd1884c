#include "api/ids.h"

#include <stdlib.h>

#include "api/place.h"
#include "base/error.h"
#include "tenlode/storage.h"

/* One link of a path. The first has a whole path for its name. */
typedef struct step {
    const struct step *before;
    char name[];
} step;

typedef struct id_index {
    pthread_mutex_t lock;
    map steps; /* from ids to the last steps of their first paths */
    arena memory;
    buffer unseen; /* paths that have yet to be walked, each with its NUL */
    bool is_begun;
    bool may_lack_some;   /* groups that a writer made on the way to `unseen` */
    tenlode_error damage; /* the first that a walk met */
} id_index;

static void clear(id_index *index)
{
    map_free(&index->steps);
    arena_free(&index->memory);
    index->unseen.size = 0;
    index->is_begun = index->may_lack_some = false;
    index->damage.status = TENLODE_OK;
}

void ids_forget(tenlode_file *file)
{
    if (!file->ids)
        return;
    clear(file->ids);
    buffer_free(&file->ids->unseen);
    pthread_mutex_destroy(&file->ids->lock);
    free(file->ids);
    file->ids = NULL;
}

void ids_note(tenlode_file *file, const char *path)
{
    id_index *index = file->ids;
    if (!index || !index->is_begun)
        return;
    index->may_lack_some = true;
    /* Starting afresh is always right, and is no dearer once so much has changed. */
    if (index->unseen.size / 256 > index->steps.count ||
        !buffer_append(&index->unseen, path, strlen(path) + 1))
        clear(index);
}

/* `parents` holds the steps to the groups above the entry. */
static bool add_entry(id_index *index, const tenlode_entry *entry, buffer *parents)
{
    const char *name = entry->depth ? entry->name : entry->path;
    const uint64_t id = node_of(&entry->node)->id;
    step *added = arena_alloc(&index->memory, sizeof *added + strlen(name) + 1);
    map_entry *known = map_insert(&index->steps, &id, sizeof id);
    if (!added || !known)
        return false;
    memcpy(added->name, name, strlen(name) + 1);
    added->before = entry->depth ? ((const step **)parents->bytes)[entry->depth - 1] : NULL;
    if (!known->value.pointer)
        known->value.pointer = added;
    parents->size = entry->depth * sizeof(step *);
    return buffer_append(parents, &added, sizeof(step *));
}

static tenlode_status add_tree(id_index *index, tenlode_file *file, const char *path,
                               tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    buffer parents = {0};
    tenlode_status status = tenlode_walk_open(
        tenlode_root(file), path, TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE, &walk, err);
    for (bool goes_on = status == TENLODE_OK; goes_on;) {
        const tenlode_entry *entry = NULL;
        status = tenlode_walk_next(walk, &entry, err);
        if (entry && entry->link == TENLODE_LINK_HARD && entry->node.file == file &&
            !add_entry(index, entry, &parents))
            status = error_memory(err);
        const bool is_damage = status == TENLODE_ERR_CORRUPT || status == TENLODE_ERR_LIMIT ||
                               status == TENLODE_ERR_UNSUPPORTED;
        if (is_damage && !index->damage.status)
            index->damage = *err;
        goes_on = is_damage || (entry && status == TENLODE_OK);
    }
    tenlode_walk_close(walk);
    buffer_free(&parents);
    return status == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : status;
}

static tenlode_status catch_up(id_index *index, tenlode_file *file, tenlode_error *err)
{
    if (!index->is_begun)
        TRY(add_tree(index, file, "/", err));
    index->is_begun = true;
    for (size_t at = 0; at < index->unseen.size;) {
        const char *path = (const char *)index->unseen.bytes + at;
        TRY(add_tree(index, file, path, err));
        at += strlen(path) + 1;
    }
    index->unseen.size = 0;
    return TENLODE_OK;
}

static tenlode_status spell(const step *last, buffer *path, tenlode_error *err)
{
    if (!last->before)
        return buffer_append_text(path, last->name, strlen(last->name)) ? TENLODE_OK
                                                                        : error_memory(err);
    TRY(spell(last->before, path, err));
    return path_append(path, last->name, strlen(last->name), err);
}

static tenlode_status look_up(id_index *index, tenlode_file *file, uint64_t id, tenlode_node *out,
                              tenlode_error *err)
{
    TRY(catch_up(index, file, err));
    const map_entry *known = map_find(&index->steps, &id, sizeof id);
    if (!id || !known)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no object has the address %" PRIu64 "%s%s",
                         id, index->damage.status ? ", unless it lies behind this damage: " : "",
                         index->damage.status ? index->damage.message : "");
    buffer path = {0};
    tenlode_status status = spell(known->value.pointer, &path, err);
    if (status == TENLODE_OK)
        status = node_make(out, file, id, (const char *)path.bytes, path.size, err);
    buffer_free(&path);
    return status;
}

/* Whether its path still leads to it, which a writer may have changed. */
static bool is_current(const tenlode_node *found)
{
    const tenlode_node root = tenlode_root(found->file);
    tenlode_error ignored;
    buffer path = {0};
    place p;
    bool is_same =
        node_text(node_of(found), &path) &&
        place_enter(&p, node_of(&root), (const char *)path.bytes, &ignored) == TENLODE_OK;
    if (is_same) {
        is_same = p.file == found->file && p.ref.id == node_of(found)->id;
        place_leave(&p);
    }
    buffer_free(&path);
    return is_same;
}

static tenlode_status find_id(tenlode_file *file, uint64_t id, tenlode_node *out,
                              tenlode_error *err)
{
    pthread_mutex_lock(&file->lock);
    if (!file->ids && (file->ids = calloc(1, sizeof *file->ids)))
        pthread_mutex_init(&file->ids->lock, NULL);
    id_index *index = file->ids;
    pthread_mutex_unlock(&file->lock);
    if (!index)
        return error_memory(err);

    pthread_mutex_lock(&index->lock);
    const bool is_fresh = !index->is_begun;
    tenlode_status status = look_up(index, file, id, out, err);
    const bool is_doubtful = status == TENLODE_OK ? file->mode != TENLODE_READ && !is_current(out)
                                                  : index->may_lack_some;
    if (!is_fresh && is_doubtful) {
        clear(index);
        status = look_up(index, file, id, out, err);
    }
    pthread_mutex_unlock(&index->lock);
    return status;
}

tenlode_status tenlode_find_id(tenlode_file *file, uint64_t id, tenlode_node *out,
                               tenlode_error *err)
{
    tenlode_error own;
    tenlode_node found = {0};
    if (!file || !out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_find_id: `file` or `out` is NULL");
    const tenlode_status status = find_id(file, id, &found, &own);
    if (status == TENLODE_OK)
        *out = found;
    return error_deliver(err, error_place(&own, status, file->request.name, NULL), &own);
}
