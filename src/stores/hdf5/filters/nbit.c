/*
 * The n-bit filter keeps only the bits that a type uses. Its parameters describe the type:
 *
 *   number  NBIT_NUMBER, size, is big-endian, precision, offset
 *   array   NBIT_ARRAY, size, its base
 *   record  NBIT_RECORD, size, count of fields, then for each its offset and its type
 *   others  NBIT_BYTES, size
 */
#include "stores/hdf5/filters/bit_stream.h"
#include "stores/hdf5/filters/codec.h"

/* Checks the type at *index, which must fit in `room` bytes, and steps over it. */
static bool is_sound(const tenlode_filter *filter, uint32_t *index, uint32_t room, unsigned depth)
{
    const uint32_t at = *index, kind = filter_parameter(filter, at, 0);
    const uint32_t size = filter_parameter(filter, at + 1, 0);
    const uint32_t third = filter_parameter(filter, at + 2, 0);
    if (size == 0 || size > room || depth > TENLODE_MAX_TYPE_DEPTH)
        return false;
    *index += kind == NBIT_NUMBER ? 5 : kind == NBIT_RECORD ? 3 : 2;
    if (*index > filter->parameter_count)
        return false;
    if (kind == NBIT_NUMBER) {
        const uint64_t precision = filter->parameters[at + 3], offset = filter->parameters[at + 4];
        return third <= 1 && precision && precision + offset <= 8 * (uint64_t)size;
    }
    if (kind == NBIT_ARRAY)
        return is_sound(filter, index, size, depth + 1);
    for (uint32_t field = 0; kind == NBIT_RECORD && field < third; field++) {
        const uint32_t offset = filter_parameter(filter, (*index)++, size);
        if (offset >= size || !is_sound(filter, index, size - offset, depth + 1))
            return false;
    }
    return kind == NBIT_RECORD ? third > 0 : kind == NBIT_BYTES;
}

static bool changes_nothing(const tenlode_filter *filter)
{
    return filter_parameter(filter, NBIT_CHANGES_NOTHING, 0);
}

static tenlode_status check_parameters(const tenlode_filter *filter, tenlode_error *err)
{
    uint32_t index = NBIT_TYPE;
    if (changes_nothing(filter) || is_sound(filter, &index, UINT32_MAX, 0))
        return TENLODE_OK;
    return error_set(err, TENLODE_ERR_CORRUPT, "damaged parameters of the n-bit filter");
}

typedef struct packing {
    codec_job *job;
    bit_stream stream;
    bool encodes;
} packing;

/* Moves `count` bits of the byte at `at`, from bit `low` up, to or from the stream. */
static void move_bits(packing *p, size_t at, unsigned low, unsigned count)
{
    if (p->encodes)
        bits_put(&p->stream, p->job->out, (uint64_t)p->job->in[at] >> low, count);
    else
        p->job->out[at] = (uint8_t)(bits_take(&p->stream, p->job->in, count) << low);
}

static void move_number(packing *p, const uint32_t *type, size_t at)
{
    const uint64_t bottom = type[4];
    for (uint64_t top = bottom + type[3]; top > bottom && !p->stream.overrun;) {
        const uint64_t byte = (top - 1) / 8, low = max_u64(8 * byte, bottom);
        move_bits(p, at + (size_t)(type[2] ? type[1] - 1 - byte : byte), low % 8,
                  (unsigned)(top - low));
        top = low;
    }
}

/*
 * Moves one value of a sound type, and returns what follows that type. Every part moves a bit at
 * least, so the stream's size bounds the time.
 */
static const uint32_t *move(packing *p, const uint32_t *type, size_t at)
{
    const uint32_t size = type[1], *next = type + 2;
    switch (type[0]) {
    case NBIT_NUMBER:
        move_number(p, type, at);
        return type + 5;
    case NBIT_ARRAY:
        for (uint32_t i = 0; i < size / type[3] && !p->stream.overrun; i++)
            next = move(p, type + 2, at + (size_t)i * type[3]);
        return next;
    case NBIT_RECORD:
        next++;
        for (uint32_t field = 0; field < type[2] && !p->stream.overrun; field++)
            next = move(p, next + 1, at + next[0]);
        return next;
    default:
        for (uint32_t i = 0; i < size && !p->stream.overrun; i++)
            move_bits(p, at + i, 0, 8);
        return next;
    }
}

static bool move_all(packing *p, size_t size)
{
    const uint32_t *type = p->job->filter->parameters + NBIT_TYPE;
    for (size_t at = 0; at < size && !p->stream.overrun; at += type[1])
        (void)move(p, type, at);
    return !p->stream.overrun;
}

static uint64_t most_decoded(const tenlode_filter *filter, const uint8_t *in, size_t size)
{
    (void)in;
    if (changes_nothing(filter))
        return size;
    return min_u64(filter_parameter(filter, NBIT_ELEMENTS, 0), 8 * (uint64_t)size) *
           filter_parameter(filter, NBIT_TYPE + 1, 0);
}

static uint64_t most_encoded(const tenlode_filter *filter, uint64_t size)
{
    (void)filter;
    return size + 1;
}

static uint64_t chunk_size(const tenlode_filter *filter)
{
    return (uint64_t)filter->parameters[NBIT_ELEMENTS] * filter->parameters[NBIT_TYPE + 1];
}

static tenlode_status decode(codec_job *job, tenlode_error *err)
{
    if (changes_nothing(job->filter))
        return codec_pass(job, err);
    TRY(check_parameters(job->filter, err));
    if (chunk_size(job->filter) > job->out_size)
        return codec_damaged("n-bit", err);
    job->out_size = (size_t)chunk_size(job->filter);
    memset(job->out, 0, job->out_size);
    packing p = {job, {.size = 8 * (uint64_t)job->in_size}, false};
    return move_all(&p, job->out_size) ? TENLODE_OK : codec_damaged("n-bit", err);
}

static tenlode_status encode(codec_job *job, tenlode_error *err)
{
    if (changes_nothing(job->filter))
        return codec_pass(job, err);
    memset(job->out, 0, job->out_size);
    packing p = {job, {.size = 8 * (uint64_t)job->in_size}, true};
    if (chunk_size(job->filter) != job->in_size || !move_all(&p, job->in_size))
        return error_set(err, TENLODE_ERR_CORRUPT, "the n-bit filter does not suit the chunk");
    job->out_size = (size_t)(p.stream.position / 8 + 1);
    return TENLODE_OK;
}

const hdf5_codec nbit_codec = {most_decoded, most_encoded, decode, encode, check_parameters, NULL};
