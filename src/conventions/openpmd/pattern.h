/* The name of a file-based series, such as "out/fields_%06T.h5". */
#ifndef TENLODE_OPENPMD_PATTERN_H
#define TENLODE_OPENPMD_PATTERN_H

#include "conventions/openpmd/places.h"
#include "tenlode/tenlode.h"

/* Points into the name. */
typedef struct pmd_pattern {
    const char *name;
    const char *base;   /* after the last slash */
    const char *mark;   /* the %T; NULL if the name is no pattern */
    const char *suffix; /* after it */
    int digits;         /* the least that an index has; 0 for a plain %T */
} pmd_pattern;

TENLODE_NODISCARD tenlode_status pmd_pattern_parse(const char *name, pmd_pattern *pattern,
                                                   tenlode_error *err);

/* Replaces `name` with that of a place's file. Returns false when memory runs out. */
bool pmd_pattern_expand(const pmd_pattern *pattern, const pmd_place *place, buffer *name);

/* Adds the files that match, by ascending index. A folder that is missing has none. */
TENLODE_NODISCARD tenlode_status pmd_pattern_match(const pmd_pattern *pattern, pmd_places *files,
                                                   tenlode_error *err);

/* Makes the folders of the name that are missing, whether it is a pattern or not. */
TENLODE_NODISCARD tenlode_status pmd_pattern_make_folders(const pmd_pattern *pattern,
                                                          tenlode_error *err);

#endif
