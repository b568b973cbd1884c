#include "files.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tenlode/recognise.h"
#include "terminal.h"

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
    return TENLODE_OPEN_OPTIONS(
            .flags = flag_if(args, "ignore-writer", TENLODE_OPEN_IGNORE_WRITER) |
                     flag_if(args, "allow-outside", TENLODE_OPEN_ALLOW_OUTSIDE),
            .threads = (uint32_t)min_u64(arg_count(args, "threads", 0), UINT32_MAX),
            .backend = (tenlode_backend)arg_choice(args, "reader", TENLODE_BACKEND_AUTO),
            .timeout = timeout_of(args), .parameters = arg_text(args, "parameters"));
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

bool file_has(tenlode_file *file, uint32_t capability)
{
    tenlode_file_info info;
    tenlode_describe_file(file, &info);
    return info.capabilities & capability;
}

tenlode_status open_for_reading(const arguments *args, const char *name, tenlode_file **file,
                                tenlode_error *err)
{
    const tenlode_open_options options = input_options(args);
    return hint_for_input(tenlode_open_recognising(name, TENLODE_READ, &options, file, err), err);
}

tenlode_status open_for_writing(const char *name, tenlode_mode mode,
                                const tenlode_open_options *options, tenlode_file **file,
                                tenlode_error *err)
{
    const tenlode_status status = tenlode_open(name, mode, options, file, err);
    const bool is_forced = status == TENLODE_ERR_EXISTS && mode != TENLODE_CREATE;
    return is_forced ? status : hint_for_output(status, err);
}

/* Any other unknown extension means HDF5, which goes by many. */
static const char *const foreign_extensions[] = {
    ".bin", ".circle",      ".csv", ".json",   ".jsonl", ".keras", ".onnx", ".pt",
    ".raw", ".safetensors", ".svg", ".tflite", ".tsv",   ".txt",   ".zarr", ".zip"};

bool are_one_file(const char *a, const char *b)
{
    struct stat facts[2];
    return stat(a, &facts[0]) == 0 && stat(b, &facts[1]) == 0 &&
           facts[0].st_dev == facts[1].st_dev && facts[0].st_ino == facts[1].st_ino;
}

tenlode_status check_output_name(const char *input, const char *output, tenlode_error *err)
{
    const char *extension = strrchr(output, '.');
    tenlode_status status = TENLODE_OK;
    if (are_one_file(input, output))
        status = error_set(err, TENLODE_ERR_ARGUMENT, "is the input too: choose another name");
    for (size_t i = 0; extension && i < COUNT_OF(foreign_extensions); i++)
        if (strcasecmp(extension, foreign_extensions[i]) == 0)
            status = error_set(err, TENLODE_ERR_ARGUMENT,
                               "this command writes .h5, .npy, .npz, .bp, .bp4, .bp5 and .sst, "
                               "not %s%s",
                               extension,
                               strcasecmp(extension, ".bin") == 0
                                   ? "; 'tenlode minmax merge' writes raw min-max files"
                                   : "");
    return error_place(err, status, output, NULL);
}

tenlode_status open_output(const arguments *args, const char *name, tenlode_file **file,
                           tenlode_error *err)
{
    tenlode_open_options options = output_options(args);
    options.flags |= TENLODE_OPEN_WHOLE;
    return open_for_writing(name, output_mode(args), &options, file, err);
}

tenlode_status open_for_change(const arguments *args, const char *name, tenlode_mode mode,
                               tenlode_file **file, tenlode_error *err)
{
    const tenlode_open_options options = output_options(args);
    return open_for_writing(name, mode, &options, file, err);
}

tenlode_status close_output(tenlode_file *file, tenlode_status status, tenlode_error *err)
{
    if (status == TENLODE_OK)
        return tenlode_close(file, err);
    tenlode_discard(file);
    return status;
}
