#include "tenlode/errors.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/host.h"
#include "base/node_error.h"

void tenlode_error_set(tenlode_error *err, tenlode_status status, const char *format, ...)
{
    WITH_PLAIN_LOCALE;
    char cause[sizeof err->message];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    error_format(err, status, "%s", cause);
}

void tenlode_error_wrap(tenlode_error *err, const char *format, ...)
{
    WITH_PLAIN_LOCALE;
    char context[sizeof err->message];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(context, sizeof context, format, values);
    va_end(values);
    error_prefix(err, "%s", context);
}

void tenlode_error_place(tenlode_error *err, const char *file, const char *path)
{
    error_prefix_place(err, file, path);
}

void tenlode_error_place_at(tenlode_error *err, tenlode_node node)
{
    if (err)
        (void)error_at_node(err, err->status ? err->status : TENLODE_ERR_ARGUMENT, node);
}
