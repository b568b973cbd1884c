#include "minmax_common.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "json.h"
#include "steps.h"

const option range_options[] = {
    {"mode", OPTION_CHOICE, "percentile|moving_average",
     .help = "how the runs give a range (default: percentile)"},
    {"min-percentile", OPTION_NUMBER, "P", "percentile of the minima (default: 1)", .most = 100},
    {"max-percentile", OPTION_NUMBER, "P", "percentile of the maxima (default: 99)", .most = 100},
    {"moving-avg-batch", OPTION_COUNT, "N", "runs in a batch (default: 16)", .least = 1,
     .most = UINT32_MAX},
    {"moving-avg-const", OPTION_NUMBER, "C", "weight of each new batch (default: 0.1)", .most = 1},
    WHOLE_RUNS_OPTION,
    {0},
};

tenlode_minmax_rule chosen_rule(const arguments *args)
{
    if (arg_choice(args, "mode", 0) == TENLODE_MINMAX_MOVING_AVERAGE) {
        if (arg_given(args, "min-percentile") || arg_given(args, "max-percentile"))
            report("the percentiles do not count with --mode moving_average");
        return TENLODE_MINMAX_BY_MOVING_AVERAGE((uint32_t)arg_count(args, "moving-avg-batch", 16),
                                                (float)arg_number(args, "moving-avg-const", 0.1));
    }
    if (!arg_given(args, "mode") &&
        (arg_given(args, "moving-avg-batch") || arg_given(args, "moving-avg-const")))
        report("the options of the moving average count only with --mode moving_average");
    return TENLODE_MINMAX_BY_PERCENTILES((float)arg_number(args, "min-percentile", 1),
                                         (float)arg_number(args, "max-percentile", 99));
}

static tenlode_status read_minmax(const arguments *args, const char *name, tenlode_minmax **set,
                                  tenlode_error *err)
{
    const tenlode_open_options open = input_options(args);
    const uint32_t flags = (arg_given(args, "whole-runs") ? TENLODE_MINMAX_WHOLE_RUNS : 0U) |
                           (arg_given(args, "ignore-names") ? TENLODE_MINMAX_NO_NAMES : 0U);
    const tenlode_minmax_options options = TENLODE_MINMAX_OPTIONS(.flags = flags, .open = &open);
    if (arg_count(args, "step", 0) == 0)
        return hint_for_input(tenlode_minmax_load(name, &options, set, err), err);

    tenlode_file *file = NULL;
    TRY(open_input(args, name, &file, err));
    const tenlode_status status = tenlode_minmax_read(file, &options, set, err);
    tenlode_discard(file);
    return status;
}

int load_minmax(const arguments *args, const char *name, tenlode_minmax **set)
{
    tenlode_error err;
    *set = NULL;
    if (read_minmax(args, name, set, &err) != TENLODE_OK)
        return fail(&err);
    tenlode_minmax_info info;
    tenlode_minmax_describe(*set, &info);
    if (info.ignored)
        report("%s", info.ignored);
    return EXIT_DONE;
}

int load_records(const arguments *args, const char *name, tenlode_minmax **set)
{
    const int status = load_minmax(args, name, set);
    if (status != EXIT_DONE || tenlode_minmax_at(*set, 0))
        return status;
    tenlode_minmax_free(*set);
    *set = NULL;
    return fail_text("%s: no run has any entry", name);
}

bool has_names(const tenlode_minmax *set)
{
    const tenlode_minmax_series *series = NULL;
    for (uint64_t i = 0; (series = tenlode_minmax_at(set, i)); i++)
        if (series->name)
            return true;
    return false;
}

/* Whether a new file of this name would hold HDF5, although its extension promises otherwise. */
static bool misleads(const char *name)
{
    const char *extension = strrchr(name, '.');
    return extension && strcasecmp(extension, ".bin") != 0 &&
           check_output_name("", name, NULL) != TENLODE_OK;
}

int open_recorder(const arguments *args, tenlode_recorder **recorder)
{
    *recorder = NULL;
    if (arg_given(args, "append") && arg_given(args, "force"))
        return fail_usage(args,
                          "--append keeps the runs of OUT and --force replaces them: give one");
    const tenlode_open_options options = output_options(args);
    const tenlode_mode mode =
        arg_given(args, "append") ? TENLODE_UPDATE_OR_CREATE : output_mode(args);
    const char *name = arg_text(args, "output");
    if (misleads(name) && !(mode == TENLODE_UPDATE_OR_CREATE && access(name, F_OK) == 0))
        return fail_text("%s: name a min-max file .h5, or .bin for the raw form", name);
    tenlode_error err;
    const tenlode_status status = tenlode_recorder_open(name, mode, &options, recorder, &err);
    return hint_for_output(status, &err) == TENLODE_OK ? EXIT_DONE : fail(&err);
}

int close_recorder(tenlode_recorder *recorder, tenlode_status status, tenlode_error *err)
{
    if (status == TENLODE_OK)
        status = tenlode_recorder_close(recorder, err);
    else
        tenlode_recorder_discard(recorder);
    return status == TENLODE_OK ? EXIT_DONE : fail(err);
}

void json_key(const tenlode_minmax_key *key)
{
    json_uint("model", key->model);
    json_uint("subgraph", key->subgraph);
    json_string("kind", key->kind == TENLODE_MINMAX_OP ? "op" : "input");
    json_uint("index", key->index);
    if (key->output)
        json_uint("output", key->output);
}

void table_key(table *t, const tenlode_minmax_key *key)
{
    char text[TENLODE_MINMAX_KEY_TEXT_SIZE];
    table_count(t, key->model);
    table_count(t, key->subgraph);
    table_text(t, STYLE_NAME, strrchr(tenlode_minmax_key_text(key, text), '/') + 1);
}
