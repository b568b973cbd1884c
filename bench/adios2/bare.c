/* ADIOS2 at its best: deferred puts and gets copy nothing, and all names are known beforehand. */
#include <adios2_c.h>
#include <stdlib.h>

#include "jobs.h"

static adios2_adios *adios;
static adios2_io *io;
static adios2_engine *engine;
static adios2_variable *variable;

static void check(bool is_ok)
{
    if (!is_ok)
        exit(1);
}

void open_folder(const char *name, bool writes)
{
    adios = adios2_init_serial();
    io = adios2_declare_io(adios, "bench");
    check(!adios2_set_engine(io, "BP5") && !adios2_set_parameter(io, "Profile", "Off"));
    check(!adios2_set_parameter(io, "BufferChunkSize", "16Mb"));
    check(!adios2_set_parameter(io, "MetadataThreads", "1"));
    engine = adios2_open(io, name, writes ? adios2_mode_write : adios2_mode_read);
    variable = NULL;
    check(engine);
}

void close_folder(void)
{
    check(!adios2_close(engine) && !adios2_finalize(adios));
}

void write_step(const double *tensor, size_t size, const double *attrs, size_t attr_count)
{
    adios2_step_status status;
    check(!adios2_begin_step(engine, adios2_step_mode_append, -1, &status));
    if (!variable)
        variable = adios2_define_variable(io, TENSOR_PATH, adios2_type_double, 1, &size,
                                          &(size_t){0}, &size, adios2_constant_dims_true);
    check(!adios2_put(engine, variable, tensor, adios2_mode_deferred));
    for (size_t i = 0; i < attr_count; i++) {
        adios2_bool was_there;
        adios2_remove_attribute(&was_there, io, attr_paths[i]);
        check(adios2_define_attribute(io, attr_paths[i], adios2_type_double, &attrs[i]));
    }
    check(!adios2_end_step(engine));
}

void read_step(double *tensor, size_t size, double *attrs, size_t attr_count)
{
    adios2_step_status status;
    check(!adios2_begin_step(engine, adios2_step_mode_read, 0, &status));
    variable = adios2_inquire_variable(io, TENSOR_PATH);
    check(!adios2_set_selection(variable, 1, &(size_t){0}, &size));
    check(!adios2_get(engine, variable, tensor, adios2_mode_deferred));
    for (size_t i = 0; i < attr_count; i++) {
        size_t count;
        check(
            !adios2_attribute_data(&attrs[i], &count, adios2_inquire_attribute(io, attr_paths[i])));
    }
    check(!adios2_end_step(engine));
}
