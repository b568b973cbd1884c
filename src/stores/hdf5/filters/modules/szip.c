/*
 * szip: the size in 4 bytes, then Rice codes as in CCSDS 121. Pixels of 32 or 64 bits are shuffled
 * and coded as bytes, and each line is padded to whole blocks. libaec's own szip calls do not tell
 * when a padded stream ends early, so the lines are fed to its coder here.
 */
#include <libaec.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/bytes.h"
#include "stores/hdf5/filters/codec.h"
#include "stores/hdf5/filters/shuffle.h"
#include "stores/module.h"

#define HEAD_SIZE 4
#define MOST_RATIO 16384 /* 64 empty blocks of 128 bytes in under a byte */

typedef struct szip_form {
    struct aec_stream stream;
    size_t shuffle_width; /* 0 for none */
    size_t sample_size;
    size_t line_size;
    size_t padding_size;
} szip_form;

static bool form_of(const tenlode_filter *filter, szip_form *form)
{
    const uint32_t options = filter_parameter(filter, SZIP_OPTIONS, 0);
    const uint32_t block = filter_parameter(filter, SZIP_BLOCK_PIXELS, 0);
    const uint32_t bits = filter_parameter(filter, SZIP_PIXEL_BITS, 0);
    const uint32_t line = filter_parameter(filter, SZIP_LINE_PIXELS, 0);
    if (block == 0 || block % 2 || block > SZIP_MOST_BLOCK_PIXELS || bits == 0 ||
        (bits > 32 && bits != 64) || line == 0 || line > SZIP_MOST_BLOCK_PIXELS * SZIP_MOST_BLOCKS)
        return false;
    *form = (szip_form){.shuffle_width = bits >= 32 ? bits / 8 : 0};
    form->stream.bits_per_sample = form->shuffle_width ? 8 : bits;
    form->stream.block_size = block;
    form->stream.rsi = (unsigned)ceil_div(line, block);
    form->stream.flags = AEC_NOT_ENFORCE | (options & SZIP_BIG_ENDIAN ? AEC_DATA_MSB : 0) |
                         (options & SZIP_NEIGHBOURS ? AEC_DATA_PREPROCESS : 0);
    form->sample_size = form->stream.bits_per_sample > 16  ? 4
                        : form->stream.bits_per_sample > 8 ? 2
                                                           : 1;
    form->line_size = line * form->sample_size;
    form->padding_size = (form->stream.rsi * block - line) * form->sample_size;
    return true;
}

static tenlode_status check_parameters(const tenlode_filter *filter, tenlode_error *err)
{
    szip_form form;
    if (form_of(filter, &form))
        return TENLODE_OK;
    return error_set(err, TENLODE_ERR_CORRUPT, "damaged parameters of the szip filter");
}

/* libhdf5 leaves them out for types that szip does not suit, and then each chunk skips it. */
static bool is_unused(const tenlode_filter *filter)
{
    return filter->is_optional && filter->parameter_count < SZIP_PARAMETERS;
}

static tenlode_status check_encoding(const tenlode_filter *filter, tenlode_error *err)
{
    return is_unused(filter) ? TENLODE_OK : check_parameters(filter, err);
}

static uint8_t *scratch_of(codec_job *job, uint64_t size)
{
    if (!*job->state && !(*job->state = calloc(1, sizeof(buffer))))
        return NULL;
    return buffer_reuse(*job->state, size);
}

static void release(void *state)
{
    buffer_free(state);
    free(state);
}

static uint64_t most_decoded(const tenlode_filter *filter, const uint8_t *in, size_t size)
{
    (void)filter;
    return size < HEAD_SIZE ? 0 : min_u64(load_le(in, HEAD_SIZE), (uint64_t)size * MOST_RATIO);
}

static uint64_t padded_size(const szip_form *form, uint64_t size)
{
    return ceil_div(size, form->line_size) * (form->line_size + form->padding_size);
}

