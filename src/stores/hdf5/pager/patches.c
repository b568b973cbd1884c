#include "stores/hdf5/pager/patches.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/pages.h"

#define SPARE_PAGES 1024

/* More pages than that come from huge ones, which spares most of the page faults. */
#define SLAB_BYTES HUGE_PAGE

/* Passing over this many bytes costs less than another system call. */
#define BRIDGED_GAP 512

/* What the allocator, the map and the list need for each page, rounded up. */
#define PAGE_OVERHEAD 96

typedef struct patch_page {
    uint64_t number;
    size_t start, end; /* of the bytes that are known */
    bool has_gaps;     /* if not, `known` is not kept */
    bool is_in_slab;
    uint64_t known[PATCH_PAGE_SIZE / 64];
    uint8_t bytes[PATCH_PAGE_SIZE];
} patch_page;

static patch_page **page_list(const patches *p)
{
    return (patch_page **)p->pages.bytes;
}

static size_t pages_owned(const patches *p)
{
    return p->pages.size / sizeof(patch_page *);
}

uint64_t patches_memory(const patches *p)
{
    return (uint64_t)p->count * (sizeof(patch_page) + PAGE_OVERHEAD);
}

static inline patch_page *find_at_hand(const patches *p, uint64_t number)
{
    if (p->latest && p->latest->number == number)
        return p->latest;
    for (size_t i = 0; i < PATCH_FIRST_PAGES && p->first[i]; i++)
        if (p->first[i]->number == number)
            return p->first[i];
    return NULL;
}

static patch_page *find_page(const patches *p, uint64_t number)
{
    patch_page *page = find_at_hand(p, number);

    if (page || p->count <= PATCH_FIRST_PAGES)
        return page;
    const map_entry *entry = map_find(&p->by_number, &number, sizeof number);
    return entry ? entry->value.pointer : NULL;
}

static patch_page *page_from_slab(patches *p)
{
    if (p->slab_room == 0) {
        void *slab = aligned_alloc(SLAB_BYTES, SLAB_BYTES);
        if (!slab || !buffer_append(&p->slabs, (const void *)&slab, sizeof slab)) {
            free(slab);
            return NULL;
        }
        pages_make_huge(slab, SLAB_BYTES);
        p->slab_room = SLAB_BYTES / sizeof(patch_page);
    }
    patch_page *slab = ((patch_page **)(p->slabs.bytes + p->slabs.size))[-1];
    return slab + SLAB_BYTES / sizeof(patch_page) - p->slab_room--;
}

static bool add_page(patches *p)
{
    const bool is_in_slab = pages_owned(p) >= SPARE_PAGES;

    if (!buffer_reserve(&p->pages, sizeof(patch_page *)))
        return false;
    patch_page *page = is_in_slab ? page_from_slab(p) : malloc(sizeof *page);
    if (!page)
        return false;
    page->is_in_slab = is_in_slab;
    page_list(p)[pages_owned(p)] = page;
    p->pages.size += sizeof(patch_page *);
    return true;
}

static patch_page *need_page(patches *p, uint64_t number)
{
    patch_page *page = find_at_hand(p, number);
    map_entry *entry = NULL;

    if (page)
        return p->latest = page;
    if (p->count >= PATCH_FIRST_PAGES) {
        entry = map_insert(&p->by_number, &number, sizeof number);
        if (!entry || entry->value.pointer)
            return p->latest = entry ? entry->value.pointer : NULL;
    }
    if (p->count == pages_owned(p) && !add_page(p))
        return NULL;
    page = page_list(p)[p->count];
    if (entry)
        entry->value.pointer = page;
    else
        p->first[p->count] = page;
    p->count++;
    page->number = number;
    page->start = page->end = 0;
    page->has_gaps = false;
    return p->latest = page;
}

static void set_bits(uint64_t *bits, size_t start, size_t end)
{
    for (size_t part; start < end; start += part) {
        part = (size_t)min_u64(64 - start % 64, end - start);
        bits[start / 64] |= UINT64_MAX >> (64 - part) << start % 64;
    }
}

static void mark_known(patch_page *page, size_t start, size_t end)
{
    if (page->end == 0)
        page->start = page->end = start;
    if (!page->has_gaps && (start > page->end || end < page->start)) {
        memset(page->known, 0, sizeof page->known);
        set_bits(page->known, page->start, page->end);
        page->has_gaps = true;
    }
    if (page->has_gaps)
        set_bits(page->known, start, end);
    page->start = (size_t)min_u64(page->start, start);
    page->end = (size_t)max_u64(page->end, end);
}

/* The first byte from `at` on that is known, or that is not; `end` at most. */
static size_t next_byte(const patch_page *page, size_t at, size_t end, bool is_known)
{
    if (!page->has_gaps) {
        const bool is_inside = at >= page->start && at < page->end;
        const size_t change = is_inside ? page->end : at < page->start ? page->start : end;
        return (size_t)min_u64(is_inside == is_known ? at : change, end);
    }
    for (; at < end; at = (at | 63) + 1) {
        const uint64_t bits = (is_known ? page->known[at / 64] : ~page->known[at / 64]) >> at % 64;
        if (bits)
            return (size_t)min_u64(at + (size_t)__builtin_ctzll(bits), end);
    }
    return end;
}

static size_t rest_of_page(uint64_t offset, size_t most)
{
    return (size_t)min_u64(most, PATCH_PAGE_SIZE - offset % PATCH_PAGE_SIZE);
}

