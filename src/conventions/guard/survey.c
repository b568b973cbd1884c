#include "conventions/guard/survey.h"

#include "base/error.h"
#include "tenlode/scales.h"

bool has_attr(tenlode_node object, const char *name)
{
    tenlode_node attr;
    return tenlode_find_attr(object, NULL, name, &attr, NULL) == TENLODE_OK;
}

bool scale_name_starts(tenlode_node tensor, const char *start)
{
    char *name = NULL;
    const bool does = tenlode_scale_name(tensor, NULL, &name, NULL) == TENLODE_OK && name &&
                      strncmp(name, start, strlen(start)) == 0;
    tenlode_free(name);
    return does;
}

tenlode_status survey_path(tenlode_node node, buffer *path, tenlode_error *err)
{
    const size_t size = tenlode_node_path(node, NULL, 0);
    if (!buffer_reuse(path, size))
        return error_memory(err);
    tenlode_node_path(node, (char *)path->bytes, size + 1);
    return TENLODE_OK;
}

tenlode_status survey_id(tenlode_node node, uint64_t *id, tenlode_error *err)
{
    buffer path = {0};
    tenlode_object *object = NULL;
    const bool is_attr = tenlode_node_attr(node, NULL, 0) > 0;
    tenlode_status status = is_attr ? survey_path(node, &path, err) : TENLODE_OK;
    if (status == TENLODE_OK)
        status = tenlode_describe_object(is_attr ? tenlode_root(node.file) : node,
                                         (const char *)path.bytes, &object, err);
    *id = object ? object->id : 0;
    tenlode_free(object);
    buffer_free(&path);
    return status;
}

/* The last name of a path, with what follows it cut off; NULL if it has none. */
static char *last_name(char *path)
{
    for (char *end = strchr(path, 0);;) {
        while (end > path && end[-1] == '/')
            end--;
        char *name = end;
        while (name > path && name[-1] != '/')
            name--;
        *end = 0;
        if (strcmp(name, ".") != 0)
            return name[0] ? name : NULL;
        end = name;
    }
}

static tenlode_status find_link(survey *s, tenlode_node at, const char *path, buffer *given,
                                buffer *real, tenlode_error *err)
{
    if (path[0] != '/')
        TRY(survey_path(at, given, err));
    if (!buffer_printf(given, "/%s", path))
        return error_memory(err);
    char *name = last_name((char *)given->bytes);
    if (!name)
        return TENLODE_OK;
    name[-1] = 0;
    tenlode_node parent;
    TRY(tenlode_find(s->root, (const char *)given->bytes, &parent, err));
    if (parent.file != s->root.file)
        return TENLODE_OK;
    TRY(survey_path(parent, real, err));
    real->size -= real->size == 1;
    if (!buffer_printf(real, "/%s", name))
        return error_memory(err);
    tenlode_link_info *info = NULL;
    TRY(tenlode_describe_link(s->root, (const char *)real->bytes, &info, err));
    survey_link link = {.is_hard = info->kind == TENLODE_LINK_HARD};
    tenlode_free(info);
    if (!s->links.size)
        TRY(survey_id(parent, &s->parent_id, err));
    const map_entry *kept = map_insert(&s->names, real->bytes, real->size);
    if (!kept || !map_insert(&s->names, name, strlen(name)))
        return error_memory(err);
    link.path = kept->key;
    return buffer_append(&s->links, &link, sizeof link) ? TENLODE_OK : error_memory(err);
}

tenlode_status survey_add_link(survey *s, tenlode_node at, const char *path, tenlode_error *err)
{
    buffer given = {0};
    buffer real = {0};
    const tenlode_status status = find_link(s, at, path, &given, &real, err);
    buffer_free(&given);
    buffer_free(&real);
    return status == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : status;
}

void survey_end(survey *s)
{
    buffer_free(&s->links);
    map_free(&s->names);
    map_free(&s->survivors);
}

typedef struct tour {
    const survey *avoided; /* or NULL */
    survey_visitor *visit;
    void *context;
    buffer groups; /* those above the entry */
} tour;

typedef struct upper_group {
    tenlode_node node;
    uint64_t id; /* 0 until it is needed: describing a group counts its links */
} upper_group;

