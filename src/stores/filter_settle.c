#include "stores/filter_settle.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"

/* HDF5's limits: a mask has a bit for each filter, and the list must fit one message. */
#define MOST_FILTERS 32
#define MOST_PARAMETERS 4096
#define MOST_LIST_BYTES 65000

typedef struct settling {
    const tenlode_filter *given;
    const store_value *value;
    const void *fill;
    uint32_t chunk_count; /* of elements */
    buffer parameters;
    bool failed;
} settling;

static void add(settling *s, const uint32_t *parameters, size_t count)
{
    s->failed |= !buffer_append(&s->parameters, parameters, count * sizeof *parameters);
}
#define ADD(s, ...)                                                                                \
    add(s, (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

/* Adds the given parameter at `index`, which is the `what` of the filter. */
static tenlode_status add_within(settling *s, uint32_t index, const char *what, int32_t usual,
                                 int32_t least, int32_t most, tenlode_error *err)
{
    const int32_t number = (int32_t)filter_parameter(s->given, index, (uint32_t)usual);
    if (number < least || number > most)
        return error_set(err, TENLODE_ERR_ARGUMENT, "%s %s %d is not from %d to %d",
                         tenlode_filter_name(s->given->id), what, number, least, most);
    ADD(s, (uint32_t)number);
    return TENLODE_OK;
}

static const tenlode_type *item_of(const tenlode_type *type)
{
    while (type->type_class == TENLODE_CLASS_ARRAY)
        type = type->base;
    return type;
}

static tenlode_status settle_szip(settling *s, tenlode_error *err)
{
    const tenlode_type *item = item_of(s->value->type);
    const uint32_t options = filter_parameter(s->given, SZIP_OPTIONS, SZIP_NEIGHBOURS);
    const uint32_t block = filter_parameter(s->given, SZIP_BLOCK_PIXELS, 8);
    if (block == 0 || block % 2 || block > SZIP_MOST_BLOCK_PIXELS)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "szip takes an even number of pixels for a block, up to 32, not %" PRIu32,
                         block);
    const bool is_pixel = item->size == 2 || item->size == 4 || item->size == 8;
    const uint64_t row = s->value->chunk[s->value->rank - 1];
    ADD(s,
        (options & (SZIP_ENTROPY | SZIP_NEIGHBOURS)) | SZIP_ALWAYS |
            (item->big_endian ? SZIP_BIG_ENDIAN : SZIP_LITTLE_ENDIAN),
        block, is_pixel ? 8 * item->size : 8,
        (uint32_t)min_u64(row < block ? max_u64(s->chunk_count, block) : row,
                          (uint64_t)block * SZIP_MOST_BLOCKS));
    return TENLODE_OK;
}

/* Returns whether the type has bits that it does not use. */
static bool describe_bits(settling *s, const tenlode_type *type)
{
    bool has_spare = false;
    switch (type->type_class) {
    case TENLODE_CLASS_INTEGER:
    case TENLODE_CLASS_FLOAT: {
        const uint32_t precision = type->bits ? type->bits->precision : 8 * type->size;
        ADD(s, NBIT_NUMBER, type->size, type->big_endian, precision,
            type->bits ? type->bits->offset : 0);
        return precision < 8 * type->size;
    }
    case TENLODE_CLASS_ARRAY:
        ADD(s, NBIT_ARRAY, type->size);
        return describe_bits(s, type->base);
    case TENLODE_CLASS_RECORD:
        ADD(s, NBIT_RECORD, type->size, type->field_count);
        for (uint32_t i = 0; i < type->field_count; i++) {
            ADD(s, type->fields[i].offset);
            has_spare |= describe_bits(s, type->fields[i].type);
        }
        return has_spare;
    default:
        ADD(s, NBIT_BYTES, type->size);
        return false;
    }
}

static void settle_nbit(settling *s)
{
    ADD(s, 0, 0, s->chunk_count);
    const bool has_spare = describe_bits(s, s->value->type);
    if (s->failed)
        return;
    const uint32_t head[] = {(uint32_t)(s->parameters.size / sizeof(uint32_t)), !has_spare};
    memcpy(s->parameters.bytes, head, sizeof head);
}

static tenlode_status settle_scale_offset(settling *s, tenlode_error *err)
{
    const tenlode_type *type = s->value->type;
    const bool is_float = type->type_class == TENLODE_CLASS_FLOAT;
    const uint32_t kind = is_float ? SCALE_DECIMAL : SCALE_INTEGER;
    if ((!is_float && type->type_class != TENLODE_CLASS_INTEGER) || type->is_odd ||
        type->size > 8 || (is_float && type->size < 4))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "scale-offset takes only integers, float32 and float64");
    if (filter_parameter(s->given, SCALE_KIND, SCALE_INTEGER) != kind ||
        (is_float && s->given->parameter_count <= SCALE_FACTOR))
        return error_set(err, TENLODE_ERR_ARGUMENT, "scale-offset for %s",
                         is_float ? "floats takes the kind 0 and a number of decimal digits"
                                  : "integers takes the kind 2 and a number of bits, or 0");
    ADD(s, kind);
    TRY(is_float ? add_within(s, SCALE_FACTOR, "digits", 0, -308, 308, err)
                 : add_within(s, SCALE_FACTOR, "bits", 0, 0, 8 * (int32_t)type->size, err));
    const uint64_t fill = !s->fill           ? 0
                          : type->big_endian ? load_be(s->fill, type->size)
                                             : load_le(s->fill, type->size);
    const uint32_t rest[SCALE_PARAMETERS - SCALE_ELEMENTS] = {
        s->chunk_count,   is_float, type->size,     dtype_is_signed(type->dtype) && !is_float,
        type->big_endian, true,     (uint32_t)fill, (uint32_t)(fill >> 32)};
    add(s, rest, COUNT_OF(rest));
    return TENLODE_OK;
}

