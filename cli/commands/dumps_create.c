#include <stdlib.h>
#include <unistd.h>

#include "base/arena.h"
#include "conventions/loaded.h"
#include "steps.h"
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

typedef struct listed {
    const char *path;
    tenlode_node node;
} listed;

/* ONE loads by number, so arr_2 must come before arr_10. */
static int by_path(const void *a, const void *b)
{
    return strverscmp(((const listed *)a)->path, ((const listed *)b)->path);
}

static tenlode_status list_tensors(tenlode_file *input, buffer *list, arena *paths,
                                   tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;
    tenlode_status status =
        tenlode_walk_open(tenlode_root(input), NULL, TENLODE_WALK_RECURSIVE, &walk, err);

    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK &&
           entry) {
        if (entry->info.kind == TENLODE_KIND_GROUP)
            continue;
        const listed item = {arena_text(paths, entry->path, strlen(entry->path)), entry->node};
        if (!item.path || !buffer_append(list, &item, sizeof item))
            status = error_memory(err);
    }
    tenlode_walk_close(walk);
    if (list->size)
        qsort(list->bytes, list->size / sizeof(listed), sizeof(listed), by_path);
    return status;
}

/* The tensors of a file other than .npy are named by their paths. */
static tenlode_status add_tensors(creation *c, tenlode_file *input, const char *name,
                                  tenlode_error *err)
{
    tenlode_file_info info;
    buffer list = {0};
    arena paths = {0};

    tenlode_describe_file(input, &info);
    const bool is_npy = info.format == TENLODE_FORMAT_NPY;
    if (name && !is_npy)
        return error_set(err, TENLODE_ERR_ARGUMENT, "%s: only a .npy file can be given a name",
                         info.name);
    tenlode_status status = list_tensors(input, &list, &paths, err);
    const listed *items = (const listed *)list.bytes;
    for (size_t i = 0; status == TENLODE_OK && i < list.size / sizeof *items; i++)
        status = add_tensor(c, items[i].node, is_npy ? name : items[i].path + 1, err);
    buffer_free(&list);
    arena_free(&paths);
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

    const char *name = arg_text(args, "output");
    if (check_output_name(args->operands[0], name, &err) != TENLODE_OK ||
        open_output(args, name, &c.output, &err) != TENLODE_OK)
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
