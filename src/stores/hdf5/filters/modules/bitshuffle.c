/*
 * Bitshuffle: in each block, the lowest bits of all elements, then their next bits, and so on. The
 * last block is cut to a multiple of 8 elements, and the rest follows as it is.
 *
 * With a compressor, the whole size in 8 bytes and that of a block in 4 come first, and each block
 * stands behind its stored size in 4, all big-endian.
 */
#include <lz4.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/parallel.h"
#include "stores/hdf5/filters/modules/zstd_frames.h"
#include "stores/hdf5/filters/shuffle.h"
#include "stores/module.h"

#define HEAD_SIZE 12
#define USUAL_BLOCK_BYTES 8192
#define LEAST_USUAL_BLOCK 128

typedef struct bitshuffle_state {
    zstd_contexts zstd;
    buffer room;
} bitshuffle_state;

typedef struct bitshuffle_form {
    uint32_t compressor;
    size_t width;           /* of an element */
    uint64_t block;         /* in bytes */
    uint8_t *planes, *rows; /* room for a block each */
    bitshuffle_state *state;
} bitshuffle_form;

#define EXCHANGE(a, b, shift, mask)                                                                \
    do {                                                                                           \
        const uint8_t moved = (uint8_t)(((a) >> (shift) ^ (b)) & (mask));                          \
        (b) ^= moved;                                                                              \
        (a) ^= (uint8_t)(moved << (shift));                                                        \
    } while (0)

/*
 * Transposes `count` squares of 8 x 8 bits, whose bytes lie `line` apart and which start `step`
 * apart. Written out in scalars, so that the compiler takes many squares at a time.
 */
static inline __attribute__((always_inline)) void
transpose_squares(uint8_t *restrict dst, size_t dst_line, size_t dst_step,
                  const uint8_t *restrict src, size_t src_line, size_t src_step, size_t count)
{
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
    for (size_t i = 0; i < count; i++) {
        const uint8_t *from = src + i * src_step;
        uint8_t a = from[0], b = from[src_line], c = from[2 * src_line], d = from[3 * src_line];
        uint8_t e = from[4 * src_line], f = from[5 * src_line], g = from[6 * src_line];
        uint8_t h = from[7 * src_line];
        EXCHANGE(a, b, 1, 0x55);
        EXCHANGE(c, d, 1, 0x55);
        EXCHANGE(e, f, 1, 0x55);
        EXCHANGE(g, h, 1, 0x55);
        EXCHANGE(a, c, 2, 0x33);
        EXCHANGE(b, d, 2, 0x33);
        EXCHANGE(e, g, 2, 0x33);
        EXCHANGE(f, h, 2, 0x33);
        EXCHANGE(a, e, 4, 0x0f);
        EXCHANGE(b, f, 4, 0x0f);
        EXCHANGE(c, g, 4, 0x0f);
        EXCHANGE(d, h, 4, 0x0f);
        uint8_t *to = dst + i * dst_step;
        to[0] = a, to[dst_line] = b, to[2 * dst_line] = c, to[3 * dst_line] = d;
        to[4 * dst_line] = e, to[5 * dst_line] = f, to[6 * dst_line] = g, to[7 * dst_line] = h;
    }
}

/* Each plane holds one byte of `count` elements, and becomes 8 rows of one bit. */
VECTORISED static void planes_to_rows(uint8_t *restrict rows, const uint8_t *restrict planes,
                                      size_t count, size_t width)
{
    for (size_t at = 0; at < count * width; at += count)
        transpose_squares(rows + at, count / 8, 1, planes + at, 1, 8, count / 8);
}

VECTORISED static void rows_to_planes(uint8_t *restrict planes, const uint8_t *restrict rows,
                                      size_t count, size_t width)
{
    for (size_t at = 0; at < count * width; at += count)
        transpose_squares(planes + at, 1, 8, rows + at, count / 8, 1, count / 8);
}