static tenlode_status settle_blosc(settling *s, tenlode_error *err)
{
    const uint32_t width = item_of(s->value->type)->size;
    ADD(s, 2, 2, width > UINT8_MAX ? 1 : width, s->chunk_count * s->value->type->size);
    TRY(add_within(s, BLOSC_AT_LEVEL, "level", 5, 0, 9, err));
    TRY(add_within(s, BLOSC_AT_SHUFFLE, "shuffle", 1, 0, 2, err));
    return add_within(s, BLOSC_AT_CODEC, "compressor", 0, 0, 5, err);
}

/* A caller gives up to three parameters, and a file has them behind a version and a size. */
static tenlode_status settle_bitshuffle(settling *s, tenlode_error *err)
{
    const uint32_t count = s->given->parameter_count;
    const bool is_stored = count > BITSHUFFLE_BLOCK ||
                           (count == BITSHUFFLE_BLOCK && s->given->parameters[1] > BITSHUFFLE_ZSTD);
    const uint32_t first = is_stored ? BITSHUFFLE_BLOCK : 0;
    const uint32_t block = filter_parameter(s->given, first, 0);
    const uint32_t compressor = filter_parameter(s->given, first + 1, BITSHUFFLE_PLAIN);
    if (block % 8)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "bitshuffle takes blocks of a multiple of 8 elements, not %" PRIu32,
                         block);
    if (compressor != BITSHUFFLE_PLAIN && compressor != BITSHUFFLE_LZ4 &&
        compressor != BITSHUFFLE_ZSTD)
        return error_set(err, TENLODE_ERR_ARGUMENT, "bitshuffle has no compressor %" PRIu32,
                         compressor);
    ADD(s, 0, 4, s->value->type->size, block, compressor);
    return compressor == BITSHUFFLE_ZSTD ? add_within(s, first + 2, "level", 3, -131072, 22, err)
                                         : TENLODE_OK;
}

