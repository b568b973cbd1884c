/* IV.A.1.b: version 2 object headers, and the messages that more than one kind of object has. */
#ifndef TENLODE_STORES_HDF5_WRITE_HEADER_H
#define TENLODE_STORES_HDF5_WRITE_HEADER_H

#include "stores/hdf5/write/output.h"
#include "stores/store.h"

/* The messages of one header, back to back. */
typedef struct header {
    packer messages;
    uint32_t attr_count;
    bool is_too_large; /* a message has outgrown its 16-bit size */
} header;

/* Where messages lie in the file: a whole header, or a continuation block. */
typedef struct header_block {
    uint64_t address;
    uint32_t size;
} header_block;

static inline void header_reset(header *h)
{
    pack_reset(&h->messages);
    h->attr_count = 0;
    h->is_too_large = false;
}

/* A message's body is packed between these two. */
size_t message_begin(header *h, uint8_t type, uint8_t flags);
void message_end(header *h, size_t start);

void header_add_dataspace(header *h, const store_value *described);
void header_add_datatype(header *h, const tenlode_type *type);

/* Adds those of `other`. */
void header_add_messages(header *h, const header *other);

/* Adds an attribute, and gives the room for its elements; NULL if that fails, see header_status. */
uint8_t *header_add_attr(header *h, const char *name, const store_value *described);

bool header_has_attr(const header *h, const char *name);

/* False if there is none. */
bool header_remove_attr(header *h, const char *name);

TENLODE_NODISCARD tenlode_status header_list_attrs(const header *h, store_listing *listing,
                                                   tenlode_error *err);

/* Whether all that was added is there. */
TENLODE_NODISCARD tenlode_status header_status(const header *h, tenlode_error *err);

/* A header's `attr_count` includes the attributes in its continuation block. */
TENLODE_NODISCARD tenlode_status header_write(const header *h, bool is_continuation, output *out,
                                              packer *scratch, header_block *block,
                                              tenlode_error *err);

/* Reads back what header_write() wrote. */
TENLODE_NODISCARD tenlode_status header_read_back(header *h, const output *out, header_block block,
                                                  tenlode_error *err);

#endif
