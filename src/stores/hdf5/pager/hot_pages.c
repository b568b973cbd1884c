#include "stores/hdf5/pager/hot_pages.h"

#include <linux/magic.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/pages.h"

#define SLOTS 61

/* A mapping costs about as much as this many writes. */
#define WRITES_BEFORE_MAPPING 8
#define COMMITS_BEFORE_MAPPING 32

/* A page that has rested for longer, in nanoseconds, may have left the system's cache. */
#define LONGEST_REST UINT64_C(10000000)

typedef struct hot_page {
    uint64_t number;
    uint64_t last_use;
    uint32_t writes;
    uint8_t *bytes; /* or NULL */
} hot_page;

/* Others may need new room each time that a page is written again, or have it on a server. */
static bool overwrites_in_place(int fd)
{
    struct statfs facts;
    return fd >= 0 && fstatfs(fd, &facts) == 0 &&
           (facts.f_type == EXT4_SUPER_MAGIC || facts.f_type == TMPFS_MAGIC);
}

static void forget(const hot_pages *h, hot_page *page)
{
    if (page->bytes)
        (void)munmap(page->bytes, (size_t)1 << h->page_bits);
    *page = (hot_page){0};
}

void hot_pages_begin(hot_pages *h, const tail *t)
{
    if (h->is_unfit || t->beacon.commits < COMMITS_BEFORE_MAPPING)
        return;
    if (!h->page_bits) {
        h->is_unfit = !overwrites_in_place(t->medium->fd);
        h->page_bits = (unsigned)__builtin_ctzl((unsigned long)sysconf(_SC_PAGESIZE));
    }
    /* The system finds room for many pages at once, and a change of size can put holes in those. */
    if (h->file_end != t->file_end || h->layout != t->layout)
        hot_pages_free(h);
    else if (!h->slots && !h->is_unfit)
        h->slots = calloc(SLOTS, sizeof *h->slots);
    h->file_end = t->file_end;
    h->layout = t->layout;
    h->now = monotonic_nanoseconds();
}

/* The advice does all that the first store would, but fails where that would raise a signal. */
static void map(hot_pages *h, int fd, hot_page *page)
{
    const size_t size = (size_t)1 << h->page_bits;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                       (off_t)(page->number << h->page_bits));

    page->bytes = bytes == MAP_FAILED ? NULL : bytes;
    if (!page->bytes || madvise(bytes, size, MADV_POPULATE_WRITE) != 0) {
        forget(h, page);
        h->is_unfit = true;
    }
}

static uint8_t *place_of(hot_pages *h, int fd, uint64_t offset, size_t size)
{
    const uint64_t number = offset >> h->page_bits;
    hot_page *page = &h->slots[number % SLOTS];

    if ((offset + size - 1) >> h->page_bits != number)
        return NULL;
    if (page->number != number && page->last_use == h->now)
        return NULL;
    if (page->number != number || h->now - page->last_use > LONGEST_REST)
        forget(h, page);
    page->number = number;
    page->last_use = h->now;
    if (!page->bytes && ++page->writes > WRITES_BEFORE_MAPPING)
        map(h, fd, page);
    return page->bytes ? page->bytes + (offset - (number << h->page_bits)) : NULL;
}

tenlode_status hot_pages_write(hot_pages *h, const medium *m, uint64_t offset, const void *src,
                               size_t size, tenlode_error *err)
{
    uint8_t *place = h->slots && !h->is_unfit ? place_of(h, m->fd, offset, size) : NULL;

    if (!place)
        return medium_write(m, offset, src, size, err);
    atomic_thread_fence(memory_order_seq_cst);
    memcpy(place, src, size);
    atomic_thread_fence(memory_order_seq_cst);
    return TENLODE_OK;
}

void hot_pages_free(hot_pages *h)
{
    for (size_t i = 0; h->slots && i < SLOTS; i++)
        forget(h, &h->slots[i]);
    free(h->slots);
    h->slots = NULL;
}
