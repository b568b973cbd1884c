/* A writer's open step: beginning it, and noting which objects it holds. */
#ifndef TENLODE_STORES_ADIOS2_WRITE_STEP_H
#define TENLODE_STORES_ADIOS2_WRITE_STEP_H

#include "stores/adios2/write/state.h"

/* Unless `is_ok`, gives the error of a call into ADIOS2, after which nothing can be published. */
TENLODE_NODISCARD tenlode_status writer_check(writer *w, bool is_ok, tenlode_error *err);
TENLODE_NODISCARD tenlode_status writer_check_code(writer *w, adios2_error code,
                                                   tenlode_error *err);

/* Begins ADIOS2's own step, unless that is done. */
TENLODE_NODISCARD tenlode_status writer_begin_engine_step(writer *w, tenlode_error *err);

/* Opens a step if none is open. Under MPI that is collective. */
TENLODE_NODISCARD tenlode_status writer_open_step(writer *w, tenlode_error *err);

/* Makes a node, and the groups above it, part of this step. */
TENLODE_NODISCARD tenlode_status writer_touch(writer *w, bp_node *node, tenlode_error *err);

/* The node's plan, which is made if there is none. */
TENLODE_NODISCARD tenlode_status writer_plan(writer *w, bp_node *node, tenlode_error *err);

/*
 * Comes before a definition. Steps tend to define the same tensors in the same order, and their
 * elements push what we know of those out of the processor's cache. This fetches it in time.
 */
void writer_expect_repeat(writer *w);

#endif
