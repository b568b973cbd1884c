/* Begins and ends a writer's iterations, and stores their attributes. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/checked.h"
#include "base/error.h"
#include "conventions/openpmd/mandatory.h"
#include "conventions/openpmd/series.h"

void pmd_writer_prefix(const tenlode_pmd_series *series, const char *path, tenlode_error *err)
{
    char absolute[512];

    if (path && *path != '/') {
        snprintf(absolute, sizeof absolute, "%s%s%s", series->writer.base, *path ? "/" : "", path);
        path = absolute;
    }
    error_prefix_place(err, series->name, path);
}

static bool is_file_based(const tenlode_pmd_series *series)
{
    return series->writer.encoding == TENLODE_PMD_FILE_BASED;
}

static bool is_variable_based(const tenlode_pmd_series *series)
{
    return series->writer.encoding == TENLODE_PMD_VARIABLE_BASED;
}

static bool defers_commits(const tenlode_pmd_series *series)
{
    return (series->options.flags & TENLODE_PMD_ONE_COMMIT) && !pmd_has_steps(series) &&
           !is_file_based(series);
}

static void mark_header_changed(pmd_writer *writer)
{
    for (pmd_attr *attr = writer->root->attrs; attr; attr = attr->next)
        attr->is_changed = true;
}

tenlode_status pmd_writer_open_file(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;
    const char *name = series->name;
    tenlode_file_info about;

    if (is_file_based(series)) {
        if (!pmd_pattern_expand(&series->pattern, &writer->place, &series->scratch))
            return pmd_writer_place(series, NULL, error_memory(err), err);
        name = (const char *)series->scratch.bytes;
    }
    TRY(tenlode_open(name, writer->file_mode, &series->open, &writer->file, err));
    tenlode_describe_file(writer->file, &about);
    writer->attr_layout = about.attr_layout;
    writer->files_opened++;
    if (writer->file_mode != TENLODE_UPDATE || pmd_has_steps(series))
        mark_header_changed(writer);
    return TENLODE_OK;
}

/* ---- The series' attributes ---- */

static tenlode_status set_root_text(pmd_writer *writer, const char *name, const char *text,
                                    tenlode_error *err)
{
    return pmd_draft_set_text(&writer->header, writer->root, name, text, err);
}

static bool root_lacks(const pmd_writer *writer, const char *name)
{
    return !pmd_draft_get(&writer->header, writer->root, name);
}

static tenlode_status set_root_path(tenlode_pmd_series *series, const char *name, const char *path,
                                    tenlode_error *err)
{
    if (!path || !root_lacks(&series->writer, name))
        return TENLODE_OK;
    series->scratch.size = 0;
    if (!buffer_printf(&series->scratch, "%s/", path))
        return error_memory(err);
    return set_root_text(&series->writer, name, (const char *)series->scratch.bytes, err);
}

static tenlode_status set_layout_attrs(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;
    const char *base_path = is_variable_based(series) ? "/data" : "/data/%T/";
    const char *format = base_path;

    /* That of a file-based series is its name less folder and extension, as openPMD-api has it. */
    if (is_file_based(series)) {
        const char *dot = strrchr(series->pattern.suffix, '.');
        const char *base = series->pattern.base;
        series->scratch.size = 0;
        if (!buffer_append_text(&series->scratch, base, dot ? (size_t)(dot - base) : strlen(base)))
            return error_memory(err);
        format = (const char *)series->scratch.bytes;
    }
    TRY(set_root_text(writer, "iterationFormat", format, err));
    TRY(set_root_text(writer, "iterationEncoding", pmd_encoding_name(writer->encoding), err));
    return set_root_text(writer, "basePath", base_path, err);
}

