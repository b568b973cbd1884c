/* Opening and closing a series, whether it is read or written. */
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "conventions/openpmd/names.h"
#include "conventions/openpmd/reader.h"
#include "conventions/openpmd/writer.h"
#include "conventions/openpmd/writer_open.h"

#define KNOWN_FLAGS (TENLODE_PMD_ONE_COMMIT | TENLODE_PMD_RESTART)
#define DEFAULT_TIMEOUT 30

/* Files are opened long after the call that gave their options. */
static tenlode_status keep_arguments(tenlode_pmd_series *series, const char *name,
                                     const tenlode_pmd_options *options, tenlode_error *err)
{
    TRY(options_copy(&series->options, sizeof series->options, options, err));
    TRY(options_copy(&series->open, sizeof series->open, series->options.open, err));
    series->open.struct_size = sizeof series->open;
    if (series->open.timeout == 0)
        series->open.timeout = DEFAULT_TIMEOUT;
    if ((unsigned)series->mode > TENLODE_UPDATE_OR_CREATE ||
        (unsigned)series->options.encoding > TENLODE_PMD_VARIABLE_BASED ||
        (series->options.flags & ~(uint32_t)KNOWN_FLAGS))
        return error_set(err, TENLODE_ERR_ARGUMENT, "unknown mode, encoding or flag");
    TRY(pmd_resolve_name(name, series->mode, series->open.format, &series->name, err));
    series->parameters = series->open.parameters ? strdup(series->open.parameters) : NULL;
    if (series->open.parameters && !series->parameters)
        return error_memory(err);
    series->open.parameters = series->parameters;
    TRY(pmd_pattern_parse(series->name, &series->pattern, err));
    return series->pattern.mark ? pmd_pattern_match(&series->pattern, &series->known, err)
                                : TENLODE_OK;
}

tenlode_status tenlode_pmd_open(const char *name, tenlode_mode mode,
                                const tenlode_pmd_options *options, tenlode_pmd_series **out,
                                tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    if (out)
        *out = NULL;
    if (!name || !out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the name or the result is NULL");
    tenlode_pmd_series *series = calloc(1, sizeof *series);
    if (!series)
        return pmd_error(err, TENLODE_ERR_MEMORY, name, NULL, "out of memory");
    series->mode = mode;
    tenlode_status status = keep_arguments(series, name, options, err);
    if (status != TENLODE_OK)
        error_prefix_place(err, name, NULL);
    else
        status = mode == TENLODE_READ ? pmd_reader_open(series, err) : pmd_writer_open(series, err);
    if (status == TENLODE_OK)
        *out = series;
    else
        tenlode_pmd_discard(series);
    return status;
}

tenlode_status tenlode_pmd_close(tenlode_pmd_series *series, tenlode_error *err)
{
    const bool is_writer = series && series->mode != TENLODE_READ;
    const tenlode_status status = is_writer ? pmd_writer_finish(series, err) : TENLODE_OK;

    tenlode_pmd_discard(series);
    return status;
}

void tenlode_pmd_discard(tenlode_pmd_series *series)
{
    if (!series)
        return;
    pmd_source_close(&series->reader.source);
    buffer_free(&series->reader.indices);
    tenlode_discard(series->writer.file);
    pmd_paths_free(&series->writer.paths);
    pmd_draft_free(&series->writer.header);
    pmd_draft_free(&series->writer.draft);
    pmd_places_free(&series->known);
    buffer_free(&series->scratch);
    free(series->parameters);
    free(series->name);
    free(series);
}
