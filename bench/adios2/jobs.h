/* What ours.c and bare.c each do. Any failure ends the program. */
#ifndef TENLODE_BENCH_ADIOS2_JOBS_H
#define TENLODE_BENCH_ADIOS2_JOBS_H

#include <stdbool.h>
#include <stddef.h>

enum { ATTR_COUNT = 100, NAME_SIZE = 16 };

/* "/data/a0" and so on: attributes of the group "/data". */
extern char attr_paths[ATTR_COUNT][NAME_SIZE];
#define GROUP_PATH "/data"
#define TENSOR_PATH "/data/x"

void open_folder(const char *name, bool writes);
void close_folder(void);
void write_step(const double *tensor, size_t size, const double *attrs, size_t attr_count);
void read_step(double *tensor, size_t size, double *attrs, size_t attr_count);

#endif
