#include "api/locate.h"

#include <stdlib.h>

#include "api/place.h"
#include "base/checked.h"

/* Fewer paths are found faster one by one, by what the store remembers of the groups on their way.
 */
#define FEWEST_PATHS 64
#define FEWEST_SPARSE_PATHS 4096

#define LOOKUPS_PER_TURN 1024
#define AHEAD ((ptrdiff_t)4)

/* Deeper paths are rare, and each level goes over all that is left of them. */
#define MOST_LEVELS 32

/* In larger groups, names that are looked up in order find their part of the index in the cache. */
#define LARGE_GROUP 2048

typedef struct locator {
    tenlode_file *file;
    uint64_t start; /* of relative paths, or 0 */
    uint32_t threads;
    bool is_sweep;
} locator;

/* The last names of some paths. */
typedef struct lookups {
    tenlode_file *file;
    const tenlode_text *names;
    keyed *order; /* the id of each name's group, and then of its object */
    size_t count;
    bool is_sweep;
} lookups;

static tenlode_status look_up_turn(void *context, uint64_t turn, uint32_t worker,
                                   tenlode_error *err)
{
    const lookups *l = context;
    keyed *next = l->order + turn * LOOKUPS_PER_TURN;
    const keyed *end = next + min_u64(LOOKUPS_PER_TURN, l->count - turn * LOOKUPS_PER_TURN);
    view *v = NULL;
    const bool has_view = view_take(l->file, &v, err) == TENLODE_OK;
    (void)worker;
    if (has_view)
        v->store->is_sweeping = l->is_sweep;
    for (; next < end; next++) {
        if (end - next > 2 * AHEAD) {
            __builtin_prefetch(&l->names[next[2 * AHEAD].value]);
            __builtin_prefetch(l->names[next[AHEAD].value].bytes);
        }
        const tenlode_text name = l->names[next->value];
        store_link link;
        bool found = false;
        if (has_view && next->key && name.size &&
            v->store->ops->lookup(v->store, (store_ref){next->key, ""}, name.bytes,
                                  (size_t)name.size, &link, &found, err) != TENLODE_OK)
            found = false;
        next->key = found && link.kind == TENLODE_LINK_HARD ? link.id : 0;
    }
    if (has_view) {
        v->store->is_sweeping = false;
        view_return(l->file, v);
    }
    return TENLODE_OK;
}

/*
 * Cuts each path down to its last name. `groups` gets each path before such a name once, with its
 * final slash, and `order` the number that it has there.
 */
static bool split(tenlode_text *paths, size_t count, keyed *order, buffer *groups)
{
    map numbers = {0};
    bool fits = true;
    for (size_t i = 0; fits && i < count; i++) {
        const char *slash = memrchr(paths[i].bytes, '/', (size_t)paths[i].size);
        const tenlode_text group = {paths[i].bytes,
                                    slash ? (size_t)(slash + 1 - paths[i].bytes) : 0};
        map_entry *known = map_insert(&numbers, group.bytes, (size_t)group.size);
        fits = known && (known->value.number || buffer_append(groups, &group, sizeof group));
        if (fits && !known->value.number)
            known->value.number = groups->size / sizeof group;
        order[i] = (keyed){fits ? known->value.number - 1 : 0, i};
        paths[i] = (tenlode_text){group.bytes + group.size, paths[i].size - group.size};
    }
    map_free(&numbers);
    return fits;
}

static bool locate(const locator *l, tenlode_text *paths, size_t count, unsigned level,
                   keyed *order);

/* The id of each group, in the order of `groups`, which it uses up; or NULL. */
static uint64_t *locate_groups(const locator *l, tenlode_text *groups, size_t count, unsigned level)
{
    uint64_t *ids = calloc(count, sizeof *ids);
    keyed *order = malloc(2 * count * sizeof *order);
    bool fits = ids && order, has_names = false;
    for (size_t i = 0; fits && i < count; i++) {
        if (groups[i].size == 0)
            ids[i] = l->start;
        else if (--groups[i].size == 0)
            ids[i] = node_of(&l->file->root)->id;
        has_names |= groups[i].size > 0;
    }
    if (fits && has_names && level < MOST_LEVELS) {
        fits = locate(l, groups, count, level + 1, order);
        for (size_t i = 0; fits && i < count; i++)
            if (order[i].key)
                ids[order[i].value] = order[i].key;
    }
    free(order);
    if (!fits)
        free(ids);
    return fits ? ids : NULL;
}

static tenlode_text name_at(const void *names, uint64_t index)
{
    return ((const tenlode_text *)names)[index];
}

/* Fills `order`, which has room for twice `count`, with ids and indexes. It uses up `paths`. */
static bool locate(const locator *l, tenlode_text *paths, size_t count, unsigned level,
                   keyed *order)
{
    buffer groups = {0};
    const bool is_split = split(paths, count, order, &groups);
    const size_t group_count = groups.size / sizeof(tenlode_text);
    uint64_t *ids = is_split && group_count
                        ? locate_groups(l, (tenlode_text *)groups.bytes, group_count, level)
                        : NULL;
    buffer_free(&groups);
    if (!ids)
        return false;
    for (size_t i = 0; i < count; i++)
        order[i].key = ids[order[i].key];
    free(ids);

    const bool has_large_groups = count / group_count > LARGE_GROUP;
    lookups names = {l->file, paths, order, count, l->is_sweep && !has_large_groups};
    keyed_sort(order, count, has_large_groups ? &(keyed_namer){name_at, paths} : NULL);
    return parallel_for(ceil_div(count, LOOKUPS_PER_TURN), l->threads, look_up_turn, &names,
                        NULL) == TENLODE_OK;
}

static bool goes_by_ids(tenlode_file *file)
{
    view *v = NULL;
    tenlode_error unused;
    if (!file->has_clones || view_take(file, &v, &unused) != TENLODE_OK)
        return false;
    const bool needs_no_paths = v->store->ops->read_twins != NULL;
    view_return(file, v);
    return needs_no_paths;
}

static uint64_t id_of_start(const node *at)
{
    place p;
    tenlode_error unused;
    if (at->is_link || at->is_attr || at->field || place_enter(&p, at, NULL, &unused) != TENLODE_OK)
        return 0;
    place_leave(&p);
    return p.file == at->file ? p.ref.id : 0;
}

keyed *locate_paths(const tenlode_node *at, const char *const *paths, uint64_t count,
                    uint32_t threads)
{
    keyed *order = count < SIZE_MAX / 4 / sizeof *order
                       ? malloc((2 * (size_t)count + 1) * sizeof *order)
                       : NULL;
    if (!order)
        return NULL;
    const bool is_sweep = paths_sweep(at->file, count);
    if (count < (is_sweep ? FEWEST_PATHS : FEWEST_SPARSE_PATHS) || !goes_by_ids(at->file)) {
        for (uint64_t i = 0; i < count; i++)
            order[i] = (keyed){0, i};
        return order;
    }
    tenlode_text *texts = malloc((size_t)count * sizeof *texts);
    for (uint64_t i = 0; texts && i < count; i++)
        texts[i] = text_from(paths[i]);
    const locator l = {at->file, id_of_start(node_of(at)), threads, is_sweep};
    const bool is_located = texts && locate(&l, texts, (size_t)count, 0, order);
    free(texts);
    if (!is_located) {
        free(order);
        return NULL;
    }
    keyed_sort(order, (size_t)count, NULL);
    return order;
}
