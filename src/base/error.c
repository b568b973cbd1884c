#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/host.h"

#define ELLIPSIS "..."
#define ELLIPSIS_SIZE (sizeof ELLIPSIS - 1)

/* A name longer than this loses its middle, so that the cause always has room. */
#define LONGEST_PLACE 300

__attribute__((format(printf, 3, 0))) static void
format_plainly(char *text, size_t size, const char *format, va_list arguments)
{
    WITH_PLAIN_LOCALE;
    WITH_PLAIN_ARITHMETIC;
    (void)vsnprintf(text, size, format, arguments);
}

void error_format(tenlode_error *err, tenlode_status status, const char *format, ...)
{
    if (!err)
        return;
    va_list arguments;
    va_start(arguments, format);
    format_plainly(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->status = status;
    err->cause = 0;
}

/* The start of the UTF-8 character that has the byte `at`. */
static size_t character_start(const char *text, size_t at)
{
    for (int steps = 0; steps < 3 && at && (text[at] & 0xC0) == 0x80; steps++)
        at--;
    return at;
}

/* Inserts `text` and ": " at byte `at`, and returns how many bytes that is. */
static uint32_t insert(tenlode_error *err, uint32_t at, const char *text)
{
    char piece[LONGEST_PLACE + 3 + ELLIPSIS_SIZE + sizeof ": "];
    const size_t size = strlen(text);
    if (size > LONGEST_PLACE)
        (void)snprintf(piece, sizeof piece,
                       "%.*s" ELLIPSIS "%s: ", (int)character_start(text, LONGEST_PLACE / 2), text,
                       text + character_start(text, size - LONGEST_PLACE / 2));
    else
        (void)snprintf(piece, sizeof piece, "%s: ", text);

    const size_t added = strlen(piece);
    const size_t room = sizeof err->message - 1 - at;
    if (added > room)
        return 0;
    const size_t kept =
        character_start(err->message + at, strnlen(err->message + at, room - added));
    memmove(err->message + at + added, err->message + at, kept);
    memcpy(err->message + at, piece, added);
    err->message[at + added + kept] = 0;
    return (uint32_t)added;
}

void error_prefix(tenlode_error *err, const char *format, ...)
{
    if (!err)
        return;
    char context[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    format_plainly(context, sizeof context, format, arguments);
    va_end(arguments);
    insert(err, err->cause, context);
}

void error_prefix_place(tenlode_error *err, const char *file, const char *path)
{
    if (!err || err->cause)
        return;
    if (path)
        err->cause += insert(err, 0, path);
    if (file)
        err->cause += insert(err, 0, file);
}

/* The same three, for programs on top of the library. */
__typeof__(error_format) tenlode_error_set __attribute__((alias("error_format"), cold));
__typeof__(error_prefix) tenlode_error_wrap __attribute__((alias("error_prefix"), cold));
__typeof__(error_prefix_place) tenlode_error_place
    __attribute__((alias("error_prefix_place"), cold));

void error_format_system(tenlode_error *err, int number, const char *format, ...)
{
    char action[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    format_plainly(action, sizeof action, format, arguments);
    va_end(arguments);
    error_format(err, status_of_errno(number), "%s: %s", action, strerror(number));
}

tenlode_status status_of_errno(int number)
{
    switch (number) {
    case ENOENT:
    case ENOTDIR:
        return TENLODE_ERR_NOT_FOUND;
    case EEXIST:
        return TENLODE_ERR_EXISTS;
    case ENOMEM:
        return TENLODE_ERR_MEMORY;
    default:
        return TENLODE_ERR_IO;
    }
}

const char *tenlode_status_name(tenlode_status status)
{
    static const char *const names[] = {"ok",      "argument",    "not found", "exists", "format",
                                        "corrupt", "unsupported", "type",      "shape",  "range",
                                        "busy",    "recover",     "io",        "memory", "limit",
                                        "outside", "timeout",     "cancelled", "stale",  "in use"};
    return (unsigned)status < sizeof names / sizeof *names ? names[status] : "unknown";
}
