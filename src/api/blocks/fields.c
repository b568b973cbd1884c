/* Handing blocks out: as they are read, or field by field. */
#include <stdlib.h>

#include "api/blocks/reader.h"
#include "base/arena.h"
#include "base/checked.h"
#include "base/column.h"
#include "base/node_error.h"

typedef struct leaf {
    const tenlode_field *field;
    const column *part;
} leaf;

struct field_reader {
    arena columns;
    buffer leaves; /* the fields that are no records, in order */
    size_t asked;  /* how many of them; the last is the current one */
    bool is_spooled;
    size_t piece; /* the next one: each was a block of records, and has a parcel for each leaf */
    spool spool;
    buffer boxes; /* of the pieces */
    buffer items;
    tenlode_block block;
};

static size_t count_leaves(const field_reader *f)
{
    return f->leaves.size / sizeof(leaf);
}

static const leaf *leaf_at(const field_reader *f, size_t index)
{
    return (const leaf *)(const void *)f->leaves.bytes + index;
}

static element_form form_of_items(const leaf *l)
{
    const tenlode_type *type = l->field->type;
    if (type->dtype == TENLODE_STRING)
        return element_form_of(tenlode_type_of(TENLODE_STRING));
    return (element_form){type->item_size, element_form_of(type_item(type)).type};
}

static bool list_leaves(field_reader *f, const column *part, const tenlode_field *field)
{
    const tenlode_type *item = type_item(part->type);
    const column *kept = arena_copy(&f->columns, part, sizeof *part);
    if (kept && item->type_class != TENLODE_CLASS_RECORD)
        return buffer_append(&f->leaves, &(leaf){field, kept}, sizeof(leaf));
    for (uint32_t i = 0; kept && i < item->field_count; i++) {
        const tenlode_field *inner = &item->fields[i];
        if (!list_leaves(f, &(column){kept, inner->type, inner->offset}, inner))
            return false;
    }
    return kept != NULL;
}

static bool spool_records(field_reader *f, const tenlode_block *records)
{
    bool has_room = spool_begin_piece(&f->spool) &&
                    buffer_append(&f->boxes, records->box, records->rank * sizeof *records->box);
    for (size_t i = 0; has_room && i < count_leaves(f); i++) {
        const leaf *l = leaf_at(f, i);
        uint64_t count;
        has_room = column_gather(l->part, records->elements, records->count, &f->items, &count) &&
                   spool_add(&f->spool, form_of_items(l), f->items.bytes, count);
    }
    return has_room;
}

static bool is_worth_spooling(const tenlode_blocks *b, field_reader *f)
{
    uint64_t size;
    return checked_mul(b->total, b->options.type->size, &size) &&
           scratch_has_room(&f->spool.file, size) &&
           !block_source_is_sparse(&b->sources[0], count_leaves(f));
}

/* Records that are one block stay in memory. Without a spool, each field reads them again. */
static tenlode_status decode_records(tenlode_blocks *b, field_reader *f, tenlode_error *err)
{
    if (!list_leaves(f, &(column){.type = b->options.type}, NULL))
        return error_at_node(err, error_memory(err), b->sources[0].node);
    b->needs_verifying = false;
    block_reader_rewind(b);
    TRY(block_reader_next(b, err));
    f->is_spooled = b->block.left > 0 && is_worth_spooling(b, f);
    while (f->is_spooled && b->block.count) {
        f->is_spooled = spool_records(f, &b->block);
        TRY(block_reader_next(b, err));
    }
    if (!f->is_spooled)
        spool_free(&f->spool);
    return TENLODE_OK;
}

static void drop_fields(tenlode_blocks *b)
{
    field_reader *f = b->fields;
    if (!f)
        return;
    arena_free(&f->columns);
    buffer_free(&f->leaves);
    spool_free(&f->spool);
    buffer_free(&f->boxes);
    buffer_free(&f->items);
    free(f);
    b->fields = NULL;
}

static tenlode_status begin_fields(tenlode_blocks *b, tenlode_error *err)
{
    const tenlode_type *type = b->options.type;
    if (!(b->options.flags & TENLODE_BLOCKS_BY_FIELD) || b->source_count != 1 || !type ||
        type_item(type)->type_class != TENLODE_CLASS_RECORD)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "tenlode_blocks_next_field: it needs TENLODE_BLOCKS_BY_FIELD, one value "
                         "and a type of records");
    if (!(b->fields = calloc(1, sizeof *b->fields)))
        return error_at_node(err, error_memory(err), b->sources[0].node);
    const tenlode_status status = decode_records(b, b->fields, err);
    if (status != TENLODE_OK)
        drop_fields(b);
    return status;
}

tenlode_status tenlode_blocks_next_field(tenlode_blocks *b, const tenlode_field **field,
                                         tenlode_error *err)
{
    if (!b || !field)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "tenlode_blocks_next_field: an argument is NULL");
    *field = NULL;
    if (!b->fields)
        TRY(begin_fields(b, err));
    field_reader *f = b->fields;
    const bool has_next = ++f->asked <= count_leaves(f);
    for (size_t i = 0; has_next && f->asked > 1 && i < spool_pieces(&f->spool); i++) {
        const tenlode_status status = spool_advance(&f->spool, i, err);
        if (status != TENLODE_OK)
            f->asked = count_leaves(f) + 1;
        TRY(error_at_node(err, status, b->sources[0].node));
    }
    tenlode_blocks_rewind(b);
    *field = has_next ? leaf_at(f, f->asked - 1)->field : NULL;
    return TENLODE_OK;
}

static tenlode_status next_of_field(tenlode_blocks *b, field_reader *f, tenlode_error *err)
{
    tenlode_block *block = &f->block;
    block->count = 0;
    if (f->asked > count_leaves(f) || !block->left)
        return TENLODE_OK;
    const leaf *l = leaf_at(f, f->asked - 1);
    if (f->is_spooled) {
        TRY(spool_read(&f->spool, f->piece, form_of_items(l), &f->items, &block->count, err));
        block->box = (const tenlode_range *)(const void *)f->boxes.bytes + f->piece++ * block->rank;
    } else {
        TRY(block_reader_next(b, err));
        if (!column_gather(l->part, b->block.elements, b->block.count, &f->items, &block->count))
            return error_memory(err);
        block->box = b->block.box;
    }
    block->elements = f->items.bytes;
    block->left -= block->count;
    return TENLODE_OK;
}

tenlode_status tenlode_blocks_next(tenlode_blocks *b, const tenlode_block **block,
                                   tenlode_error *err)
{
    if (!b || !block)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_blocks_next: an argument is NULL");
    *block = b->fields ? &b->fields->block : &b->block;
    if (!b->fields)
        return block_reader_next(b, err);
    return error_at_node(err, next_of_field(b, b->fields, err), b->sources[0].node);
}

void tenlode_blocks_rewind(tenlode_blocks *b)
{
    field_reader *f = b->fields;
    block_reader_rewind(b);
    if (!f)
        return;
    f->piece = 0;
    f->block = (tenlode_block){.box = b->slice, .rank = b->block.rank};
    if (f->asked > count_leaves(f))
        return;
    f->block.left = b->total;
    for (const column *part = leaf_at(f, f->asked - 1)->part; part; part = part->outer)
        f->block.left *= part->type->items;
}

void tenlode_blocks_close(tenlode_blocks *b)
{
    if (!b)
        return;
    drop_fields(b);
    block_reader_free(b);
}
