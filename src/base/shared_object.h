/* Large tensors with several hard links, for those who would otherwise read one for each link. */
#ifndef TENLODE_BASE_SHARED_OBJECT_H
#define TENLODE_BASE_SHARED_OBJECT_H

#include "tenlode/storage.h"

/* Below this many elements, asking costs about as much as reading. */
#define LEAST_SHARED_COUNT 4096

/* The id of such a tensor; 0 for anything else. */
static inline uint64_t shared_tensor_id(tenlode_node at, const tenlode_info *info)
{
    tenlode_object *object;
    if (info->kind != TENLODE_KIND_TENSOR || info->count < LEAST_SHARED_COUNT ||
        tenlode_describe_object(at, NULL, &object, NULL) != TENLODE_OK)
        return 0;
    const uint64_t id = object->hard_links > 1 ? object->id : 0;
    tenlode_free(object);
    return id;
}

#endif
