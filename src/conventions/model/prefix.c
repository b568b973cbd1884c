#include "conventions/model/prefix.h"

#include "base/bytes.h"
#include "base/checked.h"

typedef enum link_kind { LINK_REFERENCE, LINK_UNKNOWN_FIELD, LINK_TABLE_SIZE } link_kind;

/* The bytes at `position` hold the distance from `origin` to `target` in the old file. */
typedef struct old_link {
    uint64_t position;
    uint64_t origin;
    uint64_t target;
    const char *table;
    uint32_t slot;
    link_kind kind;
} old_link;

/* Adds `size` zero bytes, and returns their position. */
static uint64_t add_bytes(prefix *p, uint64_t size, unsigned alignment)
{
    const uint64_t position = ceil_div(p->bytes.size, alignment) * alignment;
    const uint64_t more = position + size - p->bytes.size;
    if (position + size > INT32_MAX)
        flat_fail(p->old, TENLODE_ERR_LIMIT, "the ranges would take more than 2 GiB");
    void *added = flat_ok(p->old) ? buffer_extend(&p->bytes, more) : NULL;
    if (added)
        memset(added, 0, (size_t)more);
    else
        flat_fail(p->old, TENLODE_ERR_MEMORY, "out of memory");
    return position;
}

static void add_link(prefix *p, old_link link)
{
    if (flat_ok(p->old) && !buffer_append(&p->links, &link, sizeof link))
        flat_fail(p->old, TENLODE_ERR_MEMORY, "out of memory");
}

void prefix_store(prefix *p, uint64_t position, uint64_t value, unsigned width)
{
    if (flat_ok(p->old))
        store_le(p->bytes.bytes + position, value, width);
}

void prefix_refer(prefix *p, uint64_t position, uint64_t target)
{
    prefix_store(p, position, target - position, 4);
}

void prefix_refer_to_old(prefix *p, uint64_t position, uint64_t target)
{
    add_link(p, (old_link){.position = position, .origin = position, .target = target});
}

uint64_t prefix_add_vector(prefix *p, uint32_t count)
{
    const uint64_t position = add_bytes(p, 4 + UINT64_C(4) * count, 4);
    prefix_store(p, position, count, 4);
    return position;
}

/*
 * A field from a newer schema may be a scalar of any width or a reference, so it cannot be moved.
 * The new vtable points at its old place, and the table is stretched to cover that.
 */
static void keep_unknown_fields(prefix *p, flat_table old, const table_schema *schema,
                                uint64_t vtable, uint64_t table)
{
    old_link link = {.origin = table, .table = schema->name, .kind = LINK_UNKNOWN_FIELD};
    uint64_t end = 0;
    for (uint32_t slot = (uint32_t)strlen(schema->slots); slot < old.slot_count; slot++) {
        link.target = flat_field(p->old, old, slot);
        if (!link.target || !flat_has(p->old, link.target, 1, "a field"))
            continue;
        link.position = vtable + 4 + 2 * slot;
        link.slot = slot;
        add_link(p, link);
        end = max_u64(end, max_u64(link.target + 1, old.position + old.size));
    }
    if (end) {
        link.position = vtable + 2;
        link.target = end;
        link.kind = LINK_TABLE_SIZE;
        add_link(p, link);
    }
}

uint64_t prefix_copy_table(prefix *p, flat_table old, const table_schema *schema, uint32_t fresh,
                           uint64_t fields[TABLE_MAX_SLOTS])
{
    const uint32_t known = (uint32_t)strlen(schema->slots);
    const uint32_t fresh_slots = fresh ? 32 - (uint32_t)__builtin_clz(fresh) : 0;
    const uint32_t slot_count = (uint32_t)max_u64(old.slot_count, fresh_slots);
    const uint64_t vtable = add_bytes(p, 4 + 2 * slot_count, 2);
    const uint64_t table = add_bytes(p, 4, 4);
    prefix_store(p, vtable, 4 + 2 * slot_count, 2);
    prefix_store(p, table, table - vtable, 4);

    for (uint32_t slot = 0; slot < known; slot++) {
        const bool is_fresh = fresh >> slot & 1;
        const uint64_t old_field = flat_field(p->old, old, slot);
        if (!is_fresh && !old_field)
            continue;
        const unsigned width = schema->slots[slot] == '1' ? 1 : 4;
        fields[slot] = add_bytes(p, width, width);
        prefix_store(p, vtable + 4 + 2 * slot, fields[slot] - table, 2);
        if (is_fresh)
            continue;
        if (schema->slots[slot] == 'r')
            prefix_refer_to_old(p, fields[slot], flat_follow(p->old, old_field));
        else
            prefix_store(p, fields[slot], flat_uint(p->old, old_field, width), width);
    }
    prefix_store(p, vtable + 2, p->bytes.size - table, 2);
    keep_unknown_fields(p, old, schema, vtable, table);
    return table;
}

void prefix_finish(prefix *p)
{
    const uint64_t size = add_bytes(p, 0, 16);
    const old_link *links = (const old_link *)p->links.bytes;
    for (size_t i = 0; i < p->links.size / sizeof *links; i++) {
        const old_link *link = &links[i];
        const uint64_t distance = size + link->target - link->origin;
        if (link->kind == LINK_REFERENCE && distance > INT32_MAX)
            flat_fail(p->old, TENLODE_ERR_LIMIT, "with ranges its FlatBuffer would exceed 2 GiB");
        if (link->kind != LINK_REFERENCE && distance > UINT16_MAX)
            flat_fail(p->old, TENLODE_ERR_UNSUPPORTED,
                      "field %" PRIu32 " of a %s is from a newer schema, and lies too far into the "
                      "file to be kept",
                      link->slot, link->table);
        prefix_store(p, link->position, distance, link->kind == LINK_REFERENCE ? 4 : 2);
    }
}

void prefix_free(prefix *p)
{
    buffer_free(&p->bytes);
    buffer_free(&p->links);
}
