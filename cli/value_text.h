/* Values for people to read. */
#ifndef TENLODE_CLI_VALUE_TEXT_H
#define TENLODE_CLI_VALUE_TEXT_H

#include "value_stream.h"

/*
 * Numbers get a line for each row, and an empty one between matrices. Strings, sequences,
 * references and the elements of a vector get a line each. A record's fields follow one another,
 * each under its name.
 */
TENLODE_NODISCARD tenlode_status print_value_text(tenlode_node node, const tenlode_info *info,
                                                  const value_view *view, tenlode_error *err);

/* Fills `text` with the first few elements, on one short line. */
TENLODE_NODISCARD tenlode_status preview_value(tenlode_node node, const tenlode_info *info,
                                               tenlode_buffer *text, tenlode_error *err);

#endif
