/* The Fletcher-32 filter: a checksum after the bytes. */
#include "base/bytes.h"
#include "stores/hdf5/filters/codec.h"
#include "stores/hdf5/format/checksum.h"
#include "stores/hdf5/format/constants.h"

tenlode_status fletcher32_strip(const uint8_t *bytes, size_t *size, tenlode_error *err)
{
    if (*size < HDF5_CHECKSUM_SIZE)
        return error_set(err, TENLODE_ERR_CORRUPT, "too short for a Fletcher-32 checksum");
    *size -= HDF5_CHECKSUM_SIZE;
    const uint32_t stored = (uint32_t)load_le(bytes + *size, HDF5_CHECKSUM_SIZE);
    const uint32_t sum = hdf5_fletcher32(bytes, *size);
    /* Before 1.6.3, libhdf5 summed little-endian words on such hosts. */
    const uint32_t old_sum = (sum & 0x00ff00ff) << 8 | (sum >> 8 & 0x00ff00ff);
    if (HDF5_VERIFY_CHECKSUMS && stored != sum && stored != old_sum)
        return error_set(err, TENLODE_ERR_CORRUPT, "bad Fletcher-32 checksum");
    return TENLODE_OK;
}

static uint64_t most_encoded(const tenlode_filter *filter, uint64_t size)
{
    (void)filter;
    return size + HDF5_CHECKSUM_SIZE;
}

static tenlode_status encode(codec_job *job, tenlode_error *err)
{
    TRY(codec_pass(job, err));
    store_le(job->out + job->in_size, hdf5_fletcher32(job->out, job->in_size), HDF5_CHECKSUM_SIZE);
    job->out_size += HDF5_CHECKSUM_SIZE;
    return TENLODE_OK;
}

const hdf5_codec fletcher32_codec = {.most_encoded = most_encoded, .encode = encode};
