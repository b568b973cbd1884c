#include "stores/adios2/folder/bp4_merge.h"

#include "base/checked.h"
#include "base/io.h"
#include "stores/adios2/folder/bp4.h"

/*
 * In md.0, a part has an index of groups, one of variables and one of attributes. The last two are
 * each a count of 4 bytes, a size of 8, and entries. A variable's entry is its size, its id, two
 * counted names, 3 bytes that end in its type, the number of its blocks, and a description of each
 * block.
 */
#define LIST_HEADER_SIZE 12

typedef struct merged_variable {
    buffer entry;
    size_t count_offset; /* of the number of blocks */
} merged_variable;

typedef struct merger {
    inspection in;
    map places; /* from the names and type of a variable to its place in `variables`, from 1 */
    buffer variables; /* merged_variable */
    buffer attributes;
    uint64_t attribute_count;
    buffer step;  /* as it is written */
    buffer index; /* likewise */
    uint64_t written;
    uint64_t last_step;
} merger;

static tenlode_status refuse_damage(const merger *m)
{
    return m->in.status ? m->in.status
                        : error_set(m->in.err, TENLODE_ERR_CORRUPT, METADATA_FILE " is damaged");
}

static merged_variable *variable_at(const merger *m, size_t place)
{
    return (merged_variable *)(void *)m->variables.bytes + place;
}

static size_t variable_count(const merger *m)
{
    return m->variables.size / sizeof(merged_variable);
}

static tenlode_status add_variable(merger *m, cursor *list)
{
    const uint8_t *start = list->next;
    cursor entry = cursor_part(list, cursor_u32(list));
    cursor_skip(&entry, 4);
    const uint8_t *key = entry.next;
    for (int name = 0; name < 2; name++)
        cursor_skip(&entry, cursor_u16(&entry));
    cursor_skip(&entry, 3);
    const uint8_t *key_end = entry.next;
    const uint64_t blocks = cursor_u64(&entry);
    if (list->overrun || entry.overrun)
        return refuse_damage(m);

    map_entry *place = map_insert(&m->places, key, (size_t)(key_end - key));
    if (!place)
        return error_memory(m->in.err);
    if (!place->value.number) {
        const merged_variable first = {.count_offset = (size_t)(key_end - start)};
        if (!buffer_append(&m->variables, &first, sizeof first))
            return error_memory(m->in.err);
        place->value.number = variable_count(m);
        buffer *copy = &variable_at(m, variable_count(m) - 1)->entry;
        return buffer_append(copy, start, (size_t)(list->next - start)) ? TENLODE_OK
                                                                        : error_memory(m->in.err);
    }
    merged_variable *v = variable_at(m, (size_t)place->value.number - 1);
    if (!buffer_append(&v->entry, entry.next, entry.left))
        return error_memory(m->in.err);
    if (v->entry.size > UINT32_MAX)
        return error_set(m->in.err, TENLODE_ERR_LIMIT,
                         "a variable has too many blocks in one step");
    uint8_t *count = v->entry.bytes + v->count_offset;
    store_le(count, load_le(count, 8) + blocks, 8);
    store_le(v->entry.bytes, v->entry.size - 4, 4);
    return TENLODE_OK;
}

/* ADIOS2 looks only at the first group of a step, so those of the first part will do. */
static tenlode_status add_part(merger *m, bp4_record record)
{
    inspection *in = &m->in;
    if (!part_load(in, in->metadata, record.groups, record.end - record.groups, &in->scratch))
        return refuse_damage(m);
    cursor all = cursor_over(in->scratch.bytes, in->scratch.size);
    const cursor groups = cursor_part(&all, record.variables - record.groups);
    cursor variables = cursor_part(&all, record.attributes - record.variables);
    cursor_skip(&variables, 4);
    cursor entries = cursor_part(&variables, cursor_u64(&variables));
    m->attribute_count += cursor_u32(&all);
    const cursor attributes = cursor_part(&all, cursor_u64(&all));
    if (all.overrun || variables.overrun)
        return refuse_damage(m);
    while (entries.left)
        TRY(add_variable(m, &entries));
    if ((m->step.size == 0 && !buffer_append(&m->step, groups.next, groups.left)) ||
        !buffer_append(&m->attributes, attributes.next, attributes.left))
        return error_memory(in->err);
    return TENLODE_OK;
}

