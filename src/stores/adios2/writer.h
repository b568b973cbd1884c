/*
 * Writes a BP folder or a stream. Attributes, strings and small tensors are held until the step
 * ends, so the last value set wins. The slices of a large tensor go to ADIOS2 as they come.
 */
#ifndef TENLODE_STORES_ADIOS2_WRITER_H
#define TENLODE_STORES_ADIOS2_WRITER_H

#include "stores/adios2/box_set.h"
#include "stores/adios2/engine.h"
#include "stores/adios2/output.h"
#include "stores/adios2/tree.h"

/* How a tensor is to be written, and how far that has come. */
typedef struct tensor_plan {
    struct tensor_plan *older;
    const char *codec;
    uint64_t stamp;     /* of the last step that it was defined or written in */
    uint64_t put_stamp; /* of the last one in which this rank put a block, and the rows then */
    uint64_t put_rows;
    bool was_compressed; /* by an earlier writer */
    bool is_held;
    bool is_growable;
    bool is_put; /* ADIOS2 has a block of it in this step */
    bool has_fill;
    box_set boxes; /* those blocks */
    max_align_t fill;
} tensor_plan;

typedef struct writer {
    tree tree;
    const char *name;
    tenlode_open_options options;
    team team;
    engine engine;
    output output;
    uint64_t steps;         /* that are published, those of earlier writers included */
    bool is_step_open;      /* there are changes to publish */
    bool is_step_asked_for; /* by step_begin(), not just by a change */
    bool is_engine_in_step;
    bool has_variables; /* in this step */
    bool is_broken;     /* ADIOS2 failed, and holds half a step */
    bool needs_sync;
    bool needs_file_markers;
    bool has_group_table;
    uint64_t unflushed; /* bytes that ADIOS2 has copied and not yet written */
    adios2_variable *empty_step;
    tensor_plan *newest_plan;
    buffer touched; /* bp_node *: those of this step */
    buffer scratch;
} writer;

store_opener writer_open;

static inline bool writer_uses_variables(const writer *w)
{
    return w->tree.store.attr_layout == TENLODE_ATTRS_VARIABLES;
}

/* The type and rank that ADIOS2 gets a value in. Only those of a native attribute may change rank.
 */
bp_form form_of_tensor(tenlode_dtype dtype, uint32_t rank);
bp_form form_of_attr(const writer *w, tenlode_dtype dtype, uint32_t rank);

/* Opens a step if none is open. Under MPI that is collective. */
TENLODE_NODISCARD tenlode_status writer_open_step(writer *w, tenlode_error *err);

/* Makes a node, and the groups above it, part of this step. */
TENLODE_NODISCARD tenlode_status writer_touch(writer *w, bp_node *node, tenlode_error *err);

/* The node's plan, which is made if there is none. */
TENLODE_NODISCARD tenlode_status writer_plan(writer *w, bp_node *node, tenlode_error *err);

/* Gives ADIOS2 one block of a tensor that is not held. */
TENLODE_NODISCARD tenlode_status writer_put(writer *w, bp_node *node, const tenlode_range *box,
                                            const void *elements, tenlode_error *err);

/* Gives ADIOS2 all that is held of the open step, and ends that step. */
TENLODE_NODISCARD tenlode_status writer_finish_step(writer *w, tenlode_error *err);

/* Refuses a folder whose layout is not the one that was asked for. */
TENLODE_NODISCARD tenlode_status writer_check_layout(writer *w, const store_request *request,
                                                     tenlode_error *err);

/* Learns the layout, the types and the attributes of the folder that it is about to add to. */
TENLODE_NODISCARD tenlode_status writer_inherit(writer *w, const store_request *request,
                                                tenlode_error *err);

/* As in store_ops. */
tenlode_status writer_define(store *s, const char *path, const store_definition *definition,
                             const void *elements, tenlode_error *err);
tenlode_status writer_write(store *s, const char *path, const tenlode_type *type,
                            const tenlode_range *slice, const void *elements, tenlode_error *err);
tenlode_status writer_grow(store *s, const char *path, const uint64_t *grown, tenlode_error *err);
tenlode_status writer_set_attr(store *s, const char *path, const char *name,
                               const store_value *value, const void *elements, tenlode_error *err);
tenlode_status writer_make_group(store *s, const char *path, uint32_t order, tenlode_error *err);
tenlode_status writer_remove(store *s, const char *path, tenlode_error *err);
tenlode_status writer_remove_attr(store *s, const char *path, const char *name, tenlode_error *err);

#endif
