/* LZF, as h5py stores it: the bare stream. */
#include <errno.h>
#include <lzf.h>

#include "stores/hdf5/filters/codec.h"
#include "stores/module.h"

static uint64_t most_decoded(const tenlode_filter *filter, const uint8_t *in, size_t size)
{
    (void)filter, (void)in;
    return (uint64_t)size * 88; /* 264 bytes in three */
}

static uint64_t most_encoded(const tenlode_filter *filter, uint64_t size)
{
    (void)filter;
    return size + size / 16 + 64;
}

static tenlode_status decode(codec_job *job, tenlode_error *err)
{
    if (job->in_size == 0)
        return codec_damaged("LZF", err);
    job->out_size =
        lzf_decompress(job->in, (unsigned)job->in_size, job->out, (unsigned)job->out_size);
    job->lacks_room = job->out_size == 0 && errno == E2BIG;
    return job->out_size ? TENLODE_OK : codec_damaged("LZF", err);
}

static tenlode_status encode(codec_job *job, tenlode_error *err)
{
    if (job->in_size == 1) { /* the library reads two bytes before it looks at the size */
        job->out[0] = 0;
        job->out[1] = job->in[0];
        return codec_encoded(job, 2);
    }
    const size_t size =
        lzf_compress(job->in, (unsigned)job->in_size, job->out, (unsigned)job->out_size);
    return size ? codec_encoded(job, size) : error_set(err, TENLODE_ERR_IO, "LZF failed");
}

static const hdf5_codec codec = {most_decoded, most_encoded, decode, encode, NULL, NULL};
TENLODE_MODULE(lzf) = {MODULE_INTERFACE, .services = &codec};
