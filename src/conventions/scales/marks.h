/* The tensors that are scales or have them, and the attributes that mark a scale. */
#ifndef TENLODE_SCALES_MARKS_H
#define TENLODE_SCALES_MARKS_H

#include <stdbool.h>

#include "tenlode/scales.h"

typedef struct scaled_tensor {
    tenlode_node node;
    uint64_t id;
    uint32_t rank; /* a scalar counts as having one axis */
} scaled_tensor;

TENLODE_NODISCARD tenlode_status scaled_find(tenlode_node at, const char *path, scaled_tensor *out,
                                             tenlode_error *err);

TENLODE_NODISCARD tenlode_status scaled_find_axis(tenlode_node at, const char *path, uint32_t axis,
                                                  scaled_tensor *out, tenlode_error *err);

/* `attr->file` is NULL if there is none. */
TENLODE_NODISCARD tenlode_status scaled_find_attr(tenlode_node object, const char *name,
                                                  tenlode_node *attr, tenlode_error *err);

TENLODE_NODISCARD tenlode_status scale_is_marked(tenlode_node object, bool *answer,
                                                 tenlode_error *err);

TENLODE_NODISCARD tenlode_status scale_mark(tenlode_node object, tenlode_error *err);

TENLODE_NODISCARD tenlode_status scale_give_text(const char *text, char **out, tenlode_error *err);

#endif
