/* The types and shapes of variables. */
#ifndef TENLODE_STORES_ADIOS2_READ_DESCRIBE_H
#define TENLODE_STORES_ADIOS2_READ_DESCRIBE_H

#include "stores/adios2/read/state.h"

/* The error for a variable that ADIOS2 could not read. */
tenlode_status reader_failed(const reader *r, tenlode_error *err);

/* A variable's blocks in the current step, or NULL. Release it with adios2_free_blockinfo(). */
adios2_varinfo *reader_inquire_blocks(const reader *r, adios2_variable *variable, const char *name);

/* Selects one of the blocks of a local array that `info` lists, and tells its shape. */
bool variable_select_block(adios2_variable *variable, const adios2_varinfo *info, size_t block,
                           size_t rank, uint64_t *shape);

/* Makes `room` the variable_facts of a variable, as the engine has it in its current step. */
TENLODE_NODISCARD tenlode_status reader_save_variable(reader *r, adios2_variable *variable,
                                                      buffer *room, tenlode_error *err);

/* Sets a value's type and shape to those of a variable. *is_local tells of a local array. */
TENLODE_NODISCARD tenlode_status reader_describe_variable(reader *r, adios2_variable *variable,
                                                          const char *name, bp_value *value,
                                                          bool *is_local, tenlode_error *err);

TENLODE_NODISCARD tenlode_status reader_describe_tensor(reader *r, bp_node *node,
                                                        tenlode_error *err);

#endif
