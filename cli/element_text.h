/* One element of any type, as short text. */
#ifndef TENLODE_CLI_ELEMENT_TEXT_H
#define TENLODE_CLI_ELEMENT_TEXT_H

#include "value_stream.h"

/*
 * Appends element `index` of a stream's block: a string in quotes, a sequence or an array in
 * brackets, a record in parentheses, a reference as its target. Once `text` has `limit` bytes, the
 * rest is "...".
 */
TENLODE_NODISCARD tenlode_status append_element(buffer *text, const value_stream *stream,
                                                uint64_t index, size_t limit, tenlode_error *err);

#endif
