/* model NAME: ranks use together what an HDF5 file holds beyond plain tensors. */
#include <string.h>

#include "expect.h"
#include "tenlode/scales.h"
#include "tenlode/storage.h"

static const char header[512] = "header";

static void write_growing(tenlode_node root)
{
    const uint64_t mine = 1;
    expect_ok(tenlode_commit_type(root, "type", tenlode_type_of(TENLODE_I16), &err));
    expect_ok(
        tenlode_define(root, "g/x", TENLODE_I32, 1, (uint64_t[]){4},
                       &TENLODE_WRITE_OPTIONS(.type_path = "/type", .max_shape = (uint64_t[]){9},
                                              .filter = "zstd", .fill = &(int32_t){-1}),
                       &err));
    expect_ok(tenlode_write(
        root, "g/x", &(tenlode_tensor){TENLODE_I32, 1, &mine, &rank},
        &TENLODE_WRITE_OPTIONS(.slice = &(tenlode_range){(uint64_t)rank, 1, 1}, .slice_rank = 1),
        &err));
    expect_ok(tenlode_resize(root, "g/x", 1, (uint64_t[]){2}, &err));
    expect_ok(tenlode_resize(root, "g/x", 1, (uint64_t[]){6}, &err));
}

static void write_references(tenlode_node root)
{
    tenlode_reference reference = {0};
    tenlode_node scale;
    expect_ok(tenlode_find(root, "g/x", &reference.node, &err));
    const tenlode_elements elements = {tenlode_reference_type(), 0, NULL, &reference};
    expect(tenlode_write_typed(root, "to", &elements, NULL, &err) == TENLODE_ERR_UNSUPPORTED);
    expect_ok(tenlode_write_attr_typed(root, NULL, "to", &elements, NULL, &err));
    expect_ok(tenlode_define(root, "depth", TENLODE_F32, 1, (uint64_t[]){6}, NULL, &err));
    expect_ok(tenlode_scale_make(root, "depth", "depth", &err));
    expect_ok(tenlode_find(root, "depth", &scale, &err));
    expect_ok(tenlode_scale_attach(root, "g/x", 0, scale, &err));
}

static void refuse_sequences(tenlode_node root)
{
    tenlode_type *type = NULL;
    expect_ok(tenlode_type_make(&TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_SEQUENCE,
                                                   .base = tenlode_type_of(TENLODE_I32)),
                                &type, &err));
    expect(tenlode_write_typed(root, "rows",
                               &(tenlode_elements){type, 0, NULL, &(tenlode_sequence){&rank, 1}},
                               NULL, &err) == TENLODE_ERR_UNSUPPORTED);
    tenlode_free(type);
}

int main(int argc, char **argv)
{
    start_mpi();
    expect(argc == 2);
    tenlode_file *file = NULL;
    tenlode_open_options options =
        TENLODE_OPEN_OPTIONS(.user_block = header, .user_block_size = sizeof header,
                             .root_order = TENLODE_ORDER_LINKS | TENLODE_ORDER_ATTRS);
    tenlode_use_mpi(&options, MPI_COMM_WORLD);
    expect_ok(tenlode_open(argv[1], TENLODE_CREATE, &options, &file, &err));
    const tenlode_node root = tenlode_root(file);
    write_growing(root);
    write_references(root);
    refuse_sequences(root);
    expect_ok(tenlode_move(root, "g", "moved", &err));
    expect_ok(tenlode_set_comment(root, "moved", "a comment", &err));
    expect_ok(tenlode_commit(file, &err));

    void *block = NULL;
    uint64_t size = 0;
    expect_ok(tenlode_read_user_block(file, &block, &size, &err));
    expect(size == sizeof header && memcmp(block, header, sizeof header) == 0);
    tenlode_free(block);
    expect_ok(tenlode_close(file, &err));
    MPI_Finalize();
    return 0;
}
