#include "stores/adios2/folder/bp4.h"

#include "base/checked.h"

#define MOST_EMPTY_STEPS 1000000

/* What a rank that wrote nothing in a step leaves: the end of a group alone. */
#define BARE_END_SIZE 16

/*
 * After its header, a data file is a run of process groups: "[PGI", a size, a header that names the
 * step, the data, and "PGI]". Adds those that are whole to the counts of their steps. (The offsets
 * of groups in md.0 are of no use: they are wrong where ranks share a file.) Gives the size of the
 * file without a torn end.
 */
static uint64_t count_groups(inspection *in, part data, uint64_t *counts, uint64_t steps)
{
    uint64_t offset = INDEX_HEADER_SIZE;
    uint64_t step = 0;
    for (uint8_t start[512]; offset < data.size; step = 0) {
        const size_t known = min_u64(sizeof start, data.size - offset);
        if (!part_read(in, data, offset, start, known))
            return data.size;
        cursor c = cursor_over(start, known);
        const bool is_group = cursor_u32(&c) == load_le("[PGI", 4);
        const uint64_t size = cursor_u64(&c);
        if (!is_group && cursor_u32(&c) == load_le("PGI]", 4)) {
            offset += BARE_END_SIZE;
            continue;
        }
        cursor_skip(&c, 1);
        cursor_skip(&c, cursor_u16(&c) + 4U);
        cursor_skip(&c, cursor_u16(&c));
        step = is_group ? cursor_u32(&c) : 0;
        if (step == 0 || size < 12 || !range_fits(data.size, offset + 4, size))
            break;
        if (step <= steps)
            counts[step - 1]++;
        offset += 4 + size;
    }
    /* A killed writer's torn group hides those that were appended later. Trust a proper end. */
    char end[4];
    if (offset >= data.size || !part_read(in, data, data.size - 4, end, 4))
        return data.size;
    if (memcmp(end, "PGI]", 4) == 0) {
        memset(counts, 0x7f, steps * sizeof *counts);
        return data.size;
    }
    if (step && step <= steps)
        in->torn_step = step;
    return offset;
}

tenlode_status folder_measure_bp4_data(int folder, uint64_t number, uint64_t *size,
                                       uint64_t *whole_size, tenlode_error *err)
{
    inspection in = {.folder = folder, .err = err};
    const part data = part_open_data(&in, number);
    *size = data.size;
    *whole_size = count_groups(&in, data, &(uint64_t){0}, 0);
    part_close(data);
    return in.status;
}

bp4_record bp4_take_record(cursor *index)
{
    cursor c = cursor_part(index, BP4_RECORD_SIZE);
    bp4_record record = {.step = cursor_u64(&c)};
    cursor_skip(&c, 8); /* a rank */
    record.groups = cursor_u64(&c);
    record.variables = cursor_u64(&c);
    record.attributes = cursor_u64(&c);
    record.end = cursor_u64(&c);
    return record;
}

/* Takes one record of `step`, and its groups off those that the data files hold for that step. */
static bool check_record(inspection *in, cursor *index, uint64_t step, uint64_t *end)
{
    const bp4_record record = bp4_take_record(index);
    if (index->overrun)
        return note_damage(in, INDEX_FILE " is cut short");
    if (record.groups >= record.variables || record.variables >= record.attributes ||
        record.attributes >= record.end || step <= in->state->stored_steps || step > in->last_step)
        return note_damage(in, INDEX_FILE " is damaged");
    uint8_t group_count[8];
    if (record.end > in->metadata.size ||
        !part_read(in, in->metadata, record.groups, group_count, 8))
        return note_damage(in, METADATA_FILE " is cut short");
    if (step == in->torn_step || numbers_of(in)[step - 1] < load_le(group_count, 8))
        return note_damage(in, "a data file is cut short");
    numbers_of(in)[step - 1] -= load_le(group_count, 8);
    *end = record.end;
    return true;
}

static void count_steps(inspection *in, cursor index)
{
    folder_state *state = in->state;
    for (uint64_t earlier_records = 0; index.left && state->stored_steps < in->most_steps;) {
        const uint64_t step = bp4_next_step(index);
        uint64_t records = 0;
        uint64_t end = 0;
        do {
            if (!check_record(in, &index, step, &end)) {
                state->lacks_listed_step = !index.overrun;
                return;
            }
            records++;
        } while (bp4_next_step(index) == step);
        /* ADIOS2 leaves out a step in which nothing was put. */
        state->has_uneven_index |= records > 1 || step > state->stored_steps + 1;
        if (step > in->most_steps) {
            state->stored_steps = in->most_steps;
            return;
        }
        state->stored_steps = step;
        state->index_size += records * BP4_RECORD_SIZE;
        state->metadata_size = end;
        state->may_end_in_mid_step = !index.left && (records > 1 || earlier_records > 1);
        earlier_records = records;
    }
}

/* A number that would leave too many steps empty counts as damage. */
static uint64_t find_last_step(cursor index)
{
    const uint64_t most = index.left / BP4_RECORD_SIZE + MOST_EMPTY_STEPS;
    uint64_t last = 0;
    while (index.left >= BP4_RECORD_SIZE) {
        const uint64_t step = bp4_take_record(&index).step;
        last = step <= most ? max_u64(last, step) : last;
    }
    return last;
}

void inspect_bp4(inspection *in, cursor index)
{
    const uint64_t steps = in->last_step = find_last_step(index);
    if (!buffer_reuse(&in->numbers, 8 * steps)) {
        note_no_memory(in);
        return;
    }
    memset(in->numbers.bytes, 0, in->numbers.size);
    part data;
    for (uint64_t number = 0; (data = part_open_data(in, number)).fd >= 0; number++) {
        count_groups(in, data, numbers_of(in), steps);
        part_close(data);
    }
    count_steps(in, index);
}
