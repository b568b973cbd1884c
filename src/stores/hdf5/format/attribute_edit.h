/*
 * Changes to the attributes of an object. These choose between its header and dense storage. They
 * write all but the header, which they edit in memory for the caller to save. What a value points
 * to (a committed type, objects in a global heap) is left to the caller.
 */
#ifndef TENLODE_STORES_HDF5_FORMAT_ATTRIBUTE_EDIT_H
#define TENLODE_STORES_HDF5_FORMAT_ATTRIBUTE_EDIT_H

#include "stores/hdf5/format/attribute.h"

/* Fails if the structures that every change meets are damaged, or cannot be edited. */
TENLODE_NODISCARD tenlode_status attributes_check(attribute_reader *attrs, object_header *header,
                                                  tenlode_error *err);

/*
 * Sets an attribute to `elements`, as the file stores them: so the type is that from
 * datatype_for_file(). One that replaces another takes its place in the order. A `type_id` other
 * than 0 is the address of a committed type to share.
 */
TENLODE_NODISCARD tenlode_status attribute_set(attribute_reader *attrs, object_header *header,
                                               tenlode_text name, const store_value *value,
                                               const void *elements, tenlode_error *err);

TENLODE_NODISCARD tenlode_status attribute_remove(attribute_reader *attrs, object_header *header,
                                                  tenlode_text name, bool *found,
                                                  tenlode_error *err);

/*
 * New attributes wait in the header, however many they are, where the reader finds them too. This
 * moves them to dense storage if they belong there, and must come before the header is stored.
 */
TENLODE_NODISCARD tenlode_status attributes_settle(attribute_reader *attrs, object_header *header,
                                                   tenlode_error *err);

/* Gives back the space that the attributes take outside a header which is about to go. */
TENLODE_NODISCARD tenlode_status attributes_release(attribute_reader *attrs, object_header *header,
                                                    tenlode_error *err);

#endif
