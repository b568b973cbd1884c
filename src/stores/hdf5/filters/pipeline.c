#include "stores/hdf5/filters/pipeline.h"

#include <libdeflate.h>
#ifndef TENLODE_MINIMAL
#include <lzf.h>
#include <zstd.h>
#endif

#include "base/bytes.h"
#include "base/checked.h"
#include "base/error.h"
#include "stores/hdf5/filters/shuffle.h"
#include "stores/hdf5/format/checksum.h"

/* The bytes of a chunk between two filters. */
typedef struct stage {
    const uint8_t *bytes;
    size_t size;
} stage;

void pipeline_scratch_free(pipeline_scratch *scratch)
{
    buffer_free(&scratch->stages[0]);
    buffer_free(&scratch->stages[1]);
    libdeflate_free_decompressor(scratch->inflater);
    libdeflate_free_compressor(scratch->deflater);
#ifndef TENLODE_MINIMAL
    ZSTD_freeDCtx(scratch->zstd);
#endif
    *scratch = (pipeline_scratch){0};
}

void pipeline_of_flags(hdf5_pipeline *pipeline, uint32_t filters, uint32_t deflate_level,
                       uint32_t element_size)
{
    pipeline->count = 0;
    if (filters & TENLODE_FILTER_SHUFFLE)
        pipeline->filters[pipeline->count++] = (hdf5_filter){HDF5_FILTER_SHUFFLE, element_size};
    if (filters & TENLODE_FILTER_DEFLATE)
        pipeline->filters[pipeline->count++] = (hdf5_filter){HDF5_FILTER_DEFLATE, deflate_level};
    if (filters & TENLODE_FILTER_FLETCHER32)
        pipeline->filters[pipeline->count++] = (hdf5_filter){HDF5_FILTER_FLETCHER32, 0};
}

bool pipeline_can_encode(uint32_t filter_id)
{
    return filter_id == HDF5_FILTER_DEFLATE || filter_id == HDF5_FILTER_SHUFFLE ||
           filter_id == HDF5_FILTER_FLETCHER32;
}

bool pipeline_can_decode(uint32_t filter_id)
{
#ifndef TENLODE_MINIMAL
    if (filter_id == HDF5_FILTER_LZF || filter_id == HDF5_FILTER_ZSTD)
        return true;
#endif
    return pipeline_can_encode(filter_id);
}

/* Room for the next stage, in the buffer that does not hold the present one. */
static uint8_t *spare_stage(pipeline_scratch *scratch, stage present, uint64_t size)
{
    return buffer_reuse(&scratch->stages[present.bytes == scratch->stages[0].bytes], size);
}

static tenlode_status strip_fletcher32(stage *data, tenlode_error *err)
{
    if (data->size < HDF5_CHECKSUM_SIZE)
        return error_set(err, TENLODE_ERR_CORRUPT, "too short for a Fletcher-32 checksum");
    data->size -= HDF5_CHECKSUM_SIZE;
    const uint32_t stored = (uint32_t)load_le(data->bytes + data->size, HDF5_CHECKSUM_SIZE);
    const uint32_t sum = hdf5_fletcher32(data->bytes, data->size);
    /* Before 1.6.3, libhdf5 summed little-endian words on such hosts. */
    const uint32_t old_sum = (sum & 0x00ff00ff) << 8 | (sum >> 8 & 0x00ff00ff);
    if (HDF5_VERIFY_CHECKSUMS && stored != sum && stored != old_sum)
        return error_set(err, TENLODE_ERR_CORRUPT, "bad Fletcher-32 checksum");
    return TENLODE_OK;
}

/* The most that a filter's stream of `size` bytes can decode to, so a lie allocates little. */
static uint64_t most_decoded(uint32_t filter_id, uint64_t size)
{
    switch (filter_id) {
    case HDF5_FILTER_DEFLATE:
        return size * 1032; /* 258 bytes in two bits */
    case HDF5_FILTER_LZF:
        return size * 88; /* 264 bytes in three */
    case HDF5_FILTER_ZSTD:
        return size * 32768; /* a block of 128 KiB in four */
    default:
        return size;
    }
}

/* The most that the filters before number `index` can have made of `size` bytes. */
static uint64_t most_encoded(const hdf5_pipeline *pipeline, uint32_t skip_mask, uint32_t index,
                             uint64_t size)
{
    for (uint32_t i = 0; i < index; i++) {
        const uint32_t id = pipeline->filters[i].id;
        if (!(skip_mask >> i & 1) && id != HDF5_FILTER_SHUFFLE)
            size += id == HDF5_FILTER_FLETCHER32 ? HDF5_CHECKSUM_SIZE : size / 16 + 128;
    }
    return min_u64(size, TENLODE_MAX_CHUNK);
}

