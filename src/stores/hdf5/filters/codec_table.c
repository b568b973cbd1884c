#include "stores/hdf5/filters/codec_table.h"

#include <stdatomic.h>
#include <string.h>

#include "stores/module.h"

static const struct codec_source {
    uint32_t id;
    module_id module;
    const hdf5_codec *built_in; /* or NULL */
} sources[CODEC_COUNT] = {
    {TENLODE_FILTER_ID_DEFLATE, .built_in = &deflate_codec},
    {TENLODE_FILTER_ID_SHUFFLE, .built_in = &shuffle_codec},
    {TENLODE_FILTER_ID_FLETCHER32, .built_in = &fletcher32_codec},
#ifndef TENLODE_MINIMAL
    {TENLODE_FILTER_ID_NBIT, .built_in = &nbit_codec},
    {TENLODE_FILTER_ID_SCALE_OFFSET, .built_in = &scale_offset_codec},
    {TENLODE_FILTER_ID_SZIP, .module = MODULE_SZIP},
    {TENLODE_FILTER_ID_BZIP2, .module = MODULE_BZIP2},
    {TENLODE_FILTER_ID_LZF, .module = MODULE_LZF},
    {TENLODE_FILTER_ID_BLOSC, .module = MODULE_BLOSC},
    {TENLODE_FILTER_ID_LZ4, .module = MODULE_LZ4},
    {TENLODE_FILTER_ID_BITSHUFFLE, .module = MODULE_BITSHUFFLE},
    {TENLODE_FILTER_ID_ZSTD, .module = MODULE_ZSTD},
#endif
};

/* Spares each chunk the lock of module_load(). */
static const hdf5_codec *_Atomic loaded[CODEC_COUNT];

static const hdf5_codec *codec_at(uint32_t place)
{
    return sources[place].built_in ? sources[place].built_in : atomic_load(&loaded[place]);
}

void codec_states_free(codec_states *states)
{
    for (uint32_t place = 0; place < CODEC_COUNT; place++) {
        if (states->of[place])
            codec_at(place)->release(states->of[place]);
        states->of[place] = NULL;
    }
}

/* A plugin's name often goes on with "; see" and an address, which is left out. */
static tenlode_status refuse(const tenlode_filter *filter, tenlode_error *err)
{
    const char *name = tenlode_filter_name(filter->id);
    if (!name)
        name = filter->name && filter->name[0] ? filter->name : "unnamed";
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "filter %" PRIu32 " (%.*s)", filter->id,
                     (int)min_u64(strcspn(name, ";"), 47), name);
}

tenlode_status codec_find(const tenlode_filter *filter, const hdf5_codec **codec, uint32_t *place,
                          tenlode_error *err)
{
    uint32_t i = 0;
    while (i < CODEC_COUNT && sources[i].id != filter->id)
        i++;
    if (i == CODEC_COUNT || filter->id == 0)
        return refuse(filter, err);
    *place = i;
    if ((*codec = codec_at(i)))
        return TENLODE_OK;

    const store_module *module;
    const tenlode_status status = module_load(sources[i].module, &module, err);
    TRY(error_wrap(err, status, "filter %" PRIu32 " (%s)", filter->id,
                   tenlode_filter_name(filter->id)));
    *codec = module->services;
    atomic_store(&loaded[i], *codec);
    return TENLODE_OK;
}
