#include "stores/adios2/folder/inspection.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

bool note_damage(inspection *in, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(in->state->damage, sizeof in->state->damage, format, arguments);
    va_end(arguments);
    return false;
}

bool note_no_memory(inspection *in)
{
    in->status = error_memory(in->err);
    return false;
}

part part_open(inspection *in, const char *name)
{
    part p = {.fd = io_open_at(in->folder, name, O_RDONLY | O_NONBLOCK, 0)};
    struct stat facts;
    if (p.fd < 0 && errno != ENOENT)
        in->status = error_system(in->err, errno, "opening %s", name);
    else if (p.fd >= 0 && fstat(p.fd, &facts) != 0)
        in->status = error_system(in->err, errno, "measuring %s", name);
    else if (p.fd >= 0 && S_ISREG(facts.st_mode))
        p.size = (uint64_t)facts.st_size;
    return p;
}

part part_open_data(inspection *in, uint64_t number)
{
    char name[32];
    snprintf(name, sizeof name, "data.%" PRIu64, number);
    return part_open(in, name);
}

void part_close(part p)
{
    if (p.fd >= 0)
        close(p.fd);
}

bool part_read(inspection *in, part p, uint64_t offset, void *dst, size_t size)
{
    if (in->status != TENLODE_OK || !range_fits(p.size, offset, size))
        return false;
    in->status = size ? io_read(p.fd, offset, dst, size, in->err) : TENLODE_OK;
    return in->status == TENLODE_OK;
}

bool part_load(inspection *in, part p, uint64_t offset, uint64_t size, buffer *into)
{
    if (!range_fits(p.size, offset, size))
        return false;
    return buffer_reuse(into, size) ? part_read(in, p, offset, into->bytes, size)
                                    : note_no_memory(in);
}
