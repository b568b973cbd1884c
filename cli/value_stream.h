/* Reads a value of any size in row-major order, a block at a time. */
#ifndef TENLODE_CLI_VALUE_STREAM_H
#define TENLODE_CLI_VALUE_STREAM_H

#include "base/blocks.h"
#include "base/buffer.h"
#include "base/slice_text.h"

/* What to show of a value. All zeros is the whole of it, as it is. */
typedef struct value_view {
    const selection *part;
    tenlode_dtype as;
    tenlode_cast_rule cast;
    bool without_values;
    uint64_t least_block; /* a block may hold this many elements, whatever their size */
} value_view;

/* A record's view, for one of its fields, which may have more axes. It points to `wider`. */
value_view view_of_field(const value_view *view, const tenlode_info *field, selection *wider);

typedef struct value_stream {
    /* The current block. Strings are tenlode_text. */
    const void *elements;
    uint64_t count;
    tenlode_dtype dtype;

    tenlode_node node;
    tenlode_cast_rule cast;
    uint32_t rank;
    uint64_t left;
    bool is_one_read;
    bool needs_verifying;
    tenlode_range block[TENLODE_MAX_RANK];
    blocks cutter;
    buffer numbers;
    tenlode_texts *texts;
    max_align_t few_numbers[16];
} value_stream;

/* `info` describes `node`. Release the stream with value_stream_close(). */
void value_stream_open(value_stream *stream, tenlode_node node, const tenlode_info *info,
                       const value_view *view);

/* Reads the next block; `count` is 0 at the end. */
TENLODE_NODISCARD tenlode_status value_stream_next(value_stream *stream, tenlode_error *err);

void value_stream_close(value_stream *stream);

#endif
