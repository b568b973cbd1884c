#include "stores/hdf5/filters/shuffle.h"

#include <stdbool.h>
#include <string.h>

#include "base/parallel.h"
#include "stores/hdf5/filters/codec.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Bytes of one plane that are moved at a time; a constant, which tells the planes apart. */
#define TILE 256
#define WIDEST_TILED 16

/* With a constant `width` the compiler turns the inner loops into vector permutations. */
ALWAYS_INLINE void transpose_tiles(uint8_t *restrict dst, const uint8_t *restrict src, size_t count,
                                   size_t width, bool to_planes)
{
    uint8_t planes[WIDEST_TILED][TILE];

    for (size_t first = 0; first + TILE <= count; first += TILE) {
        if (to_planes) {
            for (size_t i = 0; i < TILE; i++)
                for (size_t byte = 0; byte < width; byte++)
                    planes[byte][i] = src[(first + i) * width + byte];
            for (size_t byte = 0; byte < width; byte++)
                memcpy(dst + byte * count + first, planes[byte], TILE);
        } else {
            for (size_t i = first; i < first + TILE; i++)
                for (size_t byte = 0; byte < width; byte++)
                    dst[i * width + byte] = src[byte * count + i];
        }
    }
}

ALWAYS_INLINE void transpose(uint8_t *restrict dst, const uint8_t *restrict src, size_t size,
                             size_t width, bool to_planes)
{
    const size_t count = size / width;
    size_t done = count - count % TILE;

    if (width == 1)
        memcpy(dst, src, done);
    else if (width == 2)
        transpose_tiles(dst, src, count, 2, to_planes);
    else if (width == 4)
        transpose_tiles(dst, src, count, 4, to_planes);
    else if (width == 8)
        transpose_tiles(dst, src, count, 8, to_planes);
    else if (width == 16)
        transpose_tiles(dst, src, count, 16, to_planes);
    else
        done = 0;

    for (size_t i = done; i < count; i++) {
        for (size_t byte = 0; byte < width; byte++) {
            if (to_planes)
                dst[byte * count + i] = src[i * width + byte];
            else
                dst[i * width + byte] = src[byte * count + i];
        }
    }
    memcpy(dst + count * width, src + count * width, size % width);
}

VECTORISED void hdf5_shuffle(uint8_t *restrict dst, const uint8_t *restrict src, size_t size,
                             size_t width)
{
    transpose(dst, src, size, width, true);
}

VECTORISED void hdf5_unshuffle(uint8_t *restrict dst, const uint8_t *restrict src, size_t size,
                               size_t width)
{
    transpose(dst, src, size, width, false);
}

static uint64_t most_decoded(const tenlode_filter *filter, const uint8_t *in, size_t size)
{
    (void)filter, (void)in;
    return size;
}

static uint64_t most_encoded(const tenlode_filter *filter, uint64_t size)
{
    (void)filter;
    return size;
}

static tenlode_status decode(codec_job *job, tenlode_error *err)
{
    const uint32_t width = filter_parameter(job->filter, 0, 0);
    if (width == 0)
        return error_set(err, TENLODE_ERR_CORRUPT, "is shuffled by elements of no size");
    if (job->in_size > job->out_size)
        return error_set(err, TENLODE_ERR_CORRUPT, "holds %zu bytes, not %zu", job->in_size,
                         job->out_size);
    hdf5_unshuffle(job->out, job->in, job->in_size, width);
    job->out_size = job->in_size;
    return TENLODE_OK;
}

/* For variable-length types, libhdf5 may give a shuffle no size. Each chunk then skips it. */
static tenlode_status encode(codec_job *job, tenlode_error *err)
{
    (void)err;
    const uint32_t width = filter_parameter(job->filter, 0, 0);
    job->declines = width == 0;
    if (width)
        hdf5_shuffle(job->out, job->in, job->in_size, width);
    return TENLODE_OK;
}

const hdf5_codec shuffle_codec = {most_decoded, most_encoded, decode, encode, NULL, NULL};
