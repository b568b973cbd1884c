/* What stays of a file when one link goes, and what that refers to. */
#ifndef TENLODE_CONVENTIONS_GUARD_SURVEY_H
#define TENLODE_CONVENTIONS_GUARD_SURVEY_H

#include "base/buffer.h"
#include "base/map.h"
#include "tenlode/storage.h"

typedef struct survey {
    tenlode_node root;
    buffer path;      /* of the link that goes, with only hard links before it */
    const char *name; /* the end of `path`, or NULL if none goes */
    uint64_t parent_id;
    bool is_hard;
    map survivors; /* their ids, after survey_count_survivors() */
} survey;

/* No link goes if `path` is NULL, the root or free. Call survey_end() whatever the result. */
TENLODE_NODISCARD tenlode_status survey_begin(survey *s, tenlode_node at, const char *path,
                                              tenlode_error *err);
void survey_end(survey *s);

/* An attribute has the kind TENLODE_KIND_ATTR, and comes after its object. */
typedef tenlode_status survey_visitor(void *context, const tenlode_entry *entry,
                                      tenlode_error *err);

/* These two pass over what is damaged, which nobody can use either way. */
TENLODE_NODISCARD tenlode_status survey_what_stays(const survey *s, survey_visitor *visit,
                                                   void *context, tenlode_error *err);
TENLODE_NODISCARD tenlode_status survey_below_link(const survey *s, survey_visitor *visit,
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

static inline bool entry_is_attr(const tenlode_entry *entry, const char *name)
{
    return entry->info.kind == TENLODE_KIND_ATTR && strcmp(entry->name, name) == 0;
}

#endif
