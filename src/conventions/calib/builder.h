/* Writes a whole set, all or nothing, from records that a source hands over one by one. */
#ifndef TENLODE_CONVENTIONS_CALIB_BUILDER_H
#define TENLODE_CONVENTIONS_CALIB_BUILDER_H

#include "base/error.h"
#include "conventions/calib/set.h"

/* One position in the records. */
typedef struct planned_input {
    tenlode_info first; /* as the first record will store it */
    const char *origin; /* where that comes from, for warnings */
} planned_input;

/* All zeros is ready for builder_begin(). Always call builder_free(). */
typedef struct builder {
    tenlode_calib_build_options options;
    bool is_raw;
    uint64_t record_count;
    uint32_t input_count;
    planned_input *inputs;

    /* The record in hand. */
    tenlode_tensor *tensors;
    tenlode_byte_order *orders;
    buffer description;

    tenlode_calib *set;
} builder;

/* Fills in the record in hand, whose description starts empty. Records are asked for in order. */
typedef tenlode_status record_source(void *context, uint64_t record, tenlode_error *err);

TENLODE_NODISCARD tenlode_status builder_begin(builder *b,
                                               const tenlode_calib_build_options *options,
                                               tenlode_error *err);

/* Makes room for the inputs. Then call builder_plan_input() for each. */
TENLODE_NODISCARD tenlode_status builder_count_inputs(builder *b, uint32_t count,
                                                      tenlode_error *err);

/* `origin` must last. It warns of a type that ONE refuses. */
void builder_plan_input(builder *b, uint32_t input, const tenlode_info *info, const char *origin);

/* What the options ask for, or TENLODE_NO_DTYPE. */
tenlode_dtype builder_dtype(const builder *b, uint32_t input);

PRINTF_LIKE(2) void builder_warn(const builder *b, const char *format, ...);

/* Warns, and returns true, if `info` has another dtype or shape than `first`. */
bool builder_warn_if_unlike(const builder *b, const char *origin, uint32_t input,
                            const tenlode_info *info, const tenlode_info *first);

TENLODE_NODISCARD tenlode_status builder_write(builder *b, const char *name, tenlode_mode mode,
                                               record_source *source, void *context,
                                               tenlode_error *err);

void builder_free(builder *b);

#endif
