/* Lists of filters, as descriptions: their code is in hdf5/filters. */
#ifndef TENLODE_STORES_FILTER_LIST_H
#define TENLODE_STORES_FILTER_LIST_H

#include "base/arena.h"
#include "tenlode/storage.h"

/* The filter with that id, or NULL. */
const tenlode_filter *filters_find(const tenlode_filter *filters, uint32_t count, uint32_t id);

/* TENLODE_FILTER_... */
uint32_t filters_flags(const tenlode_filter *filters, uint32_t count);

/* At most 9; 0 without deflate. */
uint32_t filters_deflate_level(const tenlode_filter *filters, uint32_t count);

/* A deep copy that lives in `memory`; NULL when memory runs out. */
tenlode_filter *filters_clone(const tenlode_filter *filters, uint32_t count, arena *memory);

#endif