static tenlode_status settle_parameters(settling *s, tenlode_error *err)
{
    switch (s->given->id) {
    case TENLODE_FILTER_ID_DEFLATE:
        return add_within(s, 0, "level", DEFLATE_USUAL_LEVEL, 0, 9, err);
    case TENLODE_FILTER_ID_SHUFFLE:
        ADD(s, s->value->type->size);
        return TENLODE_OK;
    case TENLODE_FILTER_ID_FLETCHER32:
        return TENLODE_OK;
    case TENLODE_FILTER_ID_SZIP:
        return settle_szip(s, err);
    case TENLODE_FILTER_ID_NBIT:
        settle_nbit(s);
        return TENLODE_OK;
    case TENLODE_FILTER_ID_SCALE_OFFSET:
        return settle_scale_offset(s, err);
    case TENLODE_FILTER_ID_BZIP2:
        return add_within(s, 0, "level", 9, 1, 9, err);
    case TENLODE_FILTER_ID_LZF: /* the versions of the filter and of LZF */
        ADD(s, 4, 0x105, s->chunk_count * s->value->type->size);
        return TENLODE_OK;
    case TENLODE_FILTER_ID_BLOSC:
        return settle_blosc(s, err);
    case TENLODE_FILTER_ID_LZ4:
        return add_within(s, 0, "block size", 0, 0, INT32_MAX, err);
    case TENLODE_FILTER_ID_BITSHUFFLE:
        return settle_bitshuffle(s, err);
    case TENLODE_FILTER_ID_ZSTD:
        return add_within(s, 0, "level", 3, -131072, 22, err);
    default:
        add(s, s->given->parameters, s->given->parameter_count);
        return TENLODE_OK;
    }
}

/* These read the elements as numbers, and keep only some of their bits. */
static bool needs_elements(uint32_t id)
{
    return id == TENLODE_FILTER_ID_NBIT || id == TENLODE_FILTER_ID_SCALE_OFFSET;
}

static tenlode_status settle_all(settling *s, tenlode_filter *filters, arena *memory,
                                 tenlode_error *err)
{
    uint64_t list_size = 0;
    for (uint32_t i = 0; i < s->value->filter_count; i++) {
        const tenlode_filter *given = s->given = &s->value->filters[i];
        if (given->id == 0 || given->id > UINT16_MAX)
            return error_set(err, TENLODE_ERR_ARGUMENT, "there is no filter %" PRIu32, given->id);
        if (given->parameter_count && !given->parameters)
            return error_set(err, TENLODE_ERR_ARGUMENT, "filter %" PRIu32 " lacks its parameters",
                             given->id);
        if (i && needs_elements(given->id))
            return error_set(err, TENLODE_ERR_ARGUMENT, "%s must be the first filter",
                             tenlode_filter_name(given->id));
        s->parameters.size = 0;
        TRY(settle_parameters(s, err));
        const size_t size = s->parameters.size, name_size = given->name ? strlen(given->name) : 0;
        list_size += 24 + size + name_size;
        if (size > MOST_PARAMETERS * sizeof(uint32_t) || list_size > MOST_LIST_BYTES)
            return error_set(err, TENLODE_ERR_LIMIT, "filter %" PRIu32 " has too many parameters",
                             given->id);
        filters[i] = (tenlode_filter){given->id, given->is_optional != 0,
                                      (uint32_t)(size / sizeof(uint32_t)),
                                      arena_copy(memory, s->parameters.bytes, size), NULL};
        if (s->failed || !filters[i].parameters ||
            (given->name && !(filters[i].name = arena_text(memory, given->name, name_size))))
            return error_memory(err);
    }
    return TENLODE_OK;
}

tenlode_status filters_settle(store_value *value, const void *fill, arena *memory,
                              tenlode_error *err)
{
    uint64_t count;
    if (value->filter_count == 0)
        return TENLODE_OK;
    if (value->filter_count > MOST_FILTERS)
        return error_set(err, TENLODE_ERR_LIMIT, "a tensor may have at most %d filters",
                         MOST_FILTERS);
    if (value->rank == 0)
        return error_set(err, TENLODE_ERR_ARGUMENT, "a scalar can have no filters");
    if (!checked_count(value->rank, value->chunk, &count) ||
        count > TENLODE_MAX_CHUNK / value->type->size)
        return error_set(err, TENLODE_ERR_LIMIT, "a chunk must hold under 4 GiB");
    tenlode_filter *filters = arena_alloc(memory, value->filter_count * sizeof *filters);
    if (!filters)
        return error_memory(err);

    settling s = {.value = value, .fill = fill, .chunk_count = (uint32_t)count};
    const tenlode_status status = settle_all(&s, filters, memory, err);
    buffer_free(&s.parameters);
    if (status == TENLODE_OK)
        value->filters = filters;
    return status;
}
