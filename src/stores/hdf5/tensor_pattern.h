/* The messages of the last plain tensor that was defined: the next is often the same but for data.
 */
#ifndef TENLODE_STORES_HDF5_TENSOR_PATTERN_H
#define TENLODE_STORES_HDF5_TENSOR_PATTERN_H

#include "stores/hdf5/format/checksum.h"
#include "stores/hdf5/format/object_header.h"
#include "stores/store.h"

#define PATTERN_MOST_AXES 6

/* All zeros is an empty one. */
typedef struct tensor_pattern {
    uint64_t traits; /* all that the messages depend on, apart from the shape; 0 for none */
    uint64_t shape[PATTERN_MOST_AXES];
    bool is_compact;
    header_message space, type, fill, layout;
    buffer messages;
    uint8_t header_flags;
    packer block;           /* the whole header, from the first pattern_store() on */
    size_t field;           /* where in that the elements or their address go */
    lookup3_state checksum; /* of what lies before */
} tensor_pattern;

/* Those of a definition that comes with its elements; 0 unless it is plain. */
static inline uint64_t pattern_traits(const store_definition *definition, unsigned header_flags)
{
    const store_value *value = &definition->value;
    const tenlode_type *type = value->type;

    if ((type->type_class != TENLODE_CLASS_INTEGER && type->type_class != TENLODE_CLASS_FLOAT) ||
        type->bits || type->dtype == TENLODE_OTHER || definition->fill || value->has_max_shape ||
        value->layout != TENLODE_LAYOUT_AUTO || value->rank > PATTERN_MOST_AXES ||
        value->count == 0)
        return 0;
    return type->dtype | (uint64_t)type->big_endian << 8 | (uint64_t)value->rank << 16 |
           (uint64_t)definition->fill_time << 24 | (uint64_t)header_flags << 32;
}

static inline bool pattern_matches(const tensor_pattern *pattern, uint64_t traits,
                                   const store_value *value)
{
    bool matches = pattern->traits == traits;

    for (uint32_t axis = 0; matches && axis < value->rank; axis++)
        matches = pattern->shape[axis] == value->shape[axis];
    return matches;
}

/* Remembers a header that has just been made. Without memory, it remembers none. */
void pattern_keep(tensor_pattern *pattern, uint64_t traits, const store_value *value,
                  const object_header *header);

/* Gives an empty header the same messages, with these `size` bytes of elements. */
TENLODE_NODISCARD tenlode_status pattern_apply(const tensor_pattern *pattern, source *s,
                                               object_header *header, const void *elements,
                                               size_t size, tenlode_error *err);

/* Writes such a header to the file, with no copy in memory. */
TENLODE_NODISCARD tenlode_status pattern_store(tensor_pattern *pattern, source *s,
                                               const void *elements, size_t size, uint64_t *address,
                                               tenlode_error *err);

void pattern_free(tensor_pattern *pattern);

#endif
