/* Deflate, in a zlib stream. Its one parameter is the level. */
#include <libdeflate.h>
#include <stdlib.h>

#include "stores/hdf5/filters/codec.h"

typedef struct deflate_state {
    struct libdeflate_decompressor *inflater;
    struct libdeflate_compressor *deflater;
    uint32_t level;
} deflate_state;

static deflate_state *state_of(codec_job *job)
{
    return *job->state ? *job->state : (*job->state = calloc(1, sizeof(deflate_state)));
}

static void release(void *state)
{
    deflate_state *s = state;
    libdeflate_free_decompressor(s->inflater);
    libdeflate_free_compressor(s->deflater);
    free(s);
}

static uint64_t most_decoded(const tenlode_filter *filter, const uint8_t *in, size_t size)
{
    (void)filter, (void)in;
    return (uint64_t)size * 1032; /* 258 bytes in two bits */
}

static uint64_t most_encoded(const tenlode_filter *filter, uint64_t size)
{
    (void)filter;
    return max_u64(min_u64(size + size / 8 + 1024, TENLODE_MAX_CHUNK), size);
}

static tenlode_status decode(codec_job *job, tenlode_error *err)
{
    deflate_state *s = state_of(job);
    if (!s || (!s->inflater && !(s->inflater = libdeflate_alloc_decompressor())))
        return error_memory(err);
    if (libdeflate_zlib_decompress(s->inflater, job->in, job->in_size, job->out, job->out_size,
                                   &job->out_size) != LIBDEFLATE_SUCCESS)
        return codec_damaged("deflate", err);
    return TENLODE_OK;
}

/* It never declines, since some readers know no filter mask. */
static tenlode_status encode(codec_job *job, tenlode_error *err)
{
    const uint32_t level = filters_deflate_level(job->filter, 1);
    deflate_state *s = state_of(job);
    if (s && (!s->deflater || s->level != level)) {
        libdeflate_free_compressor(s->deflater);
        s->deflater = libdeflate_alloc_compressor((int)level);
        s->level = level;
    }
    if (!s || !s->deflater)
        return error_memory(err);
    job->out_size =
        libdeflate_zlib_compress(s->deflater, job->in, job->in_size, job->out, job->out_size);
    if (job->out_size == 0)
        return error_set(err, TENLODE_ERR_LIMIT, "a chunk of %zu bytes is too large for deflate",
                         job->in_size);
    return TENLODE_OK;
}

const hdf5_codec deflate_codec = {most_decoded, most_encoded, decode, encode, NULL, release};
