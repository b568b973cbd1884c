/* Lists of filters, as descriptions: their code is in hdf5/filters. */
#ifndef TENLODE_STORES_FILTER_LIST_H
#define TENLODE_STORES_FILTER_LIST_H

#include <stdbool.h>

#include "base/arena.h"
#include "tenlode/storage.h"

/* The filter with that id, or NULL. */
const tenlode_filter *filters_find(const tenlode_filter *filters, uint32_t count, uint32_t id);

/* TENLODE_FILTER_... */
uint32_t filters_flags(const tenlode_filter *filters, uint32_t count);

/* At most 9; 0 without deflate. */
uint32_t filters_deflate_level(const tenlode_filter *filters, uint32_t count);

/* A deep copy that lives in `memory`; NULL when memory runs out. */
tenlode_filter *filters_clone(const tenlode_filter *filters, uint32_t count, arena *memory);

static inline uint32_t filter_parameter(const tenlode_filter *filter, uint32_t index,
                                        uint32_t otherwise)
{
    return index < filter->parameter_count ? filter->parameters[index] : otherwise;
}

/*
 * Reads NAME or NAME:LEVEL, in any letter case. "none" gives the id 0. The filter's parameters
 * point into `parameters`.
 */
#define FILTER_PARSED_PARAMETERS 8
TENLODE_NODISCARD tenlode_status filter_parse(const char *text, tenlode_filter *filter,
                                              uint32_t parameters[FILTER_PARSED_PARAMETERS],
                                              tenlode_error *err);

/* Whether it compresses better behind the shuffle filter. Some do their own shuffling. */
bool filter_wants_shuffle(uint32_t id);

/* Whether elements may come back changed, so that encoding them again could change them more. */
bool filters_are_lossy(const tenlode_filter *filters, uint32_t count);

/* Where filters keep their parameters, and what some of those mean. */
enum { DEFLATE_USUAL_LEVEL = 4 };
enum { SZIP_ENTROPY = 4, SZIP_LITTLE_ENDIAN = 8, SZIP_BIG_ENDIAN = 16, SZIP_NEIGHBOURS = 32 };
enum { SZIP_ALWAYS = 1 | 128, SZIP_MOST_BLOCK_PIXELS = 32, SZIP_MOST_BLOCKS = 128 };
enum { SZIP_OPTIONS, SZIP_BLOCK_PIXELS, SZIP_PIXEL_BITS, SZIP_LINE_PIXELS, SZIP_PARAMETERS };
enum { NBIT_COUNT, NBIT_CHANGES_NOTHING, NBIT_ELEMENTS, NBIT_TYPE };
enum { NBIT_NUMBER = 1, NBIT_ARRAY, NBIT_RECORD, NBIT_BYTES };
enum {
    SCALE_KIND,
    SCALE_FACTOR, /* floats: decimal digits to keep; integers: bits to keep, or 0 for all */
    SCALE_ELEMENTS,
    SCALE_IS_FLOAT,
    SCALE_SIZE,
    SCALE_IS_SIGNED,
    SCALE_IS_BIG_ENDIAN,
    SCALE_HAS_FILL,
    SCALE_FILL,
    SCALE_PARAMETERS = 20
};
enum { SCALE_DECIMAL = 0, SCALE_INTEGER = 2 };
enum { BLOSC_AT_SIZE = 2, BLOSC_AT_BYTES, BLOSC_AT_LEVEL, BLOSC_AT_SHUFFLE, BLOSC_AT_CODEC };
enum { BITSHUFFLE_SIZE = 2, BITSHUFFLE_BLOCK, BITSHUFFLE_CODEC, BITSHUFFLE_LEVEL };
enum { BITSHUFFLE_PLAIN = 0, BITSHUFFLE_LZ4 = 2, BITSHUFFLE_ZSTD = 3 };

#endif
