/*
 * Slices that cover a tensor, or do not, where the library takes shortcuts. What no rank wrote must
 * read as zeros, and a buffer must be free again once its call returns.
 *
 * Usage: mpi_coverage NAME
 */
#include <glob.h>
#include <string.h>

#include "expect.h"
#include "tenlode/storage.h"

enum { ROW = 64, LARGE = 1 << 20 };

static uint64_t ranks;
static int32_t values[LARGE];

static void define(tenlode_node root, const char *path, uint64_t columns)
{
    expect_ok(tenlode_define(root, path, TENLODE_I32, 2, (uint64_t[]){ranks, columns}, NULL, &err));
}

/* Writes rank + 1 to a part of this rank's row, and then spoils the buffer. */
static void write_row(tenlode_node root, const char *path, uint64_t start, uint64_t count)
{
    const tenlode_range box[] = {{(uint64_t)rank, 1, 1}, {start, count, 1}};
    for (uint64_t i = 0; i < count; i++)
        values[i] = rank + 1;
    expect_ok(tenlode_write(root, path, &(tenlode_tensor){TENLODE_I32, 1, &count, values},
                            &TENLODE_WRITE_OPTIONS(.slice = box, .slice_rank = 2), &err));
    memset(values, 0xff, count * sizeof *values);
}

/* The first `rows` rows start with `written` elements, and all else is zero. */
static void expect_rows(tenlode_node root, const char *path, uint64_t columns, uint64_t rows,
                        uint64_t written)
{
    for (uint64_t row = 0; row < ranks; row++) {
        const tenlode_range slice = {row, 1, 1};
        expect_ok(tenlode_read(root, path, TENLODE_I32, values, columns,
                               &TENLODE_READ_OPTIONS(.slice = &slice, .slice_rank = 1), &err));
        for (uint64_t i = 0; i < columns; i++)
            expect(values[i] == (row < rows && i < written ? (int32_t)row + 1 : 0));
    }
}

/* After a MiB of small tensors, ranks on one machine hold the next ones in shared memory. */
static tenlode_file *open_new(const char *name, int is_busy)
{
    tenlode_file *file = open_unsynced(name, TENLODE_REPLACE);
    const uint64_t columns = 16384 / ranks;
    for (char path[] = "a"; is_busy && path[0] < 'a' + 18; path[0]++) {
        define(tenlode_root(file), path, columns);
        write_row(tenlode_root(file), path, 0, columns);
        expect_rows(tenlode_root(file), path, columns, ranks, columns);
    }
    return file;
}

/* Leaves space with old bytes, which the next tensors of an HDF5 file get. */
static void soil(tenlode_node root)
{
    define(root, "old", 128 * ROW);
    write_row(root, "old", 0, 128 * ROW);
    define(root, "after", 64 * ROW);
    expect_ok(tenlode_remove(root, "old", &err));
}

