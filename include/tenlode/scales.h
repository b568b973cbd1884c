/*
 * Dimension scales: tensors that give the coordinates along an axis of others, as netCDF's
 * dimensions do. The rules of tenlode.h hold here too.
 */
#ifndef TENLODE_SCALES_H
#define TENLODE_SCALES_H

#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The attributes that bind a tensor to its scales, and a scale to its tensors. */
#define TENLODE_SCALES_ATTR "DIMENSION_LIST"
#define TENLODE_SCALE_USERS_ATTR "REFERENCE_LIST"

/* Marks a tensor as a scale. `name` may be NULL. One that has scales of its own is refused. */
TENLODE_CALL tenlode_scale_make(tenlode_node at, const char *path, const char *name,
                                tenlode_error *err);

/* A scale's name, "" if it has none, or NULL for what is no scale. Release with tenlode_free(). */
TENLODE_CALL tenlode_scale_name(tenlode_node at, const char *path, char **out, tenlode_error *err);

/*
 * Attaches `scale`, which is marked as one if need be, to an axis. Doing so twice is fine. A list
 * that this or tenlode_scale_detach() rewrites loses its entries for objects that are gone.
 */
TENLODE_CALL tenlode_scale_attach(tenlode_node at, const char *path, uint32_t axis,
                                  tenlode_node scale, tenlode_error *err);

/* TENLODE_ERR_NOT_FOUND if it is not attached there. */
TENLODE_CALL tenlode_scale_detach(tenlode_node at, const char *path, uint32_t axis,
                                  tenlode_node scale, tenlode_error *err);

typedef struct tenlode_axis {
    tenlode_node tensor;
    uint32_t axis;
} tenlode_axis;

/*
 * The same for many axes, while the scale's own list is rewritten only once. Here an axis that is
 * not attached is no error, and with no axes the list only loses what is gone. After a failure,
 * discard the file.
 */
TENLODE_CALL tenlode_scale_attach_all(tenlode_node scale, const tenlode_axis *axes, uint64_t count,
                                      tenlode_error *err);
TENLODE_CALL tenlode_scale_detach_all(tenlode_node scale, const tenlode_axis *axes, uint64_t count,
                                      tenlode_error *err);

/* The *count scales of an axis. Release *scales with tenlode_free(). */
TENLODE_CALL tenlode_scale_list(tenlode_node at, const char *path, uint32_t axis,
                                tenlode_node **scales, uint64_t *count, tenlode_error *err);

/* The label of an axis, or "". Release *out with tenlode_free(). */
TENLODE_CALL tenlode_axis_label(tenlode_node at, const char *path, uint32_t axis, char **out,
                                tenlode_error *err);
TENLODE_CALL tenlode_set_axis_label(tenlode_node at, const char *path, uint32_t axis,
                                    const char *label, tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
