/* libhdf5's side of jobs.h, with default properties and with tensors kept open. */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

#include "jobs.h"

static hid_t file;
static hid_t slots[JOB_SLOTS];

static hid_t checked(hid_t id)
{
    if (id < 0)
        exit(1);
    return id;
}

static hid_t scalar(void)
{
    static hid_t space;
    return space ? space : (space = H5Screate(H5S_SCALAR));
}

void job_open(const char *name, job_mode mode)
{
    file =
        checked(mode == JOB_CREATE
                    ? H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)
                    : H5Fopen(name, mode == JOB_READ ? H5F_ACC_RDONLY : H5F_ACC_RDWR, H5P_DEFAULT));
}

void job_commit(void)
{
    checked(H5Fflush(file, H5F_SCOPE_LOCAL));
}

void job_close(void)
{
    for (size_t slot = 0; slot < JOB_SLOTS && slots[slot]; slot++) {
        checked(H5Dclose(slots[slot]));
        slots[slot] = 0;
    }
    checked(H5Fclose(file));
}

void job_find(uint32_t slot, const char *path)
{
    slots[slot] = checked(H5Dopen2(file, path, H5P_DEFAULT));
}

void job_define(uint32_t slot, const char *path, const job_matrix *matrix)
{
    const hsize_t shape[] = {matrix->shape[0], matrix->shape[1]};
    const hid_t space =
        H5Screate_simple(2, shape, (hsize_t[]){shape[0] ? shape[0] : H5S_UNLIMITED, shape[1]});
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);

    if (matrix->chunk[0])
        checked(H5Pset_chunk(creation, 2, (hsize_t[]){matrix->chunk[0], matrix->chunk[1]}));
    if (matrix->deflate) {
        checked(H5Pset_shuffle(creation));
        checked(H5Pset_deflate(creation, matrix->deflate));
    }
    slots[slot] = checked(
        H5Dcreate2(file, path, H5T_NATIVE_INT32, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5Sclose(space);
    H5Pclose(creation);
}

/* Writes `from`, or else reads into `to`. */
static void move_box(uint32_t slot, const job_box *box, const int32_t *from, int32_t *to)
{
    const hsize_t start[] = {box->start[0], box->start[1]},
                  count[] = {box->count[0], box->count[1]};
    const hid_t tensor = slots[slot], space = H5Dget_space(tensor);
    const hid_t memory = H5Screate_simple(2, count, NULL);

    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL));
    checked(from ? H5Dwrite(tensor, H5T_NATIVE_INT32, memory, space, H5P_DEFAULT, from)
                 : H5Dread(tensor, H5T_NATIVE_INT32, memory, space, H5P_DEFAULT, to));
    H5Sclose(space);
    H5Sclose(memory);
}

void job_write_box(uint32_t slot, const job_box *box, const int32_t *values)
{
    move_box(slot, box, values, NULL);
}

void job_read_box(uint32_t slot, const job_box *box, int32_t *values)
{
    move_box(slot, box, NULL, values);
}

void job_write_rows(uint32_t slot, uint64_t first, uint64_t rows, uint64_t width,
                    const int32_t *values)
{
    job_write_box(slot, &(job_box){{first, 0}, {rows, width}}, values);
}

void job_read_row(uint32_t slot, uint64_t row, uint64_t width, int32_t *values)
{
    job_read_box(slot, &(job_box){{row, 0}, {1, width}}, values);
}

/* It closes `space`. */
static void read_selected(uint32_t slot, hid_t space, int rank, const hsize_t *shape,
                          int32_t *values)
{
    const hid_t memory = H5Screate_simple(rank, shape, NULL);

    checked(H5Dread(slots[slot], H5T_NATIVE_INT32, memory, space, H5P_DEFAULT, values));
    H5Sclose(space);
    H5Sclose(memory);
}

void job_read_points(uint32_t slot, uint64_t count, const uint64_t *rows, const uint64_t *columns,
                     int32_t *values)
{
    const hid_t space = H5Dget_space(slots[slot]);
    hsize_t *pairs = calloc(count, 2 * sizeof *pairs);

    for (uint64_t i = 0; pairs && i < count; i++) {
        pairs[2 * i] = rows[i];
        pairs[2 * i + 1] = columns[i];
    }
    checked(H5Sselect_elements(space, H5S_SELECT_SET, count, pairs));
    read_selected(slot, space, 1, (hsize_t[]){count}, values);
    free(pairs);
}

void job_read_listed(uint32_t slot, uint64_t count, const uint64_t *rows, uint64_t width,
                     int32_t *values)
{
    const hid_t space = H5Dget_space(slots[slot]);

    for (uint64_t i = 0; i < count; i++)
        checked(H5Sselect_hyperslab(space, i ? H5S_SELECT_OR : H5S_SELECT_SET,
                                    (hsize_t[]){rows[i], 0}, NULL, (hsize_t[]){1, width}, NULL));
    read_selected(slot, space, 2, (hsize_t[]){count, width}, values);
}

void job_append_row(uint32_t slot, uint64_t row, uint64_t width, const int32_t *values)
{
    checked(H5Dset_extent(slots[slot], (hsize_t[]){row + 1, width}));
    job_write_rows(slot, row, 1, width, values);
}

static void put_tensor(hid_t group, const char *path, hid_t stored, hid_t space, hid_t type,
                       const void *values)
{
    const hid_t tensor =
        checked(H5Dcreate2(group, path, stored, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));

    checked(H5Dwrite(tensor, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    checked(H5Dclose(tensor));
}

void job_put(const char *path, int32_t value, bool replaces)
{
    if (replaces)
        job_remove(path);
    put_tensor(file, path, H5T_NATIVE_INT32, scalar(), H5T_NATIVE_INT32, &value);
}

int32_t job_get(const char *path)
{
    const hid_t tensor = checked(H5Dopen2(file, path, H5P_DEFAULT));
    int32_t value = 0;

    checked(H5Dread(tensor, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, &value));
    checked(H5Dclose(tensor));
    return value;
}

void job_remove(const char *path)
{
    checked(H5Ldelete(file, path, H5P_DEFAULT));
}

void job_put_attr(const char *name, int32_t value)
{
    const hid_t attr =
        checked(H5Acreate2(file, name, H5T_NATIVE_INT32, scalar(), H5P_DEFAULT, H5P_DEFAULT));

    checked(H5Awrite(attr, H5T_NATIVE_INT32, &value));
    checked(H5Aclose(attr));
}

void job_record(const char *name, uint32_t runs, uint32_t operators)
{
    const hid_t pair = H5Screate_simple(1, (hsize_t[]){2}, NULL);
    const hid_t with_parents = H5Pcreate(H5P_LINK_CREATE);
    char path[64];

    checked(H5Pset_create_intermediate_group(with_parents, 1));
    job_open(name, JOB_CREATE);
    for (uint32_t run = 0; run < runs; run++) {
        (void)snprintf(path, sizeof path, "value/run_%u/model_0/subg_0", run);
        const hid_t group = checked(H5Gcreate2(file, path, with_parents, H5P_DEFAULT, H5P_DEFAULT));
        for (uint32_t index = 0; index < operators; index++) {
            (void)snprintf(path, sizeof path, "op_%u", index);
            put_tensor(group, path, H5T_IEEE_F32BE, pair, H5T_NATIVE_FLOAT,
                       (float[]){0, (float)run});
        }
        checked(H5Gclose(group));
        job_commit();
    }
    job_close();
}
