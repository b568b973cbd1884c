#include "files.h"
#include "json.h"
#include "table.h"
#include "tenlode/dumps.h"

/* `rows` is NULL for JSON. */
static tenlode_status print_tensor(tenlode_file *file, uint64_t index, table *rows,
                                   tenlode_error *err)
{
    char shape[TENLODE_SHAPE_TEXT_SIZE];
    tenlode_node node;
    tenlode_info info;
    char *name = NULL;

    TRY(tenlode_dumps_find(file, index, &node, err));
    TRY(tenlode_describe(node, NULL, &info, err));
    if (info.kind != TENLODE_KIND_TENSOR)
        return error_set_at(node, err, TENLODE_ERR_FORMAT,
                            "not a tensor dump: /value holds something other than tensors");
    TRY(tenlode_dumps_name(file, index, &name, err));
    if (rows) {
        table_count(rows, index);
        table_text(rows, STYLE_NAME, name ? name : "");
        table_text(rows, STYLE_PLAIN, tenlode_dtype_name(info.dtype));
        table_text(rows, STYLE_PLAIN, tenlode_shape_text(info.rank, info.shape, shape));
    } else {
        json_begin_object(NULL);
        json_uint("index", index);
        json_string("name", name);
        json_string("dtype", tenlode_dtype_name(info.dtype));
        json_uints("shape", info.shape, info.rank);
        json_end_object();
    }
    tenlode_free(name);
    return TENLODE_OK;
}

static int run(const arguments *args)
{
    const bool is_json = arg_given(args, "json");
    tenlode_file *file = NULL;
    uint64_t *indices = NULL;
    uint64_t count = 0;
    tenlode_error err;
    table rows;
    int exit_status = EXIT_DONE;

    tenlode_status status = open_for_reading(args, args->operands[0], &file, &err);
    if (status == TENLODE_OK)
        status = tenlode_dumps_list(file, &indices, &count, &err);
    if (status == TENLODE_OK) {
        table_begin(&rows, "rlll", is_json ? NULL : "index|name|dtype|shape");
        for (uint64_t i = 0; status == TENLODE_OK && i < count; i++)
            status = print_tensor(file, indices[i], is_json ? NULL : &rows, &err);
        exit_status = table_end(&rows);
    }
    tenlode_free(indices);
    tenlode_discard(file);
    return status == TENLODE_OK ? exit_status : fail(&err);
}

const command command_dumps_list = {
    .name = "dumps list",
    .summary = "list the tensors of a tensor dump, with their names",
    .operands = "FILE",
    .details = "Tensor N is /value/N, which `get` and `diff` read like any other.",
    .uses = USES_INPUT,
    .options =
        (const option[]){{"json", OPTION_FLAG, .help = "one line of JSON for each tensor"}, {0}},
    .examples = {{"dumps list expected.h5", "Index, name, dtype and shape of each."}},
    .run = run,
};