static void reuse_space(const char *name, int is_busy)
{
    tenlode_file *file = open_new(name, is_busy);
    tenlode_node root = tenlode_root(file);
    soil(root);
    const char *const paths[] = {"covered", "half", "twice", "read", "gone", "waiting", "overlap"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        define(root, paths[i], 8 * ROW);
    write_row(root, "covered", 0, 8 * ROW);
    write_row(root, "half", 0, 4 * ROW);
    const tenlode_range first_row = {0, 1, 1};
    for (int i = 0; i < 8 * ROW; i++)
        values[i] = 1;
    expect_ok(tenlode_write(root, "overlap",
                            &(tenlode_tensor){TENLODE_I32, 2, (uint64_t[]){1, 8 * ROW}, values},
                            &TENLODE_WRITE_OPTIONS(.slice = &first_row, .slice_rank = 1), &err));
    write_row(root, "twice", 0, ROW);
    write_row(root, "twice", ROW, 7 * ROW);
    if (rank == 1)
        expect_rows(root, "read", 8 * ROW, 0, 0);
    write_row(root, "read", 0, ROW);
    expect_ok(tenlode_remove(root, "gone", &err));
    define(root, "successor", 8 * ROW);
    write_row(root, "successor", 0, 8 * ROW);
    define(root, "untouched", ROW);
    write_row(root, "untouched", 0, ROW);
    define(root, "untouched", 8 * ROW); /* replaces it */
    expect_ok(tenlode_link(root, "link", "nowhere", &err));
    define(root, "link", ROW);
    expect_ok(tenlode_close(file, &err));

    root = tenlode_root(file = open_unsynced(name, TENLODE_READ));
    expect_rows(root, "covered", 8 * ROW, ranks, 8 * ROW);
    expect_rows(root, "half", 8 * ROW, ranks, 4 * ROW);
    expect_rows(root, "overlap", 8 * ROW, 1, 8 * ROW);
    expect_rows(root, "twice", 8 * ROW, ranks, 8 * ROW);
    expect_rows(root, "read", 8 * ROW, ranks, ROW);
    expect_rows(root, "successor", 8 * ROW, ranks, 8 * ROW);
    expect_rows(root, "waiting", 8 * ROW, 0, 0);
    expect_rows(root, "untouched", 8 * ROW, 0, 0);
    expect_rows(root, "link", ROW, 0, 0);
    expect(tenlode_find(root, "nowhere", &(tenlode_node){0}, &err) == TENLODE_ERR_NOT_FOUND);
    expect_ok(tenlode_close(file, &err));
}

static void discard_changes(const char *name, int is_busy)
{
    tenlode_file *file = open_new(name, is_busy);
    tenlode_node root = tenlode_root(file);
    expect_ok(tenlode_commit(file, &err));
    soil(root);
    define(root, "held", 8 * ROW);
    write_row(root, "held", 0, 8 * ROW);
    define(root, "blank", 8 * ROW);
    tenlode_discard(file);

    root = tenlode_root(file = open_unsynced(name, TENLODE_READ));
    expect_rows(root, "held", 8 * ROW, ranks, 8 * ROW);
    expect_rows(root, "blank", 8 * ROW, 0, 0);
    expect_ok(tenlode_close(file, &err));
}

static void mix_up_names(const char *name, int is_busy)
{
    tenlode_file *file = open_new(name, is_busy);
    const tenlode_node root = tenlode_root(file);
    define(root, "small", ROW);
    define(root, "twin", ROW);
    define(root, "larger", 8 * ROW);
    const tenlode_range box[] = {{(uint64_t)rank, 1, 1}, {0, ROW, 1}};
    for (int i = 0; i < 2; i++) {
        const char *other = i ? "twin" : "larger";
        expect(tenlode_write(root, rank ? other : "small",
                             &(tenlode_tensor){TENLODE_I32, 1, &box[1].count, values},
                             &TENLODE_WRITE_OPTIONS(.slice = box, .slice_rank = 2),
                             &err) == TENLODE_ERR_ARGUMENT);
        expect(strstr(err.message, "different names"));
    }
    expect_ok(tenlode_commit(file, &err));
    expect(tenlode_define(root, rank ? "new" : "twin", TENLODE_I32, 0, NULL, NULL, &err) ==
           TENLODE_ERR_ARGUMENT);
    write_row(root, "small", 0, ROW);
    expect_rows(root, "small", ROW, ranks, ROW);
    expect_rows(root, "twin", ROW, 0, 0);
    expect_ok(tenlode_close(file, &err));
}

static void hold_tensors(const char *name, int is_busy)
{
    reuse_space(name, is_busy);
    discard_changes(name, is_busy);
    mix_up_names(name, is_busy);
}

static int count_shared_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    expect(maps);
    for (char line[4096]; fgets(line, sizeof line, maps);)
        count += strstr(line, " rw-s ") != NULL;
    fclose(maps);
    return count;
}

