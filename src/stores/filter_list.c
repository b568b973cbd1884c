#include "stores/filter_list.h"

#include <string.h>

#include "base/checked.h"

const tenlode_filter *filters_find(const tenlode_filter *filters, uint32_t count, uint32_t id)
{
    for (uint32_t i = 0; i < count; i++)
        if (filters[i].id == id)
            return &filters[i];
    return NULL;
}

uint32_t filters_flags(const tenlode_filter *filters, uint32_t count)
{
    uint32_t flags = 0;
    for (uint32_t i = 0; i < count; i++)
        flags |= filters[i].id == TENLODE_FILTER_ID_DEFLATE      ? TENLODE_FILTER_DEFLATE
                 : filters[i].id == TENLODE_FILTER_ID_SHUFFLE    ? TENLODE_FILTER_SHUFFLE
                 : filters[i].id == TENLODE_FILTER_ID_FLETCHER32 ? TENLODE_FILTER_FLETCHER32
                                                                 : TENLODE_FILTER_OTHER;
    return flags;
}

uint32_t filters_deflate_level(const tenlode_filter *filters, uint32_t count)
{
    const tenlode_filter *deflate = filters_find(filters, count, TENLODE_FILTER_ID_DEFLATE);
    return deflate && deflate->parameter_count ? (uint32_t)min_u64(deflate->parameters[0], 9) : 0;
}

tenlode_filter *filters_clone(const tenlode_filter *filters, uint32_t count, arena *memory)
{
    tenlode_filter *copy = arena_copy(memory, filters, count * sizeof *filters);
    for (uint32_t i = 0; copy && i < count; i++) {
        tenlode_filter *f = &copy[i];
        f->parameters = arena_copy(memory, f->parameters, f->parameter_count * sizeof(uint32_t));
        if (!f->parameters ||
            (f->name && !(f->name = arena_text(memory, f->name, strlen(f->name)))))
            return NULL;
    }
    return copy;
}