static bool append_list_header(buffer *step, uint64_t count, uint64_t size)
{
    uint8_t header[LIST_HEADER_SIZE];
    store_le(header, count, 4);
    store_le(header + 4, size, 8);
    return buffer_append(step, header, sizeof header);
}

static tenlode_status write_step(merger *m, uint64_t step, int new_metadata)
{
    uint64_t words[BP4_RECORD_SIZE / 8] = {step, 0, m->written, m->written + m->step.size};
    uint64_t size = 0;
    for (size_t i = 0; i < variable_count(m); i++)
        size += variable_at(m, i)->entry.size;
    bool fits = append_list_header(&m->step, variable_count(m), size);
    for (size_t i = 0; fits && i < variable_count(m); i++)
        fits =
            buffer_append(&m->step, variable_at(m, i)->entry.bytes, variable_at(m, i)->entry.size);
    words[4] = m->written + m->step.size;
    fits = fits && append_list_header(&m->step, m->attribute_count, m->attributes.size) &&
           buffer_append(&m->step, m->attributes.bytes, m->attributes.size);
    words[5] = m->written + m->step.size;
    uint8_t *record = fits ? buffer_extend(&m->index, BP4_RECORD_SIZE) : NULL;
    if (!record)
        return error_memory(m->in.err);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        store_le(record + 8 * i, words[i], 8);
    m->written = words[5];
    return io_write(new_metadata, words[2], m->step.bytes, m->step.size, m->in.err);
}

static void forget_step(merger *m)
{
    for (size_t i = 0; i < variable_count(m); i++)
        buffer_free(&variable_at(m, i)->entry);
    map_free(&m->places);
    m->places = (map){0};
    m->variables.size = m->attributes.size = m->step.size = 0;
    m->attribute_count = 0;
}

/* It borrows the groups of the part after it. */
static tenlode_status add_empty_step(merger *m, bp4_record next, uint64_t step, int new_metadata)
{
    if (step > m->last_step ||
        !part_load(&m->in, m->in.metadata, next.groups, next.variables - next.groups, &m->step))
        return refuse_damage(m);
    TRY(write_step(m, step, new_metadata));
    forget_step(m);
    return TENLODE_OK;
}

static tenlode_status merge(merger *m, part index, uint64_t index_size, int new_index,
                            int new_metadata)
{
    inspection *in = &m->in;
    uint8_t header[INDEX_HEADER_SIZE];
    if (!part_load(in, index, 0, index_size, &in->index) ||
        !part_read(in, in->metadata, 0, header, sizeof header))
        return refuse_damage(m);
    TRY(io_write(new_metadata, 0, header, sizeof header, in->err));
    m->written = sizeof header;
    if (!buffer_append(&m->index, in->index.bytes, INDEX_HEADER_SIZE))
        return error_memory(in->err);
    cursor records =
        cursor_over(in->index.bytes + INDEX_HEADER_SIZE, index_size - INDEX_HEADER_SIZE);
    for (uint64_t step = 0; records.left;) {
        const bp4_record record = bp4_take_record(&records);
        while (++step < record.step)
            TRY(add_empty_step(m, record, step, new_metadata));
        step = record.step;
        TRY(add_part(m, record));
        if (bp4_next_step(records) == record.step)
            continue;
        TRY(write_step(m, record.step, new_metadata));
        forget_step(m);
    }
    return io_write(new_index, 0, m->index.bytes, m->index.size, in->err);
}

tenlode_status bp4_merge_steps(int folder, const folder_state *state, int new_index,
                               int new_metadata, tenlode_error *err)
{
    merger m = {.in = {.folder = folder, .err = err}, .last_step = state->stored_steps};
    const part index = part_open(&m.in, INDEX_FILE);
    m.in.metadata = part_open(&m.in, METADATA_FILE);
    const tenlode_status status = merge(&m, index, state->index_size, new_index, new_metadata);
    part_close(index);
    part_close(m.in.metadata);
    forget_step(&m);
    buffer *buffers[] = {&m.in.index,   &m.in.scratch, &m.variables,
                         &m.attributes, &m.step,       &m.index};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    return status;
}
