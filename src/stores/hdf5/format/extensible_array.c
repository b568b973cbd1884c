#include "stores/hdf5/format/extensible_array.h"

#define WHAT "extensible array"

/* The numbers in the header. libhdf5 looks for no entry from ENTRIES_SET on. */
enum { SECONDARY_BLOCKS, SECONDARY_BYTES, DATA_BLOCKS, DATA_BYTES, ENTRIES_SET, ENTRIES, FIGURES };
#define FIGURES_START 12

/* Where an entry past those of the index block belongs. */
typedef struct entry_place {
    uint32_t tier;
    uint64_t in_tier;
} entry_place;

/* This size and those below are without the checksum. */
static uint64_t header_size(const source *s)
{
    return FIGURES_START + FIGURES * s->file.length_size + s->file.offset_size;
}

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

static uint64_t index_block_size(const source *s, const extensible_array *array)
{
    return pointer_address(s, array, secondary_pointer(array, array->tiers)) - array->index_block;
}

static uint64_t entries_in_tier(const extensible_array *array, uint32_t tier)
{
    return UINT64_C(1) << (tier + array->smallest_block_bits);
}

static uint64_t entries_before_tier(const extensible_array *array, uint32_t tier)
{
    return entries_in_tier(array, tier) - entries_in_tier(array, 0);
}

static uint64_t block_entries(const extensible_array *array, uint32_t tier)
{
    return entries_in_tier(array, tier) / blocks_in_tier(tier);
}

/* Where a secondary block has pointer number `number`; the one past the last gives its size. */
static uint64_t secondary_field(const source *s, const extensible_array *array, uint32_t tier,
                                uint64_t number)
{
    const uint64_t pages = page_count(&array->format, block_entries(array, tier));
    return common_prefix(s) + array->offset_width + blocks_in_tier(tier) * ceil_div(pages, 8) +
           number * s->file.offset_size;
}

static uint64_t secondary_size(const source *s, const extensible_array *array, uint32_t tier)
{
    return secondary_field(s, array, tier, blocks_in_tier(tier));
}

/* False if the array can have no such entry. */
static bool place_entry(const extensible_array *array, uint64_t index, entry_place *place)
{
    const uint64_t in_tiers = index - array->index_entries;

    if (index >> 62)
        return false;
    place->tier = floor_log2((in_tiers >> array->smallest_block_bits) + 1);
    place->in_tier = in_tiers - entries_before_tier(array, place->tier);
    return place->tier < array->tiers;
}

tenlode_status extensible_array_open(source *s, uint64_t address, extensible_array *array,
                                     tenlode_error *err)
{
    const hdf5_extent *file = &s->file;
    cursor c;

    TRY(source_view_verified(s, address, header_size(s), HDF5_MAGIC_EXTENSIBLE_HEADER, WHAT, &c,
                             err));
    array->format.is_filtered = cursor_u8(&c);
    array->format.size = cursor_u8(&c);
    const uint32_t index_bits = cursor_u8(&c);
    array->index_entries = cursor_u8(&c);
    const uint32_t smallest_block = cursor_u8(&c);
    const uint32_t fewest_pointers = cursor_u8(&c);
    array->format.page_bits = cursor_u8(&c);
    cursor_skip(&c, FIGURES * file->length_size);
    array->address = address;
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
    return source_verify(s, array->index_block, index_block_size(s, array),
                         HDF5_MAGIC_EXTENSIBLE_INDEX, WHAT, err);
}

/*
 * Finds data block `number` of a tier. Its `bitmap_holder` is the block that points to it, or
 * HDF5_UNDEFINED if that is missing too; *field is where the pointer is.
 */
static tenlode_status find_block(source *s, const extensible_array *array, uint32_t tier,
                                 uint64_t number, data_block *block, uint64_t *field,
                                 tenlode_error *err)
{
    *block = (data_block){.address = HDF5_UNDEFINED,
                          .magic = HDF5_MAGIC_EXTENSIBLE_DATA,
                          .prefix_size = common_prefix(s) + array->offset_width,
                          .entries = block_entries(array, tier),
                          .bitmap = HDF5_UNDEFINED,
                          .bitmap_holder = array->index_block,
                          .holder_size = index_block_size(s, array)};
    if (tier < array->direct_tiers) {
        *field = pointer_address(s, array, blocks_before_tier(tier) + number);
        return source_address(s, *field, WHAT, &block->address, err);
    }

    *field = pointer_address(s, array, secondary_pointer(array, tier));
    TRY(source_address(s, *field, WHAT, &block->bitmap_holder, err));
    if (block->bitmap_holder == HDF5_UNDEFINED)
        return TENLODE_OK;
    block->holder_size = secondary_size(s, array, tier);
    TRY(source_verify(s, block->bitmap_holder, block->holder_size, HDF5_MAGIC_EXTENSIBLE_SECONDARY,
                      WHAT, err));
    /* The bitmap has whole bytes for each block, yet its bits are numbered without gaps. */
    block->bitmap = block->bitmap_holder + block->prefix_size;
    block->first_bit = number * page_count(&array->format, block->entries);
    *field = block->bitmap_holder + secondary_field(s, array, tier, number);
    return source_address(s, *field, WHAT, &block->address, err);
}

