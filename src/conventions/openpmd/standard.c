#include "conventions/openpmd/standard.h"

#include <math.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/host.h"

#define ANY_FLOAT TENLODE_NO_DTYPE

static const pmd_rule rules[] = {
    {"openPMD", PMD_SERIES, TENLODE_STRING, false},
    {"openPMDextension", PMD_SERIES, TENLODE_U32, false},
    {"author", PMD_SERIES, TENLODE_STRING, false},
    {"software", PMD_SERIES, TENLODE_STRING, false},
    {"softwareVersion", PMD_SERIES, TENLODE_STRING, false},
    {"softwareDependencies", PMD_SERIES, TENLODE_STRING, false},
    {"machine", PMD_SERIES, TENLODE_STRING, false},
    {"date", PMD_SERIES, TENLODE_STRING, false},
    {"comment", ~0U, TENLODE_STRING, false},
    {"time", PMD_ITERATION, ANY_FLOAT, false},
    {"dt", PMD_ITERATION, ANY_FLOAT, false},
    {"timeUnitSI", PMD_ITERATION, TENLODE_F64, false},
    {"geometry", PMD_MESH, TENLODE_STRING, false},
    {"geometryParameters", PMD_MESH, TENLODE_STRING, false},
    {"dataOrder", PMD_MESH, TENLODE_STRING, false},
    {"axisLabels", PMD_MESH, TENLODE_STRING, true},
    {"gridSpacing", PMD_MESH, ANY_FLOAT, true},
    {"gridGlobalOffset", PMD_MESH, TENLODE_F64, true},
    {"gridUnitSI", PMD_MESH, TENLODE_F64, false},
    {"position", PMD_MESH | PMD_MESH_COMPONENT, ANY_FLOAT, true},
    {"unitDimension", PMD_RECORDS, TENLODE_F64, true},
    {"timeOffset", PMD_RECORDS, ANY_FLOAT, false},
    {"unitSI", PMD_DATA, TENLODE_F64, false},
};

/* Appends the parts of `path`, less the empty and "." ones. */
static bool append_parts(buffer *real, const char *path)
{
    while (*path) {
        const size_t size = strcspn(path, "/");
        const bool is_void = size == 0 || (size == 1 && *path == '.');
        const bool needs_slash = real->size && real->bytes[real->size - 1] != '/';
        if (!is_void && !(buffer_append_text(real, "/", needs_slash ? 1 : 0) &&
                          buffer_append_text(real, path, size)))
            return false;
        path += size + (path[size] == '/');
    }
    return true;
}

tenlode_status pmd_paths_set(char **path, const char *given, tenlode_error *err)
{
    buffer tidy = {0};

    for (const char *up = strstr(given, ".."); up; up = strstr(up + 1, ".."))
        if ((up == given || up[-1] == '/') && (up[2] == '/' || up[2] == '\0'))
            return error_set(err, TENLODE_ERR_FORMAT, "\"%s\" leads out of the iteration", given);
    if (!append_parts(&tidy, given)) {
        buffer_free(&tidy);
        return error_memory(err);
    }
    free(*path);
    *path = (char *)tidy.bytes;
    return TENLODE_OK;
}

void pmd_paths_free(pmd_paths *paths)
{
    free(paths->meshes);
    free(paths->particles);
    free(paths->species);
    *paths = (pmd_paths){0};
}

const char *pmd_path_within(const char *path, const char *folder)
{
    if (!folder)
        return NULL;
    const size_t size = strlen(folder);
    const bool is_within = strncmp(path, folder, size) == 0 && (!path[size] || path[size] == '/');
    return is_within ? path + size : NULL;
}

bool pmd_has_meshes_at_top(const pmd_paths *paths)
{
    return paths->meshes && strcmp(paths->meshes, PMD_AT_TOP) == 0;
}

bool pmd_has_particles_at_top(const pmd_paths *paths)
{
    return paths->particles && strcmp(paths->particles, PMD_AT_TOP) == 0;
}

