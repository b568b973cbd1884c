/* Zstandard with contexts that are kept, for the two filters that use it. */
#ifndef TENLODE_STORES_HDF5_FILTERS_MODULES_ZSTD_FRAMES_H
#define TENLODE_STORES_HDF5_FILTERS_MODULES_ZSTD_FRAMES_H

#include <zstd.h>
#include <zstd_errors.h>

#include "stores/hdf5/filters/codec.h"

#define ZSTD_MOST_RATIO 32768 /* a block of 128 KiB in four bytes */

/* All zeros is a fresh one. */
typedef struct zstd_contexts {
    ZSTD_DCtx *decoding;
    ZSTD_CCtx *encoding;
} zstd_contexts;

static inline void zstd_contexts_free(zstd_contexts *contexts)
{
    ZSTD_freeDCtx(contexts->decoding);
    ZSTD_freeCCtx(contexts->encoding);
}

static inline tenlode_status zstd_decode(zstd_contexts *contexts, codec_job *job,
                                         tenlode_error *err)
{
    if (!contexts->decoding && !(contexts->decoding = ZSTD_createDCtx()))
        return error_memory(err);
    job->out_size =
        ZSTD_decompressDCtx(contexts->decoding, job->out, job->out_size, job->in, job->in_size);
    job->lacks_room = ZSTD_getErrorCode(job->out_size) == ZSTD_error_dstSize_tooSmall;
    return ZSTD_isError(job->out_size) ? codec_damaged("Zstandard", err) : TENLODE_OK;
}

/* Level 0 is the library's default. */
static inline tenlode_status zstd_encode(zstd_contexts *contexts, int level, codec_job *job,
                                         tenlode_error *err)
{
    if (!contexts->encoding && !(contexts->encoding = ZSTD_createCCtx()))
        return error_memory(err);
    job->out_size = ZSTD_compressCCtx(contexts->encoding, job->out, job->out_size, job->in,
                                      job->in_size, level);
    return ZSTD_isError(job->out_size) ? error_memory(err) : TENLODE_OK;
}

#endif
