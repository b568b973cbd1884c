#include "stores/adios2/folder/cut.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/io.h"
#include "stores/adios2/folder/bp4.h"
#include "stores/adios2/folder/inspect.h"

/* The releases 2.x of ADIOS2 whose folders the tests cut. Another may lay its files out otherwise.
 */
#define OLDEST_BP4_WRITER 8
#define OLDEST_BP5_WRITER 8
#define NEWEST_WRITER 12

static tenlode_status check_writer(const folder_state *state, tenlode_error *err)
{
    const bool is_bp4 = state->format == TENLODE_FORMAT_BP4;
    const unsigned oldest = is_bp4 ? OLDEST_BP4_WRITER : OLDEST_BP5_WRITER;
    const unsigned major = state->writer_version[0];
    const unsigned minor = state->writer_version[1];
    if (major == 2 && minor >= oldest && minor <= NEWEST_WRITER)
        return TENLODE_OK;
    return error_set(
        err, TENLODE_ERR_UNSUPPORTED,
        "ADIOS2 %u.%u wrote it, and tenlode cuts steps off a %s folder only for 2.%u to 2.%d: "
        "`tenlode convert` copies its complete steps",
        major, minor, is_bp4 ? "BP4" : "BP5", oldest, NEWEST_WRITER);
}

static tenlode_status cut_file(int folder, const folder_state *state, const char *name,
                               uint64_t size, tenlode_error *err)
{
    struct stat facts;
    if (fstatat(folder, name, &facts, 0) != 0)
        return error_system(err, errno, "measuring %s", name);
    if ((uint64_t)facts.st_size <= size)
        return TENLODE_OK;
    TRY(check_writer(state, err));
    const int fd = io_open_at(folder, name, O_WRONLY | O_NONBLOCK, 0);
    if (fd < 0)
        return error_system(err, errno, "opening %s", name);
    /* Or after a power cut, the old index could describe what the new steps overwrote. */
    tenlode_status status = io_truncate(fd, size, err);
    if (status == TENLODE_OK && strcmp(name, INDEX_FILE) == 0)
        status = io_sync(fd, err);
    const tenlode_status closed = io_close(fd, status ? NULL : err);
    return status ? status : closed;
}

/* BP4 appends after a torn end, which would then hide the new steps from folder_inspect(). */
static tenlode_status cut_torn_data(int folder, const folder_state *state, tenlode_error *err)
{
    for (uint64_t number = 0, size = 1, whole_size; size; number++) {
        char name[32];
        snprintf(name, sizeof name, "data.%" PRIu64, number);
        TRY(folder_measure_bp4_data(folder, number, &size, &whole_size, err));
        if (whole_size < size)
            TRY(cut_file(folder, state, name, whole_size, err));
    }
    return TENLODE_OK;
}

tenlode_status folder_cut(int folder, uint64_t kept_steps, tenlode_error *err)
{
    folder_state state;
    TRY(folder_inspect(folder, kept_steps, &state, err));
    /* The one step of a flattened folder is all that it stores. */
    if (state.is_flattened && kept_steps == 1)
        TRY(folder_inspect(folder, UINT64_MAX, &state, err));
    const bool is_rewound = state.steps == kept_steps;
    if (state.is_column_major && kept_steps)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "it is column-major, and ADIOS2 lets only such a writer add steps");
    if (kept_steps != UINT64_MAX && !is_rewound)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "it has only %" PRIu64 " complete steps",
                         state.steps);
    if ((!state.is_unfinished || state.lacks_listed_step) && !is_rewound && state.damage[0])
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "%s: to add to its complete steps and drop the rest, pass the parameter "
                         "AppendAfterSteps=%" PRIu64,
                         state.damage, state.steps);
    if (!state.is_unfinished && !is_rewound)
        return TENLODE_OK;
    TRY(cut_file(folder, &state, INDEX_FILE, state.index_size, err));
    if (state.format == TENLODE_FORMAT_BP5)
        TRY(cut_file(folder, &state, FORMATS_FILE, state.formats_size, err));
    else
        TRY(cut_torn_data(folder, &state, err));
    return cut_file(folder, &state, METADATA_FILE, state.metadata_size, err);
}
