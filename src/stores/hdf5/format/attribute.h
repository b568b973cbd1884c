/* The attributes of an object, in its header or in dense storage (IV.A.2.m). */
#ifndef TENLODE_STORES_HDF5_FORMAT_ATTRIBUTE_H
#define TENLODE_STORES_HDF5_FORMAT_ATTRIBUTE_H

#include "stores/hdf5/format/type_cache.h"
#include "stores/store.h"

/* The most bytes of a message up to the end of its name. */
#define ATTRIBUTE_LONGEST_START (9 + UINT16_MAX + 1)

/* All zeros, with `shared` and `types`, is a fresh one. */
typedef struct attribute_reader {
    shared_messages *shared;
    type_cache *types;
    fractal_heap heap;
    uint64_t dense_lookups;
    buffer message; /* of an attribute that is not in its header */
    packer draft;   /* for edits */
} attribute_reader;

TENLODE_NODISCARD tenlode_status attributes_count(source *s, const object_header *header,
                                                  uint64_t *count, tenlode_error *err);

TENLODE_NODISCARD tenlode_status attributes_list(attribute_reader *attrs,
                                                 const object_header *header,
                                                 store_listing *listing, tenlode_error *err);

/*
 * Describes the attribute `name`. *elements is NULL if there is none, and otherwise lasts until
 * `attrs` or `header` is used for another.
 */
TENLODE_NODISCARD tenlode_status attribute_open(attribute_reader *attrs, object_header *header,
                                                tenlode_text name, store_value *value,
                                                const uint8_t **elements, tenlode_error *err);

/* Sets *index to that of the attribute among the header's own messages, or to SIZE_MAX. */
TENLODE_NODISCARD tenlode_status attribute_find_compact(attribute_reader *attrs,
                                                        object_header *header, tenlode_text name,
                                                        size_t *index, tenlode_error *err);

/* The name in the start of a message. */
TENLODE_NODISCARD tenlode_status attribute_name(cursor message, tenlode_text *name,
                                                tenlode_error *err);

/* For when the file has changed other than through `attrs`. */
static inline void attribute_reader_forget(attribute_reader *attrs)
{
    attrs->heap.address = 0;
}

void attribute_reader_free(attribute_reader *attrs);

#endif
