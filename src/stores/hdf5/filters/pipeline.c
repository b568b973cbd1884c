#include "stores/hdf5/filters/pipeline.h"

/* The bytes of a chunk between two filters. */
typedef struct stage {
    const uint8_t *bytes;
    size_t size;
} stage;

void pipeline_scratch_free(pipeline_scratch *scratch)
{
    buffer_free(&scratch->stages[0]);
    buffer_free(&scratch->stages[1]);
    codec_states_free(&scratch->states);
}

tenlode_status pipeline_check_decoding(const hdf5_pipeline *pipeline, tenlode_error *err)
{
    const hdf5_codec *codec;
    uint32_t place;
    for (uint32_t i = 0; i < pipeline->count; i++)
        TRY(codec_find(&pipeline->filters[i], &codec, &place, err));
    return TENLODE_OK;
}

static tenlode_status find_encoder(const tenlode_filter *filter, const hdf5_codec **codec,
                                   uint32_t *place, tenlode_error *err)
{
    TRY(codec_find(filter, codec, place, err));
    return (*codec)->check_encoding ? (*codec)->check_encoding(filter, err) : TENLODE_OK;
}

tenlode_status pipeline_check_encoding(const hdf5_pipeline *pipeline, tenlode_error *err)
{
    const hdf5_codec *codec;
    uint32_t place;
    for (uint32_t i = 0; i < pipeline->count; i++)
        TRY(find_encoder(&pipeline->filters[i], &codec, &place, err));
    return TENLODE_OK;
}

/* Room for the next stage, in the buffer that does not hold the present one. */
static uint8_t *spare_stage(pipeline_scratch *scratch, stage present, uint64_t size)
{
    return buffer_reuse(&scratch->stages[present.bytes == scratch->stages[0].bytes], size);
}

/* No stage of a chunk is larger than this, however many filters there are. */
static uint64_t largest_stage(uint64_t chunk_size)
{
    return min_u64(16 * chunk_size + (64 << 10), TENLODE_MAX_CHUNK);
}

/* The most that the filters before number `index` can have made of a chunk. */
static tenlode_status most_before(const hdf5_pipeline *pipeline, uint32_t skip_mask, uint32_t index,
                                  uint64_t chunk_size, uint64_t *most, tenlode_error *err)
{
    *most = chunk_size;
    for (uint32_t i = 0; i < index; i++) {
        const hdf5_codec *codec;
        uint32_t place;
        if (skip_mask >> i & 1)
            continue;
        TRY(codec_find(&pipeline->filters[i], &codec, &place, err));
        *most =
            min_u64(codec->most_encoded(&pipeline->filters[i], *most), largest_stage(chunk_size));
    }
    return TENLODE_OK;
}

tenlode_status pipeline_decode(const hdf5_pipeline *pipeline, uint32_t skip_mask,
                               pipeline_scratch *scratch, const void *stored, size_t stored_size,
                               void *dst, size_t size, const uint8_t **chunk, tenlode_error *err)
{
    stage data = {stored, stored_size};

    if (max_u64(stored_size, size) > TENLODE_MAX_CHUNK)
        return error_set(err, TENLODE_ERR_LIMIT, "a chunk must hold under 4 GiB");
    for (uint32_t i = pipeline->count; i-- > 0;) {
        const tenlode_filter *filter = &pipeline->filters[i];
        if (skip_mask >> i & 1)
            continue;
        if (filter->id == TENLODE_FILTER_ID_FLETCHER32) {
            TRY(fletcher32_strip(data.bytes, &data.size, err));
            continue;
        }
        const hdf5_codec *codec;
        uint32_t place;
        uint64_t room;
        TRY(codec_find(filter, &codec, &place, err));
        TRY(most_before(pipeline, skip_mask, i, size, &room, err));
        room = min_u64(room, codec->most_decoded(filter, data.bytes, data.size));
        const bool is_last = (~skip_mask & ((UINT32_C(1) << i) - 1)) == 0;
        codec_job job = {filter,
                         &scratch->states.of[place],
                         data.bytes,
                         data.size,
                         .out = dst && is_last ? dst : spare_stage(scratch, data, room),
                         .out_size = (size_t)room};
        if (!job.out)
            return error_memory(err);
        TRY(codec->decode(&job, err));
        data = (stage){job.out, job.out_size};
    }
    if (data.size != size)
        return error_set(err, TENLODE_ERR_CORRUPT, "holds %zu bytes, not %zu", data.size, size);
    if (dst && data.bytes != dst)
        memcpy(dst, data.bytes, size);
    *chunk = dst ? dst : data.bytes;
    return TENLODE_OK;
}

tenlode_status pipeline_encode(const hdf5_pipeline *pipeline, pipeline_scratch *scratch,
                               const void *chunk, size_t size, const uint8_t **stored,
                               size_t *stored_size, uint32_t *skip_mask, tenlode_error *err)
{
    stage data = {chunk, size};

    *skip_mask = 0;
    for (uint32_t i = 0; i < pipeline->count; i++) {
        const tenlode_filter *filter = &pipeline->filters[i];
        const hdf5_codec *codec;
        uint32_t place;
        TRY(find_encoder(filter, &codec, &place, err));
        const uint64_t room = codec->most_encoded(filter, data.size);
        if (room > TENLODE_MAX_CHUNK)
            return error_set(err, TENLODE_ERR_LIMIT, "a chunk of %zu bytes is too large for %s",
                             size, tenlode_filter_name(filter->id));
        codec_job job = {filter,
                         &scratch->states.of[place],
                         data.bytes,
                         data.size,
                         .out = spare_stage(scratch, data, room),
                         .out_size = (size_t)room};
        if (!job.out)
            return error_memory(err);
        TRY(codec->encode(&job, err));
        if (job.declines)
            *skip_mask |= UINT32_C(1) << i;
        else if (job.out_size > largest_stage(size))
            return error_set(err, TENLODE_ERR_LIMIT, "the filters make %zu bytes of a chunk of %zu",
                             job.out_size, size);
        else
            data = (stage){job.out, job.out_size};
    }
    *stored = data.bytes;
    *stored_size = data.size;
    return TENLODE_OK;
}
