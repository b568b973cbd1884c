#include "stores/hdf5/pager/recent_pages.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"

#define PAGE_BYTES 1024

/* A prime, so that pages at regular distances do not share slots. */
#define SLOTS 1021

typedef struct recent_page {
    uint64_t end; /* its offset plus its size; 0 for none */
    uint8_t bytes[PAGE_BYTES];
} recent_page;

static recent_page *slot_of(const recent_pages *r, uint64_t start)
{
    return &r->slots[start / PAGE_BYTES % SLOTS];
}

tenlode_status recent_pages_read(recent_pages *r, const medium *m, uint64_t committed,
                                 uint64_t offset, uint8_t *dst, size_t size, tenlode_error *err)
{
    const uint64_t start = offset - offset % PAGE_BYTES, end = start + PAGE_BYTES;

    if (offset + size > end || end > committed ||
        (!r->slots && !(r->slots = calloc(SLOTS, sizeof *r->slots))))
        return medium_read(m, offset, dst, size, err);
    recent_page *page = slot_of(r, start);
    if (page->end != end) {
        page->end = 0;
        TRY(medium_read(m, start, page->bytes, PAGE_BYTES, err));
        page->end = end;
    }
    memcpy(dst, page->bytes + (offset - start), size);
    return TENLODE_OK;
}

void recent_pages_update(recent_pages *r, uint64_t offset, const uint8_t *src, size_t size)
{
    for (size_t part; r->slots && size; offset += part, src += part, size -= part) {
        const uint64_t within = offset % PAGE_BYTES;
        recent_page *page = slot_of(r, offset - within);
        part = (size_t)min_u64(size, PAGE_BYTES - within);
        if (page->end == offset - within + PAGE_BYTES)
            memcpy(page->bytes + within, src, part);
    }
}

void recent_pages_free(recent_pages *r)
{
    free(r->slots);
    r->slots = NULL;
}