static void discard_new_file(void)
{
    glob_t hidden;
    tenlode_discard(open_new("unwanted.h5", 1));
    expect(glob(".tenlode-*", 0, NULL, &hidden) == GLOB_NOMATCH);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* A file from one process has a compact tensor, and two without space at which one rank looks. */
static void update_unwritten(const char *name)
{
    tenlode_file *file = NULL;
    if (rank == 0) {
        expect_ok(tenlode_open(name, TENLODE_REPLACE, NULL, &file, &err));
        define(tenlode_root(file), "plain", 8 * ROW);
        expect_ok(tenlode_define(tenlode_root(file), "compact", TENLODE_I32, 2,
                                 (uint64_t[]){ranks, 5},
                                 &TENLODE_WRITE_OPTIONS(.layout = TENLODE_LAYOUT_COMPACT), &err));
        expect_ok(tenlode_define(tenlode_root(file), "chunked", TENLODE_I32, 2,
                                 (uint64_t[]){ranks, ROW},
                                 &TENLODE_WRITE_OPTIONS(.chunk = (uint64_t[]){1, ROW}), &err));
        expect_ok(tenlode_close(file, &err));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    tenlode_node root = tenlode_root(file = open_unsynced(name, TENLODE_UPDATE));
    if (rank == 1) {
        expect_rows(root, "plain", 8 * ROW, 0, 0);
        expect_rows(root, "chunked", ROW, 0, 0);
    }
    define(root, "new", 8 * ROW);
    write_row(root, "new", 0, 8 * ROW);
    write_row(root, "plain", 0, ROW);
    write_row(root, "compact", 0, 2);
    write_row(root, "compact", 1, 2);
    expect_rows(root, "compact", 5, ranks, 3);
    expect_ok(tenlode_close(file, &err));

    root = tenlode_root(file = open_unsynced(name, TENLODE_READ));
    expect_rows(root, "new", 8 * ROW, ranks, 8 * ROW);
    expect_rows(root, "plain", 8 * ROW, ranks, ROW);
    expect_rows(root, "compact", 5, ranks, 3);
    expect_rows(root, "chunked", ROW, 0, 0);
    expect_ok(tenlode_close(file, &err));
}

/* One process has written the first of ranks + 2 rows. The ranks write half of the next ones. */
static void update_some_chunks(const char *name)
{
    tenlode_file *file = NULL;
    const uint64_t shape[] = {ranks + 2, ROW}, half = ROW / 2;
    for (int i = 0; i < ROW; i++)
        values[i] = 100;
    if (rank == 0) {
        expect_ok(tenlode_open(name, TENLODE_REPLACE, NULL, &file, &err));
        const int32_t fill = -1;
        expect_ok(tenlode_define(
            tenlode_root(file), "x", TENLODE_I32, 2, shape,
            &TENLODE_WRITE_OPTIONS(.chunk = (uint64_t[]){1, ROW}, .fill = &fill), &err));
        expect_ok(tenlode_write(
            tenlode_root(file), "x", &(tenlode_tensor){TENLODE_I32, 1, &shape[1], values},
            &TENLODE_WRITE_OPTIONS(.slice = &(tenlode_range){0, 1, 1}, .slice_rank = 1), &err));
        expect_ok(tenlode_close(file, &err));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    file = open_unsynced(name, TENLODE_UPDATE);
    const tenlode_range box[] = {{(uint64_t)rank + 1, 1, 1}, {0, half, 1}};
    for (int i = 0; i < ROW; i++)
        values[i] = rank + 1;
    expect_ok(tenlode_write(tenlode_root(file), "x",
                            &(tenlode_tensor){TENLODE_I32, 1, &half, values},
                            &TENLODE_WRITE_OPTIONS(.slice = box, .slice_rank = 2), &err));
    expect_ok(tenlode_close(file, &err));

    file = open_unsynced(name, TENLODE_READ);
    expect_ok(
        tenlode_read(tenlode_root(file), "x", TENLODE_I32, values, shape[0] * ROW, NULL, &err));
    for (uint64_t i = 0; i < shape[0] * ROW; i++) {
        const uint64_t row = i / ROW;
        expect(values[i] == (row == 0 ? 100 : row <= ranks && i % ROW < half ? (int32_t)row : -1));
    }
    expect_ok(tenlode_close(file, &err));
}

/* h5py has made it. It has old bytes in its free space, and a tensor that was never written. */
static void update_soiled(const char *name)
{
    tenlode_file *file = open_unsynced(name, TENLODE_UPDATE);
    if (rank == 1)
        expect_rows(tenlode_root(file), "never", 8 * ROW, 0, 0);
    expect_ok(tenlode_close(file, &err));
}

/* A rank has read the old values through another name. */
static void rewrite_compressed(const char *name)
{
    tenlode_file *file = open_unsynced(name, TENLODE_REPLACE);
    const tenlode_node root = tenlode_root(file);
    expect_ok(tenlode_define(root, "x", TENLODE_I32, 2, (uint64_t[]){ranks, ROW},
                             &TENLODE_WRITE_OPTIONS(.deflate = 1), &err));
    expect_ok(tenlode_link_hard(root, "alias", root, "x", &err));
    for (uint64_t count = 1; count < 4; count++) {
        write_row(root, "x", 0, count);
        if (rank == 1)
            expect_rows(root, "alias", ROW, ranks, count);
    }
    expect_ok(tenlode_close(file, &err));
}

static int close_at_last(MPI_Comm self, int key, void *file, void *unused)
{
    (void)self, (void)key, (void)unused;
    expect_ok(tenlode_close(*(tenlode_file **)file, &err));
    return MPI_SUCCESS;
}

/* MPI_Finalize() finds three files open. One has lost its communicator, and we close one then. */
static void forget_to_close(void)
{
    tenlode_open_options options = TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC);
    tenlode_file *unpublished = NULL, *file = open_new("forgotten.h5", 1), *last = NULL;
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_at_last, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)&last);
    last = open_new("last.h5", 1);
    MPI_Comm ours;
    MPI_Comm_dup(MPI_COMM_WORLD, &ours);
    tenlode_use_mpi(&options, ours);
    expect_ok(tenlode_open("unwanted.h5", TENLODE_CREATE, &options, &unpublished, &err));
    MPI_Comm_free(&ours);
    expect_ok(tenlode_commit(file, &err));
    soil(tenlode_root(file));
    define(tenlode_root(file), "held", 8 * ROW);
    write_row(tenlode_root(file), "held", 0, 8 * ROW);
    MPI_Finalize();

    tenlode_discard(unpublished);
    expect(tenlode_close(file, &err) == TENLODE_ERR_IO && strstr(err.message, "MPI_Finalize"));
    expect_ok(tenlode_open("forgotten.h5", TENLODE_READ, NULL, &file, &err));
    expect_rows(tenlode_root(file), "held", 8 * ROW, ranks, 8 * ROW);
    tenlode_discard(file);
    expect_ok(tenlode_open("last.h5", TENLODE_READ, NULL, &file, &err));
    expect_rows(tenlode_root(file), "r", 16384 / ranks, ranks, 16384 / ranks);
    tenlode_discard(file);
}

