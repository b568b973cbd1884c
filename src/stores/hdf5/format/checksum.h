/* The format's two checksums. Both are stored little-endian, after the bytes that they cover. */
#ifndef TENLODE_STORES_HDF5_FORMAT_CHECKSUM_H
#define TENLODE_STORES_HDF5_FORMAT_CHECKSUM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A fuzzer cannot guess checksums, so its build lets wrong ones pass. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define HDF5_VERIFY_CHECKSUMS false
#else
#define HDF5_VERIFY_CHECKSUMS true
#endif

/* Bob Jenkins' lookup3 with a seed of 0: guards metadata, and hashes names in dense storage. */
uint32_t hdf5_lookup3(const void *bytes, size_t size);

/* The same in two parts, for many runs of `size` bytes that agree in their first `fixed`. */
typedef struct lookup3_state {
    uint32_t a, b, c;
    size_t done;
} lookup3_state;
lookup3_state hdf5_lookup3_begin(const void *bytes, size_t size, size_t fixed);
uint32_t hdf5_lookup3_end(const lookup3_state *state, const void *bytes, size_t size);

/* Fletcher-32 over big-endian 16-bit words: guards chunks. */
uint32_t hdf5_fletcher32(const void *bytes, size_t size);

#endif
