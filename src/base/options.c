#include "base/options.h"

#include <string.h>

#include "base/error.h"

/* No option struct will ever be this large: a greater size was never set. */
#define LARGEST_OPTIONS 4096

tenlode_status options_copy(void *ours, size_t size, const void *given, tenlode_error *err)
{
    uint32_t given_size = 0;

    if (given)
        memcpy(&given_size, given, sizeof given_size);
    if (given && given_size == size) {
        memcpy(ours, given, size);
        return TENLODE_OK;
    }
    memset(ours, 0, size);
    if (!given)
        return TENLODE_OK;
    if (given_size < sizeof given_size || given_size > LARGEST_OPTIONS)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the options' struct_size is not set");
    for (size_t i = size; i < given_size; i++)
        if (((const uint8_t *)given)[i])
            return error_set(err, TENLODE_ERR_UNSUPPORTED,
                             "an option is set that tenlode " TENLODE_VERSION " does not have");
    memcpy(ours, given, given_size < size ? given_size : size);
    return TENLODE_OK;
}

tenlode_status options_ask_cancel(const tenlode_open_options *options, tenlode_error *err)
{
    if (options && options->cancel && options->cancel(options->cancel_context))
        return error_set(err, TENLODE_ERR_CANCELLED, "interrupted");
    return TENLODE_OK;
}
