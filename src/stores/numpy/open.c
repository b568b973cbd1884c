/* Chooses the half of the NumPy store that a request needs. */
#include "base/error.h"
#include "stores/module.h"
#include "stores/numpy/numpy.h"
#include "stores/openers.h"

tenlode_status numpy_open(const store_request *request, store **out, tenlode_error *err)
{
    const archive_services *zip = NULL;

    if (request->mode == TENLODE_UPDATE)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "a NumPy file cannot be updated: convert it to HDF5, or write a new one");
    if (request->options.format == TENLODE_FORMAT_NPZ) {
        const store_module *module = NULL;
        TRY(module_load(MODULE_ZIP, &module, err));
        zip = module->services;
    }
    if (request->mode == TENLODE_READ)
        return numpy_reader_open(request, zip, out, err);
    return numpy_writer_open(request, zip, out, err);
}
