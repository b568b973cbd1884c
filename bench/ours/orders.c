/*
 * Reads the int32 tensor "x" in an order that its storage may not favour, and prints its sum.
 *
 * ours_orders FILE blocks MIB: in row-major blocks, with that budget for them and for the caches.
 * ours_orders FILE rows MIB: a row at a time, from the last to the first.
 * ours_orders FILE whole MIB: in one call.
 * ours_orders FILE steps MIB: of each step, from the last to the first.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "tenlode/blocks.h"

static int64_t sum;

static void add(const int32_t *values, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        sum += values[i];
}

static void read_blocks(tenlode_node root, uint64_t memory)
{
    tenlode_blocks *reader;
    const tenlode_block *block;
    check(tenlode_blocks_open(
        root, "x", &TENLODE_BLOCKS_OPTIONS(.dtype = TENLODE_I32, .memory = memory), &reader, &err));
    do {
        check(tenlode_blocks_next(reader, &block, &err));
        add(block->elements, block->count);
    } while (block->left);
    tenlode_blocks_close(reader);
}

static void read_backwards(tenlode_node root, bool is_by_row)
{
    tenlode_info info;
    check(tenlode_describe(root, "x", &info, &err));
    const uint64_t rows = is_by_row ? 1 : info.shape[0];
    const uint64_t count = info.count / info.shape[0] * rows;
    int32_t *values = malloc(count * sizeof *values);
    if (!values)
        exit(1);
    for (uint64_t end = info.shape[0]; end > 0; end -= rows) {
        const tenlode_range slice = {end - rows, rows, 1};
        check(tenlode_read(root, "x", TENLODE_I32, values, count,
                           &TENLODE_READ_OPTIONS(.slice = &slice, .slice_rank = 1), &err));
        add(values, count);
    }
    free(values);
}

static void read_steps(tenlode_file *file)
{
    uint64_t count;
    check(tenlode_step_count(file, &count, &err));
    for (uint64_t step = count; step-- > 0;) {
        check(tenlode_step_seek(file, step, &err));
        read_backwards(tenlode_root(file), false);
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const uint64_t memory = strtoull(argv[3], NULL, 10) << 20;
    tenlode_file *file;
    check(tenlode_open(argv[1], TENLODE_READ, &TENLODE_OPEN_OPTIONS(.cache_memory = memory), &file,
                       &err));
    if (strcmp(argv[2], "blocks") == 0)
        read_blocks(tenlode_root(file), memory);
    else if (strcmp(argv[2], "steps") == 0)
        read_steps(file);
    else
        read_backwards(tenlode_root(file), strcmp(argv[2], "rows") == 0);
    printf("%" PRId64 "\n", sum);
    tenlode_discard(file);
    return 0;
}