static tenlode_status is_avoided(tour *t, const tenlode_entry *entry, bool *answer,
                                 tenlode_error *err)
{
    const survey *s = t->avoided;
    if (!s || !s->links.size)
        return TENLODE_OK;
    if (entry->depth && t->groups.bytes && map_find(&s->names, entry->name, strlen(entry->name))) {
        upper_group *parent = (upper_group *)t->groups.bytes + entry->depth - 1;
        if (!parent->id)
            TRY(survey_id(parent->node, &parent->id, err));
        *answer = parent->id == s->parent_id;
    }
    const upper_group own = {entry->node, 0};
    t->groups.size = entry->depth * sizeof own;
    return buffer_append(&t->groups, &own, sizeof own) ? TENLODE_OK : error_memory(err);
}

static bool is_damage(tenlode_status status)
{
    return status == TENLODE_ERR_CORRUPT || status == TENLODE_ERR_LIMIT ||
           status == TENLODE_ERR_UNSUPPORTED;
}

static tenlode_status take_tour(tour *t, tenlode_node top, const char *path, uint32_t flags,
                                tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    tenlode_status status =
        tenlode_walk_open(top, path, flags | TENLODE_WALK_ANY_ORDER, &walk, err);
    if (is_damage(status))
        return TENLODE_OK;
    while (status == TENLODE_OK) {
        const tenlode_entry *entry = NULL;
        bool avoids = false;
        status = tenlode_walk_next(walk, &entry, err);
        if (is_damage(status)) {
            status = TENLODE_OK;
            continue;
        }
        if (status != TENLODE_OK || !entry)
            break;
        if (entry->info.kind != TENLODE_KIND_ATTR)
            status = is_avoided(t, entry, &avoids, err);
        if (avoids)
            tenlode_walk_skip(walk);
        else if (status == TENLODE_OK)
            status = t->visit(t->context, entry, err);
        if (status == TENLODE_OK && !avoids && entry->info.attr_count)
            status = take_tour(t, entry->node, NULL, TENLODE_WALK_ATTRS, err);
    }
    tenlode_walk_close(walk);
    return status;
}

#define WHOLE_TREE (TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE)

tenlode_status survey_what_stays(const survey *s, survey_visitor *visit, void *context,
                                 tenlode_error *err)
{
    tour t = {s, visit, context, {0}};
    const tenlode_status status = take_tour(&t, s->root, NULL, WHOLE_TREE, err);
    buffer_free(&t.groups);
    return status;
}

tenlode_status survey_below(tenlode_node top, survey_visitor *visit, void *context,
                            tenlode_error *err)
{
    return take_tour(&(tour){NULL, visit, context, {0}}, top, NULL, WHOLE_TREE, err);
}

tenlode_status survey_below_links(const survey *s, survey_visitor *visit, void *context,
                                  tenlode_error *err)
{
    tour t = {NULL, visit, context, {0}};
    for (size_t i = 0; i < survey_link_count(s); i++)
        if (survey_links(s)[i].is_hard)
            TRY(take_tour(&t, s->root, survey_links(s)[i].path, WHOLE_TREE, err));
    return TENLODE_OK;
}

static tenlode_status note_survivor(void *context, const tenlode_entry *entry, tenlode_error *err)
{
    survey *s = context;
    uint64_t id = 0;
    if (entry->link != TENLODE_LINK_HARD || entry->info.kind == TENLODE_KIND_ATTR)
        return TENLODE_OK;
    const tenlode_status status = survey_id(entry->node, &id, err);
    if (status != TENLODE_OK)
        return is_damage(status) ? TENLODE_OK : status;
    return map_insert(&s->survivors, &id, sizeof id) ? TENLODE_OK : error_memory(err);
}

tenlode_status survey_count_survivors(survey *s, tenlode_error *err)
{
    TRY(survey_what_stays(s, note_survivor, s, err));
    /* A walk enters a group once. If another link keeps one that was avoided, all in it stays. */
    for (size_t i = 0; i < survey_link_count(s); i++) {
        const survey_link *link = &survey_links(s)[i];
        tenlode_node top;
        bool is_lost = true;
        if (link->is_hard && tenlode_find(s->root, link->path, &top, NULL) == TENLODE_OK)
            TRY(survey_is_lost(s, top, &is_lost, err));
        if (!is_lost)
            TRY(survey_below(top, note_survivor, s, err));
    }
    return TENLODE_OK;
}

tenlode_status survey_is_lost(const survey *s, tenlode_node node, bool *is_lost, tenlode_error *err)
{
    uint64_t id = 0;
    *is_lost = false;
    if (node.file != s->root.file)
        return TENLODE_OK;
    const tenlode_status status = survey_id(node, &id, err);
    *is_lost = status == TENLODE_OK && !map_find(&s->survivors, &id, sizeof id);
    return is_damage(status) ? TENLODE_OK : status;
}