const char *pmd_path_in_particles(const pmd_paths *paths, const char *path)
{
    if (pmd_has_particles_at_top(paths))
        return *path == '/' || pmd_path_within(path, paths->meshes) ? NULL : path;
    const char *rest = pmd_path_within(path, paths->particles);
    return rest && *rest ? rest + 1 : rest;
}

bool pmd_is_mesh_at_top(const pmd_paths *paths, const char *path)
{
    return pmd_has_meshes_at_top(paths) && *path && *path != '/' &&
           !pmd_path_within(path, paths->particles) &&
           !(paths->particles && pmd_path_within(paths->particles, path));
}

const char *pmd_real_path(const pmd_paths *paths, const char *path, buffer *real)
{
    const char *rest = path ? path : "";
    const char *in_meshes = paths->meshes ? pmd_path_within(rest, "meshes") : NULL;
    const char *in_particles = paths->particles ? pmd_path_within(rest, "particles") : NULL;
    const char *start = *rest == '/' ? "/" : "";

    if (in_meshes) {
        start = pmd_has_meshes_at_top(paths) ? "" : paths->meshes;
        rest = in_meshes;
    } else if (in_particles) {
        const char *in_species =
            *in_particles ? pmd_path_within(in_particles + 1, paths->species) : NULL;
        start = pmd_has_particles_at_top(paths) ? "" : paths->particles;
        rest = in_species ? in_species : in_particles;
    }
    real->size = 0;
    if (!buffer_append_text(real, start, strlen(start)) || !append_parts(real, rest))
        return NULL;
    return (const char *)real->bytes;
}

/* `rest` is "" for the first role of the chain, "/a" for the second, and so on. */
static pmd_role role_at_depth(const char *rest, const pmd_role *chain, size_t length)
{
    size_t depth = 0;

    for (; *rest; rest++)
        depth += *rest == '/';
    return depth < length ? chain[depth] : PMD_OTHER;
}

pmd_role pmd_role_of(const pmd_paths *paths, const char *path)
{
    static const pmd_role meshes[] = {PMD_MESHES, PMD_MESH, PMD_MESH_COMPONENT};
    static const pmd_role records[] = {PMD_RECORD, PMD_COMPONENT};
    static const pmd_role patches[] = {PMD_PATCHES, PMD_PATCH_RECORD, PMD_PATCH_COMPONENT};

    if (!*path)
        return PMD_ITERATION;
    if (strcmp(path, "/") == 0)
        return PMD_SERIES;
    if (pmd_is_mesh_at_top(paths, path))
        return role_at_depth(path, meshes + 1, COUNT_OF(meshes) - 1);
    const char *rest = pmd_path_within(path, paths->meshes);
    if (rest)
        return role_at_depth(rest, meshes, COUNT_OF(meshes));
    rest = pmd_path_in_particles(paths, path);
    if (!rest)
        return PMD_OTHER;
    if (!*rest)
        return paths->species ? PMD_SPECIES : PMD_PARTICLES;
    if (!paths->species && !(rest = strchr(rest, '/')))
        return PMD_SPECIES;
    rest += !paths->species;
    const char *in_patches = pmd_path_within(rest, "particlePatches");
    return in_patches ? role_at_depth(in_patches, patches, COUNT_OF(patches))
                      : role_at_depth(rest, records, COUNT_OF(records));
}

/* `names` ends in NULL. */
static bool is_one_of(const char *name, const char *const *names)
{
    for (; *names; names++)
        if (**names == *name && strcmp(name, *names) == 0)
            return true;
    return false;
}
#define IS_ONE_OF(name, ...) is_one_of(name, (const char *const[]){__VA_ARGS__, NULL})

bool pmd_is_marker(pmd_role role, const char *name)
{
    if (role == PMD_SERIES)
        return IS_ONE_OF(name, "basePath", "iterationEncoding", "iterationFormat");
    if (role == PMD_ITERATION)
        return IS_ONE_OF(name, "snapshot", "closed");
    return (role & PMD_DATA) && IS_ONE_OF(name, "value", "shape");
}

