/*
 * The scale-offset filter stores each number as its distance from the chunk's least one, in as few
 * bits as the chunk needs. Floats are first rounded to some decimal digits. A code of all ones is
 * the fill value. At full width the numbers stand as they are, little-endian.
 */
#include <math.h>

#include "base/host.h"
#include "stores/hdf5/filters/bit_stream.h"
#include "stores/hdf5/filters/codec.h"

/* The width of a code in 4 bytes, the size of the least number in one, that number, and zeros. */
#define HEAD_SIZE 21

typedef struct scaling {
    uint64_t count;
    unsigned size;
    bool is_float, is_big_endian, has_fill;
    uint64_t sign;  /* flips the bits of a signed integer into the order of unsigned ones */
    int32_t factor; /* see SCALE_FACTOR */
    double power;   /* 10 to that, rounded to the type */
    uint64_t fill;  /* like `least`, the bits of a number */
    uint64_t least;
    unsigned width;
} scaling;

static tenlode_status scaling_of(const tenlode_filter *filter, scaling *s, tenlode_error *err)
{
    const uint32_t *p = filter->parameters, size = filter_parameter(filter, SCALE_SIZE, 0);
    if (filter->parameter_count != SCALE_PARAMETERS || p[SCALE_IS_FLOAT] > 1 ||
        (size != 4 && size != 8 && (p[SCALE_IS_FLOAT] || (size != 1 && size != 2))) ||
        (!p[SCALE_IS_FLOAT] && (int32_t)p[SCALE_FACTOR] > (int32_t)(8 * size)))
        return error_set(err, TENLODE_ERR_CORRUPT, "damaged parameters of the scale-offset filter");
    if (p[SCALE_KIND] != (p[SCALE_IS_FLOAT] ? SCALE_DECIMAL : SCALE_INTEGER))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "scale-offset of kind %" PRIu32,
                         p[SCALE_KIND]);
    const int32_t factor = (int32_t)p[SCALE_FACTOR];
    *s = (scaling){
        .count = p[SCALE_ELEMENTS],
        .size = size,
        .is_float = p[SCALE_IS_FLOAT],
        .is_big_endian = p[SCALE_IS_BIG_ENDIAN],
        .has_fill = p[SCALE_HAS_FILL] == 1,
        .sign = p[SCALE_IS_SIGNED] ? UINT64_C(1) << (8 * size - 1) : 0,
        .factor = factor,
        .power = size == 4 ? powf(10, (float)factor) : pow(10, factor),
        .fill = (p[SCALE_FILL] | (uint64_t)p[SCALE_FILL + 1] << 32) & low_bits(8 * size),
    };
    return TENLODE_OK;
}

static tenlode_status check_encoding(const tenlode_filter *filter, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    scaling s;
    return scaling_of(filter, &s, err);
}

/* Such chunks have no head either. */
static bool changes_nothing(const scaling *s)
{
    return !s->is_float && s->factor == (int32_t)(8 * s->size);
}

static double float_of(const scaling *s, uint64_t bits)
{
    const union {
        uint32_t bits;
        float number;
    } narrow = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double number;
    } wide = {bits};
    return s->size == 4 ? narrow.number : wide.number;
}

/* Floats are computed in their own precision, to give the very bits that libhdf5 gives. */
static uint64_t number_of_code(const scaling *s, uint64_t code)
{
    if (s->has_fill && code == low_bits(s->width))
        return s->fill;
    if (!s->is_float)
        return code + s->least;
    if (s->size == 4) {
        const union {
            float number;
            uint32_t bits;
        } narrow = {(float)(int32_t)code / (float)s->power + (float)float_of(s, s->least)};
        return narrow.bits;
    }
    const union {
        double number;
        uint64_t bits;
    } wide = {(double)(int64_t)code / s->power + float_of(s, s->least)};
    return wide.bits;
}

static uint64_t most_decoded(const tenlode_filter *filter, const uint8_t *in, size_t size)
{
    (void)in;
    return max_u64(size, (uint64_t)filter_parameter(filter, SCALE_ELEMENTS, 0) *
                             filter_parameter(filter, SCALE_SIZE, 0));
}

static uint64_t most_encoded(const tenlode_filter *filter, uint64_t size)
{
    (void)filter;
    return size + HEAD_SIZE + 1;
}

