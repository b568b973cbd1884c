/* Reads a raw min-max file for the peers of `minmax merge`. It trusts the file. */
#ifndef TENLODE_BENCH_RAW_MINMAX_H
#define TENLODE_BENCH_RAW_MINMAX_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct raw_entry {
    uint32_t model;
    uint32_t subgraph;
    uint32_t index;
    float pair[2];
} raw_entry;

static inline void read_exactly(FILE *file, void *dst, size_t size)
{
    if (!file || fread(dst, size, 1, file) != 1)
        exit(1);
}

static inline uint32_t read_run_count(FILE *file)
{
    uint32_t header[3];
    read_exactly(file, header, sizeof header);
    return header[2];
}

/* The runs that are measured have no inputs. */
static inline uint32_t read_op_count(FILE *file)
{
    uint32_t counts[2];
    read_exactly(file, counts, sizeof counts);
    return counts[0];
}

#endif
