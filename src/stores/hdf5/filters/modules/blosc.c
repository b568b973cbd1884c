/* Blosc 1: one buffer, whose head names its own shuffle and compressor. */
#include <blosc.h>
#include <errno.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "stores/hdf5/filters/codec.h"
#include "stores/module.h"

#define LARGEST_OWN_BLOCK (1 << 20)
#define MOST_RATIO 32768 /* that of Zstandard, its best compressor */

/* Blosc uses the memory for its three blocks without a look at whether it got any. */
static bool has_room_for_blocks(uint64_t block_size)
{
    void *volatile room = malloc((size_t)min_u64(4 * block_size + 4096, PTRDIFF_MAX));
    const bool has_room = room != NULL;
    free(room);
    errno = 0;
    return has_room;
}

static uint64_t most_decoded(const tenlode_filter *filter, const uint8_t *in, size_t size)
{
    (void)filter;
    if (size < BLOSC_MIN_HEADER_LENGTH)
        return 0;
    return min_u64(load_le(in + 4, 4), (uint64_t)size * MOST_RATIO);
}

static uint64_t most_encoded(const tenlode_filter *filter, uint64_t size)
{
    (void)filter;
    return size + BLOSC_MAX_OVERHEAD;
}

static tenlode_status decode(codec_job *job, tenlode_error *err)
{
    /* The library trusts the stored size in the head, and some writers pad the chunk after it. */
    const uint64_t stored = job->in_size < BLOSC_MIN_HEADER_LENGTH ? 0 : load_le(job->in + 12, 4);
    size_t size;
    if (stored > job->in_size || blosc_cbuffer_validate(job->in, (size_t)stored, &size) != 0 ||
        size > job->out_size)
        return codec_damaged("Blosc", err);
    if (!has_room_for_blocks(min_u64(load_le(job->in + 8, 4), size)))
        return error_memory(err);
    const int result = blosc_decompress_ctx(job->in, job->out, size, 1);
    if (result < 0 || (size_t)result != size)
        return errno == ENOMEM ? error_memory(err) : codec_damaged("Blosc", err);
    job->out_size = size;
    return TENLODE_OK;
}

/* NULL if the library lacks it. */
static const char *compressor_of(const tenlode_filter *filter)
{
    const char *name = NULL;
    const uint32_t code = filter_parameter(filter, BLOSC_AT_CODEC, BLOSC_BLOSCLZ);
    return code <= BLOSC_ZSTD && blosc_compcode_to_compname((int)code, &name) >= 0 ? name : NULL;
}

static tenlode_status check_encoding(const tenlode_filter *filter, tenlode_error *err)
{
    if (compressor_of(filter))
        return TENLODE_OK;
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "this Blosc library has no compressor %" PRIu32,
                     filter_parameter(filter, BLOSC_AT_CODEC, 0));
}

/* The library prints its complaints, so it gets nothing to complain of. */
static tenlode_status encode(codec_job *job, tenlode_error *err)
{
    const tenlode_filter *filter = job->filter;
    if (job->in_size > BLOSC_MAX_BUFFERSIZE)
        return error_set(err, TENLODE_ERR_LIMIT, "a chunk of %zu bytes is too large for blosc",
                         job->in_size);
    if (!has_room_for_blocks(min_u64(job->in_size, LARGEST_OWN_BLOCK)))
        return error_memory(err);
    const uint32_t width = filter_parameter(filter, BLOSC_AT_SIZE, 1);
    const int size = blosc_compress_ctx(
        (int)min_u64(filter_parameter(filter, BLOSC_AT_LEVEL, 5), 9),
        (int)min_u64(filter_parameter(filter, BLOSC_AT_SHUFFLE, BLOSC_SHUFFLE), BLOSC_BITSHUFFLE),
        width && width <= BLOSC_MAX_TYPESIZE ? width : 1, job->in_size, job->in, job->out,
        job->out_size, compressor_of(filter), 0, 1);
    return size > 0 ? codec_encoded(job, (size_t)size)
                    : error_set(err, TENLODE_ERR_IO, "Blosc failed with code %d", size);
}

static const hdf5_codec codec = {most_decoded, most_encoded, decode, encode, check_encoding, NULL};
TENLODE_MODULE(blosc) = {MODULE_INTERFACE, .services = &codec};