static uint64_t most_encoded(const tenlode_filter *filter, uint64_t size)
{
    szip_form form;
    size = form_of(filter, &form) ? padded_size(&form, size) : size;
    return HEAD_SIZE + size + size / 2 + 256;
}

static bool decode_into(struct aec_stream *stream, uint8_t *out, size_t size)
{
    stream->next_out = out;
    stream->avail_out = size;
    return aec_decode(stream, AEC_NO_FLUSH) == AEC_OK && stream->avail_out == 0;
}

static bool decode_lines(szip_form *form, uint8_t *out, size_t size)
{
    uint8_t padding[4 * SZIP_MOST_BLOCK_PIXELS];
    const size_t step = form->padding_size ? form->line_size : size;
    for (size_t done = 0; done < size; done += step)
        if ((done && !decode_into(&form->stream, padding, form->padding_size)) ||
            !decode_into(&form->stream, out + done, (size_t)min_u64(step, size - done)))
            return false;
    return true;
}

static tenlode_status decode(codec_job *job, tenlode_error *err)
{
    szip_form form;
    if (!form_of(job->filter, &form))
        return check_parameters(job->filter, err);
    if (job->in_size < HEAD_SIZE || load_le(job->in, HEAD_SIZE) > job->out_size)
        return codec_damaged("szip", err);
    job->out_size = (size_t)load_le(job->in, HEAD_SIZE);
    uint8_t *samples = form.shuffle_width ? scratch_of(job, job->out_size) : job->out;
    form.stream.next_in = job->in + HEAD_SIZE;
    form.stream.avail_in = job->in_size - HEAD_SIZE;
    if (!samples || aec_decode_init(&form.stream) != AEC_OK)
        return error_memory(err);
    const bool is_whole = decode_lines(&form, samples, job->out_size);
    (void)aec_decode_end(&form.stream);
    if (!is_whole)
        return codec_damaged("szip", err);
    if (form.shuffle_width)
        hdf5_unshuffle(job->out, samples, job->out_size, form.shuffle_width);
    return TENLODE_OK;
}

/* A line goes on with its last sample, which is what codes best. */
static void pad_lines(const szip_form *form, const uint8_t *samples, size_t size, uint8_t *padded)
{
    const size_t whole = form->line_size + form->padding_size;
    for (size_t done = 0; done < size; done += form->line_size, padded += whole) {
        const size_t own = (size_t)min_u64(form->line_size, size - done);
        memcpy(padded, samples + done, own);
        for (size_t i = own; i < whole; i++)
            padded[i] = padded[i - form->sample_size];
    }
}

static tenlode_status encode(codec_job *job, tenlode_error *err)
{
    szip_form form;
    if (!form_of(job->filter, &form) ||
        job->in_size % (form.shuffle_width ? form.shuffle_width : form.sample_size)) {
        job->declines = job->filter->is_optional;
        return job->declines ? TENLODE_OK
                             : error_set(err, TENLODE_ERR_ARGUMENT, "szip needs whole pixels");
    }
    const uint64_t size = padded_size(&form, job->in_size);
    uint8_t *padded = scratch_of(job, size);
    if (!padded)
        return error_memory(err);
    if (form.shuffle_width)
        hdf5_shuffle(job->out, job->in, job->in_size, form.shuffle_width);
    pad_lines(&form, form.shuffle_width ? job->out : job->in, job->in_size, padded);

    store_le(job->out, job->in_size, HEAD_SIZE);
    form.stream.next_in = padded;
    form.stream.avail_in = (size_t)size;
    form.stream.next_out = job->out + HEAD_SIZE;
    form.stream.avail_out = job->out_size - HEAD_SIZE;
    if (aec_buffer_encode(&form.stream) != AEC_OK)
        return error_set(err, TENLODE_ERR_IO, "szip failed");
    return codec_encoded(job, HEAD_SIZE + form.stream.total_out);
}

static const hdf5_codec codec = {most_decoded, most_encoded,   decode,
                                 encode,       check_encoding, release};
TENLODE_MODULE(szip) = {MODULE_INTERFACE, .services = &codec};