static void large_blocks(const char *name, int has_steps)
{
    tenlode_file *file = open_unsynced(name, TENLODE_REPLACE);
    tenlode_node root = tenlode_root(file);
    define(root, "all", LARGE);
    write_row(root, "all", 0, LARGE);
    define(root, "empty", LARGE);
    write_row(root, "empty", 0, rank == 0 ? LARGE : 0);
    /* ADIOS2 lets a rank that has nothing leave the call out. */
    define(root, "left out", LARGE);
    if (rank == 0 || !has_steps)
        write_row(root, "left out", 0, rank == 0 ? LARGE : 0);
    expect_ok(tenlode_close(file, &err));

    root = tenlode_root(file = open_unsynced(name, TENLODE_READ));
    expect_rows(root, "all", LARGE, ranks, LARGE);
    expect_rows(root, "empty", LARGE, 1, LARGE);
    expect_rows(root, "left out", LARGE, 1, LARGE);
    expect_ok(tenlode_close(file, &err));
}

int main(int argc, char **argv)
{
    ranks = (uint64_t)start_mpi();
    expect(argc == 2);
    const int has_steps = tenlode_format_for_name(argv[1]) != TENLODE_FORMAT_HDF5;
    if (!has_steps) {
        hold_tensors(argv[1], 0);
        const int mappings = count_shared_mappings();
        hold_tensors(argv[1], 1);
        expect(count_shared_mappings() == mappings);
        discard_new_file();
        update_unwritten(argv[1]);
        update_some_chunks(argv[1]);
        update_soiled("soiled_0.h5");
        update_soiled("soiled_512.h5");
        rewrite_compressed(argv[1]);
    }
    large_blocks(argv[1], has_steps);
    if (has_steps)
        MPI_Finalize();
    else
        forget_to_close();
    return 0;
}
