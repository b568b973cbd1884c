#include <stdio.h>
#include <stdlib.h>

#include "../check.h"
#include "jobs.h"
#include "tenlode/tenlode.h"

static tenlode_file *file;

/* ADIOS2 does not sync either. */
void open_folder(const char *name, bool writes)
{
    check(tenlode_open(name, writes ? TENLODE_REPLACE : TENLODE_READ,
                       &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC), &file, &err));
}

void close_folder(void)
{
    check(tenlode_close(file, &err));
}

void write_step(const double *tensor, size_t size, const double *attrs, size_t attr_count)
{
    const tenlode_node root = tenlode_root(file);
    check(tenlode_write(root, TENSOR_PATH, &(tenlode_tensor){TENLODE_F64, 1, &size, tensor}, NULL,
                        &err));
    for (size_t i = 0; i < attr_count; i++)
        check(tenlode_write_attr(root, GROUP_PATH, attr_paths[i] + sizeof GROUP_PATH,
                                 &(tenlode_tensor){TENLODE_F64, 0, NULL, &attrs[i]}, NULL, &err));
    check(tenlode_step_end(file, &err));
}

void read_step(double *tensor, size_t size, double *attrs, size_t attr_count)
{
    tenlode_step_state state;
    tenlode_node group;
    check(tenlode_step_begin(file, 0, &state, &err));
    check(tenlode_find(tenlode_root(file), GROUP_PATH, &group, &err));
    check(tenlode_read(group, TENSOR_PATH, TENLODE_F64, tensor, size, NULL, &err));
    for (size_t i = 0; i < attr_count; i++)
        check(tenlode_read_attr(group, NULL, attr_paths[i] + sizeof GROUP_PATH, TENLODE_F64,
                                &attrs[i], 1, NULL, &err));
}
