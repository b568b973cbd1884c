#include "stores/adios2/folder/bp5.h"

#include "base/checked.h"

#define FORMAT_ID_SIZE 12

/* mmd.0 is a run of: the sizes of an id and of a format, then the two. */
static void load_formats(inspection *in)
{
    const part file = part_open(in, FORMATS_FILE);
    const bool is_loaded = part_load(in, file, 0, file.size, &in->scratch);
    part_close(file);
    cursor c = cursor_over(in->scratch.bytes, is_loaded ? file.size : 0);
    while (c.left) {
        const uint64_t id_size = cursor_u64(&c);
        const uint64_t format_size = cursor_u64(&c);
        const uint8_t *id = cursor_take(&c, id_size);
        cursor_skip(&c, format_size);
        if (c.overrun || id_size != FORMAT_ID_SIZE) {
            note_damage(in, FORMATS_FILE " is cut short");
            return;
        }
        if (!map_insert(&in->formats, id, id_size)) {
            note_no_memory(in);
            return;
        }
        in->state->formats_size = file.size - c.left;
    }
}

/* Counts of writers, aggregators and data files, then the data file of each writer. */
static bool take_writer_map(inspection *in, cursor record, cursor *files)
{
    const uint64_t writers = cursor_u64(&record);
    cursor_skip(&record, 16);
    if (record.overrun || writers == 0 || record.left % 8 || writers != record.left / 8)
        return note_damage(in, INDEX_FILE " is damaged");
    if (!buffer_reuse(&in->numbers, record.left))
        return note_no_memory(in);
    *files = record;
    uint64_t last = UINT64_MAX;
    part data = {0};
    for (uint64_t writer = 0; writer < writers; writer++) {
        const uint64_t number = cursor_u64(&record);
        if (number != last) {
            data = part_open_data(in, last = number);
            part_close(data);
        }
        numbers_of(in)[writer] = data.size;
    }
    return in->status == TENLODE_OK;
}

/*
 * A block of metadata starts with the id of its format and the size of what follows its header.
 * In one that describes variables, the third word after the header is the size of their data.
 */
static bool check_block(inspection *in, uint64_t offset, uint64_t size, uint64_t *data_size)
{
    uint8_t start[48] = {0};
    *data_size = 0;
    if (size == 0)
        return true;
    if (!part_read(in, in->metadata, offset, start, min_u64(size, sizeof start)))
        return false;
    if (!map_find(&in->formats, start, FORMAT_ID_SIZE))
        return note_damage(in, FORMATS_FILE " is cut short, or " METADATA_FILE " damaged");
    const uint64_t header_size = (size - load_le(start + FORMAT_ID_SIZE, 4)) / 8 * 8;
    if (header_size == 16 || header_size == 24)
        *data_size = load_le(start + header_size + 16, 8);
    return true;
}

/* A writer's data lies in one piece for each flush, and a last one that holds the rest. */
static bool data_is_whole(cursor *places, uint64_t flushes, uint64_t size, uint64_t file_size)
{
    bool is_whole = true;
    for (uint64_t piece = 0; piece <= flushes; piece++) {
        const uint64_t offset = cursor_u64(places);
        const uint64_t piece_size = piece < flushes ? cursor_u64(places) : size;
        is_whole &= piece_size == 0 || range_fits(file_size, offset, piece_size);
        size -= min_u64(size, piece_size);
    }
    return is_whole;
}

/* In md.0 a step is its size, two sizes for each writer, and then blocks of those sizes. */
static bool check_bp5_step(inspection *in, cursor record, cursor files)
{
    const uint64_t writers = files.left / 8;
    const uint64_t start = cursor_u64(&record);
    const uint64_t size = cursor_u64(&record);
    const uint64_t flushes = cursor_u64(&record);
    if (record.overrun || writers == 0 || flushes > record.left ||
        record.left / writers != 8 * (2 * flushes + 1))
        return note_damage(in, INDEX_FILE " is damaged");
    if (!range_fits(in->metadata.size, start, size))
        return note_damage(in, METADATA_FILE " is cut short");
    uint64_t used = 8 + 16 * writers;
    if (used > size || !part_load(in, in->metadata, start + 8, 16 * writers, &in->scratch))
        return note_damage(in, METADATA_FILE " is damaged");
    for (uint64_t block = 0; block < 2 * writers; block++) {
        const uint64_t block_size = load_le(in->scratch.bytes + 8 * block, 8);
        uint64_t data_size = 0;
        if (!range_fits(size, used, block_size))
            return note_damage(in, METADATA_FILE " is damaged");
        if (!check_block(in, start + used, block_size, &data_size))
            return false;
        used += block_size;
        if (block < writers && !data_is_whole(&record, flushes, data_size, numbers_of(in)[block]))
            return note_damage(in, "data.%" PRIu64 " is cut short",
                               load_le(files.next + 8 * block, 8));
    }
    in->state->metadata_size = start + size;
    return true;
}

/* After its header, md.idx is a run of: a letter, a size, and a record of that size. */
void inspect_bp5(inspection *in, cursor index)
{
    load_formats(in);
    cursor files = {0};
    while (index.left && in->status == TENLODE_OK && in->state->stored_steps < in->most_steps) {
        const uint8_t kind = cursor_u8(&index);
        const cursor record = cursor_part(&index, cursor_u64(&index));
        if (index.overrun || (kind != 'w' && kind != 's' && kind != 'm')) {
            note_damage(in, INDEX_FILE " is %s", index.overrun ? "cut short" : "damaged");
            /* A power cut can leave zeros, but a kill leaves no record of an unknown kind. */
            in->state->lacks_listed_step = !index.overrun && kind != 0;
            return;
        }
        if (kind == 'w' && !take_writer_map(in, record, &files))
            return;
        if (kind == 's' && !check_bp5_step(in, record, files)) {
            in->state->lacks_listed_step = true;
            return;
        }
        if (kind == 's') {
            in->state->stored_steps++;
            in->state->index_size = in->index.size - index.left;
        }
    }
}
