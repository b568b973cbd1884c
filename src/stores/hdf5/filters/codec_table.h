/* The codecs of this build, by the ids of their filters. */
#ifndef TENLODE_HDF5_FILTERS_CODEC_TABLE_H
#define TENLODE_HDF5_FILTERS_CODEC_TABLE_H

#include "stores/hdf5/filters/codec.h"

#define CODEC_COUNT 12

/* All zeros is a fresh one. */
typedef struct codec_states {
    void *of[CODEC_COUNT];
} codec_states;

void codec_states_free(codec_states *states);

/*
 * The codec of a filter, loaded on first use, and its place in codec_states. Thread-safe.
 * TENLODE_ERR_UNSUPPORTED names the filter.
 */
TENLODE_NODISCARD tenlode_status codec_find(const tenlode_filter *filter, const hdf5_codec **codec,
                                            uint32_t *place, tenlode_error *err);

#endif
