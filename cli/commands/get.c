#include "dump_lines.h"
#include "files.h"
#include "json.h"
#include "lookup.h"
#include "terminal.h"
#include "value_copy.h"
#include "value_text.h"

typedef struct request {
    tenlode_node node;
    tenlode_info info;
    selection part;
    value_view view;
} request;

static tenlode_status find_request(const arguments *args, tenlode_file *file, request *r,
                                   tenlode_error *err)
{
    TRY(look_up(file, args->operands[1], arg_text(args, "attr"), arg_text(args, "field"), &r->node,
                err));
    TRY(tenlode_describe(r->node, NULL, &r->info, err));
    if (r->info.kind != TENLODE_KIND_TENSOR && r->info.kind != TENLODE_KIND_ATTR) {
        error_format(err, TENLODE_ERR_TYPE,
                     "a %s has no value: 'tenlode ls -a' shows what it holds",
                     kind_name(r->info.kind));
        return place_at_node(r->node, err);
    }
    r->view = (value_view){.as = arg_dtype(args, "as"),
                           .cast = (tenlode_cast_rule)arg_choice(args, "cast", 0)};
    const char *slice = arg_text(args, "slice");
    if (!slice)
        return TENLODE_OK;
    r->view.part = &r->part;
    if (select_by_text(slice, r->info.rank, r->info.shape, &r->part, err) != TENLODE_OK)
        return place_at_node(r->node, err);
    return TENLODE_OK;
}

static tenlode_status save(const arguments *args, const request *r, tenlode_error *err)
{
    const char *name = arg_text(args, "output");
    destination to = {.path = NPY_PATH, .options = compression_options(args)};
    TRY(check_output_name(args->operands[0], name, err));
    TRY(open_output(args, name, &to.file, err));
    return close_output(to.file, transfer_value(r->node, &r->info, &r->view, &to, err), err);
}

static int give(const arguments *args, tenlode_file *file)
{
    tenlode_error err;
    request r;
    if (find_request(args, file, &r, &err) != TENLODE_OK)
        return fail(&err);
    if (arg_given(args, "json")) {
        json_begin_object(NULL);
        const bool is_whole = print_value(r.node, &r.info, &r.view);
        json_end_object();
        return is_whole ? EXIT_DONE : EXIT_FAILED;
    }
    const tenlode_status status = arg_given(args, "output")
                                      ? save(args, &r, &err)
                                      : print_value_text(r.node, &r.info, &r.view, &err);
    return status == TENLODE_OK ? EXIT_DONE : fail(&err);
}

static int run(const arguments *args)
{
    if (arg_given(args, "json") && arg_given(args, "output"))
        return fail_usage(args, "give --json or -o, not both");
    tenlode_error err;
    tenlode_file *file;
    if (open_input(args, args->operands[0], &file, &err) != TENLODE_OK)
        return fail(&err);
    const int status = give(args, file);
    tenlode_discard(file);
    return status;
}

static const option options[] = {
    {"attr", OPTION_TEXT, "NAME", .help = "this attribute of the object at PATH"},
    {"field", OPTION_TEXT, "NAME", .help = "this field of a record; a.b is field b of field a"},
    {"slice", OPTION_TEXT, "0:10,::2", .help = "a part, as in NumPy; steps must be positive"},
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
    .details = "Numbers get a line for each row. A string prints as its bytes and a newline.",
    .uses = USES_INPUT | USES_STEPS | USES_FORCE | USES_COMPRESSION,
    .options = options,
    .examples = {{"get model.h5 / --attr model_config", "A string attribute of the root."},
                 {"get run.h5 /E/x --slice -1,::2 --json", "Every other element of the last row."},
                 {"get run.h5 /E/x --as float32 -o x.npy", "A tensor as a NumPy file."}},
    .run = run,
};
