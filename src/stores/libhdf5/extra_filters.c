#include "stores/libhdf5/extra_filters.h"

#include "stores/hdf5/filters/codec_table.h"

/* Runs a job into new memory of libhdf5's. On failure job->out is NULL. */
static void run_once(tenlode_status (*code)(codec_job *, tenlode_error *), codec_job *job,
                     uint64_t room)
{
    job->lacks_room = false;
    job->out_size = (size_t)room;
    job->out = room && room <= TENLODE_MAX_CHUNK ? H5allocate_memory((size_t)room, false) : NULL;
    if (job->out && (code(job, NULL) != TENLODE_OK || job->declines || job->out_size == 0)) {
        (void)H5free_memory(job->out);
        job->out = NULL;
    }
}

/*
 * A filter is not told the size of the chunk. Streams that state theirs bound it exactly; for the
 * others the room grows until the result fits. Gives the room.
 */
static uint64_t decode(const hdf5_codec *codec, codec_job *job, uint64_t capacity)
{
    const uint32_t id = job->filter->id;
    const bool is_stated = id != TENLODE_FILTER_ID_LZF && id != TENLODE_FILTER_ID_BZIP2 &&
                           id != TENLODE_FILTER_ID_ZSTD;
    const uint64_t most =
        min_u64(codec->most_decoded(job->filter, job->in, job->in_size), TENLODE_MAX_CHUNK);
    for (uint64_t room = is_stated ? most : max_u64(8 * capacity, 1 << 20);; room *= 8) {
        run_once(codec->decode, job, min_u64(room, most));
        if (!job->lacks_room || room >= most)
            return min_u64(room, most);
    }
}

static size_t run(uint32_t id, unsigned flags, size_t value_count, const unsigned values[],
                  size_t size, size_t *capacity, void **bytes)
{
    const tenlode_filter filter = {id, flags & H5Z_FLAG_OPTIONAL, (uint32_t)value_count, values,
                                   NULL};
    const hdf5_codec *codec;
    uint32_t place;
    if (size > TENLODE_MAX_CHUNK || codec_find(&filter, &codec, &place, NULL) != TENLODE_OK)
        return 0;
    codec_states states = {0};
    codec_job job = {&filter, &states.of[place], .in = *bytes, .in_size = size};
    uint64_t room = codec->most_encoded(&filter, size);
    if (flags & H5Z_FLAG_REVERSE)
        room = decode(codec, &job, *capacity);
    else if (!codec->check_encoding || codec->check_encoding(&filter, NULL) == TENLODE_OK)
        run_once(codec->encode, &job, room);
    codec_states_free(&states);
    if (!job.out)
        return 0;
    (void)H5free_memory(*bytes);
    *bytes = job.out;
    *capacity = (size_t)room;
    return job.out_size;
}

/* libhdf5 does not tell a filter its own id, so each needs a function. */
#define FILTER_FUNCTION(NAME)                                                                      \
    static size_t run_##NAME(unsigned flags, size_t value_count, const unsigned values[],          \
                             size_t size, size_t *capacity, void **bytes)                          \
    {                                                                                              \
        return run(TENLODE_FILTER_ID_##NAME, flags, value_count, values, size, capacity, bytes);   \
    }
FILTER_FUNCTION(BZIP2)
FILTER_FUNCTION(LZF)
FILTER_FUNCTION(BLOSC)
FILTER_FUNCTION(LZ4)
FILTER_FUNCTION(BITSHUFFLE)
FILTER_FUNCTION(ZSTD)

static struct {
    H5Z_filter_t id;
    H5Z_func_t run;
    bool is_registered;
} ours[] = {
    {TENLODE_FILTER_ID_BZIP2, run_BZIP2, false},
    {TENLODE_FILTER_ID_LZF, run_LZF, false},
    {TENLODE_FILTER_ID_BLOSC, run_BLOSC, false},
    {TENLODE_FILTER_ID_LZ4, run_LZ4, false},
    {TENLODE_FILTER_ID_BITSHUFFLE, run_BITSHUFFLE, false},
    {TENLODE_FILTER_ID_ZSTD, run_ZSTD, false},
};

bool h5_filter_is_supplied(H5Z_filter_t id)
{
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        if (ours[i].id == id)
            return ours[i].is_registered;
    return false;
}

void h5_supply_filter(H5Z_filter_t id)
{
    for (size_t i = 0; i < COUNT_OF(ours); i++) {
        const hdf5_codec *codec;
        uint32_t place;
        if (ours[i].id != id || H5Zfilter_avail(id) > 0 ||
            codec_find(&(tenlode_filter){.id = (uint32_t)id}, &codec, &place, NULL) != TENLODE_OK)
            continue;
        const H5Z_class2_t filter = {.version = H5Z_CLASS_T_VERS,
                                     .id = id,
                                     .encoder_present = 1,
                                     .decoder_present = 1,
                                     .name = tenlode_filter_name((uint32_t)id),
                                     .filter = ours[i].run};
        ours[i].is_registered = H5Zregister(&filter) >= 0; /* or it is reported as missing */
    }
}
