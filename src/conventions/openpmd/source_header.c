#include "conventions/openpmd/source_header.h"

#include <stdlib.h>

#include "conventions/layout.h"

/* *text stays NULL if the root has no such attribute. */
static tenlode_status read_root_text(const pmd_source *source, const char *name, char **text,
                                     tenlode_error *err)
{
    tenlode_node attr;
    bool found = false;

    TRY(pmd_optional(tenlode_find_attr(tenlode_root(source->file), "/", name, &attr, err), &found));
    return found ? tenlode_read_text(attr, NULL, text, err) : TENLODE_OK;
}

/* A writer adds these attributes with its first mesh or species, which may come in any step. */
static tenlode_status read_path(const pmd_source *source, const char *name, const char *if_empty,
                                char **path, tenlode_error *err)
{
    char *text = NULL;

    if (*path)
        return TENLODE_OK;
    TRY(read_root_text(source, name, &text, err));
    tenlode_status status = text ? pmd_paths_set(path, text, err) : TENLODE_OK;
    if (status == TENLODE_OK && text && !*path && if_empty && !(*path = strdup(if_empty)))
        status = error_memory(err);
    tenlode_free(text);
    return error_place(err, status, source->about.name, name);
}

tenlode_status pmd_read_paths(pmd_source *source, tenlode_error *err)
{
    TRY(read_path(source, "meshesPath", PMD_AT_TOP, &source->paths.meshes, err));
    const bool may_be_at_top = source->is_version_2 && !pmd_has_meshes_at_top(&source->paths);
    return read_path(source, "particlesPath", may_be_at_top ? PMD_AT_TOP : NULL,
                     &source->paths.particles, err);
}

static tenlode_status check_version(pmd_source *source, const char *version, tenlode_error *err)
{
    /* The variables layout is openPMD's own, so it needs no further proof. */
    if (!version && source->about.attr_layout != TENLODE_ATTRS_VARIABLES)
        return layout_error(err, source->file, LAYOUT_OPENPMD, "its root has no attribute openPMD");
    source->is_version_2 = version && strncmp(version, "2.", 2) == 0;
    if (version && strncmp(version, "1.", 2) != 0 && !source->is_version_2)
        return pmd_error(err, TENLODE_ERR_UNSUPPORTED, source->about.name, NULL,
                         "it is openPMD %s, and only versions 1.x and 2.x can be read", version);
    return TENLODE_OK;
}

/* `base_path` is like "/data/%T/". Without %T it is the group of the iteration of each step. */
static tenlode_status settle_layout(pmd_source *source, const char *encoding, const char *base_path,
                                    tenlode_error *err)
{
    const char *mark = strstr(base_path, "%T");
    size_t size = mark ? (size_t)(mark - base_path) : strlen(base_path);
    tenlode_pmd_encoding known = TENLODE_PMD_FILE_BASED;

    if (!encoding)
        encoding = pmd_encoding_name(mark ? TENLODE_PMD_GROUP_BASED : TENLODE_PMD_VARIABLE_BASED);
    while (strcmp(encoding, pmd_encoding_name(known)) != 0)
        if (++known > TENLODE_PMD_VARIABLE_BASED)
            return pmd_error(err, TENLODE_ERR_FORMAT, source->about.name, NULL,
                             "its iterationEncoding, \"%s\", is not one of the standard", encoding);
    if (*base_path != '/' || (mark ? mark[-1] != '/' || mark[2 + (mark[2] == '/')] != '\0'
                                   : known != TENLODE_PMD_VARIABLE_BASED))
        return pmd_error(err, TENLODE_ERR_FORMAT, source->about.name, NULL,
                         "its basePath, \"%s\", is not like /data/%%T/", base_path);
    while (size > 1 && base_path[size - 1] == '/')
        size--;
    source->base = strndup(base_path, size);
    if (!source->base)
        return pmd_error(err, TENLODE_ERR_MEMORY, source->about.name, NULL, "out of memory");
    source->encoding = known;
    return TENLODE_OK;
}

tenlode_status pmd_read_header(pmd_source *source, tenlode_error *err)
{
    char *version = NULL;
    char *encoding = NULL;
    char *base_path = NULL;

    tenlode_describe_file(source->file, &source->about);
    tenlode_status status = read_root_text(source, "openPMD", &version, err);
    if (status == TENLODE_OK)
        status = check_version(source, version, err);
    if (status == TENLODE_OK)
        status = read_root_text(source, "iterationEncoding", &encoding, err);
    if (status == TENLODE_OK)
        status = read_root_text(source, "basePath", &base_path, err);
    source->is_beam_physics = source->is_version_2 && !encoding;
    if (status == TENLODE_OK && source->is_beam_physics && !base_path) {
        status = read_root_text(source, "externalFieldPath", &base_path, err);
        source->is_field_map = base_path != NULL;
    }
    if (source->is_field_map && !source->paths.meshes &&
        !(source->paths.meshes = strdup(PMD_AT_TOP)))
        status = pmd_source_lacks_memory(source, err);
    if (status == TENLODE_OK)
        status = settle_layout(source, encoding, base_path ? base_path : "/data/%T/", err);
    tenlode_free(version);
    tenlode_free(encoding);
    tenlode_free(base_path);
    return status == TENLODE_OK ? pmd_read_paths(source, err) : status;
}

tenlode_status pmd_read_species(pmd_source *source, tenlode_error *err)
{
    pmd_paths *paths = &source->paths;
    const char *group = pmd_has_particles_at_top(paths) ? NULL : paths->particles;
    char *type = NULL;
    tenlode_node attr;
    bool found = false;

    free(paths->species);
    paths->species = NULL;
    if (!source->is_version_2 || !paths->particles)
        return TENLODE_OK;
    const tenlode_node iteration = source->current.node;
    TRY(pmd_optional(tenlode_find_attr(iteration, group, "speciesType", &attr, err), &found));
    if (found)
        TRY(tenlode_read_text(attr, NULL, &type, err));
    else
        TRY(pmd_optional(tenlode_find_attr(iteration, group, "numParticles", &attr, err), &found));
    const bool is_name = type && *type && *type != '.' && !strchr(type, '/');
    paths->species = found ? strdup(is_name ? type : "beam") : NULL;
    tenlode_free(type);
    return found && !paths->species ? pmd_source_lacks_memory(source, err) : TENLODE_OK;
}