static bool form_of(const tenlode_filter *filter, bitshuffle_form *form)
{
    const uint32_t width = filter_parameter(filter, BITSHUFFLE_SIZE, 0);
    uint64_t count = filter_parameter(filter, BITSHUFFLE_BLOCK, 0);
    if (count == 0 && width)
        count = max_u64(USUAL_BLOCK_BYTES / width / 8 * 8, LEAST_USUAL_BLOCK);
    *form = (bitshuffle_form){.compressor = filter_parameter(filter, BITSHUFFLE_CODEC, 0),
                              .width = width,
                              .block = count * width};
    return width && count % 8 == 0;
}

static tenlode_status check_compressor(const bitshuffle_form *form, tenlode_error *err)
{
    if (form->compressor == BITSHUFFLE_PLAIN || form->compressor == BITSHUFFLE_LZ4 ||
        form->compressor == BITSHUFFLE_ZSTD)
        return TENLODE_OK;
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "bitshuffle with compressor %" PRIu32,
                     form->compressor);
}

static tenlode_status check_parameters(const tenlode_filter *filter, tenlode_error *err)
{
    bitshuffle_form form;
    if (!form_of(filter, &form))
        return error_set(err, TENLODE_ERR_CORRUPT, "damaged parameters of the bitshuffle filter");
    return check_compressor(&form, err);
}

static tenlode_status make_room(codec_job *job, bitshuffle_form *form, uint64_t total,
                                tenlode_error *err)
{
    const uint64_t size = min_u64(form->block, total);
    if (size > LZ4_MAX_INPUT_SIZE)
        return error_set(err, TENLODE_ERR_LIMIT, "a block of bitshuffle must hold under 2 GB");
    if (!*job->state)
        *job->state = calloc(1, sizeof *form->state);
    if (!(form->state = *job->state) ||
        !(form->planes = buffer_reuse(&form->state->room, 2 * size)))
        return error_memory(err);
    form->rows = form->planes + size;
    return TENLODE_OK;
}

static void release(void *state)
{
    bitshuffle_state *s = state;
    zstd_contexts_free(&s->zstd);
    buffer_free(&s->room);
    free(s);
}

/* The bytes of the block that starts `left` bytes before the end; 0 where the rest starts. */
static size_t block_at(const bitshuffle_form *form, uint64_t left)
{
    return (size_t)min_u64(form->block, left - left % (8 * (uint64_t)form->width));
}

static uint64_t most_decoded(const tenlode_filter *filter, const uint8_t *in, size_t size)
{
    if (filter_parameter(filter, BITSHUFFLE_CODEC, 0) == BITSHUFFLE_PLAIN)
        return size;
    return size < HEAD_SIZE ? 0 : min_u64(load_be(in, 8), (uint64_t)size * ZSTD_MOST_RATIO);
}

static uint64_t most_encoded(const tenlode_filter *filter, uint64_t size)
{
    bitshuffle_form form;
    if (!form_of(filter, &form) || form.compressor == BITSHUFFLE_PLAIN)
        return size;
    return HEAD_SIZE + size + size / 128 + 72 * (size / form.block + 1);
}

/* Points *rows to the next block's `size` bytes, decompressed. */
static tenlode_status take_block(const bitshuffle_form *form, cursor *c, size_t size,
                                 const uint8_t **rows, tenlode_error *err)
{
    if (form->compressor == BITSHUFFLE_PLAIN)
        return (*rows = cursor_take(c, size)) ? TENLODE_OK : codec_damaged("bitshuffle", err);
    const uint8_t *head = cursor_take(c, 4);
    const cursor stored = cursor_part(c, head ? load_be(head, 4) : 0);
    codec_job part = {
        .in = stored.next, .in_size = stored.left, .out = form->rows, .out_size = size};
    if (c->overrun || stored.left > INT32_MAX)
        return codec_damaged("bitshuffle", err);
    if (form->compressor == BITSHUFFLE_ZSTD)
        TRY(zstd_decode(&form->state->zstd, &part, err));
    else
        part.out_size = (size_t)LZ4_decompress_safe((const char *)part.in, (char *)part.out,
                                                    (int)part.in_size, (int)size);
    *rows = form->rows;
    return part.out_size == size ? TENLODE_OK : codec_damaged("bitshuffle", err);
}

