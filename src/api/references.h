/* Between the references of a store and those of a caller. No view of the file may be held. */
#ifndef TENLODE_API_REFERENCES_H
#define TENLODE_API_REFERENCES_H

#include "api/file.h"

/* Checks a caller's reference for storing in that form. *out lives in `memory`, or is NULL. */
TENLODE_NODISCARD tenlode_status reference_from_node(tenlode_file *file,
                                                     const tenlode_reference *given,
                                                     tenlode_reference_form form, arena *memory,
                                                     store_reference **out, tenlode_error *err);

/* Where a reference that was read from `file` leads. TENLODE_ERR_NOT_FOUND if that is gone. */
TENLODE_NODISCARD tenlode_status reference_to_node(tenlode_file *file,
                                                   const store_reference *reference,
                                                   tenlode_node *out, tenlode_error *err);

/* Readies a reference for being written where it was read. One that dangles leads nowhere then. */
TENLODE_NODISCARD tenlode_status reference_find_path(tenlode_file *file, store_reference *reference,
                                                     arena *memory, tenlode_error *err);

/* Bytes of the lists of a region. */
static inline size_t region_list_bytes(const tenlode_region *region)
{
    const size_t each = region->kind == TENLODE_REGION_POINTS  ? sizeof *region->points
                        : region->kind == TENLODE_REGION_SLABS ? sizeof *region->spans
                                                               : 0;
    return (size_t)region->count * region->rank * each;
}

/* Enough for a copy of a region and its lists, wherever it starts. */
static inline size_t region_bytes(const tenlode_region *region)
{
    return sizeof *region + region_list_bytes(region) + 2 * _Alignof(max_align_t);
}

#endif
