/*
 * Reads a value of any size and type in row-major order, a block at a time. Records and sequences
 * come apart into further streams, which share what has been read.
 */
#ifndef TENLODE_CLI_VALUE_STREAM_H
#define TENLODE_CLI_VALUE_STREAM_H

#include <stdbool.h>

#include "tenlode/columns.h"
#include "tenlode/selection.h"

/* What to show of a value. All zeros is the whole of it, as it is. */
typedef struct value_view {
    const tenlode_selection *part;
    const void *values; /* all its numbers, if a walk has read them, or NULL */
    tenlode_dtype as;
    tenlode_cast_rule cast;
    bool without_values;
} value_view;

/* The axes of types add up along fields and sequences. */
#define MOST_SHOWN_AXES (2 * TENLODE_MAX_RANK)

typedef struct value_stream {
    /* The current block: numbers, tenlode_text, tenlode_sequence or tenlode_reference. */
    const void *elements;
    uint64_t count;
    uint64_t left;              /* of a stream that is no part of another */
    const tenlode_range *block; /* likewise */

    tenlode_dtype dtype;
    const tenlode_type *stored; /* from value_stream_describe(), if the dtype does not say all */
    bool is_null;
    uint32_t rank;

    tenlode_node node;
    const tenlode_info *info;
    value_view view;
    bool is_part;  /* it borrows `reader` and its types */
    bool is_field; /* the reader gives just its items */
    tenlode_blocks *reader;
    uint64_t *fields_asked;  /* of records whose reader goes by field, else NULL */
    uint64_t earlier_fields; /* those that the reader gives before the first of these records' */
    tenlode_type *types[2];  /* stored, and in memory */
    tenlode_column part;     /* its `type` is NULL unless the value is read by type */
    tenlode_buffer gathered;
    uint64_t shape[MOST_SHOWN_AXES];
} value_stream;

/* `info` describes `node`, and outlives the stream. Release that with value_stream_close(). */
void value_stream_open(value_stream *stream, tenlode_node node, const tenlode_info *info,
                       const value_view *view);

/* Without this, a stream gives only numbers and strings. */
TENLODE_NODISCARD tenlode_status value_stream_describe(value_stream *stream, tenlode_error *err);

/* That of the stored type without its arrays, or 0 where the dtype says all. */
tenlode_class value_stream_class(const value_stream *stream);

/* The dtype's name, or "sequence" or "reference". */
const char *value_stream_dtype_name(const value_stream *stream);

/* Reads the next block; `count` is 0 at the end. */
TENLODE_NODISCARD tenlode_status value_stream_next(value_stream *stream, tenlode_error *err);

void value_stream_rewind(value_stream *stream);

/* Opens the stream of all `count` items of a stream of sequences, which outlives it. */
TENLODE_NODISCARD tenlode_status value_stream_items(const value_stream *sequences, uint64_t count,
                                                    value_stream *items, tenlode_error *err);

/* `field` is described, or NULL with the reason in `why`. */
typedef void field_visitor(void *context, const char *name, value_stream *field,
                           const tenlode_error *why);

/* Visits each field of a stream of records. They are decoded once for all. */
void value_stream_fields(value_stream *records, field_visitor *visit, void *context);

void value_stream_close(value_stream *stream);

#endif
