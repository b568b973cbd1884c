#include "stores/module.h"

#include "stores/adios2/read/reader.h"
#include "stores/adios2/write/writer.h"

static tenlode_status open_store(const store_request *request, store **out, tenlode_error *err)
{
    return request->mode == TENLODE_READ ? reader_open(request, out, err)
                                         : writer_open(request, out, err);
}

TENLODE_MODULE(adios2) = {.interface = MODULE_INTERFACE, .open = open_store};
