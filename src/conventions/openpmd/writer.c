#include "conventions/openpmd/writer.h"

#include <stdio.h>

#include "base/error.h"
#include "conventions/openpmd/mandatory.h"
#include "conventions/openpmd/writer_store.h"

static bool defers_commits(const tenlode_pmd_series *series)
{
    return (series->options.flags & TENLODE_PMD_ONE_COMMIT) && !pmd_has_steps(series) &&
           !pmd_is_file_based(series);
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

    if (pmd_is_file_based(series)) {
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
    if (pmd_is_variable_based(series))
        snprintf(writer->base, sizeof writer->base, "/data");
    else
        snprintf(writer->base, sizeof writer->base, "/data/%" PRIu64, index);
    pmd_draft_start(&writer->draft, pmd_is_variable_based(series));
    writer->draft.is_lenient = writer->draft.is_version_2 = false;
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
    TRY(pmd_store_objects(series, err));
    TRY(pmd_store_header(series, err));
    if (pmd_is_file_based(series)) {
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
    if (!writer->file && !pmd_is_file_based(series) && !pmd_has_steps(series) && !is_empty &&
        writer->has_news)
        TRY(pmd_writer_open_file(series, err));
    if (writer->file && (is_empty || !pmd_has_steps(series))) {
        TRY(tenlode_make_group(tenlode_root(writer->file), "/data", NULL, err));
        TRY(pmd_store_header(series, err));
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