static tenlode_status decode(codec_job *job, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    scaling s;
    TRY(scaling_of(job->filter, &s, err));
    if (changes_nothing(&s))
        return codec_pass(job, err);
    if (job->in_size < HEAD_SIZE || s.count * s.size > job->out_size)
        return codec_damaged("scale-offset", err);
    s.width = (unsigned)load_le(job->in, 4);
    s.least = load_le(job->in + 5, (unsigned)min_u64(job->in[4], 8));
    const uint8_t *codes = job->in + HEAD_SIZE;
    bit_stream stream = {.size = 8 * (uint64_t)(job->in_size - HEAD_SIZE)};
    if (s.width > 8 * s.size || s.count * s.width > stream.size)
        return codec_damaged("scale-offset", err);

    job->out_size = (size_t)s.count * s.size;
    for (size_t at = 0; at < job->out_size; at += s.size) {
        const uint64_t number = s.width == 8 * s.size
                                    ? load_le(codes + at, s.size)
                                    : number_of_code(&s, bits_take(&stream, codes, s.width));
        (s.is_big_endian ? store_be : store_le)(job->out + at, number, s.size);
    }
    return TENLODE_OK;
}

static uint64_t number_at(const scaling *s, const uint8_t *bytes)
{
    return s->is_big_endian ? load_be(bytes, s->size) : load_le(bytes, s->size);
}

static bool is_less(const scaling *s, uint64_t a, uint64_t b)
{
    return s->is_float ? float_of(s, a) < float_of(s, b) : (a ^ s->sign) < (b ^ s->sign);
}

/* UINT64_MAX for a float that has no code, such as an infinity. */
static uint64_t code_of_number(const scaling *s, uint64_t number)
{
    if (!s->is_float)
        return (number - s->least) & low_bits(8 * s->size);
    const double code = round((float_of(s, number) - float_of(s, s->least)) * s->power);
    return code >= 0 && code < 0x1p62 && isnormal(s->power) ? (uint64_t)code : UINT64_MAX;
}

/* Sets `least` and `width`. */
static void measure(scaling *s, const uint8_t *numbers)
{
    uint64_t greatest = 0;
    bool is_first = true, has_nan = false;
    for (uint64_t i = 0; i < s->count; i++) {
        const uint64_t number = number_at(s, numbers + i * s->size);
        if (s->has_fill && number == s->fill)
            continue;
        has_nan |= s->is_float && isnan(float_of(s, number));
        if (is_first || is_less(s, number, s->least))
            s->least = number;
        if (is_first || is_less(s, greatest, number))
            greatest = number;
        is_first = false;
    }
    const uint64_t span = has_nan ? UINT64_MAX : code_of_number(s, greatest);
    while (s->width < 8 * s->size && low_bits(s->width) - s->has_fill + 1 <= span)
        s->width++;
    if (!s->is_float && s->factor > 0)
        s->width = (unsigned)s->factor;
}

static tenlode_status encode(codec_job *job, tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    scaling s;
    TRY(scaling_of(job->filter, &s, err));
    if (changes_nothing(&s))
        return codec_pass(job, err);
    if (s.count * s.size != job->in_size)
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "the scale-offset filter does not suit the chunk");
    measure(&s, job->in);
    job->out_size = HEAD_SIZE + (size_t)(s.count * s.width / 8) + (s.width < 8 * s.size);
    memset(job->out, 0, job->out_size);
    store_le(job->out, s.width, 4);
    job->out[4] = 8;
    store_le(job->out + 5, s.is_float ? s.least : (s.least ^ s.sign) - s.sign, 8);

    uint8_t *codes = job->out + HEAD_SIZE;
    bit_stream stream = {.size = s.count * s.width};
    for (size_t at = 0; at < job->in_size; at += s.size) {
        const uint64_t number = number_at(&s, job->in + at);
        if (s.width == 8 * s.size)
            store_le(codes + at, number, s.size);
        else
            bits_put(&stream, codes,
                     s.has_fill && number == s.fill ? UINT64_MAX : code_of_number(&s, number),
                     s.width);
    }
    return TENLODE_OK;
}

const hdf5_codec scale_offset_codec = {most_decoded, most_encoded,   decode,
                                       encode,       check_encoding, NULL};
