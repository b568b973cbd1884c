#include "conventions/openpmd/writer_open.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "conventions/openpmd/copy_attrs.h"
#include "conventions/openpmd/reader.h"
#include "conventions/openpmd/writer.h"

static tenlode_status settle_encoding(tenlode_pmd_series *series, tenlode_error *err)
{
    tenlode_pmd_encoding *encoding = &series->writer.encoding;
    const bool is_pattern = series->pattern.mark != NULL;

    if (series->format == TENLODE_FORMAT_NPY || series->format == TENLODE_FORMAT_NPZ)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "an openPMD series needs HDF5 or ADIOS2");
    if (*encoding == TENLODE_PMD_AUTO)
        *encoding = is_pattern              ? TENLODE_PMD_FILE_BASED
                    : pmd_has_steps(series) ? TENLODE_PMD_VARIABLE_BASED
                                            : TENLODE_PMD_GROUP_BASED;
    if (is_pattern != (*encoding == TENLODE_PMD_FILE_BASED))
        return error_set(err, TENLODE_ERR_ARGUMENT, "%s",
                         is_pattern ? "a name with %T is that of a file-based series"
                                    : "a file-based series needs %T in its name, as in data_%T.h5");
    if (is_pattern && series->format == TENLODE_FORMAT_SST)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "a stream cannot be file-based");
    if (*encoding == TENLODE_PMD_VARIABLE_BASED && !pmd_has_steps(series))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "a variable-based series needs steps, which only ADIOS2 has");
    return TENLODE_OK;
}

static tenlode_status settle_paths(tenlode_pmd_series *series, tenlode_error *err)
{
    const char *meshes = series->options.meshes_path;
    const char *particles = series->options.particles_path;
    pmd_paths *paths = &series->writer.paths;

    series->writer.has_fixed_paths = meshes || particles;
    TRY(pmd_paths_set(&paths->meshes, meshes ? meshes : "meshes", err));
    TRY(pmd_paths_set(&paths->particles, particles ? particles : "particles", err));
    if (paths->meshes && paths->particles &&
        (pmd_path_within(paths->meshes, paths->particles) ||
         pmd_path_within(paths->particles, paths->meshes)))
        return error_set(err, TENLODE_ERR_ARGUMENT, "meshes and particles need separate paths");
    return TENLODE_OK;
}

/* ADIOS2 drops the steps from the first one that holds a dropped iteration. */
static tenlode_status cut_steps(tenlode_pmd_series *series, const pmd_places *places,
                                size_t position, tenlode_error *err)
{
    const uint64_t step = pmd_place_at(places, position)->step;
    buffer parameters = {0};

    for (size_t i = 0; i < pmd_place_count(places); i++) {
        const pmd_place *place = pmd_place_at(places, i);
        if (place->index < series->options.restart_from && place->last_step >= step)
            return error_set(err, TENLODE_ERR_UNSUPPORTED,
                             "iteration %" PRIu64 " would be dropped too: it is not in an earlier "
                             "step than iteration %" PRIu64,
                             place->index, pmd_place_at(places, position)->index);
    }
    if (!buffer_printf(&parameters, "AppendAfterSteps=%" PRIu64 "%s%s", step,
                       series->parameters ? "," : "", series->parameters ? series->parameters : ""))
        return error_memory(err);
    series->open.parameters = (char *)parameters.bytes;
    return TENLODE_OK;
}

/* Notes the iterations that stay, and those that a restart drops. */
static tenlode_status sort_out(tenlode_pmd_series *series, const pmd_places *places,
                               pmd_places *dropped, tenlode_error *err)
{
    for (size_t i = 0; i < pmd_place_count(places); i++) {
        const pmd_place *place = pmd_place_at(places, i);
        const bool is_dropped = (series->options.flags & TENLODE_PMD_RESTART) &&
                                place->index >= series->options.restart_from;
        if (is_dropped && !pmd_place_count(dropped) && !series->pattern.mark &&
            pmd_has_steps(series))
            TRY(cut_steps(series, places, i, err));
        if (!pmd_places_add(is_dropped ? dropped : &series->known, *place))
            return error_memory(err);
    }
    return TENLODE_OK;
}

static tenlode_status study_layout(tenlode_pmd_series *series, const pmd_source *source,
                                   tenlode_error *err)
{
    const tenlode_pmd_encoding wanted = series->options.encoding;

    if (source->is_version_2)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "it is openPMD 2, and only a series of version 1 can be updated");
    if (strcmp(source->base, "/data") != 0)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "its iterations are not in /data");
    if (pmd_has_meshes_at_top(&source->paths))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "its meshesPath is empty: `tenlode pmd convert` makes a series that can "
                         "be updated");
    if (!series->pattern.mark && source->encoding == TENLODE_PMD_FILE_BASED)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "it is one file of a file-based series: name them all, with %%T");
    if (wanted != TENLODE_PMD_AUTO && wanted != source->encoding)
        return error_set(err, TENLODE_ERR_ARGUMENT, "it is %s, not %s",
                         pmd_encoding_name(source->encoding), pmd_encoding_name(wanted));
    series->writer.encoding = source->encoding;
    series->format = series->open.format = source->about.format;
    series->open.attr_layout = source->about.attr_layout;
    return settle_encoding(series, err);
}

