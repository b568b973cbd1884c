/*
 * One variable in steps that show as one. Its timeline is at the last of them that holds it, and
 * is there again after each call. A NULL timeline stands for the current step alone.
 */
#ifndef TENLODE_STORES_ADIOS2_READ_JOINED_STEPS_H
#define TENLODE_STORES_ADIOS2_READ_JOINED_STEPS_H

#include "stores/adios2/read/history.h"

/* The variable shows one step, in which it has this shape. */
typedef tenlode_status step_visitor(void *context, const uint64_t *shape, tenlode_error *err);

/* Visits the steps from `first` on that hold it. `shape` is that of the last one. */
TENLODE_NODISCARD tenlode_status joined_steps_visit(timeline *t, uint64_t first,
                                                    const uint64_t *shape, step_visitor *visit,
                                                    void *context, tenlode_error *err);

bool joined_steps_are_several(const timeline *t, uint64_t first);

/* Lays the steps' blocks over `dst`, which holds the box. Later steps lie on top. */
TENLODE_NODISCARD tenlode_status joined_steps_get(adios2_engine *handle, timeline *t,
                                                  uint64_t first, const tenlode_range *box,
                                                  void *dst, tenlode_error *err);

/* Whether a step's blocks have as many elements as its shape, and that has any. */
bool blocks_fill_shape(const adios2_varinfo *info, uint32_t rank, const uint64_t *shape);

/* The error for a variable of which several steps each hold a whole. */
tenlode_status joined_steps_refuse(tenlode_error *err);

#endif
