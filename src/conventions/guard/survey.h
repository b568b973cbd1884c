/* What stays of a file when some links of one group go, and what that refers to. */
#ifndef TENLODE_CONVENTIONS_GUARD_SURVEY_H
#define TENLODE_CONVENTIONS_GUARD_SURVEY_H

#include "base/buffer.h"
#include "base/map.h"
#include "tenlode/storage.h"

typedef struct survey_link {
    const char *path; /* with only hard links before its last name */
    bool is_hard;
} survey_link;

/* All zeros but for `root` is one in which nothing goes. */
typedef struct survey {
    tenlode_node root;
    buffer links; /* those that go */
    map names;    /* their paths, and their last names */
    uint64_t parent_id;
    map survivors; /* their ids, after survey_count_survivors() */
} survey;

/* No link goes if `path` is the root or free. */
TENLODE_NODISCARD tenlode_status survey_add_link(survey *s, tenlode_node at, const char *path,
                                                 tenlode_error *err);
void survey_end(survey *s);

static inline size_t survey_link_count(const survey *s)
{
    return s->links.size / sizeof(survey_link);
}

static inline const survey_link *survey_links(const survey *s)
{
    return (const survey_link *)s->links.bytes;
}

/* Whether the link at an absolute path is one of those that go. */
static inline bool survey_has_link(const survey *s, const char *path)
{
    return path[0] == '/' && map_find(&s->names, path, strlen(path));
}

/* An attribute has the kind TENLODE_KIND_ATTR, and comes after its object. */
typedef tenlode_status survey_visitor(void *context, const tenlode_entry *entry,
                                      tenlode_error *err);

/* These three pass over what is damaged, which nobody can use either way. */
TENLODE_NODISCARD tenlode_status survey_what_stays(const survey *s, survey_visitor *visit,
                                                   void *context, tenlode_error *err);
TENLODE_NODISCARD tenlode_status survey_below_links(const survey *s, survey_visitor *visit,
                                                    void *context, tenlode_error *err);

TENLODE_NODISCARD tenlode_status survey_below(tenlode_node top, survey_visitor *visit,
                                              void *context, tenlode_error *err);

TENLODE_NODISCARD tenlode_status survey_count_survivors(survey *s, tenlode_error *err);

/* Whether no link will be left to that object, or to the object of that attribute. */
TENLODE_NODISCARD tenlode_status survey_is_lost(const survey *s, tenlode_node node, bool *is_lost,
                                                tenlode_error *err);

/* The id of an object of `s`'s file, or of an attribute's object. */
TENLODE_NODISCARD tenlode_status survey_id(tenlode_node node, uint64_t *id, tenlode_error *err);

/* Replaces the content of `path` with that of a node. */
TENLODE_NODISCARD tenlode_status survey_path(tenlode_node node, buffer *path, tenlode_error *err);

bool has_attr(tenlode_node object, const char *name);

/* Whether it is a scale, and its name starts so. */
bool scale_name_starts(tenlode_node tensor, const char *start);

/* Whether an absolute path is `top`, which is not the root, or lies below it. */
static inline bool path_is_within(const char *path, const char *top)
{
    const size_t size = strlen(top);
    return strncmp(path, top, size) == 0 && (!path[size] || path[size] == '/');
}

static inline bool entry_is_attr(const tenlode_entry *entry, const char *name)
{
    return entry->info.kind == TENLODE_KIND_ATTR && strcmp(entry->name, name) == 0;
}

#endif
