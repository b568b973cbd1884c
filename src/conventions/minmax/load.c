#include "conventions/minmax/load.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/host.h"
#include "base/io.h"
#include "base/options.h"
#include "conventions/layout.h"
#include "conventions/minmax/tree.h"

/* The early variant has no magic number, so it is tried only when nothing else fits. */
static tenlode_status open_raw(const char *name, tenlode_mode mode, bool may_be_early,
                               raw_file *raw, tenlode_error *err)
{
    int fd = -1;
    TRY(io_open(name, mode == TENLODE_READ ? O_RDONLY : O_RDWR, &fd, NULL, err));
    tenlode_status status = mode == TENLODE_READ ? TENLODE_OK : io_lock(fd, true, err);
    if (status == TENLODE_OK)
        status = raw_recognise(raw, fd, err);
    if (status == TENLODE_ERR_FORMAT && may_be_early)
        status = raw_recognise_early(raw, err);
    if (status != TENLODE_OK) {
        close(fd);
        raw->fd = -1;
    }
    if (status == TENLODE_ERR_FORMAT && may_be_early)
        return layout_error_name(err, name, LAYOUT_MINMAX, "it is neither HDF5 nor ONE's raw form");
    return status;
}

tenlode_status minmax_open(const char *name, tenlode_mode mode, const tenlode_open_options *options,
                           tenlode_file **tree, raw_file *raw, tenlode_error *err)
{
    tenlode_open_options given;
    TRY(options_copy(&given, sizeof given, options, err));
    const bool is_whole_file = !given.image && !given.offset && !given.size;
    *tree = NULL;
    raw->fd = -1;

    /* A stream has no file of its name, and a BP file is a folder. */
    tenlode_status status =
        is_whole_file ? open_raw(name, mode, false, raw, err) : TENLODE_ERR_FORMAT;
    if (status != TENLODE_ERR_FORMAT && status != TENLODE_ERR_NOT_FOUND)
        return error_place(err, status, name, NULL);
    status = tenlode_open(name, mode, options, tree, err);
    if (status != TENLODE_ERR_FORMAT || !is_whole_file)
        return status;
    status = open_raw(name, mode, true, raw, err);
    return error_place(err, status, name, NULL);
}

/* Each commit to an ADIOS2 file ends a step, so its first may have only some of the runs. */
static tenlode_status note_later_steps(tenlode_file *tree, tenlode_minmax *set, tenlode_error *err)
{
    uint64_t count = 0;
    tenlode_error why;
    tenlode_file_info info;
    tenlode_describe_file(tree, &info);
    if (!(info.capabilities & TENLODE_HAS_STEPS) ||
        tenlode_step_count(tree, &count, NULL) != TENLODE_OK || count < 2)
        return TENLODE_OK;
    error_format(&why, TENLODE_ERR_FORMAT,
                 "%s: only the first of its %" PRIu64 " steps is read%s%s", info.name, count,
                 set->ignored ? "; " : "", set->ignored ? set->ignored : "");
    return set_note_ignored(set, &why, err);
}

static tenlode_status load_either(const char *name, const tenlode_minmax_options *options,
                                  tenlode_minmax *set, tenlode_error *err)
{
    tenlode_file *tree = NULL;
    raw_file raw;
    TRY(minmax_open(name, TENLODE_READ, options->open, &tree, &raw, err));
    tenlode_status status =
        tree ? tree_read(tree, options, set, err) : raw_read(&raw, name, options, set, err);
    if (status == TENLODE_OK && tree)
        status = note_later_steps(tree, set, err);
    tenlode_discard(tree);
    if (raw.fd >= 0)
        close(raw.fd);
    return error_place(err, status, name, NULL);
}

/* From `file` if there is one, else from the file `name`. */
static tenlode_status make_set(tenlode_file *file, const char *name,
                               const tenlode_minmax_options *given, tenlode_minmax **out,
                               tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    if (out)
        *out = NULL;
    if (!out || (!file && !name))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "reading needs a file and a place for the result");
    tenlode_minmax_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    if (options.only)
        TRY(key_check(options.only, err));
    tenlode_minmax *set = calloc(1, sizeof *set);
    if (!set)
        return error_memory(err);
    const tenlode_status status =
        file ? tree_read(file, &options, set, err) : load_either(name, &options, set, err);
    if (status == TENLODE_OK)
        *out = set;
    else
        tenlode_minmax_free(set);
    return status;
}

tenlode_status tenlode_minmax_load(const char *name, const tenlode_minmax_options *options,
                                   tenlode_minmax **out, tenlode_error *err)
{
    return make_set(NULL, name, options, out, err);
}

tenlode_status tenlode_minmax_read(tenlode_file *file, const tenlode_minmax_options *options,
                                   tenlode_minmax **out, tenlode_error *err)
{
    return make_set(file, NULL, options, out, err);
}
