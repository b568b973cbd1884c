#include "stores/libhdf5/extra_filters.h"

#include <errno.h>
#include <lzf.h>
#include <stdbool.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/checked.h"
#include "stores/hdf5/format/constants.h"

/* Gives the size of the result, 0 for a failure, or NEEDS_ROOM. */
typedef size_t coder(const void *src, size_t size, void *dst, size_t room);
#define NEEDS_ROOM SIZE_MAX

static size_t decode_lzf(const void *src, size_t size, void *dst, size_t room)
{
    const size_t result = lzf_decompress(src, (unsigned)size, dst, (unsigned)room);
    return result == 0 && errno == E2BIG ? NEEDS_ROOM : result;
}

/* A chunk that does not shrink fails, and so is stored as it is. */
static size_t encode_lzf(const void *src, size_t size, void *dst, size_t room)
{
    return lzf_compress(src, (unsigned)size, dst, (unsigned)room - 1);
}

static size_t result_of_zstd(size_t result)
{
    if (!ZSTD_isError(result))
        return result;
    return ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM : 0;
}

static size_t decode_zstd(const void *src, size_t size, void *dst, size_t room)
{
    return result_of_zstd(ZSTD_decompress(dst, room, src, size));
}

static size_t encode_zstd(const void *src, size_t size, void *dst, size_t room)
{
    return result_of_zstd(ZSTD_compress(dst, room, src, size, ZSTD_CLEVEL_DEFAULT));
}

/* A filter is not told the size of the chunk, so the room doubles until the result fits. */
static size_t run(coder *code, uint64_t room, size_t size, size_t *capacity, void **bytes)
{
    for (bool is_last = size == 0 || size > TENLODE_MAX_CHUNK; !is_last; room *= 2) {
        is_last = room >= TENLODE_MAX_CHUNK;
        room = min_u64(room, TENLODE_MAX_CHUNK);
        void *result = H5allocate_memory((size_t)room, false);
        const size_t result_size = result ? code(*bytes, size, result, (size_t)room) : 0;
        if (result_size && result_size != NEEDS_ROOM) {
            (void)H5free_memory(*bytes);
            *bytes = result;
            *capacity = (size_t)room;
            return result_size;
        }
        (void)H5free_memory(result);
        is_last |= result_size == 0;
    }
    return 0;
}

static size_t filter_lzf(unsigned flags, size_t value_count, const unsigned values[], size_t size,
                         size_t *capacity, void **bytes)
{
    if (!(flags & H5Z_FLAG_REVERSE))
        return run(encode_lzf, size, size, capacity, bytes);
    const uint64_t chunk_size = value_count >= 3 ? values[2] : 0; /* as h5py notes it */
    return run(decode_lzf, max_u64(chunk_size, size), size, capacity, bytes);
}

static size_t filter_zstd(unsigned flags, size_t value_count, const unsigned values[], size_t size,
                          size_t *capacity, void **bytes)
{
    (void)value_count;
    (void)values;
    if (!(flags & H5Z_FLAG_REVERSE))
        return run(encode_zstd, ZSTD_compressBound(size), size, capacity, bytes);
    const uint64_t stated = ZSTD_getFrameContentSize(*bytes, size);
    return run(decode_zstd, stated && stated <= TENLODE_MAX_CHUNK ? stated : size, size, capacity,
               bytes);
}

void h5_supply_filter(H5Z_filter_t id)
{
    if ((id != HDF5_FILTER_LZF && id != HDF5_FILTER_ZSTD) || H5Zfilter_avail(id) > 0)
        return;
    const H5Z_class2_t filter = {.version = H5Z_CLASS_T_VERS,
                                 .id = id,
                                 .encoder_present = 1,
                                 .decoder_present = 1,
                                 .name = id == HDF5_FILTER_LZF ? "lzf" : "Zstandard",
                                 .filter = id == HDF5_FILTER_LZF ? filter_lzf : filter_zstd};
    (void)H5Zregister(&filter); /* if this fails, the filter is reported as missing */
}
