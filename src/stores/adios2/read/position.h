/* Moving a reader from step to step. */
#ifndef TENLODE_STORES_ADIOS2_READ_POSITION_H
#define TENLODE_STORES_ADIOS2_READ_POSITION_H

#include "stores/adios2/read/state.h"

void reader_leave_step(reader *r);
void reader_close_engine(reader *r);
void reader_forget_history(reader *r);

/* Brings r->state up to date. */
TENLODE_NODISCARD tenlode_status reader_inspect(reader *r, tenlode_error *err);

/* `index` is that of a complete step of a folder. */
TENLODE_NODISCARD tenlode_status reader_go_to_step(reader *r, uint64_t index, tenlode_error *err);

/* Shows the steps from `first` to the current one, which is `last`, as one. */
TENLODE_NODISCARD tenlode_status reader_join_steps(reader *r, uint64_t first, uint64_t last,
                                                   tenlode_error *err);

/* Why there is no step after the complete ones, if that is not simply the end. */
TENLODE_NODISCARD tenlode_status reader_explain_end(const reader *r, tenlode_error *err);

TENLODE_NODISCARD tenlode_status reader_await_file_step(reader *r, uint64_t index, double timeout,
                                                        tenlode_step_state *state,
                                                        tenlode_error *err);
TENLODE_NODISCARD tenlode_status reader_await_stream_step(reader *r, double timeout,
                                                          tenlode_step_state *state,
                                                          tenlode_error *err);

#endif
