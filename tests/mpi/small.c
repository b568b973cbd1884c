/*
 * Many small tensors in HDF5, which the ranks hold for a while before they write them. Element i
 * of tensor t is (t + i) % 100 + 1, and `ranks` rows make a tensor.
 *
 * Usage: mpi_small NAME TENSORS
 */
#include "expect.h"

enum { MOST_COLUMNS = 17001, MOST_RANKS = 4 };

typedef enum cut { BY_ROWS, BY_COLUMNS, IN_TURNS, WHOLE, NOT_WRITTEN, CUTS } cut;

static uint64_t ranks;
static int8_t values[MOST_RANKS * MOST_RANKS * MOST_COLUMNS];
static tenlode_node root;

static const char *name_of(int t)
{
    static char name[16];
    snprintf(name, sizeof name, "t%d", t);
    return name;
}

/* Some are too large to be held, and most do not end with a whole word. */
static uint64_t columns_of(int t)
{
    const uint64_t shares[] = {1, 3, 8, 1001, 4096, 2, MOST_COLUMNS};
    return ranks * shares[t % 7];
}

static int8_t value_at(int t, uint64_t index)
{
    return (int8_t)(((uint64_t)t + index) % 100 + 1);
}

static void write_tensor(int t)
{
    const uint64_t columns = columns_of(t), share = columns / ranks, me = (uint64_t)rank;
    const tenlode_range slices[CUTS][2] = {[BY_ROWS] = {{me, 1, 1}, {0, columns, 1}},
                                           [BY_COLUMNS] = {{0, ranks, 1}, {me * share, share, 1}},
                                           [IN_TURNS] = {{0, ranks, 1}, {me, share, ranks}},
                                           [WHOLE] = {{0, ranks, 1}, {0, columns, 1}}};
    const tenlode_range *box = slices[t % CUTS];
    uint64_t count = 0;
    for (uint64_t row = box[0].start; row < box[0].start + box[0].count; row++)
        for (uint64_t i = 0; i < box[1].count; i++)
            values[count++] = value_at(t, row * columns + box[1].start + i * box[1].step);
    const tenlode_write_options options =
        t % CUTS == WHOLE ? TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_IN_PLACE)
                          : TENLODE_WRITE_OPTIONS(.slice = box, .slice_rank = 2);
    if (count)
        expect_ok(tenlode_write(root, name_of(t), &(tenlode_tensor){TENLODE_I8, 1, &count, values},
                                &options, &err));
}

static int is_patched(int t)
{
    return t % 11 == 0;
}

/* The first element of each row becomes -1. */
static void patch_tensor(int t)
{
    const tenlode_range box[] = {{(uint64_t)rank, 1, 1}, {0, 1, 1}};
    expect_ok(tenlode_write(root, name_of(t), &(tenlode_tensor){TENLODE_I8, 0, NULL, &(int8_t){-1}},
                            &TENLODE_WRITE_OPTIONS(.slice = box, .slice_rank = 2), &err));
}

static void expect_tensor(int t, int has_patch)
{
    const uint64_t columns = columns_of(t);
    expect_ok(tenlode_read(root, name_of(t), TENLODE_I8, values, ranks * columns, NULL, &err));
    for (uint64_t i = 0; i < ranks * columns; i++)
        expect(values[i] == (has_patch && i % columns == 0 ? -1
                             : t % CUTS == NOT_WRITTEN     ? 0
                                                           : value_at(t, i)));
}

static void write_batch(int first, int end)
{
    for (int t = first; t < end; t++)
        expect_ok(tenlode_define(root, name_of(t), TENLODE_I8, 2,
                                 (uint64_t[]){ranks, columns_of(t)}, NULL, &err));
    for (int t = first; t < end; t++) {
        write_tensor(t);
        if (t % 3 == rank)
            expect_tensor(t, 0);
        if (is_patched(t))
            patch_tensor(t);
    }
}

int main(int argc, char **argv)
{
    const int size = start_mpi();
    ranks = (uint64_t)size;
    expect(argc == 3 && size <= MOST_RANKS);
    const int tensors = (int)strtol(argv[2], NULL, 10), batch = tensors / 4;

    /* The second round gets space that holds the bytes of the first. */
    root = tenlode_root(open_unsynced(argv[1], TENLODE_CREATE));
    write_batch(0, batch);
    for (int t = 1; t < batch; t++)
        expect_ok(tenlode_remove(root, name_of(t), &err));
    for (int t = 1; t < tensors - batch; t++)
        write_batch(t, t + 1);
    expect_ok(tenlode_commit(root.file, &err));
    write_batch(tensors - batch, tensors);
    expect_ok(tenlode_close(root.file, &err));

    root = tenlode_root(open_unsynced(argv[1], TENLODE_READ));
    for (int t = rank; t < tensors; t += size)
        expect_tensor(t, is_patched(t));
    expect_ok(tenlode_close(root.file, &err));
    MPI_Finalize();
    return 0;
}
