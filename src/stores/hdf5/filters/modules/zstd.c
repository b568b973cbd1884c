/* Zstandard: one frame. Its one parameter is the level, which may be negative. */
#include <stdlib.h>

#include "stores/hdf5/filters/modules/zstd_frames.h"
#include "stores/module.h"

static zstd_contexts *state_of(codec_job *job)
{
    return *job->state ? *job->state : (*job->state = calloc(1, sizeof(zstd_contexts)));
}

static void release(void *state)
{
    zstd_contexts_free(state);
    free(state);
}

static uint64_t most_decoded(const tenlode_filter *filter, const uint8_t *in, size_t size)
{
    (void)filter, (void)in;
    return (uint64_t)size * ZSTD_MOST_RATIO;
}

static uint64_t most_encoded(const tenlode_filter *filter, uint64_t size)
{
    (void)filter;
    return ZSTD_compressBound((size_t)size);
}

static tenlode_status decode(codec_job *job, tenlode_error *err)
{
    zstd_contexts *contexts = state_of(job);
    return contexts ? zstd_decode(contexts, job, err) : error_memory(err);
}

static tenlode_status encode(codec_job *job, tenlode_error *err)
{
    zstd_contexts *contexts = state_of(job);
    const int level = (int32_t)filter_parameter(job->filter, 0, 0);
    return contexts ? zstd_encode(contexts, level, job, err) : error_memory(err);
}

static const hdf5_codec codec = {most_decoded, most_encoded, decode, encode, NULL, release};
TENLODE_MODULE(zstd) = {MODULE_INTERFACE, .services = &codec};
