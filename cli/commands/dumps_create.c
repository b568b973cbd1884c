#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "steps.h"
#include "tenlode/dumps.h"
#include "terminal.h"

typedef struct creation {
    const arguments *args;
    tenlode_file *output;
    tenlode_write_options options;
    uint64_t count;
} creation;

static tenlode_status add_operand(creation *c, const char *operand, tenlode_error *err)
{
    const char *equals = access(operand, F_OK) == 0 ? NULL : strchr(operand, '=');
    char *name = equals ? strndup(operand, (size_t)(equals - operand)) : NULL;
    tenlode_file *input = NULL;

    if (equals && !name)
        return error_memory(err);
    tenlode_status status = open_input(c->args, equals ? equals + 1 : operand, &input, err);
    if (status == TENLODE_OK)
        status = tenlode_dumps_import(c->output, &c->count, input, name, arg_dtype(c->args, "as"),
                                      &c->options, err);
    tenlode_discard(input);
    free(name);
    return status;
}

static int run(const arguments *args)
{
    creation c = {.args = args, .options = compression_options(args)};
    tenlode_error err;

    const char *name = arg_text(args, "output");
    if (check_output_name(args->operands[0], name, &err) != TENLODE_OK ||
        open_output(args, name, &c.output, &err) != TENLODE_OK)
        return fail(&err);
    tenlode_status status = TENLODE_OK;
    for (size_t i = 0; status == TENLODE_OK && i < args->operand_count; i++)
        status = add_operand(&c, args->operands[i], &err);
    return close_output(c.output, status, &err) == TENLODE_OK ? EXIT_DONE : fail(&err);
}

const command command_dumps_create = {
    .name = "dumps create",
    .summary = "make a tensor dump from NumPy files",
    .operands = "IN...",
    .details = "Each IN is FILE.npy, NAME=FILE.npy, or an .npz file, whose arrays keep their names "
               "and go in the order of them, with x2 before x10. Tensors are numbered from 0. As "
               "ONE expects, float32 "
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