static inline tenlode_status put(patches *p, uint64_t offset, const uint8_t *src, size_t size,
                                 bool replaces, tenlode_error *err)
{
    p->start = p->count ? min_u64(p->start, offset) : offset;
    p->end = max_u64(p->end, offset + size);
    for (size_t part; size; offset += part, src += part, size -= part) {
        part = rest_of_page(offset, size);
        patch_page *page = need_page(p, offset / PATCH_PAGE_SIZE);
        if (!page)
            return error_memory(err);
        const size_t start = offset % PATCH_PAGE_SIZE, end = start + part;
        for (size_t from = start, to; from < end; from = to) {
            from = replaces ? from : next_byte(page, from, end, false);
            to = replaces ? end : next_byte(page, from, end, true);
            memcpy(page->bytes + from, src + (from - start), to - from);
        }
        mark_known(page, start, end);
    }
    return TENLODE_OK;
}

tenlode_status patches_put(patches *p, uint64_t offset, const uint8_t *src, size_t size,
                           tenlode_error *err)
{
    return put(p, offset, src, size, true, err);
}

tenlode_status patches_put_missing(patches *p, uint64_t offset, const uint8_t *src, size_t size,
                                   tenlode_error *err)
{
    return put(p, offset, src, size, false, err);
}

bool patches_cover(const patches *p, uint64_t offset, size_t size)
{
    if (offset < p->start || offset + size > p->end)
        return false;
    for (size_t part; size; offset += part, size -= part) {
        part = rest_of_page(offset, size);
        const patch_page *page = find_page(p, offset / PATCH_PAGE_SIZE);
        const size_t start = offset % PATCH_PAGE_SIZE;
        if (!page || next_byte(page, start, start + part, false) < start + part)
            return false;
    }
    return true;
}

/* Copies the known bytes of a range to `dst` or, if that is NULL, compares them with `expected`. */
static inline bool meet(const patches *p, uint64_t offset, size_t size, uint8_t *dst,
                        const uint8_t *expected)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = rest_of_page(offset + done, size - done);
        const patch_page *page = find_page(p, (offset + done) / PATCH_PAGE_SIZE);
        const size_t start = (offset + done) % PATCH_PAGE_SIZE, end = start + part;
        for (size_t from = start, to; page && from < end; from = to) {
            from = next_byte(page, from, end, true);
            to = next_byte(page, from, end, false);
            const size_t at = done + (from - start);
            if (dst)
                memcpy(dst + at, page->bytes + from, to - from);
            else if (memcmp(expected + at, page->bytes + from, to - from) != 0)
                return false;
        }
    }
    return true;
}

bool patches_match(const patches *p, uint64_t offset, const uint8_t *bytes, size_t size)
{
    return !patches_may_touch(p, offset, size) || meet(p, offset, size, NULL, bytes);
}

void patches_apply(const patches *p, uint64_t offset, uint8_t *dst, size_t size)
{
    if (dst && patches_may_touch(p, offset, size))
        meet(p, offset, size, dst, NULL);
}

static int compare_pages(const void *left, const void *right)
{
    const uint64_t a = (*(patch_page *const *)left)->number;
    const uint64_t b = (*(patch_page *const *)right)->number;
    return (a > b) - (a < b);
}

static bool is_in_order(const patches *p)
{
    for (size_t i = 1; i < p->count; i++)
        if (page_list(p)[i - 1]->number > page_list(p)[i]->number)
            return false;
    return true;
}

tenlode_status patches_visit(patches *p, size_t most, run_visitor *visit, void *context,
                             tenlode_error *err)
{
    uint64_t start = 0, end = 0;

    if (!is_in_order(p))
        qsort(p->pages.bytes, p->count, sizeof(patch_page *), compare_pages);
    for (size_t i = 0; i < p->count; i++) {
        const patch_page *page = page_list(p)[i];
        const uint64_t base = page->number * PATCH_PAGE_SIZE;
        for (size_t from = page->start, to; from < page->end;
             from = next_byte(page, to, page->end, true)) {
            to = next_byte(page, from, page->end, false);
            if (end && (base + from - end > BRIDGED_GAP || base + to - start > most)) {
                TRY(visit(context, start, (size_t)(end - start), err));
                end = 0;
            }
            start = end ? start : base + from;
            end = base + to;
        }
    }
    return end ? visit(context, start, (size_t)(end - start), err) : TENLODE_OK;
}

void patches_clear(patches *p)
{
    size_t kept = p->slabs.size ? 0 : pages_owned(p);

    if (!p->end)
        return;
    if (p->count < PATCH_FIRST_PAGES) {
        memset((void *)p->first, 0, sizeof p->first);
        p->latest = NULL;
        p->start = p->end = p->count = 0;
        return;
    }
    for (size_t i = kept; i < pages_owned(p); i++)
        if (!page_list(p)[i]->is_in_slab)
            page_list(p)[kept++] = page_list(p)[i];
    p->pages.size = kept * sizeof(patch_page *);
    for (size_t i = 0; i < p->slabs.size / sizeof(void *); i++)
        free(((void **)p->slabs.bytes)[i]);
    buffer_free(&p->slabs);
    map_free(&p->by_number);
    *p = (patches){.pages = p->pages};
}

void patches_free(patches *p)
{
    patches_clear(p);
    for (size_t i = 0; i < pages_owned(p); i++)
        free(page_list(p)[i]);
    buffer_free(&p->pages);
}
