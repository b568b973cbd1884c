/*
 * The objects and attributes of the iteration that is being written. Attributes wait here until it
 * ends: so they can be set in any order, checked together, and stored object by object.
 *
 * Errors give the cause alone.
 */
#ifndef TENLODE_OPENPMD_DRAFT_H
#define TENLODE_OPENPMD_DRAFT_H

#include "base/map.h"
#include "conventions/openpmd/standard.h"

typedef struct pmd_attr {
    struct pmd_attr *next;
    const char *name;
    uint64_t round;             /* in which it was set last */
    tenlode_dtype stored_dtype; /* if an earlier step of the file holds it */
    bool is_in_file;            /* and would still show it */
    bool is_changed;            /* since it was stored */
    tenlode_tensor value;
} pmd_attr;

typedef enum pmd_form { PMD_GROUP, PMD_TENSOR, PMD_CONSTANT } pmd_form;

typedef struct pmd_object {
    const char *path; /* real, from the iteration */
    const char *name;
    pmd_attr *attrs; /* those of earlier rounds too */
    pmd_attr *last_attr;
    uint64_t round;
    pmd_role role;

    /* The rest starts afresh in each round. */
    struct pmd_object *next; /* parents come first */
    struct pmd_object *children;
    struct pmd_object *sibling;
    pmd_form form;
    tenlode_dtype dtype;
    uint32_t rank;
    const uint64_t *shape;
    double unit_si; /* for components that set none */
} pmd_object;

/* All zeros, with `paths` set, is an empty one. */
typedef struct pmd_draft {
    const pmd_paths *paths;
    bool is_lenient; /* what breaks the standard is taken as it is */
    bool is_version_2;
    uint64_t round;
    pmd_object *first;
    pmd_object *last;
    map names;     /* objects by path; attributes by object and name */
    arena lasting; /* what `names` leads to */
    arena values;  /* of this round */
    buffer key;
} pmd_draft;

/* Empties it. With `remember`, the attributes of earlier rounds are still known to have been. */
void pmd_draft_start(pmd_draft *draft, bool remember);

void pmd_draft_free(pmd_draft *draft);

/* Finds or adds the object at a real path, and the groups above it. */
TENLODE_NODISCARD tenlode_status pmd_draft_object(pmd_draft *draft, const char *path,
                                                  pmd_object **out, tenlode_error *err);

/* The object at a real path, or NULL. */
pmd_object *pmd_draft_find(const pmd_draft *draft, const char *path);

/* Whether a tensor or a constant of this kind may be put at a real path. It changes nothing. */
TENLODE_NODISCARD tenlode_status pmd_draft_admit(pmd_draft *draft, const char *path, pmd_form form,
                                                 const tenlode_tensor *tensor, tenlode_error *err);

/* Notes what was admitted. A constant takes the element at `tensor->data`. */
TENLODE_NODISCARD tenlode_status pmd_draft_put(pmd_draft *draft, const char *path, pmd_form form,
                                               const tenlode_tensor *tensor, tenlode_error *err);

/* Copies the value, in the type and rank that the standard asks for. */
TENLODE_NODISCARD tenlode_status pmd_draft_set(pmd_draft *draft, pmd_object *object,
                                               const char *name, const tenlode_tensor *value,
                                               tenlode_error *err);
TENLODE_NODISCARD tenlode_status pmd_draft_set_text(pmd_draft *draft, pmd_object *object,
                                                    const char *name, const char *text,
                                                    tenlode_error *err);

/* The value of an attribute in this round, or NULL. */
const tenlode_tensor *pmd_draft_get(const pmd_draft *draft, const pmd_object *object,
                                    const char *name);

#endif