/* Takes over the layout, the attributes and the list of iterations of the series that is there. */
static tenlode_status study(tenlode_pmd_series *series, pmd_places *dropped, tenlode_error *err)
{
    pmd_source *source = &series->reader.source;
    const bool is_pattern = series->pattern.mark != NULL;
    const char *parameters = series->open.parameters;

    /* Engine parameters are the writer's. */
    series->open.parameters = NULL;
    const tenlode_status opened = pmd_reader_open(series, err);
    series->open.parameters = parameters;
    TRY(opened);
    TRY(pmd_writer_place(series, NULL, study_layout(series, source, err), err));
    if (!is_pattern)
        TRY(pmd_source_scan_all(source, err));
    TRY(pmd_writer_adopt(series, source, err));
    series->writer.has_fixed_paths = series->writer.may_add_paths = true;
    for (pmd_attr *attr = series->writer.root->attrs; attr; attr = attr->next)
        attr->is_changed = false;

    pmd_places files = series->known;
    series->known = (pmd_places){0};
    const pmd_places *places = is_pattern ? &files : &source->places;
    /* New files are padded like the old ones. */
    if (is_pattern && series->pattern.digits == 0) {
        char plain[24];
        const pmd_place *first = pmd_place_at(places, 0);
        if (snprintf(plain, sizeof plain, "%" PRIu64, first->index) < first->digits)
            series->pattern.digits = first->digits;
    }
    const tenlode_status status = sort_out(series, places, dropped, err);
    pmd_places_free(&files);
    pmd_source_close(source);
    return pmd_writer_place(series, NULL, status, err);
}

static tenlode_status drop_groups(tenlode_pmd_series *series, const pmd_places *dropped,
                                  tenlode_error *err)
{
    for (size_t i = 0; i < pmd_place_count(dropped) && !pmd_has_steps(series); i++) {
        const pmd_place *place = pmd_place_at(dropped, i);
        series->scratch.size = 0;
        if (!buffer_printf(&series->scratch, "/data/%0*" PRIu64, place->digits, place->index))
            return pmd_writer_place(series, NULL, error_memory(err), err);
        TRY(tenlode_remove(tenlode_root(series->writer.file), (const char *)series->scratch.bytes,
                           err));
    }
    return TENLODE_OK;
}

static tenlode_status settle(tenlode_pmd_series *series, bool is_update, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;

    writer->header.paths = writer->draft.paths = &writer->paths;
    pmd_draft_start(&writer->header, false);
    TRY(pmd_draft_object(&writer->header, "/", &writer->root, err));
    if (is_update)
        return series->format == TENLODE_FORMAT_SST
                   ? error_set(err, TENLODE_ERR_UNSUPPORTED, "a stream cannot be updated")
                   : TENLODE_OK;
    if (series->mode == TENLODE_CREATE && pmd_place_count(&series->known))
        return error_set(err, TENLODE_ERR_EXISTS,
                         "it exists: a file of iteration %" PRIu64 " matches",
                         pmd_place_at(&series->known, 0)->index);
    pmd_places_free(&series->known);
    writer->encoding = series->options.encoding;
    TRY(settle_encoding(series, err));
    TRY(settle_paths(series, err));
    return pmd_pattern_make_folders(&series->pattern, err);
}

tenlode_status pmd_writer_open(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;
    const bool is_pattern = series->pattern.mark != NULL;
    pmd_places dropped = {0};

    series->format =
        series->open.format ? series->open.format : tenlode_format_for_name(series->name);
    if (series->format == TENLODE_FORMAT_AUTO)
        series->format = TENLODE_FORMAT_HDF5;
    const bool exists =
        is_pattern ? pmd_place_count(&series->known) != 0
                   : series->format != TENLODE_FORMAT_SST && access(series->name, F_OK) == 0;
    const bool is_update =
        series->mode == TENLODE_UPDATE || (series->mode == TENLODE_UPDATE_OR_CREATE && exists);
    const bool may_replace = series->mode == TENLODE_REPLACE ||
                             (is_update && (series->options.flags & TENLODE_PMD_RESTART));
    writer->file_mode = is_update && !is_pattern ? TENLODE_UPDATE
                        : may_replace            ? TENLODE_REPLACE
                                                 : TENLODE_CREATE;

    tenlode_status status = pmd_writer_place(series, NULL, settle(series, is_update, err), err);
    if (status == TENLODE_OK && is_update)
        status = study(series, &dropped, err);
    if (status == TENLODE_OK && !is_pattern)
        status = pmd_writer_open_file(series, err);
    if (status == TENLODE_OK && !is_pattern)
        status = drop_groups(series, &dropped, err);
    /* A restart's parameter holds for this opening alone. */
    if (series->open.parameters != series->parameters)
        free((char *)series->open.parameters);
    series->open.parameters = series->parameters;
    pmd_places_free(&dropped);
    return status;
}
