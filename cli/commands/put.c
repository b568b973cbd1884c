#include <string.h>

#include "files.h"
#include "tenlode/guard.h"
#include "terminal.h"
#include "value_copy.h"

typedef struct destination {
    tenlode_file *file;
    const char *path;
    const char *attr; /* NULL for a tensor */
    tenlode_write_options options;
} destination;

/* The value to put: in memory, or the tensor of a .npy file. */
typedef struct source {
    tenlode_tensor tensor; /* without data, if those are in the file */
    tenlode_text text;
    tenlode_json_value *json;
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
    TRY(tenlode_describe(s->node, NULL, &s->info, err));
    s->tensor = (tenlode_tensor){s->info.dtype, s->info.rank, s->info.shape, NULL};
    return TENLODE_OK;
}

static tenlode_status load_source(const arguments *args, const destination *to, source *s,
                                  tenlode_error *err)
{
    const char *text = arg_text(args, "text");
    if (text) {
        s->text = (tenlode_text){text, strlen(text)};
        s->tensor = (tenlode_tensor){.dtype = TENLODE_STRING, .data = &s->text};
        return TENLODE_OK;
    }
    if (arg_given(args, "npy"))
        return open_npy(args, s, err);
    const tenlode_status status = tenlode_json_value_parse(
        arg_text(args, "value"), to->options.stored_dtype, to->options.cast, &s->json, err);
    if (status == TENLODE_OK)
        s->tensor = s->json->tensor;
    if (status == TENLODE_ERR_UNSUPPORTED)
        add_to_message(err, ": use --npy or --text");
    return error_place(err, status, args->operands[0], to->path);
}

static tenlode_status write_source(const source *s, const chunk_shape *chunk, destination *to,
                                   tenlode_error *err)
{
    const tenlode_node root = tenlode_root(to->file);
    tenlode_node owner;
    if (to->attr && tenlode_find(root, to->path, &owner, NULL) == TENLODE_ERR_NOT_FOUND)
        TRY(tenlode_make_group(root, to->path, NULL, err));
    to->options.flags |= s->json && s->json->is_null ? TENLODE_WRITE_NULL : 0;
    const tenlode_tensor given = s->tensor;
    const bool may_be_one_row = to->options.flags & TENLODE_WRITE_APPEND;
    if (chunk->rank && chunk->rank != given.rank + (may_be_one_row && given.rank == 0))
        return error_set_at(root, err, TENLODE_ERR_SHAPE,
                            "--chunks has %u axes, and the value has %u", chunk->rank, given.rank);
    to->options.chunk = chunk->rank ? chunk->extents : NULL;
    TRY(tenlode_guard_write(root, to->path, to->attr, &given, &to->options, err));
    if (s->file)
        return copy_values(s->node, to->file, to->path,
                           TENLODE_CONVERT_VALUES_OPTIONS(.dtype = to->options.stored_dtype,
                                                          .cast = to->options.cast,
                                                          .attr = to->attr, .write = &to->options),
                           err);
    return to->attr ? tenlode_write_attr(root, to->path, to->attr, &given, &to->options, err)
                    : tenlode_write(root, to->path, &given, &to->options, err);
}

static tenlode_status put(const arguments *args, const chunk_shape *chunk, source *s,
                          tenlode_error *err)
{
    destination to = {.path = args->operands[1],
                      .attr = arg_text(args, "attr"),
                      .options = compression_options(args)};
    to.options.flags |= arg_given(args, "append") ? TENLODE_WRITE_APPEND : 0;
    to.options.stored_dtype = arg_dtype(args, "as");
    to.options.cast = (tenlode_cast_rule)arg_choice(args, "cast", 0);
    TRY(load_source(args, &to, s, err));

    TRY(open_for_change(args, args->operands[0], TENLODE_UPDATE_OR_CREATE, &to.file, err));
    return close_output(to.file, write_source(s, chunk, &to, err), err);
}

static int run(const arguments *args)
{
    if (arg_given(args, "text") + arg_given(args, "value") + arg_given(args, "npy") != 1)
        return fail_usage(args, "give one of --text, --value and --npy");
    if (arg_given(args, "attr") && (arg_given(args, "append") || arg_count(args, "deflate", 0) ||
                                    arg_given(args, "filter") || arg_given(args, "chunks")))
        return fail_usage(args, "an attribute cannot be appended to or compressed");
    chunk_shape chunk;
    if (parse_chunks(args, &chunk) != EXIT_DONE)
        return EXIT_FAILED;
    tenlode_error err;
    source s = {0};
    const tenlode_status status = put(args, &chunk, &s, &err);
    tenlode_discard(s.file);
    tenlode_json_value_free(s.json);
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
               "the way are made if they are missing. A tensor that has scales or is referred to "
               "stays, and takes the new values if they fit.",
    .uses = USES_OUTPUT | USES_STORAGE | USES_COMPRESSION | USES_ADIOS_OUTPUT,
    .options = options,
    .examples = {{"put run.h5 / --attr author --text 'Test rig 2'", "A string attribute."},
                 {"put run.h5 /mask --value '[[1,0],[0,1]]' --as uint8", "A small matrix."},
                 {"put run.h5 /frames --npy batch.npy --append --deflate 4", "More rows."}},
    .run = run,
};
