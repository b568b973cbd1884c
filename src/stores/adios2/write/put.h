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
    placement *last; /* or NULL */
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

/*
 * With MPI, BP5 can only write a block from the caller's memory if all ranks flush together. So
 * after each slice of a large tensor they vote. The first two calls enclose that slice's
 * writer_put(), if it has one; the second passes its status on.
 */
void put_begin_vote(writer *w, const bp_node *node);
TENLODE_NODISCARD tenlode_status put_end_vote(writer *w, tenlode_status status, tenlode_error *err);

/* Before a step ends: takes part in the votes of ranks that write more slices than this one. */
void put_await_votes(writer *w);

#endif
