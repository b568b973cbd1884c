#include "dump_lines.h"
#include "follow.h"
#include "json.h"
#include "lookup.h"
#include "steps.h"
#include "terminal.h"
#include "value_copy.h"
#include "value_text.h"

typedef struct request {
    tenlode_node node;
    tenlode_info info;
    tenlode_selection *part; /* NULL: all */
    value_view view;
} request;

static tenlode_status select_part(const arguments *args, const tenlode_range *rows, request *r,
                                  tenlode_error *err)
{
    const tenlode_select_options options =
        TENLODE_SELECT_OPTIONS(.slice = arg_text(args, "slice"), .index = arg_text(args, "index"),
                               .index_axis = arg_count(args, "axis", 0), .index_name = "--index",
                               .rows = rows);
    if (options.slice || options.index || rows)
        TRY(tenlode_select(r->info.rank, r->info.shape, &options, &r->part, err));
    r->view.part = r->part;
    return TENLODE_OK;
}

static tenlode_status find_request(const arguments *args, tenlode_file *file,
                                   const tenlode_range *rows, request *r, tenlode_error *err)
{
    TRY(look_up(file, args->operands[1], arg_text(args, "attr"), arg_text(args, "field"), &r->node,
                err));
    TRY(tenlode_describe(r->node, NULL, &r->info, err));
    if (r->info.kind != TENLODE_KIND_TENSOR && r->info.kind != TENLODE_KIND_ATTR) {
        tenlode_error_set(err, TENLODE_ERR_TYPE,
                          "a %s has no value: 'tenlode ls -a' shows what it holds",
                          kind_name(r->info.kind));
        return place_at_node(r->node, err);
    }
    r->view = (value_view){.as = arg_dtype(args, "as"),
                           .cast = (tenlode_cast_rule)arg_choice(args, "cast", 0)};
    return select_part(args, rows, r, err) == TENLODE_OK ? TENLODE_OK : place_at_node(r->node, err);
}

static tenlode_status save(const arguments *args, const request *r, tenlode_error *err)
{
    const char *name = arg_text(args, "output");
    const tenlode_write_options write = compression_options(args);
    const tenlode_convert_values_options options =
        TENLODE_CONVERT_VALUES_OPTIONS(.dtype = r->view.as, .cast = r->view.cast, .part = r->part,
                                       .write = &write);
    tenlode_file *to;
    TRY(check_output_name(args->operands[0], name, err));
    TRY(open_output(args, name, &to, err));
    return close_output(to, copy_values(r->node, to, NPY_PATH, options, err), err);
}

static int give_request(const arguments *args, const request *r)
{
    tenlode_error err;
    if (arg_given(args, "json")) {
        json_begin_object(NULL);
        const bool is_whole = print_value(r->node, &r->info, &r->view);
        json_end_object();
        return is_whole ? EXIT_DONE : EXIT_FAILED;
    }
    const tenlode_status status = arg_given(args, "output")
                                      ? save(args, r, &err)
                                      : print_value_text(r->node, &r->info, &r->view, &err);
    return status == TENLODE_OK ? EXIT_DONE : fail(&err);
}

/* With `rows`, only those of the first axis, whatever the slice says of that. */
static int give(const arguments *args, tenlode_file *file, const tenlode_range *rows)
{
    tenlode_error err;
    request r = {0};
    const bool is_found = find_request(args, file, rows, &r, &err) == TENLODE_OK;
    const int status = is_found ? give_request(args, &r) : fail(&err);
    tenlode_free(r.part);
    return status;
}

static int run(const arguments *args)
{
    if (arg_given(args, "json") && arg_given(args, "output"))
        return fail_usage(args, "give --json or -o, not both");
    if (arg_given(args, "follow") &&
        (arg_given(args, "index") || arg_given(args, "output") || arg_given(args, "step")))
        return fail_usage(args, "--follow goes with none of --index, --step and -o");
    if (arg_given(args, "axis") && !arg_given(args, "index"))
        return fail_usage(args, "--axis goes with --index");
    if (arg_given(args, "follow"))
        return follow_rows(args, give);
    tenlode_error err;
    tenlode_file *file;
    if (open_input(args, args->operands[0], &file, &err) != TENLODE_OK)
        return fail(&err);
    const int status = give(args, file, NULL);
    tenlode_discard(file);
    return status;
}

static const option options[] = {
    {"attr", OPTION_TEXT, "NAME", .help = "this attribute of the object at PATH"},
    {"field", OPTION_TEXT, "NAME", .help = "this field of a record; a.b is field b of field a"},
    {"slice", OPTION_TEXT, "0:10,::2", .help = "a part, as in NumPy; steps must be positive"},
    {"index", OPTION_TEXT, "5,1,9",
     .help = "these rows, or points as in (5,0),(1,3); --slice then counts in them"},
    {"axis", OPTION_COUNT, "N", .help = "the axis that --index starts at, in place of 0"},
    {"follow", OPTION_FLAG, .help = "print rows as a running writer commits them, until it closes"},
    {"as", OPTION_DTYPE, "DTYPE", .help = "cast to this dtype"},
    CAST_OPTION,
    {"json", OPTION_FLAG, .help = "print dtype, shape and values as JSON"},
    {"output", OPTION_FILE, "OUT.npy", "save the value, as the tensor /data", .letter = 'o'},
    {0},
};

const command command_get = {
    .name = "get",
    .summary = "print or save one tensor or attribute",
    .operands = "FILE PATH",
    .details = "Numbers get a line for each row. A string prints as its bytes and a newline, "
               "a sequence as a list in brackets, and a reference as the path of its target.",
    .uses = USES_INPUT | USES_STEPS | USES_FORCE | USES_COMPRESSION,
    .options = options,
    .examples = {{"get model.h5 / --attr model_config", "A string attribute of the root."},
                 {"get run.h5 /E/x --slice -1,::2 --json", "Every other element of the last row."},
                 {"get run.h5 /E/x --as float32 -o x.npy", "A tensor as a NumPy file."}},
    .run = run,
};
