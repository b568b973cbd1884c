#include "stores/hdf5/names.h"

#include <stdlib.h>

#include "base/map.h"

/* Below this, memory matters less than how often the names are hashed again. */
#define FEW_SLOTS 65536

static const char *name_of(const name_table *t, const known_link *link)
{
    return (const char *)t->texts.bytes + link->name;
}

static uint64_t hash_of(uint32_t group, tenlode_text name)
{
    return hash_bytes(name.bytes, (size_t)name.size, (uint64_t)group << 32);
}

/* An index is below the capacity. The other bits of a slot spare most looks at other links. */
static uint32_t tag_of(const name_table *t, uint64_t hash)
{
    return (uint32_t)(hash >> 32) & ~(uint32_t)(t->capacity - 1);
}

static uint32_t *slot_for(const name_table *t, uint64_t hash, uint32_t group, tenlode_text name)
{
    const size_t size = (size_t)name.size;
    const uint32_t tag = tag_of(t, hash);

    for (uint64_t i = hash;; i++) {
        uint32_t *slot = &t->slots[i & (t->capacity - 1)];
        if (*slot == NO_LINK)
            return slot;
        if ((*slot ^ tag) >= t->capacity)
            continue;
        const known_link *link = names_at(t, *slot ^ tag);
        if (link->group == group && strncmp(name_of(t, link), name.bytes, size) == 0 &&
            name_of(t, link)[size] == 0)
            return slot;
    }
}

static bool grow_slots(name_table *t)
{
    const size_t capacity = !t->capacity ? 64 : t->capacity * (t->capacity < FEW_SLOTS ? 4 : 2);
    uint32_t *slots = calloc(capacity, sizeof *slots);

    if (!slots)
        return false;
    free(t->slots);
    t->slots = slots;
    t->capacity = capacity;
    for (uint32_t index = 1; index <= t->count; index++) {
        const known_link *link = names_at(t, index);
        const uint64_t hash = hash_of(link->group, text_from(name_of(t, link)));
        uint64_t i = hash;
        if (link->is_hidden)
            continue;
        while (slots[i & (capacity - 1)] != NO_LINK)
            i++;
        slots[i & (capacity - 1)] = index | tag_of(t, hash);
    }
    return true;
}

uint32_t names_find(const name_table *t, uint32_t group, tenlode_text name)
{
    if (!t->count)
        return NO_LINK;
    return *slot_for(t, hash_of(group, name), group, name) & (uint32_t)(t->capacity - 1);
}

static char *copy_text(char *to, tenlode_text text)
{
    if (text.size)
        memcpy(to, text.bytes, (size_t)text.size);
    to[text.size] = 0;
    return to + text.size + 1;
}

tenlode_status names_add(name_table *t, uint32_t group, const store_link *link, uint32_t *index,
                         tenlode_error *err)
{
    const bool is_hard = link->kind == TENLODE_LINK_HARD;
    const tenlode_text file =
        link->kind == TENLODE_LINK_EXTERNAL ? link->target_file : (tenlode_text){0};
    const uint64_t size = link->name.size + 1 + (is_hard ? 0 : link->target.size + file.size + 2);
    const size_t start = t->texts.size;

    if (start + size > UINT32_MAX || t->count >= 1U << 30)
        return error_set(err, TENLODE_ERR_LIMIT, "one commit has 2^30 names, or 4 GiB of them");
    if ((t->count >= t->capacity / 2 && !grow_slots(t)) ||
        !buffer_reserve(&t->links, sizeof(known_link)))
        return error_memory(err);
    char *text = buffer_extend(&t->texts, size);
    if (!text)
        return error_memory(err);
    text = copy_text(text, link->name);
    if (!is_hard)
        copy_text(copy_text(text, link->target), file);

    t->links.size += sizeof(known_link);
    const uint64_t hash = hash_of(group, link->name);
    uint32_t *slot = slot_for(t, hash, group, link->name);
    if (*slot != NO_LINK)
        names_at(t, *slot ^ tag_of(t, hash))->is_hidden = true;
    *index = ++t->count;
    *slot = *index | tag_of(t, hash);
    *names_at(t, *index) = (known_link){.target = is_hard ? link->id : link->target.size,
                                        .group = group,
                                        .name = (uint32_t)start,
                                        .kind = (uint8_t)link->kind,
                                        .custom_class = link->custom_class};
    return TENLODE_OK;
}

void names_get(const name_table *t, uint32_t index, store_link *link)
{
    const known_link *known = names_at(t, index);

    *link = (store_link){.kind = (tenlode_link_kind)known->kind,
                         .name = text_from(name_of(t, known)),
                         .custom_class = known->custom_class};
    if (link->kind == TENLODE_LINK_HARD) {
        link->id = known->target;
        return;
    }
    link->target = (tenlode_text){link->name.bytes + link->name.size + 1, known->target};
    link->target_file = text_from(link->target.bytes + link->target.size + 1);
}

void names_end_searches(name_table *t)
{
    free(t->slots);
    t->slots = NULL;
}

void names_free(name_table *t)
{
    buffer_free(&t->links);
    buffer_free(&t->texts);
    free(t->slots);
    *t = (name_table){0};
}
