#include "stores/hdf5/names.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/checked.h"
#include "base/map.h"

/* Below this, memory matters less than how often the names are hashed again. */
#define FEW_SLOTS 65536

/* The slots of this many links are fetched from memory at once. */
#define HASHED_AT_ONCE 16

/* All zeros for a group without links. */
typedef struct greatest_name {
    uint32_t link;
    uint32_t size;
} greatest_name;

static const char *name_of(const name_table *t, const known_link *link)
{
    return (const char *)t->texts.bytes + link->name;
}

static tenlode_text whole_name_of(const name_table *t, uint32_t index)
{
    const known_link *link = names_at(t, index);
    const size_t end = index < t->count ? link[1].name : t->texts.size;

    return link->has_target_text ? text_from(name_of(t, link))
                                 : (tenlode_text){name_of(t, link), end - link->name - 1};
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

/* Leaves an empty table with room for all links. */
static bool grow_slots(name_table *t)
{
    size_t capacity = t->capacity ? t->capacity : 64;

    while (t->count > capacity / 2)
        capacity *= capacity < FEW_SLOTS ? 4 : 2;
    uint32_t *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return false;
    free(t->slots);
    t->slots = slots;
    t->capacity = capacity;
    t->hashed = 0;
    return true;
}

/* A link takes the slot of an earlier one of its name. */
static void hash_next_links(name_table *t)
{
    const uint32_t count = (uint32_t)min_u64(t->count - t->hashed, HASHED_AT_ONCE);
    const known_link *links = names_at(t, t->hashed + 1);
    tenlode_text names[HASHED_AT_ONCE];
    uint64_t hashes[HASHED_AT_ONCE];

    for (uint32_t i = 0; i < count; i++) {
        names[i] = whole_name_of(t, t->hashed + 1 + i);
        hashes[i] = hash_of(links[i].group, names[i]);
        __builtin_prefetch(&t->slots[hashes[i] & (t->capacity - 1)]);
    }
    for (uint32_t i = 0; i < count; i++)
        *slot_for(t, hashes[i], links[i].group, names[i]) = ++t->hashed | tag_of(t, hashes[i]);
}

static tenlode_status find_by_hash(name_table *t, uint32_t group, tenlode_text name,
                                   uint32_t *index, tenlode_error *err)
{
    if (t->count > t->capacity / 2 && !grow_slots(t))
        return error_memory(err);
    while (t->hashed < t->count)
        hash_next_links(t);
    *index = *slot_for(t, hash_of(group, name), group, name) & (uint32_t)(t->capacity - 1);
    return TENLODE_OK;
}

static greatest_name *greatest_in(const name_table *t, uint32_t group)
{
    return (greatest_name *)t->greatest.bytes + group;
}

static bool has_group(const name_table *t, uint32_t group)
{
    return group < t->greatest.size / sizeof(greatest_name);
}

static bool add_group(name_table *t, uint32_t group)
{
    const size_t more = (group + (size_t)1) * sizeof(greatest_name) - t->greatest.size;
    void *added = buffer_extend(&t->greatest, more);

    if (added)
        memset(added, 0, more);
    return added != NULL;
}

/* By length first, so that "t10" follows "t9". */
static inline int compare_to_greatest(const name_table *t, uint32_t group, tenlode_text name)
{
    const greatest_name *greatest = greatest_in(t, group);

    if (greatest->link == NO_LINK || name.size != greatest->size)
        return name.size < greatest->size ? -1 : 1;
    const char *other = name_of(t, names_at(t, greatest->link));
    for (size_t i = 0; i < name.size; i++)
        if (name.bytes[i] != other[i])
            return (uint8_t)name.bytes[i] - (uint8_t)other[i];
    return 0;
}

tenlode_status names_find(name_table *t, uint32_t group, tenlode_text name, uint32_t *index,
                          tenlode_error *err)
{
    const int order = has_group(t, group) ? compare_to_greatest(t, group, name) : 1;

    *index = order == 0 ? greatest_in(t, group)->link : NO_LINK;
    return order < 0 ? find_by_hash(t, group, name, index, err) : TENLODE_OK;
}

static char *copy_text(char *to, tenlode_text text)
{
    copy_short(to, text.bytes, (size_t)text.size);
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
    if ((!has_group(t, group) && !add_group(t, group)) ||
        !buffer_reserve(&t->links, sizeof(known_link)))
        return error_memory(err);
    char *text = buffer_extend(&t->texts, size);
    if (!text)
        return error_memory(err);
    text = copy_text(text, link->name);
    if (!is_hard)
        copy_text(copy_text(text, link->target), file);

    t->links.size += sizeof(known_link);
    *index = ++t->count;
    if (compare_to_greatest(t, group, link->name) >= 0)
        *greatest_in(t, group) = (greatest_name){*index, (uint32_t)link->name.size};
    *names_at(t, *index) = (known_link){.target = is_hard ? link->id : link->target.size,
                                        .group = group,
                                        .name = (uint32_t)start,
                                        .kind = (uint8_t)link->kind,
                                        .custom_class = link->custom_class,
                                        .has_target_text = !is_hard};
    return TENLODE_OK;
}

void names_get(const name_table *t, uint32_t index, store_link *link)
{
    const known_link *known = names_at(t, index);

    *link = (store_link){.kind = (tenlode_link_kind)known->kind,
                         .name = whole_name_of(t, index),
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
    buffer_free(&t->greatest);
    free(t->slots);
    *t = (name_table){0};
}
