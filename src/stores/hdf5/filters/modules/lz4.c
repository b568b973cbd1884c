/*
 * LZ4 in the HDF Group's frame: the whole size in 8 bytes and that of a block in 4, then each block
 * behind its stored size in 4, all big-endian. A block that would not shrink stands as it is. The
 * one parameter is the size of a block.
 */
#include <lz4.h>

#include "base/cursor.h"
#include "stores/hdf5/filters/codec.h"
#include "stores/module.h"

#define HEAD_SIZE 12
#define LARGEST_BLOCK (UINT32_C(1) << 30)

static uint64_t block_size(const tenlode_filter *filter)
{
    const uint32_t size = filter_parameter(filter, 0, 0);
    return size && size < LARGEST_BLOCK ? size : LARGEST_BLOCK;
}

static uint64_t most_decoded(const tenlode_filter *filter, const uint8_t *in, size_t size)
{
    (void)filter;
    return size < HEAD_SIZE ? 0 : min_u64(load_be(in, 8), (uint64_t)size * 255);
}

static uint64_t most_encoded(const tenlode_filter *filter, uint64_t size)
{
    return HEAD_SIZE + size + 4 * ceil_div(size, block_size(filter));
}

static tenlode_status decode(codec_job *job, tenlode_error *err)
{
    cursor c = cursor_over(job->in, job->in_size);
    const uint8_t *head = cursor_take(&c, HEAD_SIZE);
    const uint64_t total = head ? load_be(head, 8) : 0, block = head ? load_be(head + 8, 4) : 0;
    if (block == 0 || total > job->out_size)
        return codec_damaged("LZ4", err);
    for (uint64_t done = 0; done < total; done += block) {
        const uint64_t size = min_u64(block, total - done);
        head = cursor_take(&c, 4);
        const cursor stored = cursor_part(&c, head ? load_be(head, 4) : 0);
        if (c.overrun || size > LZ4_MAX_INPUT_SIZE || stored.left > INT32_MAX)
            return codec_damaged("LZ4", err);
        if (stored.left == size)
            memcpy(job->out + done, stored.next, stored.left);
        else if (LZ4_decompress_safe((const char *)stored.next, (char *)job->out + done,
                                     (int)stored.left, (int)size) != (int)size)
            return codec_damaged("LZ4", err);
    }
    job->out_size = (size_t)total;
    return TENLODE_OK;
}

static tenlode_status encode(codec_job *job, tenlode_error *err)
{
    (void)err;
    const uint64_t block = min_u64(block_size(job->filter), job->in_size);
    uint8_t *end = job->out + HEAD_SIZE;
    store_be(job->out, job->in_size, 8);
    store_be(job->out + 8, block, 4);
    for (uint64_t done = 0; done < job->in_size; done += block) {
        const int size = (int)min_u64(block, job->in_size - done);
        int stored =
            LZ4_compress_default((const char *)job->in + done, (char *)end + 4, size, size - 1);
        if (stored <= 0) {
            stored = size;
            memcpy(end + 4, job->in + done, (size_t)size);
        }
        store_be(end, (uint64_t)stored, 4);
        end += 4 + stored;
    }
    job->out_size = (size_t)(end - job->out);
    return TENLODE_OK;
}

static const hdf5_codec codec = {most_decoded, most_encoded, decode, encode, NULL, NULL};
TENLODE_MODULE(lz4) = {MODULE_INTERFACE, .services = &codec};