static tenlode_status set_provenance(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;
    const time_t now = time(NULL);
    struct tm local;
    char date[32];

    if (root_lacks(writer, "software") && root_lacks(writer, "softwareVersion")) {
        TRY(set_root_text(writer, "software", "tenlode", err));
        TRY(set_root_text(writer, "softwareVersion", TENLODE_VERSION, err));
    }
    /* The ranks of an MPI writer must agree on every attribute, and their clocks would not. */
    if (root_lacks(writer, "date") && !(series->open.flags & TENLODE_OPEN_MPI) &&
        localtime_r(&now, &local) && strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S %z", &local))
        return set_root_text(writer, "date", date, err);
    return TENLODE_OK;
}

static tenlode_status complete_header(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;
    const uint32_t no_extension = 0;

    TRY(set_root_path(series, "meshesPath", writer->paths.meshes, err));
    TRY(set_root_path(series, "particlesPath", writer->paths.particles, err));
    if (!root_lacks(writer, "basePath"))
        return TENLODE_OK;
    if (root_lacks(writer, "openPMD"))
        TRY(set_root_text(writer, "openPMD", "1.1.0", err));
    if (root_lacks(writer, "openPMDextension"))
        TRY(pmd_draft_set(&writer->header, writer->root, "openPMDextension",
                          &(tenlode_tensor){TENLODE_U32, 0, NULL, &no_extension}, err));
    if (!writer->is_copy)
        TRY(set_provenance(series, err));
    return set_layout_attrs(series, err);
}

/* ---- Storing attributes ---- */

/* The standard asks for strings of a fixed length. */
static tenlode_status store_attr(const tenlode_pmd_series *series, tenlode_node object,
                                 const pmd_attr *attr, tenlode_error *err)
{
    const tenlode_tensor *value = &attr->value;
    const tenlode_text *texts = value->data;
    tenlode_charset charset = TENLODE_ASCII;
    uint64_t count = 0;

    if (value->dtype != TENLODE_STRING || pmd_has_steps(series))
        return tenlode_write_attr(object, NULL, attr->name, value, NULL, err);
    (void)checked_count(value->rank, value->shape, &count);
    for (uint64_t i = 0; i < count; i++)
        for (uint64_t k = 0; k < texts[i].size; k++)
            if (texts[i].bytes[k] & 0x80)
                charset = TENLODE_UTF8;
    return tenlode_write_attr(
        object, NULL, attr->name, value,
        &TENLODE_WRITE_OPTIONS(.padding = TENLODE_NULL_TERMINATED, .charset = charset), err);
}

/* With `is_kept`, the object's name comes back in the next step, and its attributes with it. */
static tenlode_status store_attrs(const tenlode_pmd_series *series, const pmd_draft *draft,
                                  const pmd_object *object, tenlode_node node, bool is_kept,
                                  tenlode_error *err)
{
    for (pmd_attr *attr = object->attrs; attr; attr = attr->next) {
        if (attr->round != draft->round) {
            if (attr->is_in_file)
                TRY(pmd_optional(tenlode_remove_attr(node, NULL, attr->name, err), NULL));
            attr->is_in_file = false;
        } else if (attr->is_changed) {
            TRY(store_attr(series, node, attr, err));
            attr->is_changed = false;
            attr->is_in_file = is_kept;
            attr->stored_dtype = is_kept ? attr->value.dtype : TENLODE_NO_DTYPE;
        }
    }
    return TENLODE_OK;
}

static tenlode_status store_header(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;

    TRY(pmd_writer_place(series, "/", complete_header(series, err), err));
    return store_attrs(series, &writer->header, writer->root, tenlode_root(writer->file),
                       pmd_has_steps(series) && !is_file_based(series), err);
}

/* What openPMD-api finds an ADIOS2 step's iteration by. */
static tenlode_status store_step_markers(const tenlode_pmd_series *series, tenlode_error *err)
{
    const pmd_writer *writer = &series->writer;
    const bool has_variables = writer->attr_layout == TENLODE_ATTRS_VARIABLES;
    const uint8_t yes = 1;

    if (is_variable_based(series) || (!is_file_based(series) && !has_variables))
        TRY(tenlode_write_attr(writer->group, "/data", "snapshot",
                               &(tenlode_tensor){TENLODE_U64, 0, NULL, &writer->place.index}, NULL,
                               err));
    if (!has_variables)
        return TENLODE_OK;
    return tenlode_write_attr(writer->group, NULL, "closed",
                              &(tenlode_tensor){TENLODE_U8, 0, NULL, &yes}, NULL, err);
}

static tenlode_status store_objects(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;
    pmd_object *container = NULL;

    /* Where meshesPath or particlesPath is set, its group must exist. */
    tenlode_status status = pmd_fill_in(&writer->draft, err);
    if (status == TENLODE_OK && writer->paths.meshes)
        status = pmd_draft_object(&writer->draft, writer->paths.meshes, &container, err);
    if (status == TENLODE_OK && writer->paths.particles)
        status = pmd_draft_object(&writer->draft, writer->paths.particles, &container, err);
    TRY(pmd_writer_place(series, "", status, err));
    for (const pmd_object *object = writer->draft.first; object; object = object->next) {
        tenlode_node node;
        TRY(object->form == PMD_TENSOR
                ? tenlode_find(writer->group, object->path, &node, err)
                : tenlode_make_group(writer->group, object->path, &node, err));
        TRY(store_attrs(series, &writer->draft, object, node, is_variable_based(series), err));
    }
    return pmd_has_steps(series) ? store_step_markers(series, err) : TENLODE_OK;
}

/* ---- Iterations ---- */

tenlode_status pmd_writer_begin(tenlode_pmd_series *series, uint64_t index, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;
    pmd_object *iteration = NULL;

    if (writer->is_open)
        return pmd_error(err, TENLODE_ERR_ARGUMENT, series->name, NULL,
                         "iteration %" PRIu64 " is still open: end it first", writer->place.index);
    if (writer->is_broken)
        return pmd_error(err, TENLODE_ERR_IO, series->name, NULL,
                         "it cannot go on after the iteration that failed");
    if (pmd_places_find(&series->known, index))
        return pmd_error(err, TENLODE_ERR_EXISTS, series->name, NULL,
                         "it has iteration %" PRIu64 " already", index);
    writer->place = (pmd_place){.index = index, .digits = series->pattern.digits};
    if (is_variable_based(series))
        snprintf(writer->base, sizeof writer->base, "/data");
    else
        snprintf(writer->base, sizeof writer->base, "/data/%" PRIu64, index);
    pmd_draft_start(&writer->draft, is_variable_based(series));
    writer->draft.is_lenient = false;
    TRY(pmd_writer_place(series, "", pmd_draft_object(&writer->draft, "", &iteration, err), err));
    if (!writer->file)
        TRY(pmd_writer_open_file(series, err));
    writer->is_open = writer->has_fixed_paths = true;
    const tenlode_status status =
        tenlode_make_group(tenlode_root(writer->file), writer->base, &writer->group, err);
    if (status != TENLODE_OK)
        pmd_writer_abandon(series);
    return status;
}

void pmd_writer_abandon(tenlode_pmd_series *series)
{
    pmd_writer *writer = &series->writer;

    writer->is_open = false;
    /* Discarding the file would take the iterations that wait for the one commit too. */
    if (defers_commits(series) && writer->iterations_ended) {
        if (pmd_optional(tenlode_remove(writer->group, writer->base, NULL), NULL) == TENLODE_OK)
            return;
        writer->is_broken = true;
    }
    tenlode_discard(writer->file);
    writer->file = NULL;
    writer->is_broken |= series->format == TENLODE_FORMAT_SST;
    mark_header_changed(writer);
}

tenlode_status tenlode_pmd_begin(tenlode_pmd_series *series, uint64_t index, double time, double dt,
                                 tenlode_error *err)
{
    TRY(pmd_expect(series, false, err));
    if (!isfinite(time) || !isfinite(dt))
        return pmd_error(err, TENLODE_ERR_RANGE, series->name, NULL, "time and dt must be finite");
    TRY(pmd_writer_begin(series, index, err));
    tenlode_status status = tenlode_pmd_write_attr_double(series, "", "time", time, err);
    if (status == TENLODE_OK)
        status = tenlode_pmd_write_attr_double(series, "", "dt", dt, err);
    if (status != TENLODE_OK)
        pmd_writer_abandon(series);
    return status;
}

static tenlode_status close_file(pmd_writer *writer, tenlode_error *err)
{
    tenlode_file *file = writer->file;

    writer->file = NULL;
    return tenlode_close(file, err);
}

static tenlode_status publish(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;

    if (!buffer_reserve(&series->known.items, sizeof(pmd_place)))
        return pmd_writer_place(series, NULL, error_memory(err), err);
    TRY(store_objects(series, err));
    TRY(store_header(series, err));
    if (is_file_based(series)) {
        TRY(close_file(writer, err));
    } else if (!defers_commits(series)) {
        TRY(tenlode_commit(writer->file, err));
        writer->file_mode = TENLODE_UPDATE;
    }
    (void)pmd_places_add(&series->known, writer->place);
    writer->iterations_ended++;
    writer->is_open = writer->has_news = false;
    return TENLODE_OK;
}

tenlode_status tenlode_pmd_end(tenlode_pmd_series *series, tenlode_error *err)
{
    const pmd_object *culprit = NULL;

    TRY(pmd_expect(series, false, err));
    pmd_writer *writer = &series->writer;
    if (!writer->is_open)
        return pmd_error(err, TENLODE_ERR_ARGUMENT, series->name, NULL, "no iteration is open");
    if (!writer->draft.is_lenient &&
        pmd_check_iteration(&writer->draft, &culprit, err) != TENLODE_OK)
        return pmd_writer_place(series, culprit->path, TENLODE_ERR_FORMAT, err);
    const tenlode_status status = publish(series, err);
    if (status != TENLODE_OK)
        pmd_writer_abandon(series);
    return status;
}

static tenlode_status finish_file(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;
    const bool is_empty = pmd_place_count(&series->known) == 0;

    if (writer->is_broken)
        return pmd_error(err, TENLODE_ERR_IO, series->name, NULL,
                         "it was cut off by the iteration that failed");
    if (!writer->file && !is_file_based(series) && !pmd_has_steps(series) && !is_empty &&
        writer->has_news)
        TRY(pmd_writer_open_file(series, err));
    if (writer->file && (is_empty || !pmd_has_steps(series))) {
        TRY(tenlode_make_group(tenlode_root(writer->file), "/data", NULL, err));
        TRY(store_header(series, err));
        writer->has_news = false;
    }
    TRY(close_file(writer, err));
    if (writer->has_news && !is_empty)
        return pmd_error(err, TENLODE_ERR_UNSUPPORTED, series->name, "/",
                         "attributes that were set after the last iteration are not stored");
    return TENLODE_OK;
}

tenlode_status pmd_writer_finish(tenlode_pmd_series *series, tenlode_error *err)
{
    const tenlode_status ended = series->writer.is_open ? tenlode_pmd_end(series, err) : TENLODE_OK;

    if (series->writer.is_open)
        pmd_writer_abandon(series);
    const tenlode_status finished = finish_file(series, ended == TENLODE_OK ? err : NULL);
    return ended == TENLODE_OK ? finished : ended;
}
