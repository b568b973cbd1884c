/* The attributes in which a tensor lists its scales, and a scale its users. */
#ifndef TENLODE_SCALES_LISTS_H
#define TENLODE_SCALES_LISTS_H

#include "base/buffer.h"
#include "conventions/scales/marks.h"
#include "tenlode/types.h"

/* An element of a scale's list. Those of a tensor's are sequences of references. */
typedef struct scale_user {
    tenlode_reference tensor;
    uint32_t axis;
} scale_user;

/* One of the two attributes. One that exists keeps its stored type, and so its form of reference.
 */
typedef struct scale_list {
    const char *name;
    tenlode_node owner;
    tenlode_node attr;
    tenlode_type *stored;
    tenlode_type *type; /* of `elements` */
    buffer elements;
    void *memory;
    buffer axis_scales; /* the references of the one axis that changes */
} scale_list;

TENLODE_NODISCARD tenlode_status scale_list_read(scale_list *l, tenlode_node owner, bool of_users,
                                                 tenlode_error *err);

/* Afterwards the list has a sequence for each axis. */
TENLODE_NODISCARD tenlode_status scale_list_read_axes(scale_list *l, const scaled_tensor *of,
                                                      tenlode_error *err);

TENLODE_NODISCARD tenlode_status scale_list_write(const scale_list *l, bool is_empty,
                                                  tenlode_error *err);

void scale_list_free(scale_list *l);

#endif