static uint64_t own_entry(const source *s, const extensible_array *array, uint64_t index)
{
    return array->index_block + common_prefix(s) + index * array->format.size;
}

tenlode_status extensible_array_locate(source *s, const extensible_array *array, uint64_t index,
                                       entry_run *run, tenlode_error *err)
{
    entry_place place;
    data_block block;
    uint64_t field = 0;

    *run = (entry_run){HDF5_UNDEFINED, UINT64_MAX};
    if (array->index_block == HDF5_UNDEFINED)
        return TENLODE_OK;
    if (index < array->index_entries) {
        *run = (entry_run){own_entry(s, array, index), array->index_entries - index};
        return TENLODE_OK;
    }
    if (!place_entry(array, index, &place))
        return TENLODE_OK;
    TRY(find_block(s, array, place.tier, place.in_tier / block_entries(array, place.tier), &block,
                   &field, err));
    if (block.bitmap_holder == HDF5_UNDEFINED) {
        run->count = entries_in_tier(array, place.tier) - place.in_tier;
        return TENLODE_OK;
    }
    return data_block_locate(s, &array->format, &block, place.in_tier % block.entries, run, err);
}

tenlode_status extensible_array_create(source *s, const entry_format *format,
                                       const uint8_t *parameters, uint64_t *address,
                                       tenlode_error *err)
{
    /* The message and the header have the third and the fourth in opposite orders. */
    const uint8_t fields[] = {0,
                              format->is_filtered,
                              (uint8_t)format->size,
                              parameters[0],
                              parameters[1],
                              parameters[3],
                              parameters[2],
                              parameters[4]};
    packer p = {0};

    pack_bytes(&p, HDF5_MAGIC_EXTENSIBLE_HEADER, HDF5_MAGIC_SIZE);
    pack_bytes(&p, fields, sizeof fields);
    pack_zeros(&p, (size_t)FIGURES * s->file.length_size);
    pack_address(&p, HDF5_UNDEFINED, &s->file);
    return array_block_add(s, &p, header_size(s) + HDF5_CHECKSUM_SIZE, address, err);
}

static tenlode_status set_pointer(source *s, uint64_t block, uint64_t size, uint64_t field,
                                  uint64_t address, tenlode_error *err)
{
    uint8_t bytes[8];

    store_le(bytes, address, sizeof bytes);
    return array_block_patch(s, block, size, field, bytes, s->file.offset_size, err);
}

static void pack_blank_pointers(packer *p, const source *s, uint64_t count)
{
    pack_blank_entries(p, &s->file, &(entry_format){.size = s->file.offset_size}, count);
}

static tenlode_status add_index_block(source *s, extensible_array *array, uint64_t *figures,
                                      tenlode_error *err)
{
    packer p = {0};

    array_block_begin(&p, &s->file, HDF5_MAGIC_EXTENSIBLE_INDEX, &array->format, array->address);
    pack_blank_entries(&p, &s->file, &array->format, array->index_entries);
    pack_blank_pointers(&p, s, secondary_pointer(array, array->tiers));
    TRY(array_block_add(s, &p, p.data.size + HDF5_CHECKSUM_SIZE, &array->index_block, err));
    figures[ENTRIES] += array->index_entries;
    return set_pointer(s, array->address, header_size(s),
                       array->address + header_size(s) - s->file.offset_size, array->index_block,
                       err);
}

static tenlode_status add_secondary(source *s, const extensible_array *array, uint32_t tier,
                                    uint64_t field, uint64_t *figures, tenlode_error *err)
{
    const uint64_t size = secondary_size(s, array, tier) + HDF5_CHECKSUM_SIZE;
    uint64_t address = 0;
    packer p = {0};

    TRY(array_block_check(&(entry_format){.size = 1, .page_bits = 32}, size, err));
    array_block_begin(&p, &s->file, HDF5_MAGIC_EXTENSIBLE_SECONDARY, &array->format,
                      array->address);
    pack_uint(&p, entries_before_tier(array, tier), array->offset_width);
    pack_zeros(&p, (size_t)secondary_field(s, array, tier, 0) - p.data.size);
    pack_blank_pointers(&p, s, blocks_in_tier(tier));
    TRY(array_block_add(s, &p, size, &address, err));
    figures[SECONDARY_BLOCKS]++;
    figures[SECONDARY_BYTES] += size;
    return set_pointer(s, array->index_block, index_block_size(s, array), field, address, err);
}

