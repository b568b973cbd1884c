#include "hints.h"

#include <stdarg.h>
#include <stdio.h>

void add_to_message(tenlode_error *err, const char *format, ...)
{
    const size_t size = strlen(err->message);
    va_list values;
    va_start(values, format);
    vsnprintf(err->message + size, sizeof err->message - size, format, values);
    va_end(values);
}

tenlode_status hint_for_input(tenlode_status status, tenlode_error *err)
{
    if (status == TENLODE_ERR_BUSY)
        add_to_message(err, " (--ignore-writer reads it anyway)");
    return status;
}

tenlode_status hint_for_output(tenlode_status status, tenlode_error *err)
{
    if (status == TENLODE_ERR_EXISTS)
        add_to_message(err, " (--force replaces it)");
    if (status == TENLODE_ERR_TIMEOUT)
        add_to_message(err, " (see --timeout and --no-wait)");
    return status;
}

tenlode_status hint_for_steps(tenlode_status status, tenlode_error *err)
{
    if (status == TENLODE_ERR_TIMEOUT)
        add_to_message(err, " (see --timeout)");
    return hint_for_input(status, err);
}

const char *hint_for_any(tenlode_status status)
{
    return status == TENLODE_ERR_OUTSIDE ? " (--allow-outside follows it)" : "";
}
