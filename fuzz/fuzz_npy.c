/* The .npy parser. What it accepts is read whole, and written to a new .npy file. */
#include <stdio.h>
#include <stdlib.h>

#include "tenlode/tenlode.h"

static void read_value(tenlode_node node)
{
    tenlode_info info;
    tenlode_texts *texts = NULL;
    const tenlode_range every_other = {0, TENLODE_TO_END, 2};

    if (tenlode_describe(node, NULL, &info, NULL) != TENLODE_OK)
        abort();
    const tenlode_read_options options =
        TENLODE_READ_OPTIONS(.slice = &every_other, .slice_rank = info.rank > 0);
    if (tenlode_read_texts(node, NULL, &options, &texts, NULL) == TENLODE_OK)
        tenlode_free(texts);

    /* The file holds every element, so there are no more of them than it has bytes. */
    double *numbers = malloc(2 * sizeof *numbers * info.count + 1);
    const tenlode_status status =
        tenlode_read(node, NULL, TENLODE_C128, numbers, info.count, NULL, NULL);
    free(numbers);
    if (status == TENLODE_ERR_SHAPE)
        abort();

    tenlode_walk *walk = NULL;
    const tenlode_entry *field = NULL;
    if (tenlode_walk_open(node, NULL, TENLODE_WALK_FIELDS, &walk, NULL) != TENLODE_OK)
        return;
    while (tenlode_walk_next(walk, &field, NULL) == TENLODE_OK && field)
        read_value(field->node);
    tenlode_walk_close(walk);
}

/* Whatever we write, we must be able to read. */
static void write_again(tenlode_node node)
{
    char name[] = P_tmpdir "/fuzz_npy_XXXXXX.npy";
    tenlode_file *file = NULL;

    FILE *claim = fdopen(mkstemps(name, 4), "w");
    if (!claim || fclose(claim) != 0 ||
        tenlode_open(name, TENLODE_REPLACE, &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC),
                     &file, NULL) != TENLODE_OK)
        abort();
    if (tenlode_copy(node, NULL, tenlode_root(file), "copy", NULL, NULL) == TENLODE_OK &&
        tenlode_commit(file, NULL) == TENLODE_OK) {
        tenlode_discard(file);
        if (tenlode_open(name, TENLODE_READ, NULL, &file, NULL) != TENLODE_OK ||
            tenlode_verify(tenlode_root(file), "data", NULL) != TENLODE_OK)
            abort();
    }
    tenlode_discard(file);
    (void)remove(name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const tenlode_open_options options =
        TENLODE_OPEN_OPTIONS(.threads = 1, .format = TENLODE_FORMAT_NPY, .image = data,
                             .size = size);
    tenlode_file *file = NULL;
    tenlode_node node;

    if (size == 0 || tenlode_open("input", TENLODE_READ, &options, &file, NULL) != TENLODE_OK)
        return 0;
    if (tenlode_find(tenlode_root(file), "data", &node, NULL) != TENLODE_OK)
        abort();
    read_value(node);
    write_again(node);
    tenlode_discard(file);
    return 0;
}
