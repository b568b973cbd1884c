/* For jobs that need each object once, libhdf5 is fastest with a metadata cache that stays small.
 */
#ifndef TENLODE_BENCH_SMALL_CACHE_H
#define TENLODE_BENCH_SMALL_CACHE_H

#include <hdf5.h>

static inline hid_t access_with_small_cache(void)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &cache);
    cache.set_initial_size = 1;
    cache.initial_size = cache.min_size = cache.max_size = 64 << 10;
    cache.incr_mode = H5C_incr__off;
    cache.decr_mode = H5C_decr__off;
    H5Pset_mdc_config(access, &cache);
    return access;
}

#endif
