/*
 * Random changes to an HDF5 file, between which each rank reads other tensors on its own. Every
 * rank keeps all values in memory too, and rank 0 saves those as expected.npz.
 *
 * Usage: mpi_random NAME SEED CHANGES
 */
#include <string.h>

#include "expect.h"
#include "tenlode/storage.h"

enum { MOST_TENSORS = 4000, MOST_ROWS = 9, MOST_ELEMENTS = 40000, GROUPS = 12, FILL = 7 };

typedef struct tensor {
    char path[32];
    uint64_t shape[2];
    uint16_t *values; /* NULL once it is removed */
} tensor;

static tensor tensors[MOST_TENSORS];
static uint64_t tensor_count, ranks, common_seed, own_seed;
static uint16_t scratch[MOST_ELEMENTS];
static tenlode_node root;

static uint64_t draw(uint64_t *seed, uint64_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % bound;
}

/* The same on every rank. */
static uint64_t pick(uint64_t bound)
{
    return draw(&common_seed, bound);
}

static void check(const tensor *t)
{
    const uint64_t count = t->shape[0] * t->shape[1];
    if (!t->values)
        return;
    expect_ok(tenlode_read(root, t->path, TENLODE_U16, scratch, count, NULL, &err));
    expect(memcmp(scratch, t->values, count * sizeof *scratch) == 0);
}

static void name(tensor *t)
{
    static int names;
    snprintf(t->path, sizeof t->path, "g%d/t%d", pick(3) ? 0 : (int)pick(GROUPS), names++);
}

static void define(tensor *t)
{
    const uint64_t rows = t->shape[0] = 1 + pick(MOST_ROWS);
    const uint64_t columns = t->shape[1] = 1 + pick(pick(3) ? MOST_ELEMENTS / rows : 9);
    const uint64_t kind = pick(24), chunk[] = {1, (columns + 1) / 2};
    const tenlode_write_options options =
        TENLODE_WRITE_OPTIONS(.fill = kind == 0 ? &(uint16_t){FILL} : NULL,
                              .chunk = kind == 1 ? chunk : NULL, .deflate = kind == 2,
                              .fill_time = kind == 3 ? TENLODE_FILL_NEVER : TENLODE_FILL_IF_SET);
    free(t->values);
    expect((t->values = malloc(rows * columns * sizeof *t->values)));
    for (uint64_t i = 0; i < rows * columns; i++)
        t->values[i] = options.fill ? FILL : 0;
    expect_ok(tenlode_define(root, t->path, TENLODE_U16, 2, t->shape, &options, &err));
}

/* Gives a slice new values, and copies them to `out` unless that is NULL. */
static void change_values(tensor *t, const tenlode_range *slice, uint16_t *out)
{
    uint16_t value = (uint16_t)pick(UINT16_MAX);
    for (uint64_t i = 0; i < slice[0].count; i++) {
        uint16_t *row = t->values + (slice[0].start + i * slice[0].step) * t->shape[1];
        for (uint64_t j = 0; j < slice[1].count; j++) {
            row[slice[1].start + j * slice[1].step] = ++value;
            if (out)
                *out++ = value;
        }
    }
}

/* The slices are uneven, and may be empty. Most cover the tensor. */
static void write_slices(tensor *t)
{
    const uint64_t axis = pick(2), extent = t->shape[axis], kind = pick(8);
    tenlode_range own[2] = {0};
    for (uint64_t r = 0, start = 0; r < ranks; r++) {
        tenlode_range slice[] = {{0, t->shape[0], 1}, {0, t->shape[1], 1}};
        const uint64_t count = r + 1 == ranks ? extent - start : pick(extent - start + 1);
        slice[axis] = (tenlode_range){start, kind == 0 ? count / 2 : count, 1};
        if (kind == 1 && extent >= ranks)
            slice[axis] = (tenlode_range){r, (extent - r + ranks - 1) / ranks, ranks};
        start += count;
        change_values(t, slice, r == (uint64_t)rank ? scratch : NULL);
        if (r == (uint64_t)rank)
            memcpy(own, slice, sizeof own);
    }
    const tenlode_tensor part = {TENLODE_U16, 2, (uint64_t[]){own[0].count, own[1].count}, scratch};
    expect_ok(tenlode_write(root, t->path, &part,
                            &TENLODE_WRITE_OPTIONS(.slice = own, .slice_rank = 2), &err));
}

static void change_old(tensor *t)
{
    const uint64_t kind = pick(20);
    if (kind == 0) {
        expect_ok(tenlode_remove(root, t->path, &err));
        free(t->values);
        t->values = NULL;
    } else if (kind == 1) {
        const tensor old = *t;
        name(t);
        expect_ok(tenlode_move(root, old.path, t->path, &err));
    } else if (kind == 2) {
        define(t);
    } else if (kind < 6) {
        expect_ok(tenlode_write_attr_text(root, t->path, "unit", "m", NULL, &err));
    } else {
        write_slices(t);
    }
}

static void change(const char *file)
{
    const uint64_t kind = pick(300);
    tensor *t = &tensors[tensor_count];
    if (!tensor_count || kind < 180) {
        name(&tensors[tensor_count++]);
        define(t);
        if (pick(8))
            write_slices(t);
    } else if (kind < 297) {
        t = &tensors[pick(tensor_count)];
        if (t->values)
            change_old(t);
    } else if (kind < 299) {
        expect_ok(tenlode_commit(root.file, &err));
    } else {
        expect_ok(tenlode_close(root.file, &err));
        root = tenlode_root(open_unsynced(file, TENLODE_UPDATE));
    }
}

/* Now and then so many that this rank closes the tensors which the others still have open. */
static void read_alone(void)
{
    for (uint64_t left = draw(&own_seed, 30) ? !draw(&own_seed, 3) : 20; left; left--)
        check(&tensors[draw(&own_seed, 2) ? draw(&own_seed, tensor_count) : tensor_count - 1]);
}

static void save_expected(void)
{
    tenlode_file *file = NULL;
    expect_ok(tenlode_open("expected.npz", TENLODE_CREATE,
                           &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC), &file, &err));
    for (const tensor *t = tensors; t < tensors + tensor_count; t++)
        if (t->values)
            expect_ok(tenlode_write(tenlode_root(file), t->path,
                                    &(tenlode_tensor){TENLODE_U16, 2, t->shape, t->values}, NULL,
                                    &err));
    expect_ok(tenlode_close(file, &err));
}

int main(int argc, char **argv)
{
    ranks = (uint64_t)start_mpi();
    expect(argc == 4);
    common_seed = strtoull(argv[2], NULL, 10);
    own_seed = 77 * common_seed + (uint64_t)rank;
    const uint64_t changes = strtoull(argv[3], NULL, 10);
    expect(changes <= MOST_TENSORS);

    root = tenlode_root(open_unsynced(argv[1], TENLODE_CREATE));
    for (uint64_t i = 0; i < changes; i++) {
        change(argv[1]);
        read_alone();
    }
    expect_ok(tenlode_close(root.file, &err));
    if (rank == 0)
        save_expected();
    MPI_Finalize();
    return 0;
}
