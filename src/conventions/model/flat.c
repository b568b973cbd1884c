#include "conventions/model/flat.h"

#include "base/bytes.h"
#include "base/checked.h"
#include "base/io.h"

tenlode_status flat_status(const flat_file *f, tenlode_error *err)
{
    if (!flat_ok(f) && err)
        *err = f->failure;
    return f->failure.status;
}

bool flat_has(flat_file *f, uint64_t position, uint64_t size, const char *what)
{
    if (position > f->size || size > f->size - position)
        flat_fail(f, TENLODE_ERR_CORRUPT,
                  "damaged or cut short: %s of %" PRIu64 " bytes at byte %" PRIu64
                  " does not fit the file's %" PRIu64,
                  what, size, position, f->size);
    return flat_ok(f);
}

static const uint8_t *cached_block(flat_file *f, uint64_t number)
{
    const size_t slot = number % FLAT_BLOCKS;
    if (f->cached[slot] != number + 1) {
        const uint64_t start = number * FLAT_BLOCK_SIZE;
        const size_t size = (size_t)min_u64(FLAT_BLOCK_SIZE, f->size - start);
        f->cached[slot] = 0;
        if (io_read(f->fd, start, f->blocks[slot], size, &f->failure) != TENLODE_OK)
            return NULL;
        f->cached[slot] = number + 1;
    }
    return f->blocks[slot];
}

void flat_bytes(flat_file *f, uint64_t position, void *dst, size_t size)
{
    size_t done = 0;
    while (done < size && flat_has(f, position, size, "a field")) {
        const uint8_t *block = cached_block(f, (position + done) / FLAT_BLOCK_SIZE);
        if (!block)
            break;
        const size_t within = (position + done) % FLAT_BLOCK_SIZE;
        const size_t part = (size_t)min_u64(size - done, FLAT_BLOCK_SIZE - within);
        memcpy((uint8_t *)dst + done, block + within, part);
        done += part;
    }
    if (done < size)
        memset(dst, 0, size);
}

uint64_t flat_uint(flat_file *f, uint64_t position, unsigned width)
{
    uint8_t bytes[8] = {0};
    flat_bytes(f, position, bytes, width);
    return load_le(bytes, 8);
}

uint64_t flat_follow(flat_file *f, uint64_t position)
{
    const uint64_t distance = flat_uint(f, position, 4);
    if (distance == 0 || distance > INT32_MAX)
        flat_fail(f, TENLODE_ERR_CORRUPT, "damaged: the reference at byte %" PRIu64 " is %" PRIu64,
                  position, distance);
    return flat_has(f, position + distance, 4, "an object") ? position + distance : 0;
}

flat_table flat_table_at(flat_file *f, uint64_t position)
{
    const int64_t back = (int32_t)(uint32_t)flat_uint(f, position, 4);
    const uint64_t vtable = position - (uint64_t)back;
    const uint32_t vtable_size = vtable < f->size ? (uint32_t)flat_uint(f, vtable, 2) : 0;
    if (vtable_size < 4 || vtable_size % 2)
        flat_fail(f, TENLODE_ERR_CORRUPT,
                  "damaged or cut short: the table at byte %" PRIu64 " has no vtable", position);
    if (!flat_has(f, vtable, vtable_size, "a vtable"))
        return (flat_table){0};
    return (flat_table){.position = position,
                        .vtable = vtable,
                        .slot_count = (vtable_size - 4) / 2,
                        .size = (uint32_t)flat_uint(f, vtable + 2, 2)};
}

uint64_t flat_field(flat_file *f, flat_table table, unsigned slot)
{
    const uint64_t offset =
        slot < table.slot_count ? flat_uint(f, table.vtable + 4 + 2 * slot, 2) : 0;
    return offset ? table.position + offset : 0;
}

uint64_t flat_scalar(flat_file *f, flat_table table, unsigned slot, unsigned width)
{
    const uint64_t field = flat_field(f, table, slot);
    return field ? flat_uint(f, field, width) : 0;
}

flat_table flat_child(flat_file *f, flat_table table, unsigned slot)
{
    const uint64_t field = flat_field(f, table, slot);
    return field ? flat_table_at(f, flat_follow(f, field)) : (flat_table){0};
}

flat_vector flat_items(flat_file *f, flat_table table, unsigned slot, unsigned width)
{
    const uint64_t field = flat_field(f, table, slot);
    if (!field)
        return (flat_vector){0};
    const uint64_t start = flat_follow(f, field);
    const uint64_t count = flat_uint(f, start, 4);
    if (!flat_has(f, start + 4, count * width, "a vector"))
        return (flat_vector){0};
    return (flat_vector){.first = start + 4, .count = (uint32_t)count};
}

int32_t flat_int_item(flat_file *f, flat_vector vector, uint32_t index)
{
    return (int32_t)(uint32_t)flat_uint(f, vector.first + UINT64_C(4) * index, 4);
}

flat_table flat_table_item(flat_file *f, flat_vector vector, uint32_t index)
{
    return flat_table_at(f, flat_follow(f, vector.first + UINT64_C(4) * index));
}
