/* write_hdf5_seeds FOLDER: the seeds that h5py cannot write: each codec, and references of 1.12. */
#include <stdio.h>
#include <stdlib.h>

#include "base/checked.h"
#include "tenlode/types.h"

static tenlode_error error;

static void must(tenlode_status status)
{
    if (status != TENLODE_OK) {
        (void)fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static tenlode_node create(const char *folder, const char *name, const char *filter)
{
    char path[4096];
    int16_t values[3][40];
    tenlode_file *file = NULL;

    for (int i = 0; i < 3 * 40; i++)
        values[i / 40][i % 40] = (int16_t)(i / 7);
    (void)snprintf(path, sizeof path, "%s/%s.h5", folder, name);
    must(tenlode_open(path, TENLODE_REPLACE, &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC),
                      &file, &error));
    must(tenlode_write(
        tenlode_root(file), "x", &(tenlode_tensor){TENLODE_I16, 2, (uint64_t[]){3, 40}, values},
        &TENLODE_WRITE_OPTIONS(.filter = filter, .chunk = (uint64_t[]){2, 40}), &error));
    return tenlode_root(file);
}

static void write_references(tenlode_node root)
{
    const tenlode_span spans[] = {{0, 2, 2, 1}, {1, 5, 3, 2}};
    tenlode_reference references[4] = {{.node = root}};
    tenlode_type *any = NULL;

    must(tenlode_write_attr_text(root, "x", "unit", "m", NULL, &error));
    must(tenlode_find_attr(root, "x", "unit", &references[1].node, &error));
    must(tenlode_find(root, "x", &references[2].node, &error));
    references[2].region = &(tenlode_region){TENLODE_REGION_SLABS, 2, 1, NULL, spans};
    must(tenlode_type_make(&TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_REFERENCE,
                                              .reference_form = TENLODE_REFERENCE_ANY),
                           &any, &error));
    must(tenlode_write_typed(
        root, "r", &(tenlode_elements){tenlode_reference_type(), 1, (uint64_t[]){4}, references},
        &TENLODE_WRITE_OPTIONS(.stored_type = any), &error));
    tenlode_free(any);
    must(tenlode_close(root.file, &error));
}

int main(int argc, char **argv)
{
    static const char *const filters[] = {"lzf", "zstd", "lz4", "blosc", "bitshuffle", "bzip2"};

    if (argc != 2)
        return 2;
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        must(tenlode_close(create(argv[1], filters[i], filters[i]).file, &error));
    write_references(create(argv[1], "new_references", NULL));
    return 0;
}
