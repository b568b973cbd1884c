/* One filter, in both directions. Those that need a library other than libdeflate are modules. */
#ifndef TENLODE_STORES_HDF5_FILTERS_CODEC_H
#define TENLODE_STORES_HDF5_FILTERS_CODEC_H

#include <string.h>

#include "base/checked.h"
#include "base/error.h"
#include "stores/filter_list.h"

/* Neither size is more than TENLODE_MAX_CHUNK. The parameters may come from a damaged file. */
typedef struct codec_job {
    const tenlode_filter *filter;
    void **state; /* what the codec keeps from job to job on one thread; at first NULL */
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t out_size; /* the room, and then the size of the result */
    bool lacks_room; /* set with the error of a decoder that could not tell its size before */
    bool declines;   /* set by an encoder whose result is of no use, if the filter is optional */
} codec_job;

typedef struct hdf5_codec {
    /* The most that a stream can decode to, so that a chunk whose size lies allocates little. */
    uint64_t (*most_decoded)(const tenlode_filter *filter, const uint8_t *in, size_t size);
    /* The most that any program's encoder makes of `size` bytes. encode() gets that much room. */
    uint64_t (*most_encoded)(const tenlode_filter *filter, uint64_t size);
    tenlode_status (*decode)(codec_job *job, tenlode_error *err);
    tenlode_status (*encode)(codec_job *job, tenlode_error *err);
    /* These two may be NULL. The first refuses parameters that encode() cannot follow. */
    tenlode_status (*check_encoding)(const tenlode_filter *filter, tenlode_error *err);
    void (*release)(void *state);
} hdf5_codec;

extern const hdf5_codec deflate_codec, shuffle_codec, fletcher32_codec, nbit_codec,
    scale_offset_codec;

/* Takes a checksum off the end of `bytes`, so that decoding needs no copy. */
TENLODE_NODISCARD tenlode_status fletcher32_strip(const uint8_t *bytes, size_t *size,
                                                  tenlode_error *err);

static inline tenlode_status codec_damaged(const char *name, tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_CORRUPT, "damaged %s stream", name);
}

/* Ends an encoder. A result that saves nothing is declined. */
static inline tenlode_status codec_encoded(codec_job *job, size_t size)
{
    job->out_size = size;
    job->declines = job->filter->is_optional && size >= job->in_size;
    return TENLODE_OK;
}

/* The job of a filter that has nothing to do. */
static inline tenlode_status codec_pass(codec_job *job, tenlode_error *err)
{
    if (job->in_size > job->out_size)
        return error_set(err, TENLODE_ERR_CORRUPT, "holds %zu bytes, not %zu", job->in_size,
                         job->out_size);
    memcpy(job->out, job->in, job->in_size);
    job->out_size = job->in_size;
    return TENLODE_OK;
}

#endif
