/* Hands attributes and blocks to ADIOS2. */
#ifndef TENLODE_STORES_ADIOS2_WRITE_PUT_H
#define TENLODE_STORES_ADIOS2_WRITE_PUT_H

#include "stores/adios2/write/state.h"

typedef struct block {
    const char *name;
    const char *codec;
    bp_form form;
    bool is_char;
    bool is_local; /* then `shape` is the block's own */
    const uint64_t *shape;
    const tenlode_range *box; /* NULL: all */
    const void *data;
} block;

/* Sets or replaces an ADIOS2 attribute. */
TENLODE_NODISCARD tenlode_status put_attribute(writer *w, const char *name, bp_form form,
                                               const void *data, uint64_t count,
                                               tenlode_error *err);
TENLODE_NODISCARD tenlode_status put_char_attribute(writer *w, const char *name,
                                                    const bp_value *value, tenlode_error *err);

/* Likewise the marker with this prefix for a name. */
TENLODE_NODISCARD tenlode_status put_marker(writer *w, const char *prefix, const char *name,
                                            bp_form form, const void *data, uint64_t count,
                                            tenlode_error *err);

/* Sets or clears a marker, if that changes it. */
TENLODE_NODISCARD tenlode_status put_flag(writer *w, const char *prefix, const char *name,
                                          unsigned *marks, unsigned mark, bool is_set,
                                          tenlode_error *err);

/* Defines *variable if it is NULL. */
TENLODE_NODISCARD tenlode_status put_block(writer *w, adios2_variable **variable, const block *b,
                                           adios2_mode mode, tenlode_error *err);

/* Puts a value that is in memory. `shape` has `rank` axes; strings get one more, of bytes. */
TENLODE_NODISCARD tenlode_status put_held(writer *w, adios2_variable **variable, block b,
                                          const bp_value *value, uint32_t rank, tenlode_error *err);

/* Likewise a local array, block by block. */
TENLODE_NODISCARD tenlode_status put_local(writer *w, adios2_variable **variable, block b,
                                           const bp_value *value, tenlode_error *err);

/* Settles a tensor's name and form, and gives a block of it that lacks only its box and data. */
TENLODE_NODISCARD tenlode_status put_describe_tensor(writer *w, bp_node *node, block *b,
                                                     tenlode_error *err);

/* Gives ADIOS2 one block of a tensor that is not held. */
TENLODE_NODISCARD tenlode_status writer_put(writer *w, bp_node *node, const tenlode_range *box,
                                            const void *elements, tenlode_error *err);

#endif
