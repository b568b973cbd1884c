/* Gathers axes by their scale, so that each scale's list is rewritten once. All zeros is empty. */
#ifndef TENLODE_BASE_SCALE_BATCH_H
#define TENLODE_BASE_SCALE_BATCH_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "tenlode/scales.h"
#include "tenlode/storage.h"

typedef struct scale_batch {
    map places;    /* from the ids of scales to their places in `scales`, from 1 */
    buffer scales; /* of batched_scale */
} scale_batch;

typedef struct batched_scale {
    tenlode_node scale;
    buffer axes;
} batched_scale;

static inline tenlode_status scale_batch_add(scale_batch *b, tenlode_node scale, tenlode_axis axis,
                                             tenlode_error *err)
{
    tenlode_object *object = NULL;
    TRY(tenlode_describe_object(scale, NULL, &object, err));
    map_entry *place = map_insert(&b->places, &object->id, sizeof object->id);
    tenlode_free(object);
    const batched_scale added = {.scale = scale};
    if (!place || (!place->value.number && !buffer_append(&b->scales, &added, sizeof added)))
        return error_memory(err);
    if (!place->value.number)
        place->value.number = b->scales.size / sizeof added;
    batched_scale *known = (batched_scale *)b->scales.bytes + place->value.number - 1;
    return buffer_append(&known->axes, &axis, sizeof axis) ? TENLODE_OK : error_memory(err);
}

static inline tenlode_status scale_batch_apply(const scale_batch *b, bool attaches,
                                               tenlode_error *err)
{
    const batched_scale *all = (const batched_scale *)b->scales.bytes;
    for (size_t i = 0; i < b->scales.size / sizeof *all; i++)
        TRY((attaches ? tenlode_scale_attach_all : tenlode_scale_detach_all)(
            all[i].scale, (const tenlode_axis *)all[i].axes.bytes,
            all[i].axes.size / sizeof(tenlode_axis), err));
    return TENLODE_OK;
}

static inline void scale_batch_free(scale_batch *b)
{
    for (size_t i = 0; i < b->scales.size / sizeof(batched_scale); i++)
        buffer_free(&((batched_scale *)b->scales.bytes)[i].axes);
    buffer_free(&b->scales);
    map_free(&b->places);
}

#endif
