#include "conventions/guard/references.h"

#include "base/blocks.h"
#include "base/buffer.h"
#include "base/checked.h"
#include "base/error.h"
#include "tenlode/storage.h"

#define BLOCK_BYTES (1 << 20)

static bool has_references(const tenlode_type *type)
{
    if (type->type_class == TENLODE_CLASS_REFERENCE)
        return true;
    for (uint32_t i = 0; type->type_class == TENLODE_CLASS_RECORD && i < type->field_count; i++)
        if (has_references(type->fields[i].type))
            return true;
    return type->base && has_references(type->base);
}

/* *stored is NULL unless the entry holds references. */
static tenlode_status describe_holder(const tenlode_entry *entry, tenlode_type **stored,
                                      tenlode_error *err)
{
    const tenlode_info *info = &entry->info;
    *stored = NULL;
    if ((info->kind != TENLODE_KIND_TENSOR && info->kind != TENLODE_KIND_ATTR) || !info->count ||
        (info->dtype != TENLODE_OTHER && info->dtype != TENLODE_RECORD))
        return TENLODE_OK;
    TRY(tenlode_describe_type(entry->node, NULL, stored, err));
    if (!has_references(*stored)) {
        tenlode_free(*stored);
        *stored = NULL;
    }
    return TENLODE_OK;
}

tenlode_status holds_references(const tenlode_entry *entry, bool *answer, tenlode_error *err)
{
    tenlode_type *stored = NULL;
    TRY(describe_holder(entry, &stored, err));
    *answer = stored != NULL;
    tenlode_free(stored);
    return TENLODE_OK;
}

typedef struct search {
    const tenlode_entry *holder;
    target_visitor *visit;
    void *context;
    tenlode_type *type;
    tenlode_storage *storage;
    tenlode_range *boxes;
    buffer elements;
    tenlode_error *err;
} search;

static tenlode_status search_elements(const search *s, const tenlode_type *type,
                                      const uint8_t *element, uint64_t count)
{
    if (!has_references(type))
        return TENLODE_OK;
    for (; count > 0; count--, element += type->size) {
        tenlode_reference reference;
        tenlode_sequence sequence;
        switch (type->type_class) {
        case TENLODE_CLASS_REFERENCE:
            memcpy(&reference, element, sizeof reference);
            if (reference.node.file == s->holder->node.file)
                TRY(s->visit(s->context, s->holder, reference.node, s->err));
            break;
        case TENLODE_CLASS_SEQUENCE:
            memcpy(&sequence, element, sizeof sequence);
            TRY(search_elements(s, type->base, sequence.items, sequence.count));
            break;
        case TENLODE_CLASS_ARRAY:
            TRY(search_elements(s, type->base, element, type->size / type->base->size));
            break;
        default:
            for (uint32_t i = 0; i < type->field_count; i++)
                TRY(search_elements(s, type->fields[i].type, element + type->fields[i].offset, 1));
        }
    }
    return TENLODE_OK;
}

static tenlode_status search_box(search *s, const tenlode_range *box)
{
    const uint32_t rank = s->storage->rank;
    tenlode_range block[TENLODE_MAX_RANK];
    blocks b;
    blocks_in_order(&b, rank, box, s->storage->chunk, max_u64(BLOCK_BYTES / s->type->size, 1));
    for (uint64_t count; (count = blocks_next(&b, block));) {
        void *memory = NULL;
        if (!buffer_reuse(&s->elements, count * s->type->size))
            return error_memory(s->err);
        tenlode_status status = tenlode_read_typed(
            s->holder->node, NULL, s->type, s->elements.bytes, count,
            &TENLODE_READ_OPTIONS(.slice = block, .slice_rank = rank), &memory, s->err);
        if (status == TENLODE_OK)
            status = search_elements(s, s->type, s->elements.bytes, count);
        else if (status == TENLODE_ERR_CORRUPT)
            status = TENLODE_OK;
        tenlode_free(memory);
        TRY(status);
    }
    return TENLODE_OK;
}

static tenlode_status search_value(search *s, const tenlode_type *stored)
{
    const tenlode_node node = s->holder->node;
    uint64_t box_count = 0;
    TRY(tenlode_type_for_memory(stored, &s->type, s->err));
    TRY(tenlode_describe_storage(node, NULL, 0, &s->storage, s->err));
    const tenlode_status status = tenlode_stored_boxes(node, NULL, &s->boxes, &box_count, s->err);
    if (status != TENLODE_OK)
        return status == TENLODE_ERR_CORRUPT ? TENLODE_OK : status;
    for (uint64_t i = 0; i < box_count; i++)
        TRY(search_box(s, s->boxes + i * s->holder->info.rank));
    return TENLODE_OK;
}

tenlode_status visit_targets(const tenlode_entry *entry, target_visitor *visit, void *context,
                             tenlode_error *err)
{
    tenlode_type *stored = NULL;
    TRY(describe_holder(entry, &stored, err));
    search s = {.holder = entry, .visit = visit, .context = context, .err = err};
    const tenlode_status status = stored ? search_value(&s, stored) : TENLODE_OK;
    tenlode_free(stored);
    tenlode_free(s.type);
    tenlode_free(s.storage);
    tenlode_free(s.boxes);
    buffer_free(&s.elements);
    return status;
}
