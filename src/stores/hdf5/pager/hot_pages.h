/*
 * Overwrites the pages that a rapid run of commits keeps coming back to through shared mappings,
 * which spares a system call each time. A store cannot report a failure, so a page is mapped only
 * where the system has given it its room on disk for good, and only while it is in constant use.
 */
#ifndef TENLODE_STORES_HDF5_PAGER_HOT_PAGES_H
#define TENLODE_STORES_HDF5_PAGER_HOT_PAGES_H

#include "stores/hdf5/pager/tail.h"

/* All zeros is an empty one. */
typedef struct hot_pages {
    struct hot_page *slots; /* NULL while it maps nothing */
    bool is_unfit;          /* the medium, for good */
    unsigned page_bits;
    uint64_t now;
    uint64_t file_end, layout; /* the tail's, at the last commit */
} hot_pages;

/* For a commit that does not sync, and has just written its log. */
void hot_pages_begin(hot_pages *h, const tail *t);

/* As medium_write(). Other processes see the writes in the order of the calls. */
TENLODE_NODISCARD tenlode_status hot_pages_write(hot_pages *h, const medium *m, uint64_t offset,
                                                 const void *src, size_t size, tenlode_error *err);

void hot_pages_free(hot_pages *h);

#endif
