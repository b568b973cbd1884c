/*
 * driver_filters FROM TO direct|libhdf5 writes chunked tensors of one file into a new one, with
 * other filters. Each line of its input is "PATH NEW_PATH FILTERS", and then for each of those
 * "ID PARAMETERS PARAMETER ...". The first row goes last, so that chunks are also rewritten.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tenlode/storage.h"

#define MOST 8

static tenlode_error err;

static void check(tenlode_status status)
{
    if (status != TENLODE_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(1);
    }
}

static uint32_t take_number(uint32_t most)
{
    uint32_t number;
    if (scanf("%" SCNu32, &number) != 1 || number > most)
        exit(2);
    return number;
}

static void rewrite(tenlode_node from, const char *path, tenlode_node to, const char *new_path,
                    tenlode_write_options options)
{
    tenlode_type *type;
    tenlode_storage *storage;
    check(tenlode_describe_type(from, path, &type, &err));
    check(tenlode_describe_storage(from, path, 0, &storage, &err));
    uint64_t shape[TENLODE_MAX_RANK], row = 1;
    memcpy(shape, storage->shape, storage->rank * sizeof *shape);
    for (uint32_t axis = 1; axis < storage->rank; axis++)
        row *= shape[axis];
    const uint64_t rows = shape[0];
    char *data = malloc((rows * row + 1) * type->size), *fill = data + rows * row * type->size;
    check(tenlode_read_typed(from, path, type, data, rows * row, NULL, NULL, &err));
    check(tenlode_read_fill(from, path, type, fill, NULL, &err));

    tenlode_elements elements = {type, storage->rank, shape, NULL};
    options.chunk = storage->chunk;
    options.fill = storage->has_fill ? fill : NULL;
    check(tenlode_write_typed(to, new_path, &elements, &options, &err));
    for (uint64_t first = 2; first-- > 0;) {
        const tenlode_range part = {first, shape[0] = first ? rows - 1 : 1, 1};
        elements.data = data + first * row * type->size;
        check(tenlode_write_typed(to, new_path, &elements,
                                  &TENLODE_WRITE_OPTIONS(.slice = &part, .slice_rank = 1), &err));
    }
    free(data);
    tenlode_free(storage);
    tenlode_free(type);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const tenlode_open_options options =
        TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC,
                             .backend = strcmp(argv[3], "direct") == 0 ? TENLODE_BACKEND_DIRECT
                                                                       : TENLODE_BACKEND_LIBHDF5);
    tenlode_file *from, *to;
    check(tenlode_open(argv[1], TENLODE_READ, NULL, &from, &err));
    check(tenlode_open(argv[2], TENLODE_REPLACE, &options, &to, &err));
    for (char path[100], new_path[100]; scanf("%99s%99s", path, new_path) == 2;) {
        tenlode_filter filters[MOST];
        uint32_t parameters[MOST][MOST];
        const uint32_t count = take_number(MOST);
        for (uint32_t i = 0; i < count; i++) {
            filters[i] = (tenlode_filter){take_number(UINT16_MAX), 1, 0, parameters[i], NULL};
            filters[i].parameter_count = take_number(MOST);
            for (uint32_t k = 0; k < filters[i].parameter_count; k++)
                parameters[i][k] = take_number(UINT32_MAX);
        }
        rewrite(tenlode_root(from), path, tenlode_root(to), new_path,
                TENLODE_WRITE_OPTIONS(.filters = filters, .filter_count = count));
    }
    check(tenlode_close(to, &err));
    tenlode_discard(from);
    return 0;
}
