/* The filter pipeline message (IV.A.2.l). */
#ifndef TENLODE_STORES_HDF5_FORMAT_PIPELINE_MESSAGE_H
#define TENLODE_STORES_HDF5_FORMAT_PIPELINE_MESSAGE_H

#include "stores/hdf5/filters/pipeline.h"
#include "stores/hdf5/format/source.h"
#include "tenlode/storage.h"

typedef struct stored_pipeline {
    hdf5_pipeline steps;
    tenlode_filter filters[HDF5_MAX_FILTERS];
    uint32_t foreign; /* the index of the first filter that we cannot undo, plus 1; or 0 */
    char foreign_name[48];
} stored_pipeline;

static inline void stored_pipeline_clear(stored_pipeline *pipeline)
{
    pipeline->steps.count = pipeline->foreign = 0;
}

TENLODE_NODISCARD tenlode_status pipeline_message_decode(cursor c, stored_pipeline *pipeline,
                                                         tenlode_error *err);

/* TENLODE_ERR_UNSUPPORTED, with its number and name, if a filter is one that we cannot undo. */
TENLODE_NODISCARD tenlode_status stored_pipeline_check(const stored_pipeline *pipeline,
                                                       tenlode_error *err);

#endif
