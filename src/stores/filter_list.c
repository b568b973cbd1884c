#include "stores/filter_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/host.h"

const tenlode_filter *filters_find(const tenlode_filter *filters, uint32_t count, uint32_t id)
{
    for (uint32_t i = 0; i < count; i++)
        if (filters[i].id == id)
            return &filters[i];
    return NULL;
}

uint32_t filters_flags(const tenlode_filter *filters, uint32_t count)
{
    uint32_t flags = 0;
    for (uint32_t i = 0; i < count; i++)
        flags |= filters[i].id == TENLODE_FILTER_ID_DEFLATE      ? TENLODE_FILTER_DEFLATE
                 : filters[i].id == TENLODE_FILTER_ID_SHUFFLE    ? TENLODE_FILTER_SHUFFLE
                 : filters[i].id == TENLODE_FILTER_ID_FLETCHER32 ? TENLODE_FILTER_FLETCHER32
                                                                 : TENLODE_FILTER_OTHER;
    return flags;
}

uint32_t filters_deflate_level(const tenlode_filter *filters, uint32_t count)
{
    const tenlode_filter *deflate = filters_find(filters, count, TENLODE_FILTER_ID_DEFLATE);
    return deflate && deflate->parameter_count ? (uint32_t)min_u64(deflate->parameters[0], 9) : 0;
}

tenlode_filter *filters_clone(const tenlode_filter *filters, uint32_t count, arena *memory)
{
    tenlode_filter *copy = arena_copy(memory, filters, count * sizeof *filters);
    for (uint32_t i = 0; copy && i < count; i++) {
        tenlode_filter *f = &copy[i];
        f->parameters = arena_copy(memory, f->parameters, f->parameter_count * sizeof(uint32_t));
        if (!f->parameters ||
            (f->name && !(f->name = arena_text(memory, f->name, strlen(f->name)))))
            return NULL;
    }
    return copy;
}

static const struct known_filter {
    uint32_t id;
    const char *name;
} known[] = {
    {TENLODE_FILTER_ID_DEFLATE, "deflate"},
    {TENLODE_FILTER_ID_SHUFFLE, "shuffle"},
    {TENLODE_FILTER_ID_FLETCHER32, "fletcher32"},
    {TENLODE_FILTER_ID_SZIP, "szip"},
    {TENLODE_FILTER_ID_NBIT, "nbit"},
    {TENLODE_FILTER_ID_SCALE_OFFSET, "scaleoffset"},
    {TENLODE_FILTER_ID_BZIP2, "bzip2"},
    {TENLODE_FILTER_ID_LZF, "lzf"},
    {TENLODE_FILTER_ID_BLOSC, "blosc"},
    {TENLODE_FILTER_ID_LZ4, "lz4"},
    {TENLODE_FILTER_ID_BITSHUFFLE, "bitshuffle"},
    {TENLODE_FILTER_ID_ZSTD, "zstd"},
};

const char *tenlode_filter_name(uint32_t id)
{
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].id == id)
            return known[i].name;
    return NULL;
}

/* What a user may ask for by name. A level replaces the parameter at `level_at`. */
static const struct filter_choice {
    const char *name;
    uint32_t id;
    uint8_t least_level, most_level; /* both 0 if it has no level */
    uint8_t level_at, parameter_count;
    uint8_t parameters[FILTER_PARSED_PARAMETERS];
} choices[] = {
    {.name = "none"},
    {"deflate", TENLODE_FILTER_ID_DEFLATE, 0, 9, 0, 1, {DEFLATE_USUAL_LEVEL}},
    {"gzip", TENLODE_FILTER_ID_DEFLATE, 0, 9, 0, 1, {DEFLATE_USUAL_LEVEL}},
    {.name = "lzf", .id = TENLODE_FILTER_ID_LZF},
    {"zstd", TENLODE_FILTER_ID_ZSTD, 1, 22, 0, 1, {3}},
    {.name = "lz4", .id = TENLODE_FILTER_ID_LZ4},
    {"blosc", TENLODE_FILTER_ID_BLOSC, 0, 9, BLOSC_AT_LEVEL, 7, {0, 0, 0, 0, 5, 1, 1}},
    {"bitshuffle", TENLODE_FILTER_ID_BITSHUFFLE, 1, 22, 2, 2, {0, BITSHUFFLE_LZ4}},
    {"bzip2", TENLODE_FILTER_ID_BZIP2, 1, 9, 0, 1, {9}},
};

static tenlode_status parse_level(const struct filter_choice *choice, const char *text,
                                  uint32_t *level, tenlode_error *err)
{
    if (choice->most_level == 0)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the filter %s takes no level", choice->name);
    const size_t digits = strspn(text, "0123456789");
    *level = digits && digits < 6 && !text[digits] ? (uint32_t)strtoul(text, NULL, 10) : UINT32_MAX;
    if (*level < choice->least_level || *level > choice->most_level)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the level of %s is from %d to %d, not '%.40s'",
                         choice->name, choice->least_level, choice->most_level, text);
    return TENLODE_OK;
}

tenlode_status filter_parse(const char *text, tenlode_filter *filter,
                            uint32_t parameters[FILTER_PARSED_PARAMETERS], tenlode_error *err)
{
    const size_t size = strcspn(text, ":");
    const struct filter_choice *choice = choices;
    while (strlen(choice->name) != size || !ascii_equal_n(choice->name, text, size))
        if (++choice == choices + COUNT_OF(choices))
            return error_set(err, TENLODE_ERR_ARGUMENT,
                             "there is no filter '%.*s': choose none, deflate, lzf, zstd, lz4, "
                             "blosc, bitshuffle or bzip2",
                             (int)min_u64(size, 40), text);
    for (uint32_t i = 0; i < FILTER_PARSED_PARAMETERS; i++)
        parameters[i] = choice->parameters[i];
    *filter = (tenlode_filter){choice->id, true, choice->parameter_count, parameters, NULL};
    if (!text[size])
        return TENLODE_OK;
    if (choice->id == TENLODE_FILTER_ID_BITSHUFFLE) { /* only its other compressor has levels */
        parameters[1] = BITSHUFFLE_ZSTD;
        filter->parameter_count++;
    }
    return parse_level(choice, text + size + 1, &parameters[choice->level_at], err);
}

bool filter_wants_shuffle(uint32_t id)
{
    return id == TENLODE_FILTER_ID_DEFLATE || id == TENLODE_FILTER_ID_LZF ||
           id == TENLODE_FILTER_ID_ZSTD || id == TENLODE_FILTER_ID_LZ4 ||
           id == TENLODE_FILTER_ID_BZIP2;
}

bool filters_are_lossy(const tenlode_filter *filters, uint32_t count)
{
    /* ZFP, SZ, JPEG, BitGroom, Granular BitRound, SZ3 and SPERR, for which libhdf5 has plugins. */
    static const uint32_t lossy[] = {32013, 32017, 32019, 32022, 32023, 32024, 32028};
    for (size_t i = 0; i < COUNT_OF(lossy); i++)
        if (filters_find(filters, count, lossy[i]))
            return true;
    const tenlode_filter *scale = filters_find(filters, count, TENLODE_FILTER_ID_SCALE_OFFSET);
    if (!scale)
        return false;
    const uint32_t bits = filter_parameter(scale, SCALE_FACTOR, 0);
    return filter_parameter(scale, SCALE_KIND, SCALE_INTEGER) != SCALE_INTEGER ||
           (bits && bits != 8 * filter_parameter(scale, SCALE_SIZE, 0));
}
