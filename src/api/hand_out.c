#include "api/hand_out.h"

#include "api/references.h"
#include "base/bundle.h"
#include "base/error.h"
#include "stores/region.h"

typedef struct mover {
    bundle bundle;
    tenlode_file *file;
    tenlode_error *err;
} mover;

static tenlode_status move_reference(mover *m, uint8_t *item)
{
    const store_reference *stored = NULL;
    tenlode_reference found = {0};

    memcpy((void *)&stored, item, sizeof(void *));
    const tenlode_status status =
        stored ? reference_to_node(m->file, stored, &found.node, m->err) : TENLODE_OK;
    if (status == TENLODE_ERR_NOT_FOUND) {
        found = (tenlode_reference){.is_dangling = 1};
    } else if (status != TENLODE_OK) {
        return status;
    } else if (stored && stored->region) {
        tenlode_region *region = bundle_add(&m->bundle, stored->region, sizeof *region);
        const size_t size = region_list_bytes(region);
        if (region->kind == TENLODE_REGION_POINTS)
            region->points = bundle_add(&m->bundle, region->points, size);
        else
            region->spans = size ? bundle_add(&m->bundle, region->spans, size) : NULL;
        found.region = region;
    }
    memcpy(item, &found, sizeof found);
    return TENLODE_OK;
}

static tenlode_status move_item(void *context, const tenlode_type *type, uint8_t *item)
{
    mover *m = context;
    tenlode_text text;
    tenlode_sequence sequence;

    switch (type->type_class) {
    case TENLODE_CLASS_STRING:
        memcpy(&text, item, sizeof text);
        text.bytes = memcpy(m->bundle.bytes + m->bundle.size, text.bytes, (size_t)text.size + 1);
        m->bundle.size += (size_t)text.size + 1;
        memcpy(item, &text, sizeof text);
        return TENLODE_OK;
    case TENLODE_CLASS_SEQUENCE:
        memcpy(&sequence, item, sizeof sequence);
        if (sequence.count == 0)
            return TENLODE_OK;
        sequence.items =
            bundle_add(&m->bundle, sequence.items, (size_t)sequence.count * type->base->size);
        memcpy(item, &sequence, sizeof sequence);
        return type_visit_handles(type->base, (uint8_t *)sequence.items, sequence.count, move_item,
                                  m);
    default:
        return move_reference(m, item);
    }
}

tenlode_status hand_out(const converter *c, void *elements, uint64_t count, buffer *result,
                        tenlode_error *err)
{
    mover m = {{result->bytes, result->size}, c->file, err};
    TRY(type_visit_handles(c->to, elements, count, move_item, &m));
    result->size = m.bundle.size;
    return TENLODE_OK;
}