/* Decodes `in` into at most *size bytes, and sets *size to how many there are. */
static tenlode_status undo_filter(hdf5_filter filter, pipeline_scratch *scratch, stage in,
                                  uint8_t *out, size_t *size, tenlode_error *err)
{
    switch (filter.id) {
    case HDF5_FILTER_SHUFFLE:
        if (filter.parameter == 0)
            return error_set(err, TENLODE_ERR_CORRUPT, "is shuffled by elements of no size");
        if (in.size > *size)
            return error_set(err, TENLODE_ERR_CORRUPT, "holds %zu bytes, not %zu", in.size, *size);
        hdf5_unshuffle(out, in.bytes, in.size, filter.parameter);
        return TENLODE_OK;
    case HDF5_FILTER_DEFLATE:
        if (!scratch->inflater && !(scratch->inflater = libdeflate_alloc_decompressor()))
            return error_memory(err);
        if (libdeflate_zlib_decompress(scratch->inflater, in.bytes, in.size, out, *size, size) !=
            LIBDEFLATE_SUCCESS)
            return error_set(err, TENLODE_ERR_CORRUPT, "damaged deflate stream");
        return TENLODE_OK;
#ifndef TENLODE_MINIMAL
    case HDF5_FILTER_LZF:
        *size = in.size ? lzf_decompress(in.bytes, (unsigned)in.size, out, (unsigned)*size) : 0;
        return *size ? TENLODE_OK : error_set(err, TENLODE_ERR_CORRUPT, "damaged LZF stream");
    case HDF5_FILTER_ZSTD:
        if (!scratch->zstd && !(scratch->zstd = ZSTD_createDCtx()))
            return error_memory(err);
        *size = ZSTD_decompressDCtx(scratch->zstd, out, *size, in.bytes, in.size);
        if (ZSTD_isError(*size))
            return error_set(err, TENLODE_ERR_CORRUPT, "damaged Zstandard stream");
        return TENLODE_OK;
#endif
    default:
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "filter %" PRIu32, filter.id);
    }
}

tenlode_status pipeline_decode(const hdf5_pipeline *pipeline, uint32_t skip_mask,
                               pipeline_scratch *scratch, const void *stored, size_t stored_size,
                               void *dst, size_t size, const uint8_t **chunk, tenlode_error *err)
{
    stage data = {stored, stored_size};

    for (uint32_t i = pipeline->count; i-- > 0;) {
        const hdf5_filter filter = pipeline->filters[i];
        if (skip_mask >> i & 1)
            continue;
        if (filter.id == HDF5_FILTER_FLETCHER32) {
            TRY(strip_fletcher32(&data, err));
            continue;
        }
        size_t room = (size_t)min_u64(most_encoded(pipeline, skip_mask, i, size),
                                      most_decoded(filter.id, data.size));
        const bool is_last = (~skip_mask & ((UINT32_C(1) << i) - 1)) == 0;
        uint8_t *out = dst && is_last ? dst : spare_stage(scratch, data, room);
        if (!out)
            return error_memory(err);
        TRY(undo_filter(filter, scratch, data, out, &room, err));
        data = (stage){out, room};
    }
    if (data.size != size)
        return error_set(err, TENLODE_ERR_CORRUPT, "holds %zu bytes, not %zu", data.size, size);
    if (dst && data.bytes != dst)
        memcpy(dst, data.bytes, size);
    *chunk = dst ? dst : data.bytes;
    return TENLODE_OK;
}

static tenlode_status apply_deflate(uint32_t level, pipeline_scratch *scratch, stage *data,
                                    tenlode_error *err)
{
    if (!scratch->deflater || scratch->deflater_level != level) {
        libdeflate_free_compressor(scratch->deflater);
        scratch->deflater = libdeflate_alloc_compressor((int)min_u64(level, 9));
        scratch->deflater_level = level;
        if (!scratch->deflater)
            return error_memory(err);
    }
    const size_t room = libdeflate_zlib_compress_bound(scratch->deflater, data->size);
    uint8_t *out = spare_stage(scratch, *data, room);
    if (!out)
        return error_memory(err);
    data->size = libdeflate_zlib_compress(scratch->deflater, data->bytes, data->size, out, room);
    data->bytes = out;
    return TENLODE_OK;
}

static tenlode_status apply_filter(hdf5_filter filter, pipeline_scratch *scratch, stage *data,
                                   tenlode_error *err)
{
    if (!pipeline_can_encode(filter.id))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "filter %" PRIu32, filter.id);
    if (filter.id == HDF5_FILTER_DEFLATE)
        return apply_deflate(filter.parameter, scratch, data, err);

    uint8_t *out = spare_stage(scratch, *data, (uint64_t)data->size + HDF5_CHECKSUM_SIZE);
    if (!out)
        return error_memory(err);
    if (filter.id == HDF5_FILTER_SHUFFLE) {
        hdf5_shuffle(out, data->bytes, data->size, filter.parameter);
    } else {
        memcpy(out, data->bytes, data->size);
        store_le(out + data->size, hdf5_fletcher32(out, data->size), HDF5_CHECKSUM_SIZE);
        data->size += HDF5_CHECKSUM_SIZE;
    }
    data->bytes = out;
    return TENLODE_OK;
}

tenlode_status pipeline_encode(const hdf5_pipeline *pipeline, pipeline_scratch *scratch,
                               const void *chunk, size_t size, const uint8_t **stored,
                               size_t *stored_size, tenlode_error *err)
{
    stage data = {chunk, size};

    for (uint32_t i = 0; i < pipeline->count; i++)
        TRY(apply_filter(pipeline->filters[i], scratch, &data, err));
    if (data.size > TENLODE_MAX_CHUNK)
        return error_set(err, TENLODE_ERR_LIMIT, "a chunk of %zu bytes is too large", data.size);
    *stored = data.bytes;
    *stored_size = data.size;
    return TENLODE_OK;
}
