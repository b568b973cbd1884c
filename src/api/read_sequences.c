/* Reading sequences as their lengths, and their items end to end. */

#include "api/hand_out.h"
#include "api/projection.h"
#include "api/value_run.h"
#include "base/blocks.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/options.h"
#include "base/pages.h"
#include "base/slice.h"

/* So many handles stay in the CPU's cache. */
#define BLOCK_HANDLES (16 << 10)

#define MOST_GUESSED (64 << 20)

typedef struct sequences_read {
    tenlode_read_options options;
    const tenlode_type *item_type;
    converter converter;
    uint64_t count;
    uint64_t item_count;
    buffer handles;
    buffer stored; /* the items, if they need converting */
    buffer result; /* a tenlode_sequences, the lengths, the items, and what those lead to */
} sequences_read;

static size_t items_offset(uint64_t count)
{
    const size_t size = sizeof(tenlode_sequences) + (size_t)count * sizeof(uint64_t);
    return size + -size % _Alignof(max_align_t);
}

static tenlode_status too_many_items(tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_LIMIT,
                     "more than %" PRIu64 " bytes of sequences in one read: read them by slices",
                     TENLODE_MAX_TEXTS);
}

static tenlode_status collect(sequences_read *r, value *v, const selection *s, tenlode_error *err)
{
    const uint32_t handle_size = v->type->item_size, size = r->converter.from->size;
    const uint64_t most = TENLODE_MAX_TEXTS / max_u64(size, r->item_type->size);
    buffer *items = r->converter.is_copy ? &r->result : &r->stored;

    TRY(read_items_into(v, s, handle_size, &r->handles, err));
    store *from = v->store;
    const uint8_t *handle = r->handles.bytes, *end = handle + r->handles.size;
    uint64_t count = r->count, item_count = r->item_count;
    for (; handle < end; handle += handle_size) {
        tenlode_sequence one;
        TRY(from->ops->sequence(from, handle, size, &one, err));
        if ((item_count += one.count) > most)
            return too_many_items(err);
        if (!buffer_append(items, one.items, (size_t)one.count * size))
            return error_memory(err);
        ((uint64_t *)(r->result.bytes + sizeof(tenlode_sequences)))[count++] = one.count;
    }
    r->count = count;
    r->item_count = item_count;
    return TENLODE_OK;
}

/* Most of the time that is left goes to faults on fresh pages, unless those are large ones. */
static void expect_more(sequences_read *r, uint64_t total)
{
    const uint64_t so_far = r->item_count * r->item_type->size;
    const uint64_t guess = min_u64((so_far + so_far / 8) * ceil_div(total, r->count), MOST_GUESSED);

    if (buffer_reserve(&r->result, guess))
        pages_make_huge(r->result.bytes, r->result.capacity);
}

/* Items that are handles last only until the next read, and a chunk should be decoded once. */
static tenlode_status collect_all(sequences_read *r, value *v, selection *s, tenlode_error *err)
{
    const store_value *stored = v->stored;
    const bool is_chunked = stored->layout == TENLODE_LAYOUT_CHUNKED;

    if (s->count <= BLOCK_HANDLES || s->has_lists || type_has_handles(r->converter.from) ||
        v->rank > stored->rank || (is_chunked && v->rank > 1) ||
        stored->layout == TENLODE_LAYOUT_VIRTUAL)
        return collect(r, v, s, err);
    if (s->is_all)
        slice_of_all(v->rank, v->shape, s->slice);
    const uint64_t total = s->count;
    blocks b;
    blocks_in_order(&b, v->rank, s->slice, is_chunked ? stored->chunk : NULL,
                    max_u64(BLOCK_HANDLES, is_chunked ? stored->chunk[0] : 0));
    s->is_all = false;
    for (bool is_first = true; (s->count = blocks_next(&b, s->slice)); is_first = false) {
        TRY(collect(r, v, s, err));
        if (is_first)
            expect_more(r, total);
    }
    return TENLODE_OK;
}

static tenlode_status read_sequences(value *v, void *context, tenlode_error *err)
{
    sequences_read *r = context;
    selection s;
    size_t misfit = 0;

    TRY(value_check_known(v, err));
    const tenlode_type *type = type_item(v->type);
    if (type->type_class != TENLODE_CLASS_SEQUENCE)
        return error_set(err, TENLODE_ERR_TYPE, "holds %s, not sequences", type_name(type));
    TRY(convert_plan_reading(&r->converter, v, type->base, r->item_type, r->options.cast, err));
    TRY(selection_for_reading(&s, v, &r->options, err));
    if (s.count > TENLODE_MAX_TEXTS / (type->size + sizeof(uint64_t)))
        return too_many_items(err);
    if (!buffer_reuse(&r->result, items_offset(s.count)))
        return error_memory(err);
    r->count = r->item_count = r->stored.size = 0;
    TRY(collect_all(r, v, &s, err));
    if (r->converter.is_copy)
        return TENLODE_OK;

    void *dst = buffer_extend(&r->result, r->item_count * r->item_type->size);
    if (!dst)
        return error_memory(err);
    memset(dst, 0, (size_t)r->item_count * r->item_type->size);
    const tenlode_status status =
        convert_run(&r->converter, r->stored.bytes, dst, (size_t)r->item_count, 0, &misfit, err);
    return error_wrap(err, status, "among all items");
}

static tenlode_status finish(sequences_read *r, tenlode_error *err)
{
    if (!buffer_reserve(&r->result, r->converter.spent))
        return error_memory(err);
    tenlode_sequences *head = (tenlode_sequences *)r->result.bytes;
    void *items = r->result.bytes + items_offset(r->count);
    *head = (tenlode_sequences){r->count, (const uint64_t *)(head + 1), r->item_count, items};
    return hand_out(&r->converter, items, r->item_count, &r->result, err);
}

tenlode_status tenlode_read_sequences(tenlode_node at, const char *path,
                                      const tenlode_type *item_type,
                                      const tenlode_read_options *options, tenlode_sequences **out,
                                      tenlode_error *err)
{
    if (!out || !item_type)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_read_sequences: an argument is NULL");
    *out = NULL;
    sequences_read r = {.item_type = item_type};
    TRY(options_copy(&r.options, sizeof r.options, options, err));
    TRY(cast_check_rule(r.options.cast, err));

    tenlode_error own;
    tenlode_status status =
        value_run(&at, path, &(value_job){read_sequences, &r, NULL, r.options.field, true}, &own);
    buffer_free(&r.handles);
    buffer_free(&r.stored);
    if (status == TENLODE_OK && (status = finish(&r, &own)) != TENLODE_OK)
        node_place_error(node_of(&at), path, NULL, &own);
    convert_free(&r.converter);
    if (status == TENLODE_OK)
        *out = (tenlode_sequences *)r.result.bytes;
    else
        buffer_free(&r.result);
    return error_deliver(err, status, &own);
}
