/* The library's options, as the common options of a command say. */
#ifndef TENLODE_CLI_FILE_OPTIONS_H
#define TENLODE_CLI_FILE_OPTIONS_H

#include "command.h"

double timeout_of(const arguments *args);

/* For calls that open files themselves. */
tenlode_open_options input_options(const arguments *args);
tenlode_open_options output_options(const arguments *args);
tenlode_mode output_mode(const arguments *args); /* TENLODE_REPLACE with --force, else ..._CREATE */
tenlode_write_options compression_options(const arguments *args);

typedef struct chunk_shape {
    uint32_t rank; /* 0 without --chunks */
    uint64_t extents[TENLODE_MAX_RANK];
} chunk_shape;

/* Returns EXIT_DONE, or reports bad usage. */
int parse_chunks(const arguments *args, chunk_shape *chunk);

#endif
