/* Where a writer's objects go, and making and removing groups. */
#ifndef TENLODE_STORES_ADIOS2_WRITE_OBJECTS_H
#define TENLODE_STORES_ADIOS2_WRITE_OBJECTS_H

#include "stores/adios2/write/state.h"

/* BP4, and the marshalling of streams, count the bytes of a name in 16 bits. */
#define LONGEST_NAME 32000

/* The node for a new object. A tensor of an earlier step may become a group; one of this not. */
TENLODE_NODISCARD tenlode_status writer_place(writer *w, const char *path, bp_node **node,
                                              tenlode_error *err);

void writer_unset_attr(bp_attr *attr);
void writer_forget_below(bp_node *top);

/* As in store_ops. */
tenlode_status writer_make_group(store *s, const char *path, uint32_t order, tenlode_error *err);
tenlode_status writer_remove(store *s, const char *path, tenlode_error *err);

#endif
