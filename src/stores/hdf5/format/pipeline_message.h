/* The filter pipeline message (IV.A.2.l). */
#ifndef TENLODE_STORES_HDF5_FORMAT_PIPELINE_MESSAGE_H
#define TENLODE_STORES_HDF5_FORMAT_PIPELINE_MESSAGE_H

#include "stores/hdf5/filters/pipeline.h"
#include "stores/hdf5/format/packer.h"
#include "stores/hdf5/format/source.h"

/* A decoded message, which owns its list. All zeros is an empty one. */
typedef struct stored_pipeline {
    hdf5_pipeline steps;
    arena memory;
} stored_pipeline;

static inline void stored_pipeline_clear(stored_pipeline *pipeline)
{
    pipeline->steps.count = 0;
}

static inline void stored_pipeline_free(stored_pipeline *pipeline)
{
    arena_free(&pipeline->memory);
    stored_pipeline_clear(pipeline);
}

/* Replaces what `pipeline` held. */
TENLODE_NODISCARD tenlode_status pipeline_message_decode(cursor c, stored_pipeline *pipeline,
                                                         tenlode_error *err);

/* Appends the body of a message in version 2, which libhdf5 has read since 1.8. */
void pipeline_message_encode(packer *p, const hdf5_pipeline *pipeline);

static inline tenlode_status stored_pipeline_check(const stored_pipeline *pipeline,
                                                   tenlode_error *err)
{
    return pipeline_check_decoding(&pipeline->steps, err);
}

#endif
