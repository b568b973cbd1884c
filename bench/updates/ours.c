/* tenlode's side of jobs.h. */
#include <stdio.h>
#include <stdlib.h>

#include <tenlode/minmax.h>
#include <tenlode/tenlode.h>

#include "../check.h"
#include "jobs.h"

#define OPTIONS (&TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC))

static tenlode_file *file;
static tenlode_node slots[JOB_SLOTS];

void job_open(const char *name, job_mode mode)
{
    static const tenlode_mode modes[] = {
        [JOB_READ] = TENLODE_READ, [JOB_CREATE] = TENLODE_REPLACE, [JOB_UPDATE] = TENLODE_UPDATE};
    check(tenlode_open(name, modes[mode], OPTIONS, &file, &err));
}

void job_commit(void)
{
    check(tenlode_commit(file, &err));
}

void job_close(void)
{
    check(tenlode_close(file, &err));
}

void job_find(uint32_t slot, const char *path)
{
    check(tenlode_find(tenlode_root(file), path, &slots[slot], &err));
}

void job_define(uint32_t slot, const char *path, const job_matrix *matrix)
{
    const tenlode_write_options options =
        TENLODE_WRITE_OPTIONS(.chunk = matrix->chunk[0] ? matrix->chunk : NULL,
                              .deflate = matrix->deflate,
                              .flags = matrix->shape[0] ? 0 : TENLODE_WRITE_GROWABLE);

    check(tenlode_define(tenlode_root(file), path, TENLODE_I32, 2, matrix->shape, &options, &err));
    job_find(slot, path);
}

void job_write_rows(uint32_t slot, uint64_t first, uint64_t rows, uint64_t width,
                    const int32_t *values)
{
    const tenlode_tensor tensor = {TENLODE_I32, 2, (uint64_t[]){rows, width}, values};
    const tenlode_range slice = {first, rows, 1};

    check(tenlode_write(slots[slot], NULL, &tensor,
                        &TENLODE_WRITE_OPTIONS(.slice = &slice, .slice_rank = 1), &err));
}

void job_read_row(uint32_t slot, uint64_t row, uint64_t width, int32_t *values)
{
    const tenlode_range slice = {row, 1, 1};

    check(tenlode_read(slots[slot], NULL, TENLODE_I32, values, width,
                       &TENLODE_READ_OPTIONS(.slice = &slice, .slice_rank = 1), &err));
}

void job_append_row(uint32_t slot, uint64_t row, uint64_t width, const int32_t *values)
{
    (void)row;
    check(tenlode_write(slots[slot], NULL, &(tenlode_tensor){TENLODE_I32, 1, &width, values},
                        &TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_APPEND), &err));
}

void job_write_box(uint32_t slot, const job_box *box, const int32_t *values)
{
    const tenlode_range slice[] = {{box->start[0], box->count[0], 1},
                                   {box->start[1], box->count[1], 1}};

    check(tenlode_write(slots[slot], NULL, &(tenlode_tensor){TENLODE_I32, 2, box->count, values},
                        &TENLODE_WRITE_OPTIONS(.slice = slice, .slice_rank = 2), &err));
}

void job_read_box(uint32_t slot, const job_box *box, int32_t *values)
{
    const tenlode_range slice[] = {{box->start[0], box->count[0], 1},
                                   {box->start[1], box->count[1], 1}};

    check(tenlode_read(slots[slot], NULL, TENLODE_I32, values, box->count[0] * box->count[1],
                       &TENLODE_READ_OPTIONS(.slice = slice, .slice_rank = 2), &err));
}

void job_read_points(uint32_t slot, uint64_t count, const uint64_t *rows, const uint64_t *columns,
                     int32_t *values)
{
    const tenlode_indices lists[] = {{rows, count}, {columns, count}};

    check(tenlode_read(
        slots[slot], NULL, TENLODE_I32, values, count,
        &TENLODE_READ_OPTIONS(.indices = lists, .slice_rank = 2, .flags = TENLODE_READ_POINTS),
        &err));
}

void job_read_listed(uint32_t slot, uint64_t count, const uint64_t *rows, uint64_t width,
                     int32_t *values)
{
    const tenlode_indices list = {rows, count};

    check(tenlode_read(slots[slot], NULL, TENLODE_I32, values, count * width,
                       &TENLODE_READ_OPTIONS(.indices = &list, .slice_rank = 1), &err));
}

void job_put(const char *path, int32_t value, bool replaces)
{
    (void)replaces;
    check(tenlode_write(tenlode_root(file), path, &(tenlode_tensor){TENLODE_I32, 0, NULL, &value},
                        NULL, &err));
}

int32_t job_get(const char *path)
{
    int32_t value = 0;

    check(tenlode_read(tenlode_root(file), path, TENLODE_I32, &value, 1, NULL, &err));
    return value;
}

void job_remove(const char *path)
{
    check(tenlode_remove(tenlode_root(file), path, &err));
}

void job_put_attr(const char *name, int32_t value)
{
    check(tenlode_write_attr(tenlode_root(file), "/", name,
                             &(tenlode_tensor){TENLODE_I32, 0, NULL, &value}, NULL, &err));
}

void job_record(const char *name, uint32_t runs, uint32_t operators)
{
    tenlode_recorder *recorder = NULL;

    check(tenlode_recorder_open(name, TENLODE_REPLACE, OPTIONS, &recorder, &err));
    for (uint32_t run = 0; run < runs; run++) {
        for (uint32_t index = 0; index < operators; index++) {
            const tenlode_minmax_key key = {.kind = TENLODE_MINMAX_OP, .index = index};
            check(tenlode_recorder_add(recorder, &key, (float[]){0, (float)run}, 2, &err));
        }
        check(tenlode_recorder_end_run(recorder, &err));
        check(tenlode_recorder_commit(recorder, &err));
    }
    check(tenlode_recorder_close(recorder, &err));
}
