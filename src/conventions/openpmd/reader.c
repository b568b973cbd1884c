#include "conventions/openpmd/reader.h"

#include "base/error.h"

static tenlode_status open_file(tenlode_pmd_series *series, size_t position, tenlode_error *err)
{
    pmd_source *source = &series->reader.source;
    buffer *name = &series->scratch;
    pmd_source opened;

    source->has_current = false;
    if (!pmd_pattern_expand(&series->pattern, pmd_place_at(&series->known, position), name))
        return pmd_error(err, TENLODE_ERR_MEMORY, series->name, NULL, "out of memory");
    if (source->file && strcmp(source->about.name, (const char *)name->bytes) == 0)
        return TENLODE_OK;
    /* The old file stays until the new one is open: it has the series' attributes. */
    TRY(pmd_source_open(&opened, (const char *)name->bytes, &series->open, err));
    pmd_source_close(source);
    *source = opened;
    series->format = source->about.format;
    series->reader.files_opened++;
    return TENLODE_OK;
}

tenlode_status pmd_reader_open(tenlode_pmd_series *series, tenlode_error *err)
{
    if (!series->pattern.mark) {
        TRY(pmd_source_open(&series->reader.source, series->name, &series->open, err));
        series->format = series->reader.source.about.format;
        series->reader.files_opened++;
        return TENLODE_OK;
    }
    if (pmd_place_count(&series->known) == 0)
        return pmd_error(err, TENLODE_ERR_NOT_FOUND, series->name, NULL, "no file matches");
    const tenlode_status status = open_file(series, 0, err);
    for (size_t i = 1; status != TENLODE_OK && status != TENLODE_ERR_MEMORY &&
                       i < pmd_place_count(&series->known);
         i++)
        if (open_file(series, i, NULL) == TENLODE_OK)
            return TENLODE_OK;
    return status;
}

static tenlode_status enter_file(tenlode_pmd_series *series, size_t position, tenlode_error *err)
{
    series->reader.next_file = position + 1;
    TRY(open_file(series, position, err));
    return pmd_source_seek(&series->reader.source, pmd_place_at(&series->known, position)->index, 0,
                           err);
}

tenlode_status tenlode_pmd_next(tenlode_pmd_series *series, double timeout,
                                tenlode_step_state *state, tenlode_pmd_iteration *iteration,
                                tenlode_error *err)
{
    TRY(pmd_expect(series, true, err));
    if (!state)
        return pmd_error(err, TENLODE_ERR_ARGUMENT, series->name, NULL, "the state is NULL");
    pmd_reader *reader = &series->reader;
    if (!series->pattern.mark) {
        TRY(pmd_source_next(&reader->source, timeout, state, err));
    } else if (reader->next_file < pmd_place_count(&series->known)) {
        *state = TENLODE_STEP_READY;
        TRY(enter_file(series, reader->next_file, err));
    } else {
        *state = TENLODE_STEP_END;
        reader->source.has_current = false;
    }
    if (iteration && *state == TENLODE_STEP_READY)
        *iteration = reader->source.current;
    return TENLODE_OK;
}

tenlode_status tenlode_pmd_seek(tenlode_pmd_series *series, uint64_t index,
                                tenlode_pmd_iteration *iteration, tenlode_error *err)
{
    TRY(pmd_expect(series, true, err));
    if (series->pattern.mark) {
        const pmd_place *file = pmd_places_find(&series->known, index);
        series->reader.source.has_current = false;
        if (!file)
            return pmd_error(err, TENLODE_ERR_NOT_FOUND, series->name, NULL,
                             "it has no iteration %" PRIu64, index);
        TRY(enter_file(series, (size_t)(file - pmd_place_at(&series->known, 0)), err));
    } else {
        TRY(pmd_source_seek(&series->reader.source, index, series->open.timeout, err));
    }
    if (iteration)
        *iteration = series->reader.source.current;
    return TENLODE_OK;
}

tenlode_status tenlode_pmd_iterations(tenlode_pmd_series *series, const uint64_t **indices,
                                      uint64_t *count, tenlode_error *err)
{
    TRY(pmd_expect(series, true, err));
    pmd_reader *reader = &series->reader;
    if (!indices || !count)
        return pmd_error(err, TENLODE_ERR_ARGUMENT, series->name, NULL, "the result is NULL");
    if (pmd_source_is_stream(&reader->source))
        return pmd_error(err, TENLODE_ERR_UNSUPPORTED, series->name, NULL,
                         "the iterations of a stream are known only as they come");
    reader->next_file = 0;
    reader->source.has_current = false;
    if (!series->pattern.mark)
        TRY(pmd_source_scan_all(&reader->source, err));
    const pmd_places *places = series->pattern.mark ? &series->known : &reader->source.places;
    uint64_t *list = buffer_reuse(&reader->indices, pmd_place_count(places) * sizeof *list);
    if (!list)
        return pmd_error(err, TENLODE_ERR_MEMORY, series->name, NULL, "out of memory");
    for (size_t i = 0; i < pmd_place_count(places); i++)
        list[i] = pmd_place_at(places, i)->index;
    *indices = list;
    *count = pmd_place_count(places);
    return TENLODE_OK;
}
