#include "files.h"
#include "json_value.h"
#include "terminal.h"
#include "value_copy.h"

/* The value to put: in memory, or the tensor of a .npy file. */
typedef struct source {
    tenlode_text text;
    json_value value;
    tenlode_file *file;
    tenlode_node node;
    tenlode_info info;
} source;

static tenlode_status open_npy(const arguments *args, source *s, tenlode_error *err)
{
    const char *name = arg_text(args, "npy");
    tenlode_open_options options = input_options(args);
    options.format = TENLODE_FORMAT_NPY;
    TRY(tenlode_open(name, TENLODE_READ, &options, &s->file, err));
    TRY(tenlode_find(tenlode_root(s->file), NPY_PATH, &s->node, err));
    return tenlode_describe(s->node, NULL, &s->info, err);
}

static tenlode_status load_source(const arguments *args, const destination *to, source *s,
                                  tenlode_error *err)
{
    const char *text = arg_text(args, "text");
    if (text) {
        s->text = (tenlode_text){text, strlen(text)};
        s->value.tensor = (tenlode_tensor){.dtype = TENLODE_STRING, .data = &s->text};
        return TENLODE_OK;
    }
    if (arg_given(args, "npy"))
        return open_npy(args, s, err);
    const tenlode_status status = json_value_parse(
        arg_text(args, "value"), to->options.stored_dtype, to->options.cast, &s->value, err);
    return error_place(err, status, args->operands[0], to->path);
}

static tenlode_status write_source(const source *s, destination *to, tenlode_error *err)
{
    const tenlode_node root = tenlode_root(to->file);
    tenlode_node owner;
    if (to->attr && tenlode_find(root, to->path, &owner, NULL) == TENLODE_ERR_NOT_FOUND)
        TRY(tenlode_make_group(root, to->path, NULL, err));
    if (s->file) {
        const value_view view = {.as = to->options.stored_dtype, .cast = to->options.cast};
        return transfer_value(s->node, &s->info, &view, to, err);
    }
    to->options.flags |= s->value.is_null ? TENLODE_WRITE_NULL : 0;
    return write_value(to, &s->value.tensor, err);
}

static tenlode_status put(const arguments *args, source *s, tenlode_error *err)
{
    destination to = {.path = args->operands[1],
                      .attr = arg_text(args, "attr"),
                      .options = compression_options(args)};
    to.options.flags |= arg_given(args, "append") ? TENLODE_WRITE_APPEND : 0;
    to.options.stored_dtype = arg_dtype(args, "as");
    to.options.cast = (tenlode_cast_rule)arg_choice(args, "cast", 0);
    TRY(load_source(args, &to, s, err));

    TRY(open_for_change(args, args->operands[0], TENLODE_UPDATE_OR_CREATE, &to.file, err));
    return close_output(to.file, write_source(s, &to, err), err);
}

static int run(const arguments *args)
{
    if (arg_given(args, "text") + arg_given(args, "value") + arg_given(args, "npy") != 1)
        return fail_usage(args, "give one of --text, --value and --npy");
    if (arg_given(args, "attr") && (arg_given(args, "append") || arg_count(args, "deflate", 0)))
        return fail_usage(args, "an attribute cannot be appended to or compressed");
    tenlode_error err;
    source s = {0};
    const tenlode_status status = put(args, &s, &err);
    tenlode_discard(s.file);
    arena_free(&s.value.memory);
    return status == TENLODE_OK ? EXIT_DONE : fail(&err);
}

static const option options[] = {
    {"text", OPTION_TEXT, "TEXT", .help = "the value is this string"},
    {"value", OPTION_TEXT, "JSON",
     .help =
         "the value is a number, string or bool, nested lists of them, or what get --json prints"},
    {"npy", OPTION_FILE, "IN.npy", .help = "the value is in this NumPy file"},
    {"attr", OPTION_TEXT, "NAME", .help = "set this attribute of the object at PATH"},
    {"as", OPTION_DTYPE, "DTYPE", .help = "store it as this dtype"},
    CAST_OPTION,
    {"append", OPTION_FLAG, .help = "add rows, or one row, along the first axis"},
    {0},
};

const command command_put = {
    .name = "put",
    .summary = "set one tensor or attribute, in one commit",
    .operands = "FILE PATH",
    .details = "It replaces a tensor or link at PATH, but not a group. The file and the groups on "
               "the way are made if they are missing.",
    .uses = USES_OUTPUT | USES_COMPRESSION | USES_ADIOS_OUTPUT,
    .options = options,
    .examples = {{"put run.h5 / --attr author --text 'Test rig 2'", "A string attribute."},
                 {"put run.h5 /mask --value '[[1,0],[0,1]]' --as uint8", "A small matrix."},
                 {"put run.h5 /frames --npy batch.npy --append --deflate 4", "More rows."}},
    .run = run,
};
