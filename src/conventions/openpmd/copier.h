/* What the parts of one tenlode_pmd_copy() share, and their way to tenlode_copy(). */
#ifndef TENLODE_OPENPMD_COPIER_H
#define TENLODE_OPENPMD_COPIER_H

#include "conventions/openpmd/series.h"

typedef struct pmd_copier {
    const pmd_source *from;
    tenlode_pmd_series *to;
    tenlode_copy_options options;
    buffer source_path; /* of the object at hand, from its iteration */
    buffer path;        /* the same for the target, as a caller would give it */
    buffer real;        /* and as it is stored */
    buffer values;
    uint64_t objects;
    uint64_t bytes;
    uint64_t tensor_bytes; /* of the tenlode_copy() that is running */
    bool is_left_out;      /* the caller has let that one skip something */
} pmd_copier;

void pmd_copier_free(pmd_copier *c);

static inline tenlode_status pmd_copier_lacks_memory(const pmd_copier *c, tenlode_error *err)
{
    return pmd_writer_place(c->to, NULL, error_memory(err), err);
}

/* Success, if the failure is that the target cannot hold something and the caller does without. */
TENLODE_NODISCARD tenlode_status pmd_excuse(const pmd_copier *c, tenlode_status status,
                                            const tenlode_error *err);

/* Copies an entry and all below it with the caller's options; a `bare` one gets no attributes. */
TENLODE_NODISCARD tenlode_status pmd_copy_entry(pmd_copier *c, const tenlode_entry *entry,
                                                bool bare, tenlode_node to, const char *path,
                                                tenlode_error *err);

#endif
