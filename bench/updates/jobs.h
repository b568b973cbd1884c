/* The calls of jobs.c and slices.c, which ours.c and libhdf5.c supply. A failure ends the run. */
#ifndef BENCH_UPDATES_JOBS_H
#define BENCH_UPDATES_JOBS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { JOB_READ, JOB_CREATE, JOB_UPDATE } job_mode;

/* A matrix of int32. One without rows can grow, and one without a chunk shape is contiguous. */
typedef struct job_matrix {
    uint64_t shape[2];
    uint64_t chunk[2];
    uint32_t deflate;
} job_matrix;

/* One file is open at a time. Neither side syncs. */
void job_open(const char *name, job_mode mode);
void job_commit(void);
void job_close(void);

/* Matrices stay open in numbered slots until the file is closed. */
#define JOB_SLOTS 512
void job_define(uint32_t slot, const char *path, const job_matrix *matrix);
void job_find(uint32_t slot, const char *path);
void job_write_rows(uint32_t slot, uint64_t first, uint64_t rows, uint64_t width,
                    const int32_t *values);
void job_read_row(uint32_t slot, uint64_t row, uint64_t width, int32_t *values);
void job_append_row(uint32_t slot, uint64_t row, uint64_t width, const int32_t *values);

typedef struct job_box {
    uint64_t start[2];
    uint64_t count[2];
} job_box;

void job_write_box(uint32_t slot, const job_box *box, const int32_t *values);
void job_read_box(uint32_t slot, const job_box *box, int32_t *values);
void job_read_points(uint32_t slot, uint64_t count, const uint64_t *rows, const uint64_t *columns,
                     int32_t *values);
/* The rows rise. */
void job_read_listed(uint32_t slot, uint64_t count, const uint64_t *rows, uint64_t width,
                     int32_t *values);

/* Scalars, and attributes of the root. */
void job_put(const char *path, int32_t value, bool replaces);
int32_t job_get(const char *path);
void job_remove(const char *path);
void job_put_attr(const char *name, int32_t value);

/* Writes a new min-max file, with a commit after each run. */
void job_record(const char *name, uint32_t runs, uint32_t operators);

#endif
