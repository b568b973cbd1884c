/* Where a reference leads, in words. All of these append, and are false when memory runs out. */
#ifndef TENLODE_BASE_REFERENCE_TEXT_H
#define TENLODE_BASE_REFERENCE_TEXT_H

#include "base/buffer.h"
#include "tenlode/types.h"

bool append_node_path(buffer *text, tenlode_node node);
bool append_node_attr(buffer *text, tenlode_node node);

/*
 * "null", or such as "/a/b", "/a/b[0:4, 1:9:2]", "/a @units" and, outside `home`, "other.h5:/a".
 * The ways to spell one slab all give one text.
 */
bool append_reference(buffer *text, const tenlode_reference *reference, const tenlode_file *home);

#endif
