/*
 * Each rank finds and reads other objects of an HDF5 file, between changes and afterwards. There
 * are so many that libhdf5 writes metadata on the way, which it can only do on all ranks at once.
 *
 * Usage: mpi_alone NAME
 */
#include <string.h>

#include "expect.h"
#include "tenlode/storage.h"

enum { GROUPS = 1500, NAME_SIZE = 32 };

static int ranks;
static tenlode_node root;

static const char *name_of(const char *kind, int number, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "%s%d", kind, number);
    return name;
}

static int32_t number_at(const char *kind, int number)
{
    char name[NAME_SIZE];
    tenlode_node attr;
    int32_t value = -1;
    expect_ok(tenlode_find_attr(root, name_of(kind, number, name), "number", &attr, &err));
    expect_ok(tenlode_read(attr, NULL, TENLODE_I32, &value, 1, NULL, &err));
    return value;
}

/* After each change, one rank looks at an earlier group. */
static void then_look(tenlode_status status, int done)
{
    static int changes;
    expect_ok(status);
    const int number = done ? ++changes * 7 % done : 0;
    if (done && changes % ranks == rank)
        expect(number_at("soft", number) == number);
}

static void make_objects(int32_t number)
{
    char group[NAME_SIZE], name[NAME_SIZE];
    const tenlode_tensor value = {TENLODE_I32, 0, NULL, &number};
    then_look(tenlode_make_group(root, name_of("group", number, group), NULL, &err), number);
    then_look(tenlode_write_attr(root, group, "number", &value, NULL, &err), number);
    then_look(tenlode_link(root, name_of("soft", number, name), group, &err), number);
    then_look(tenlode_link_external(root, name_of("far", number, name), "other.h5", group, &err),
              number);
    then_look(tenlode_write(root, "log", &value,
                            &TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_APPEND), &err),
              number);
}

int main(int argc, char **argv)
{
    ranks = start_mpi();
    expect(argc == 2);

    root = tenlode_root(open_unsynced(argv[1], TENLODE_CREATE));
    for (int32_t number = 0; number < GROUPS; number++)
        make_objects(number);
    expect_ok(tenlode_close(root.file, &err));

    root = tenlode_root(open_unsynced(argv[1], TENLODE_READ));
    for (int number = rank * GROUPS / ranks; number < GROUPS; number += rank + 1) {
        char name[NAME_SIZE];
        expect(number_at("group", number) == number && number_at("soft", number) == number);
        expect(tenlode_find(root, name_of("far", number, name), &(tenlode_node){0}, &err));
        expect(strstr(err.message, "other.h5"));
    }
    expect_ok(tenlode_close(root.file, &err));
    MPI_Finalize();
    return 0;
}
