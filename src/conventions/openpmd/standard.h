/* What the openPMD standard says about the objects of an iteration and their attributes. */
#ifndef TENLODE_OPENPMD_STANDARD_H
#define TENLODE_OPENPMD_STANDARD_H

#include <stdbool.h>

#include "base/buffer.h"
#include "tenlode/openpmd.h"

/* Bits, so that a set of roles is a mask. A scalar record is its own component. */
typedef enum pmd_role {
    PMD_OTHER = 1 << 0, /* the standard does not speak of it */
    PMD_SERIES = 1 << 1,
    PMD_ITERATION = 1 << 2,
    PMD_MESHES = 1 << 3,
    PMD_MESH = 1 << 4,
    PMD_MESH_COMPONENT = 1 << 5,
    PMD_PARTICLES = 1 << 6,
    PMD_SPECIES = 1 << 7,
    PMD_RECORD = 1 << 8,
    PMD_COMPONENT = 1 << 9,
    PMD_PATCHES = 1 << 10,
    PMD_PATCH_RECORD = 1 << 11,
    PMD_PATCH_COMPONENT = 1 << 12
} pmd_role;

#define PMD_RECORDS (PMD_MESH | PMD_RECORD | PMD_PATCH_RECORD)
#define PMD_COMPONENTS (PMD_MESH_COMPONENT | PMD_COMPONENT | PMD_PATCH_COMPONENT)
#define PMD_DATA (PMD_RECORDS | PMD_COMPONENTS)

/* meshesPath and particlesPath, without the last slash; NULL where the series has none. */
typedef struct pmd_paths {
    char *meshes;
    char *particles;
    char *species; /* if the particles' group is itself a species, as in BeamPhysics: its name */
} pmd_paths;

/* Stands for an empty path. Then all but the particles are meshes, or the other way round. */
#define PMD_AT_TOP "."

bool pmd_has_meshes_at_top(const pmd_paths *paths);

bool pmd_has_particles_at_top(const pmd_paths *paths);

/* What follows the particles' group in a real path, without a slash before it; or NULL. */
const char *pmd_path_in_particles(const pmd_paths *paths, const char *path);

/* Whether a real path is that of a mesh, or lies within one, in such a series. */
bool pmd_is_mesh_at_top(const pmd_paths *paths, const char *path);

/* Replaces *path with a tidy copy of `given`, which must stay within the iteration. */
TENLODE_NODISCARD tenlode_status pmd_paths_set(char **path, const char *given, tenlode_error *err);

void pmd_paths_free(pmd_paths *paths);

/*
 * Replaces `real` with a caller's path as it is stored: "meshes" and "particles" are followed, and
 * empty and "." parts are dropped. Returns NULL when memory runs out.
 */
const char *pmd_real_path(const pmd_paths *paths, const char *path, buffer *real);

/* What follows `folder` in `path`: "" or "/rest". NULL if it is not within, or `folder` is NULL. */
const char *pmd_path_within(const char *path, const char *folder);

/* The role of the object at a real path from the iteration, or "/". */
pmd_role pmd_role_of(const pmd_paths *paths, const char *path);

/* Whether an attribute belongs to the way a series is stored, rather than to its content. */
bool pmd_is_marker(pmd_role role, const char *name);

/* An attribute of the standard. */
typedef struct pmd_rule {
    const char *name;
    unsigned roles;
    tenlode_dtype dtype; /* TENLODE_NO_DTYPE: any float */
    bool is_vector;
} pmd_rule;

/* NULL if the attribute is the user's own. */
const pmd_rule *pmd_rule_for(pmd_role role, const char *name);

/* Checks the elements of an attribute that has the rule's type and rank. */
TENLODE_NODISCARD tenlode_status pmd_rule_check(const pmd_rule *rule, const tenlode_tensor *value,
                                                tenlode_error *err);

/* The value of iterationEncoding. */
const char *pmd_encoding_name(tenlode_pmd_encoding encoding);

#endif
