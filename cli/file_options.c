#include "file_options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "interrupts.h"
#include "shorthands.h"

#define DEFAULT_TIMEOUT 30
#define SHORTEST_WAIT 0.001 /* to the library, 0 means the default */
#define LONGEST_WAIT 1e8

double timeout_of(const arguments *args)
{
    return fmin(fmax(arg_number(args, "timeout", DEFAULT_TIMEOUT), SHORTEST_WAIT), LONGEST_WAIT);
}

static uint32_t flag_if(const arguments *args, const char *name, uint32_t flag)
{
    return arg_given(args, name) ? flag : 0;
}

tenlode_open_options input_options(const arguments *args)
{
    return TENLODE_OPEN_OPTIONS(.flags =
                                    flag_if(args, "ignore-writer", TENLODE_OPEN_IGNORE_WRITER) |
                                    flag_if(args, "allow-outside", TENLODE_OPEN_ALLOW_OUTSIDE),
                                .threads = (uint32_t)MIN(arg_count(args, "threads", 0), UINT32_MAX),
                                .backend = (tenlode_backend)arg_choice(args, "reader",
                                                                       TENLODE_BACKEND_AUTO),
                                .timeout = timeout_of(args),
                                .parameters = arg_text(args, "parameters"));
}

tenlode_open_options output_options(const arguments *args)
{
    tenlode_open_options options = input_options(args);
    options.flags = TENLODE_OPEN_TIMED_WAIT |
                    flag_if(args, "allow-outside", TENLODE_OPEN_ALLOW_OUTSIDE) |
                    flag_if(args, "no-sync", TENLODE_OPEN_NO_SYNC) |
                    flag_if(args, "no-wait", TENLODE_OPEN_NO_WAIT) |
                    flag_if(args, "drop-steps", TENLODE_OPEN_DROP_STEPS);
    options.backend = (tenlode_backend)arg_choice(args, "writer", TENLODE_BACKEND_AUTO);
    options.attr_layout = (tenlode_attr_layout)(arg_choice(args, "layout", -1) + 1);
    cancel_on_interrupt(&options);
    return options;
}

tenlode_mode output_mode(const arguments *args)
{
    return arg_given(args, "force") ? TENLODE_REPLACE : TENLODE_CREATE;
}

tenlode_write_options compression_options(const arguments *args)
{
    return TENLODE_WRITE_OPTIONS(.flags = flag_if(args, "no-shuffle", TENLODE_WRITE_NO_SHUFFLE) |
                                          flag_if(args, "fletcher32", TENLODE_WRITE_FLETCHER32),
                                 .deflate = (uint32_t)arg_count(args, "deflate", 0),
                                 .codec = arg_text(args, "codec"),
                                 .filter = arg_text(args, "filter"));
}

int parse_chunks(const arguments *args, chunk_shape *chunk)
{
    const char *text = arg_text(args, "chunks");
    chunk->rank = 0;
    for (const char *next = text; next;) {
        char *end = NULL;
        next += strspn(next, " \t");
        errno = 0;
        const uint64_t extent = isdigit((unsigned char)*next) ? strtoull(next, &end, 10) : 0;
        next = end ? end + strspn(end, " \t\r\n") : next;
        if (extent == 0 || errno || (*next && *next != ',') || chunk->rank == TENLODE_MAX_RANK)
            return fail_usage(args,
                              "--chunks takes up to %d whole numbers from 1, such as 64,128: "
                              "not '%s'",
                              TENLODE_MAX_RANK, text);
        chunk->extents[chunk->rank++] = extent;
        next = *next ? next + 1 : NULL;
    }
    return EXIT_DONE;
}
