/* bzip2: one stream. Its one parameter is the size of a block, in 100,000 bytes. */
#include <bzlib.h>

#include "stores/hdf5/filters/codec.h"
#include "stores/module.h"

static uint64_t most_decoded(const tenlode_filter *filter, const uint8_t *in, size_t size)
{
    (void)filter, (void)in;
    return (uint64_t)size << 21; /* 46 MB of equal bytes in a block of some thirty */
}

static uint64_t most_encoded(const tenlode_filter *filter, uint64_t size)
{
    (void)filter;
    return size + size / 100 + 601;
}

static tenlode_status decode(codec_job *job, tenlode_error *err)
{
    unsigned size = (unsigned)job->out_size;
    const int result = BZ2_bzBuffToBuffDecompress((char *)job->out, &size, (char *)job->in,
                                                  (unsigned)job->in_size, 0, 0);
    job->out_size = size;
    job->lacks_room = result == BZ_OUTBUFF_FULL;
    if (result == BZ_MEM_ERROR)
        return error_memory(err);
    return result == BZ_OK ? TENLODE_OK : codec_damaged("bzip2", err);
}

static tenlode_status encode(codec_job *job, tenlode_error *err)
{
    const int block = (int)max_u64(min_u64(filter_parameter(job->filter, 0, 9), 9), 1);
    unsigned size = (unsigned)job->out_size;
    const int result = BZ2_bzBuffToBuffCompress((char *)job->out, &size, (char *)job->in,
                                                (unsigned)job->in_size, block, 0, 0);
    job->out_size = size;
    return result == BZ_OK ? TENLODE_OK : error_memory(err);
}

static const hdf5_codec codec = {most_decoded, most_encoded, decode, encode, NULL, NULL};
TENLODE_MODULE(bzip2) = {MODULE_INTERFACE, .services = &codec};
