#include "conventions/openpmd/series.h"

#include <stdio.h>

void tenlode_pmd_describe_series(tenlode_pmd_series *series, tenlode_pmd_info *info)
{
    const pmd_source *source = &series->reader.source;
    const bool is_reader = series->mode == TENLODE_READ;
    const pmd_paths *paths = is_reader ? &source->paths : &series->writer.paths;
    const tenlode_pmd_encoding encoding = is_reader ? source->encoding : series->writer.encoding;

    *info = (tenlode_pmd_info){
        .encoding = series->pattern.mark ? TENLODE_PMD_FILE_BASED : encoding,
        .format = series->format,
        .attr_layout = is_reader ? source->about.attr_layout : series->writer.attr_layout,
        .is_stream = series->format == TENLODE_FORMAT_SST,
        .meshes_path = paths->meshes ? paths->meshes : "",
        .particles_path = paths->particles ? paths->particles : "",
    };
}

tenlode_pmd_role tenlode_pmd_role_of(const tenlode_pmd_series *series, const char *stored_path)
{
    if (!series)
        return TENLODE_PMD_ROLE_OTHER;
    const pmd_role role = pmd_role_of(series->mode == TENLODE_READ ? &series->reader.source.paths
                                                                   : &series->writer.paths,
                                      stored_path ? stored_path : "");
    return role == PMD_SERIES                    ? TENLODE_PMD_ROLE_SERIES
           : role == PMD_ITERATION               ? TENLODE_PMD_ROLE_ITERATION
           : role & (PMD_MESHES | PMD_PARTICLES) ? TENLODE_PMD_ROLE_CONTAINER
           : role == PMD_SPECIES                 ? TENLODE_PMD_ROLE_SPECIES
           : role == PMD_PATCHES                 ? TENLODE_PMD_ROLE_PATCHES
           : role & PMD_RECORDS                  ? TENLODE_PMD_ROLE_RECORD
           : role & PMD_COMPONENTS               ? TENLODE_PMD_ROLE_COMPONENT
                                                 : TENLODE_PMD_ROLE_OTHER;
}

tenlode_status pmd_expect(const tenlode_pmd_series *series, bool is_reader, tenlode_error *err)
{
    if (!series)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the series is NULL");
    if ((series->mode == TENLODE_READ) != is_reader)
        return pmd_error(err, TENLODE_ERR_ARGUMENT, series->name, NULL, "it is open for %s",
                         is_reader ? "writing" : "reading");
    return TENLODE_OK;
}

void pmd_writer_prefix(const tenlode_pmd_series *series, const char *path, tenlode_error *err)
{
    char absolute[512];

    if (path && *path != '/') {
        snprintf(absolute, sizeof absolute, "%s%s%s", series->writer.base, *path ? "/" : "", path);
        path = absolute;
    }
    error_prefix_place(err, series->name, path);
}
