/*
 * A slice that follows the definition of its tensor takes a short way through the checks. It must
 * give what any other slice does. Each tensor has a row of four for each of two ranks.
 *
 * Usage: mpi_defined NAME
 */
#include <string.h>

#include "expect.h"
#include "tenlode/storage.h"

static tenlode_node root;
static const uint64_t shape[] = {2, 4};

static void define(const char *path, const tenlode_write_options *options)
{
    expect_ok(tenlode_define(root, path, TENLODE_I32, 2, shape, options, &err));
}

/* Element i of the tensor becomes 100 * (i + 1). The values have `rows` rows. */
static tenlode_status write_part(tenlode_node at, const char *path, uint64_t rows,
                                 tenlode_range columns, tenlode_cast_rule rule)
{
    const tenlode_range box[] = {{(uint64_t)rank, 1, 1}, columns};
    int32_t values[4];
    for (int i = 0; i < 4; i++)
        values[i] = 100 * (4 * rank + i + 1);
    const tenlode_tensor part = {TENLODE_I32, 2, (uint64_t[]){rows, 4 / rows}, values};
    return tenlode_write(at, path, &part,
                         &TENLODE_WRITE_OPTIONS(.slice = box, .slice_rank = 2, .cast = rule), &err);
}

static tenlode_status write_row(const char *path)
{
    return write_part(root, path, 1, (tenlode_range){0, TENLODE_TO_END, 0}, 0);
}

static void expect_values(const char *path, int32_t largest)
{
    int32_t values[8];
    expect_ok(tenlode_read(root, path, TENLODE_I32, values, 8, NULL, &err));
    for (int i = 0; i < 8; i++)
        expect(values[i] == (100 * (i + 1) < largest ? 100 * (i + 1) : largest));
}

static void refuse_wrong_slices(void)
{
    const tenlode_range all = {0, 4, 1};
    define("checked", NULL);
    expect(write_part(root, "checked", 1, (tenlode_range){1, 4, 1}, 0) == TENLODE_ERR_SHAPE);
    expect(write_part(root, "checked", 1, (tenlode_range){0, 3, 1}, 0) == TENLODE_ERR_SHAPE);
    expect(write_part(root, "checked", 2, all, 0) == TENLODE_ERR_SHAPE);
    expect(write_part(root, "checked", 1, all, (tenlode_cast_rule)99) == TENLODE_ERR_ARGUMENT);
    expect(write_row("check") == TENLODE_ERR_NOT_FOUND);
    expect_ok(write_row("checked"));

    define("removed", NULL);
    expect_ok(tenlode_remove(root, "removed", &err));
    expect(write_row("removed") == TENLODE_ERR_NOT_FOUND);

    define("shrunk", NULL);
    const tenlode_elements smaller = {tenlode_type_of(TENLODE_I32), 2, (uint64_t[]){2, 3}, NULL};
    expect_ok(tenlode_write_typed(root, "shrunk", &smaller, NULL, &err));
    expect(write_row("shrunk") == TENLODE_ERR_SHAPE);
}

static void convert_values(void)
{
    define("swapped", &TENLODE_WRITE_OPTIONS(.byte_order = TENLODE_BIG_ENDIAN));
    expect_ok(write_row("swapped"));

    define("narrow", &TENLODE_WRITE_OPTIONS(.stored_dtype = TENLODE_U8));
    expect(write_row("narrow") == TENLODE_ERR_RANGE && strstr(err.message, "/narrow"));
    expect_ok(write_part(root, "narrow", 1, (tenlode_range){0, 4, 1}, TENLODE_CAST_SATURATE));

    expect_ok(tenlode_define(root, "wide", TENLODE_F64, 2, shape, NULL, &err));
    expect_ok(write_row("wide"));
}

static void find_the_right_tensor(void)
{
    tenlode_node group;
    expect_ok(tenlode_make_group(root, "g", &group, &err));
    define("g/x", NULL);
    define("x", NULL);
    expect_ok(write_part(group, "x", 1, (tenlode_range){0, 4, 1}, 0));

    define("g/noted", NULL);
    expect_ok(tenlode_write_attr_text(root, "x", "unit", "m", NULL, &err));
    expect_ok(write_part(group, "noted", 1, (tenlode_range){0, 4, 1}, 0));
}

int main(int argc, char **argv)
{
    expect(start_mpi() == 2 && argc == 2);
    const int has_links = tenlode_format_for_name(argv[1]) == TENLODE_FORMAT_HDF5;
    root = tenlode_root(open_unsynced(argv[1], TENLODE_CREATE));
    refuse_wrong_slices();
    convert_values();
    find_the_right_tensor();
    if (has_links) {
        expect_ok(tenlode_link(root, "link", "g", &err));
        define("link/y", NULL);
        expect_ok(write_row("link/y"));
        expect_values("g/y", 800);
    }
    expect_ok(tenlode_close(root.file, &err));

    root = tenlode_root(open_unsynced(argv[1], TENLODE_READ));
    const char *const whole[] = {"checked", "swapped", "wide", "g/x", "g/noted"};
    for (size_t i = 0; i < sizeof whole / sizeof *whole; i++)
        expect_values(whole[i], 800);
    expect_values("narrow", 255);
    expect_values("x", 0);
    expect_ok(tenlode_close(root.file, &err));
    MPI_Finalize();
    return 0;
}
