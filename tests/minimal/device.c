/* What a device does with HDF5 files: it records ranges, and changes a file in every way. */
#include <stdio.h>

#include "tenlode/minmax.h"
#include "tenlode/storage.h"

static tenlode_status record(const char *name, tenlode_error *err)
{
    const tenlode_minmax_key key = {.kind = TENLODE_MINMAX_OP, .index = 3};
    tenlode_recorder *recorder = NULL;
    tenlode_status status = tenlode_recorder_open(name, TENLODE_REPLACE, NULL, &recorder, err);

    status = status ? status : tenlode_recorder_add(recorder, &key, (float[]){-1, 2}, 2, err);
    status = status ? status : tenlode_recorder_end_run(recorder, err);
    status = status ? status : tenlode_recorder_commit(recorder, err);
    return status ? status : tenlode_recorder_close(recorder, err);
}

static tenlode_status change(tenlode_node root, tenlode_error *err)
{
    float pair[2];
    const tenlode_tensor row = {TENLODE_F32, 1, (uint64_t[]){2}, pair};
    const tenlode_write_options append =
        TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_APPEND, .deflate = 1);
    tenlode_status status =
        tenlode_read(root, "value/run_0/model_0/subg_0/op_3", TENLODE_F32, pair, 2, NULL, err);

    status = status ? status : tenlode_write(root, "rows", &row, &append, err);
    status = status ? status : tenlode_commit(root.file, err);
    status = status ? status : tenlode_write(root, "rows", &row, &append, err);
    status = status ? status : tenlode_resize(root, "rows", 1, (uint64_t[]){3}, err);
    status = status ? status : tenlode_write_attr_text(root, "rows", "unit", "volt", NULL, err);
    status = status ? status : tenlode_move(root, "rows", "log/rows", err);
    status = status ? status : tenlode_link(root, "latest", "log/rows", err);
    return status ? status : tenlode_remove(root, "value", err);
}

int main(int argc, char **argv)
{
    tenlode_file *file = NULL;
    tenlode_error err;

    if (argc != 2)
        return 2;
    if (record(argv[1], &err) || tenlode_open(argv[1], TENLODE_UPDATE, NULL, &file, &err) ||
        change(tenlode_root(file), &err) || tenlode_close(file, &err))
        return fprintf(stderr, "%s\n", err.message), 1;
    return 0;
}