static tenlode_status add_data_block(source *s, const extensible_array *array, uint64_t first,
                                     uint64_t field, data_block *block, uint64_t *figures,
                                     tenlode_error *err)
{
    const bool is_paged = page_count(&array->format, block->entries) > 0;
    const uint64_t size = data_block_size(&array->format, block);
    packer p = {0};

    if (is_paged && block->bitmap == HDF5_UNDEFINED)
        return error_damaged_at(err, WHAT, array->address, "impossible sizes");
    TRY(array_block_check(&array->format, block->entries, err));
    array_block_begin(&p, &s->file, block->magic, &array->format, array->address);
    pack_uint(&p, first, array->offset_width);
    pack_blank_entries(&p, &s->file, &array->format, is_paged ? 0 : block->entries);
    TRY(array_block_add(s, &p, size, &block->address, err));
    figures[DATA_BLOCKS]++;
    figures[DATA_BYTES] += size;
    figures[ENTRIES] += block->entries;
    return set_pointer(s, block->bitmap_holder, block->holder_size, field, block->address, err);
}

static tenlode_status set_in_tiers(source *s, const extensible_array *array, uint64_t index,
                                   const uint8_t *entry, uint64_t *figures, tenlode_error *err)
{
    entry_place place;
    data_block block;
    uint64_t field = 0;

    if (!place_entry(array, index, &place))
        return error_set(err, TENLODE_ERR_LIMIT, "its chunk index has no room for more chunks");
    const uint64_t number = place.in_tier / block_entries(array, place.tier);
    TRY(find_block(s, array, place.tier, number, &block, &field, err));
    if (block.bitmap_holder == HDF5_UNDEFINED) {
        TRY(add_secondary(s, array, place.tier, field, figures, err));
        TRY(find_block(s, array, place.tier, number, &block, &field, err));
    }
    if (block.address == HDF5_UNDEFINED)
        TRY(add_data_block(s, array,
                           entries_before_tier(array, place.tier) + number * block.entries, field,
                           &block, figures, err));
    return data_block_set(s, &array->format, &block, place.in_tier % block.entries, entry, err);
}

tenlode_status extensible_array_set(source *s, extensible_array *array, uint64_t index,
                                    const uint8_t *entry, tenlode_error *err)
{
    const size_t width = s->file.length_size;
    const uint64_t start = array->address + FIGURES_START;
    uint64_t figures[FIGURES];
    uint8_t bytes[FIGURES * 8];
    cursor c;

    TRY(source_view(s, start, FIGURES * width, WHAT, &c, err));
    for (size_t i = 0; i < FIGURES; i++)
        figures[i] = cursor_length(&c, &s->file);
    if (array->index_block == HDF5_UNDEFINED)
        TRY(add_index_block(s, array, figures, err));
    TRY(index < array->index_entries
            ? array_block_patch(s, array->index_block, index_block_size(s, array),
                                own_entry(s, array, index), entry, array->format.size, err)
            : set_in_tiers(s, array, index, entry, figures, err));

    figures[ENTRIES_SET] = max_u64(figures[ENTRIES_SET], index + 1);
    for (size_t i = 0; i < FIGURES; i++)
        store_le(bytes + i * width, figures[i], (unsigned)width);
    return array_block_patch(s, array->address, header_size(s), start, bytes, FIGURES * width, err);
}

static tenlode_status release_tier(source *s, const extensible_array *array, uint32_t tier,
                                   tenlode_error *err)
{
    data_block block = {0};
    uint64_t field = 0;
    entry_run unused;

    for (uint64_t i = 0; i < blocks_in_tier(tier) && block.bitmap_holder != HDF5_UNDEFINED; i++) {
        TRY(find_block(s, array, tier, i, &block, &field, err));
        TRY(data_block_locate(s, &array->format, &block, 0, &unused, err));
        TRY(source_release(s, block.address, data_block_size(&array->format, &block), err));
    }
    if (tier < array->direct_tiers)
        return TENLODE_OK;
    return source_release(s, block.bitmap_holder, block.holder_size + HDF5_CHECKSUM_SIZE, err);
}

tenlode_status extensible_array_release(source *s, const extensible_array *array,
                                        tenlode_error *err)
{
    if (array->index_block != HDF5_UNDEFINED) {
        for (uint32_t tier = 0; tier < array->tiers && tier + array->smallest_block_bits < 63;
             tier++)
            TRY(release_tier(s, array, tier, err));
        TRY(source_release(s, array->index_block, index_block_size(s, array) + HDF5_CHECKSUM_SIZE,
                           err));
    }
    return source_release(s, array->address, header_size(s) + HDF5_CHECKSUM_SIZE, err);
}
