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
                                tenlode_error *err)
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
    TRY(survey_id(parent, &s->parent_id, err));
    TRY(survey_path(parent, &s->path, err));
    s->path.size -= s->path.size == 1;
    if (!buffer_printf(&s->path, "/%s", name))
        return error_memory(err);
    s->name = strrchr((const char *)s->path.bytes, '/') + 1;
    tenlode_link_info *link = NULL;
    TRY(tenlode_describe_link(s->root, (const char *)s->path.bytes, &link, err));
    s->is_hard = link->kind == TENLODE_LINK_HARD;
    tenlode_free(link);
    return TENLODE_OK;
}

tenlode_status survey_begin(survey *s, tenlode_node at, const char *path, tenlode_error *err)
{
    *s = (survey){.root = tenlode_root(at.file)};
    buffer given = {0};
    const tenlode_status status = path ? find_link(s, at, path, &given, err) : TENLODE_OK;
    buffer_free(&given);
    if (status == TENLODE_OK)
        return TENLODE_OK;
    s->name = NULL;
    return status == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : status;
}

void survey_end(survey *s)
{
    buffer_free(&s->path);
    map_free(&s->survivors);
}

typedef struct tour {
    const survey *avoided; /* or NULL */
    survey_visitor *visit;
    void *context;
    buffer groups; /* the nodes of those above the entry */
} tour;

static tenlode_status is_avoided(tour *t, const tenlode_entry *entry, bool *answer,
                                 tenlode_error *err)
{
    const survey *s = t->avoided;
    uint64_t parent_id = 0;
    if (!s || !s->name)
        return TENLODE_OK;
    if (entry->depth && strcmp(entry->name, s->name) == 0) {
        TRY(survey_id(((const tenlode_node *)t->groups.bytes)[entry->depth - 1], &parent_id, err));
        *answer = parent_id == s->parent_id;
    }
    t->groups.size = entry->depth * sizeof entry->node;
    return buffer_append(&t->groups, &entry->node, sizeof entry->node) ? TENLODE_OK
                                                                       : error_memory(err);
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

tenlode_status survey_below_link(const survey *s, survey_visitor *visit, void *context,
                                 tenlode_error *err)
{
    tour t = {NULL, visit, context, {0}};
    return s->is_hard ? take_tour(&t, s->root, (const char *)s->path.bytes, WHOLE_TREE, err)
                      : TENLODE_OK;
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
    /* A walk enters a group once. If another link keeps the one that was avoided, all stays. */
    tenlode_node top;
    bool is_lost = true;
    if (s->is_hard && tenlode_find(s->root, (const char *)s->path.bytes, &top, NULL) == TENLODE_OK)
        TRY(survey_is_lost(s, top, &is_lost, err));
    return is_lost ? TENLODE_OK : survey_below_link(s, note_survivor, s, err);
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