static tenlode_status decode(codec_job *job, tenlode_error *err)
{
    bitshuffle_form form;
    if (!form_of(job->filter, &form))
        return check_parameters(job->filter, err);
    TRY(check_compressor(&form, err));
    cursor c = cursor_over(job->in, job->in_size);
    uint64_t total = job->in_size;
    if (form.compressor != BITSHUFFLE_PLAIN) {
        const uint8_t *head = cursor_take(&c, HEAD_SIZE);
        if (!head)
            return codec_damaged("bitshuffle", err);
        total = load_be(head, 8);
        form.block = load_be(head + 8, 4) ? load_be(head + 8, 4) : form.block;
    }
    if (total > job->out_size || total % form.width || form.block % (8 * (uint64_t)form.width))
        return codec_damaged("bitshuffle", err);
    TRY(make_room(job, &form, total, err));

    size_t done = 0;
    for (size_t size; (size = block_at(&form, total - done)); done += size) {
        const uint8_t *rows;
        TRY(take_block(&form, &c, size, &rows, err));
        rows_to_planes(form.width == 1 ? job->out + done : form.planes, rows, size / form.width,
                       form.width);
        if (form.width > 1)
            hdf5_unshuffle(job->out + done, form.planes, size, form.width);
    }
    const uint8_t *rest = cursor_take(&c, total - done);
    if (!rest)
        return codec_damaged("bitshuffle", err);
    memcpy(job->out + done, rest, (size_t)total - done);
    job->out_size = (size_t)total;
    return TENLODE_OK;
}

/* Compresses `size` bytes of form->rows to *end, and moves that on. */
static tenlode_status put_block(const codec_job *job, const bitshuffle_form *form, size_t size,
                                uint8_t **end, tenlode_error *err)
{
    codec_job part = {.in = form->rows, .in_size = size, .out = *end + 4};
    part.out_size = (size_t)min_u64((uint64_t)(job->out + job->out_size - part.out), INT32_MAX);
    const int level = (int32_t)filter_parameter(job->filter, BITSHUFFLE_LEVEL, 0);
    if (form->compressor == BITSHUFFLE_ZSTD)
        TRY(zstd_encode(&form->state->zstd, level, &part, err));
    else
        part.out_size = (size_t)LZ4_compress_default((const char *)part.in, (char *)part.out,
                                                     (int)size, (int)part.out_size);
    store_be(*end, part.out_size, 4);
    *end = part.out + part.out_size;
    return part.out_size ? TENLODE_OK : error_set(err, TENLODE_ERR_IO, "LZ4 failed");
}

static tenlode_status encode(codec_job *job, tenlode_error *err)
{
    bitshuffle_form form;
    if (!form_of(job->filter, &form) || job->in_size % form.width) {
        job->declines = job->filter->is_optional;
        return job->declines
                   ? TENLODE_OK
                   : error_set(err, TENLODE_ERR_ARGUMENT, "bitshuffle needs whole elements");
    }
    TRY(make_room(job, &form, job->in_size, err));
    const bool is_plain = form.compressor == BITSHUFFLE_PLAIN;
    uint8_t *end = job->out;
    if (!is_plain) {
        if (form.block > UINT32_MAX)
            form.block = max_u64(block_at(&form, job->in_size), 8 * (uint64_t)form.width);
        store_be(end, job->in_size, 8);
        store_be(end + 8, form.block <= UINT32_MAX ? form.block : 0, 4);
        end += HEAD_SIZE;
    }
    size_t done = 0;
    for (size_t size; (size = block_at(&form, job->in_size - done)); done += size) {
        hdf5_shuffle(form.planes, job->in + done, size, form.width);
        planes_to_rows(is_plain ? end : form.rows, form.planes, size / form.width, form.width);
        if (is_plain)
            end += size;
        else
            TRY(put_block(job, &form, size, &end, err));
    }
    memcpy(end, job->in + done, job->in_size - done);
    job->out_size = (size_t)(end - job->out) + job->in_size - done;
    return TENLODE_OK;
}

static const hdf5_codec codec = {most_decoded, most_encoded,     decode,
                                 encode,       check_parameters, release};
TENLODE_MODULE(bitshuffle) = {MODULE_INTERFACE, .services = &codec};