int32_t tenlode_pmd_is_marker(tenlode_pmd_role role, const char *name)
{
    const bool is_data = role == TENLODE_PMD_ROLE_RECORD || role == TENLODE_PMD_ROLE_COMPONENT;
    return name && pmd_is_marker(role == TENLODE_PMD_ROLE_SERIES      ? PMD_SERIES
                                 : role == TENLODE_PMD_ROLE_ITERATION ? PMD_ITERATION
                                 : is_data                            ? PMD_COMPONENT
                                                                      : PMD_OTHER,
                                 name);
}

const pmd_rule *pmd_rule_for(pmd_role role, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if ((rules[i].roles & role) && *rules[i].name == *name && strcmp(rules[i].name, name) == 0)
            return &rules[i];
    return NULL;
}

/* In `form`, 9 stands for a digit and + for a sign. */
static bool has_form(const char *text, const char *form)
{
    for (; *form; form++, text++) {
        const bool fits = *form == '9'   ? *text >= '0' && *text <= '9'
                          : *form == '+' ? *text == '+' || *text == '-'
                                         : *text == *form;
        if (!fits)
            return false;
    }
    return !*text;
}

/* What the string should be, or NULL if it is fine. */
static const char *demand_on_text(const char *name, const char *text)
{
    if (strcmp(name, "geometry") == 0 && strncmp(text, "other:", 6) != 0 &&
        !IS_ONE_OF(text, "cartesian", "thetaMode", "cylindrical", "spherical", "other"))
        return "cartesian, thetaMode, cylindrical, spherical or other";
    if (strcmp(name, "dataOrder") == 0 && !IS_ONE_OF(text, "C", "F"))
        return "C or F";
    if (strcmp(name, "openPMD") == 0 && !has_form(text, "1.9.9"))
        return "a version such as 1.1.0";
    if (strcmp(name, "date") == 0 && !has_form(text, "9999-99-99 99:99:99 +9999"))
        return "like 2015-12-02 17:48:42 +0100";
    return NULL;
}

tenlode_status pmd_rule_check(const pmd_rule *rule, const tenlode_tensor *value, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    const uint64_t count = value->rank ? value->shape[0] : 1;

    if (value->dtype == TENLODE_STRING) {
        const char *text = count ? ((const tenlode_text *)value->data)->bytes : "";
        const char *demand = demand_on_text(rule->name, text);
        return demand ? error_set(err, TENLODE_ERR_RANGE, "\"%s\" is not %s", text, demand)
                      : TENLODE_OK;
    }
    if (strcmp(rule->name, "unitDimension") == 0 && count != TENLODE_PMD_DIMENSIONS)
        return error_set(err, TENLODE_ERR_SHAPE, "it takes %d powers, not %" PRIu64,
                         TENLODE_PMD_DIMENSIONS, count);
    for (uint64_t i = 0; i < count; i++) {
        const char *element = (const char *)value->data + i * tenlode_dtype_size(value->dtype);
        double number = 0;
        TRY(tenlode_cast(value->dtype, element, TENLODE_F64, &number, 1, TENLODE_CAST_ROUND, err));
        if (!isfinite(number))
            return error_set(err, TENLODE_ERR_RANGE, "it must be finite");
        if (strcmp(rule->name, "position") == 0 && (number < 0 || number >= 1))
            return error_set(err, TENLODE_ERR_RANGE, "%g is not within a cell, [0, 1)", number);
    }
    return TENLODE_OK;
}

const char *pmd_encoding_name(tenlode_pmd_encoding encoding)
{
    return encoding == TENLODE_PMD_FILE_BASED    ? "fileBased"
           : encoding == TENLODE_PMD_GROUP_BASED ? "groupBased"
                                                 : "variableBased";
}
