#include <stdlib.h>
#include <unistd.h>

#include "conventions/loaded.h"
#include "files.h"
#include "tenlode/dumps.h"
#include "terminal.h"

typedef struct creation {
    const arguments *args;
    tenlode_file *output;
    tenlode_write_options options;
    uint64_t count;
    loaded tensor;
} creation;

static tenlode_status add_tensor(creation *c, tenlode_node node, const char *name,
                                 tenlode_error *err)
{
    TRY(loaded_read(&c->tensor, node, NULL, arg_dtype(c->args, "as"), err));
    return tenlode_dumps_write(c->output, c->count++, name, &c->tensor.tensor, &c->options, err);
}

/* The tensors of a file other than .npy are named by their paths. */
static tenlode_status add_tensors(creation *c, tenlode_file *input, const char *name,
                                  tenlode_error *err)
{
    tenlode_file_info info;
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;
    tenlode_status status;

    tenlode_describe_file(input, &info);
    const bool is_npy = info.format == TENLODE_FORMAT_NPY;
    if (name && !is_npy)
        return error_set(err, TENLODE_ERR_ARGUMENT, "%s: only a .npy file can be given a name",
                         info.name);
    TRY(tenlode_walk_open(tenlode_root(input), NULL, TENLODE_WALK_RECURSIVE, &walk, err));
    while ((status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK && entry) {
        if (entry->info.kind != TENLODE_KIND_GROUP)
            status = add_tensor(c, entry->node, is_npy ? name : entry->path + 1, err);
        if (status != TENLODE_OK)
            break;
    }
    tenlode_walk_close(walk);
    return status;
}

static tenlode_status add_operand(creation *c, const char *operand, tenlode_error *err)
{
    const char *equals = access(operand, F_OK) == 0 ? NULL : strchr(operand, '=');
    char *name = equals ? strndup(operand, (size_t)(equals - operand)) : NULL;
    tenlode_file *input = NULL;

    if (equals && !name)
        return error_memory(err);
    tenlode_status status = open_input(c->args, equals ? equals + 1 : operand, &input, err);
    if (status == TENLODE_OK)
        status = add_tensors(c, input, name, err);
    tenlode_discard(input);
    free(name);
    return status;
}

static int run(const arguments *args)
{
    creation c = {.args = args, .options = compression_options(args)};
    tenlode_error err;

    if (open_output(args, arg_text(args, "output"), &c.output, &err) != TENLODE_OK)
        return fail(&err);
    tenlode_status status = TENLODE_OK;
    for (size_t i = 0; status == TENLODE_OK && i < args->operand_count; i++)
        status = add_operand(&c, args->operands[i], &err);
    loaded_free(&c.tensor);
    return close_output(c.output, status, &err) == TENLODE_OK ? EXIT_DONE : fail(&err);
}

const command command_dumps_create = {
    .name = "dumps create",
    .summary = "make a tensor dump from NumPy files",
    .operands = "IN...",
    .details = "Each IN is FILE.npy, NAME=FILE.npy, or an .npz file, whose arrays keep their names "
               "and go in byte order of them. Tensors are numbered from 0. As ONE expects, float32 "
               "is stored big-endian and bool as uint8.",
    .uses = USES_OUTPUT | USES_FORCE | USES_COMPRESSION,
    .options = (const option[]){{"output", OPTION_FILE, "OUT.h5", "the dump to write", 'o',
                                 .is_required = true},
                                {"as", OPTION_DTYPE, "DTYPE", .help = "cast every tensor"},
                                {0}},
    .examples = {{"dumps create image:0=x.npy mask:0=m.npy -o input.h5", "Two named inputs."},
                 {"dumps create outputs.npz --as float32 -o expected.h5", "All arrays of a file."}},
    .run = run,
};
