#include "stores/hdf5/format/extensible_array.h"

#define WHAT "extensible array"

/* Every block starts with a signature, a version, the kind of entry and the header's address. */
static uint64_t common_prefix(const source *s)
{
    return 6 + s->file.offset_size;
}

/* Tiers have 1, 1, 2, 2, 4, 4, ... data blocks. */
static uint64_t blocks_in_tier(uint32_t tier)
{
    return UINT64_C(1) << tier / 2;
}

static uint64_t blocks_before_tier(uint32_t tier)
{
    return (2 + tier % 2) * blocks_in_tier(tier) - 2;
}

/* The address of the index block's pointer number `pointer`. */
static uint64_t pointer_address(const source *s, const extensible_array *array, uint64_t pointer)
{
    return array->index_block + common_prefix(s) +
           (uint64_t)array->index_entries * array->format.size + pointer * s->file.offset_size;
}

static uint64_t secondary_pointer(const extensible_array *array, uint32_t tier)
{
    return blocks_before_tier(array->direct_tiers) + tier - array->direct_tiers;
}

tenlode_status extensible_array_open(source *s, uint64_t address, extensible_array *array,
                                     tenlode_error *err)
{
    const hdf5_extent *file = &s->file;
    cursor c;

    TRY(source_view_verified(s, address, 12 + 6 * file->length_size + file->offset_size,
                             HDF5_MAGIC_EXTENSIBLE_HEADER, WHAT, &c, err));
    array->format.is_filtered = cursor_u8(&c);
    array->format.size = cursor_u8(&c);
    const uint32_t index_bits = cursor_u8(&c);
    array->index_entries = cursor_u8(&c);
    const uint32_t smallest_block = cursor_u8(&c);
    const uint32_t fewest_pointers = cursor_u8(&c);
    array->format.page_bits = cursor_u8(&c);
    cursor_skip(&c, 6 * file->length_size);
    array->index_block = cursor_address(&c, file);

    array->smallest_block_bits = floor_log2(smallest_block);
    array->tiers = 1 + index_bits - array->smallest_block_bits;
    array->direct_tiers = 2 * floor_log2(fewest_pointers);
    array->offset_width = (index_bits + 7) / 8;
    if (!entry_format_is_sound(&array->format, file) || !is_power_of_two(smallest_block) ||
        !is_power_of_two(fewest_pointers) || index_bits > 64 ||
        index_bits < array->smallest_block_bits || array->direct_tiers > array->tiers)
        return error_damaged_at(err, WHAT, address, "impossible sizes");
    if (array->index_block == HDF5_UNDEFINED)
        return TENLODE_OK;

    const uint64_t end = pointer_address(s, array, secondary_pointer(array, array->tiers));
    return source_verify(s, array->index_block, end - array->index_block,
                         HDF5_MAGIC_EXTENSIBLE_INDEX, WHAT, err);
}

/* Completes `block`, number `number` of a tier, from the tier's secondary block. */
static tenlode_status read_secondary(source *s, const extensible_array *array, uint64_t address,
                                     uint32_t tier, uint64_t number, data_block *block,
                                     tenlode_error *err)
{
    const uint64_t pages = page_count(&array->format, block->entries);
    const uint64_t prefix = common_prefix(s) + array->offset_width;
    const uint64_t pointers = prefix + blocks_in_tier(tier) * ceil_div(pages, 8);

    TRY(source_verify(s, address, pointers + blocks_in_tier(tier) * s->file.offset_size,
                      HDF5_MAGIC_EXTENSIBLE_SECONDARY, WHAT, err));
    /* The bitmap has whole bytes for each block, yet its bits are numbered without gaps. */
    block->bitmap = address + prefix;
    block->first_bit = number * pages;
    return source_address(s, address + pointers + number * s->file.offset_size, WHAT,
                          &block->address, err);
}

tenlode_status extensible_array_locate(source *s, const extensible_array *array, uint64_t index,
                                       entry_run *run, tenlode_error *err)
{
    *run = (entry_run){HDF5_UNDEFINED, UINT64_MAX};
    if (array->index_block == HDF5_UNDEFINED || index >> 62)
        return TENLODE_OK;
    if (index < array->index_entries) {
        run->address = array->index_block + common_prefix(s) + index * array->format.size;
        run->count = array->index_entries - index;
        return TENLODE_OK;
    }

    const uint64_t in_tiers = index - array->index_entries;
    const uint32_t tier = floor_log2((in_tiers >> array->smallest_block_bits) + 1);
    if (tier >= array->tiers)
        return TENLODE_OK;
    const uint64_t tier_entries = UINT64_C(1) << (tier + array->smallest_block_bits);
    const uint64_t in_tier = in_tiers + (UINT64_C(1) << array->smallest_block_bits) - tier_entries;
    data_block block = {.magic = HDF5_MAGIC_EXTENSIBLE_DATA,
                        .prefix_size = common_prefix(s) + array->offset_width,
                        .entries = tier_entries / blocks_in_tier(tier),
                        .bitmap = HDF5_UNDEFINED};
    const uint64_t number = in_tier / block.entries;
    const bool is_direct = tier < array->direct_tiers;
    const uint64_t pointer =
        is_direct ? blocks_before_tier(tier) + number : secondary_pointer(array, tier);

    TRY(source_address(s, pointer_address(s, array, pointer), WHAT, &block.address, err));
    if (!is_direct && block.address == HDF5_UNDEFINED) {
        run->count = tier_entries - in_tier;
        return TENLODE_OK;
    }
    if (!is_direct)
        TRY(read_secondary(s, array, block.address, tier, number, &block, err));
    return data_block_locate(s, &array->format, &block, in_tier % block.entries, run, err);
}
