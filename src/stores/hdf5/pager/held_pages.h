/* The new content of pages that may not be overwritten yet: in memory, or in a spill file. */
#ifndef TENLODE_STORES_HDF5_PAGER_HELD_PAGES_H
#define TENLODE_STORES_HDF5_PAGER_HELD_PAGES_H

#include <stdbool.h>

#include "base/buffer.h"
#include "base/map.h"
#include "base/staged_file.h"

#define HELD_PAGE_SIZE ((size_t)4096)

/* All zeros is an empty one. */
typedef struct held_pages {
    map in_memory;     /* from a page's number to its bytes */
    buffer numbers;    /* the keys of `in_memory` */
    uint64_t *spilled; /* a bit for each page in `spill`, where it lies at its own offset */
    uint64_t spill_pages;
    staged_file spill; /* open if `spilled` is not NULL, and never published */
} held_pages;

static inline bool held_any(const held_pages *held)
{
    return held->numbers.size || held->spilled;
}

uint64_t held_memory(const held_pages *held);

/* The bytes of a page, if they are in memory. */
uint8_t *held_in_memory(const held_pages *held, uint64_t page);

bool held_is_spilled(const held_pages *held, uint64_t page);

/* Takes a copy of a page that is not in memory yet. */
TENLODE_NODISCARD tenlode_status held_add(held_pages *held, uint64_t page, const uint8_t *bytes,
                                          tenlode_error *err);

/* Moves all pages from memory to a nameless file in `folder`. They are below `page_count`. */
TENLODE_NODISCARD tenlode_status held_spill(held_pages *held, const char *folder,
                                            uint64_t page_count, tenlode_error *err);

typedef tenlode_status held_run_visitor(void *context, uint64_t offset, size_t size,
                                        tenlode_error *err);

/* Visits all held pages in the order of the file, in runs of at most `most` bytes. */
TENLODE_NODISCARD tenlode_status held_visit(held_pages *held, size_t most, held_run_visitor *visit,
                                            void *context, tenlode_error *err);

/* Leaves it empty. */
void held_free(held_pages *held);

#endif
