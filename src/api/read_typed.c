/* Reading whole elements, fill values and sequences into a caller's type. */
#include <stdlib.h>

#include "api/convert.h"
#include "api/projection.h"
#include "api/references.h"
#include "base/bundle.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/options.h"

typedef struct typed_read {
    tenlode_read_options options;
    const tenlode_type *type;
    void *dst;
    uint64_t count;
    tenlode_file *file; /* that holds the value */
    converter converter;
    buffer stored;
    buffer items;  /* of all sequences, as stored */
    buffer result; /* the allocation that the caller gets */
} typed_read;

/* It goes on after a misfit, so that the first one is reported whatever the threads' order. */
typedef struct converting_sink {
    store_sink sink;
    typed_read *read;
    const selection *selection;
    const value *value;
    uint64_t misfit_index;
    tenlode_status status;
    tenlode_error *err;
} converting_sink;

static void put_converted(store_sink *sink, uint64_t index, const void *elements, size_t count)
{
    static pthread_mutex_t misfit_lock = PTHREAD_MUTEX_INITIALIZER;
    converting_sink *s = (converting_sink *)sink;
    converter *c = &s->read->converter;
    uint8_t *dst = (uint8_t *)s->read->dst + index * c->to->size;
    tenlode_error why;
    size_t misfit = 0, again = 0;

    const tenlode_status status = convert_run(c, elements, dst, count, 0, &misfit, &why);
    if (status == TENLODE_OK)
        return;
    pthread_mutex_lock(&misfit_lock);
    if (index + misfit < s->misfit_index) {
        s->misfit_index = index + misfit;
        s->status = status;
        *s->err = why;
        if (status == TENLODE_ERR_RANGE)
            s->status = convert_run(
                c, (const uint8_t *)elements + misfit * c->from->size, dst + misfit * c->to->size,
                1, selection_locate(s->selection, s->value, s->misfit_index), &again, s->err);
    }
    pthread_mutex_unlock(&misfit_lock);
}

static tenlode_status plan(typed_read *r, const value *v, const tenlode_type *from,
                           tenlode_error *err)
{
    converter *c = &r->converter;

    r->file = v->place->file;
    c->purpose = CONVERT_READ;
    c->rule = r->options.cast;
    c->store = v->store;
    c->room = TENLODE_MAX_TEXTS;
    c->nesting_room = value_nesting_room(v);
    convert_reset(c);
    return convert_plan(c, from, r->type, err);
}

static tenlode_status read_stored_items(typed_read *r, value *v, const selection *s, uint32_t size,
                                        tenlode_error *err)
{
    store_sink sink = {.element_size = size};
    if (s->count > SIZE_MAX / size || !(sink.direct = buffer_reuse(&r->stored, s->count * size)))
        return error_memory(err);
    return read_items(v, s, &sink, err);
}

static tenlode_status read_elements(value *v, void *context, tenlode_error *err)
{
    typed_read *r = context;
    selection s;

    TRY(value_check_known(v, err));
    TRY(plan(r, v, v->type, err));
    value_keep_elements_whole(v);
    TRY(selection_for_reading(&s, v, &r->options, err));
    TRY(selection_check_buffer(&s, v, r->dst, r->count, err));

    tenlode_error why;
    converting_sink sink = {.sink = {.element_size = v->type->size,
                                     .direct = r->converter.is_copy ? r->dst : NULL,
                                     .put = put_converted},
                            .read = r,
                            .selection = &s,
                            .value = v,
                            .misfit_index = UINT64_MAX,
                            .err = &why};
    /* A store is asked for what handles lead to only once it has read them all. */
    if (r->converter.has_handles && s.count) {
        TRY(read_stored_items(r, v, &s, v->type->size, err));
        put_converted(&sink.sink, 0, r->stored.bytes, (size_t)s.count);
    } else {
        TRY(read_items(v, &s, &sink.sink, err));
    }
    return error_deliver(err, sink.status, &why);
}

static tenlode_status read_fill(value *v, void *context, tenlode_error *err)
{
    typed_read *r = context;
    const void *fill = NULL;
    size_t misfit = 0;

    TRY(value_check_known(v, err));
    if (v->place->attr)
        return error_set(err, TENLODE_ERR_TYPE, "an attribute has no fill value");
    TRY(value_stored_fill(v, &fill, err));
    arena memory = {0};
    const tenlode_type *from = fill ? v->type : type_for_writing(v->type, &memory);
    uint8_t *element = from ? arena_alloc(&memory, from->size) : NULL;
    tenlode_status status = element ? plan(r, v, from, err) : error_memory(err);
    if (status == TENLODE_OK) {
        if (fill)
            memcpy(element, (const uint8_t *)fill + v->offset, from->size);
        else
            r->converter.store = NULL;
        status = convert_run(&r->converter, element, r->dst, 1, 0, &misfit, err);
    }
    arena_free(&memory);
    return error_wrap(err, status, "fill value");
}

static size_t sequences_head_size(uint64_t count)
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

/* Sets the lengths in the result, and appends the stored items to `items`, which may be that. */
static tenlode_status collect(typed_read *r, const value *v, uint64_t count, buffer *items,
                              tenlode_error *err)
{
    const uint32_t handle_size = v->type->item_size, size = r->converter.from->size;
    const uint64_t most = TENLODE_MAX_TEXTS / max_u64(size, r->type->size);
    store *s = v->store;

    r->count = 0;
    for (size_t i = 0; i < count; i++) {
        tenlode_sequence one;
        TRY(s->ops->sequence(s, r->stored.bytes + i * handle_size, size, &one, err));
        if ((r->count += one.count) > most)
            return too_many_items(err);
        if (!buffer_append(items, one.items, (size_t)one.count * size))
            return error_memory(err);
        ((uint64_t *)(r->result.bytes + sizeof(tenlode_sequences)))[i] = one.count;
    }
    return TENLODE_OK;
}

static tenlode_status read_sequences(value *v, void *context, tenlode_error *err)
{
    typed_read *r = context;
    selection s;

    TRY(value_check_known(v, err));
    const tenlode_type *type = type_item(v->type);
    if (type->type_class != TENLODE_CLASS_SEQUENCE)
        return error_set(err, TENLODE_ERR_TYPE, "holds %s, not sequences", type_name(type));
    TRY(plan(r, v, type->base, err));
    TRY(selection_for_reading(&s, v, &r->options, err));
    if (s.count > TENLODE_MAX_TEXTS / (type->size + sizeof(uint64_t)))
        return too_many_items(err);
    TRY(read_stored_items(r, v, &s, type->size, err));
    if (!buffer_reuse(&r->result, sequences_head_size(s.count)))
        return error_memory(err);
    r->items.size = 0;
    TRY(collect(r, v, s.count, r->converter.is_copy ? &r->result : &r->items, err));
    *(tenlode_sequences *)r->result.bytes =
        (tenlode_sequences){.count = s.count, .item_count = r->count};
    if (r->converter.is_copy)
        return TENLODE_OK;

    size_t misfit = 0;
    void *dst = buffer_extend(&r->result, r->count * r->type->size);
    if (!dst)
        return error_memory(err);
    memset(dst, 0, (size_t)r->count * r->type->size);
    const tenlode_status status =
        convert_run(&r->converter, r->items.bytes, dst, (size_t)r->count, 0, &misfit, err);
    return error_wrap(err, status, "among all items");
}

/* Moves what converted elements lead to into the caller's allocation, and finds their nodes. */
typedef struct mover {
    bundle bundle;
    tenlode_file *file;
    tenlode_error *err;
} mover;

static tenlode_status move_reference(mover *m, uint8_t *item)
{
    const store_reference *stored = NULL;
    tenlode_reference found = {0};

    memcpy((void *)&stored, item, sizeof(void *));
    const tenlode_status status =
        stored ? reference_to_node(m->file, stored, &found.node, m->err) : TENLODE_OK;
    if (status == TENLODE_ERR_NOT_FOUND) {
        found = (tenlode_reference){.is_dangling = 1};
    } else if (status != TENLODE_OK) {
        return status;
    } else if (stored && stored->region) {
        tenlode_region *region = bundle_add(&m->bundle, stored->region, sizeof *region);
        const size_t size = region_list_bytes(region);
        if (region->kind == TENLODE_REGION_POINTS)
            region->points = bundle_add(&m->bundle, region->points, size);
        else
            region->spans = size ? bundle_add(&m->bundle, region->spans, size) : NULL;
        found.region = region;
    }
    memcpy(item, &found, sizeof found);
    return TENLODE_OK;
}

static tenlode_status move_all(mover *m, const tenlode_type *type, uint8_t *elements,
                               uint64_t count);

static tenlode_status move_item(mover *m, const tenlode_type *type, uint8_t *item)
{
    tenlode_text text;
    tenlode_sequence sequence;

    switch (type->type_class) {
    case TENLODE_CLASS_STRING:
        memcpy(&text, item, sizeof text);
        text.bytes = memcpy(m->bundle.bytes + m->bundle.size, text.bytes, (size_t)text.size + 1);
        m->bundle.size += (size_t)text.size + 1;
        memcpy(item, &text, sizeof text);
        return TENLODE_OK;
    case TENLODE_CLASS_SEQUENCE:
        memcpy(&sequence, item, sizeof sequence);
        if (sequence.count == 0)
            return TENLODE_OK;
        sequence.items =
            bundle_add(&m->bundle, sequence.items, (size_t)sequence.count * type->base->size);
        memcpy(item, &sequence, sizeof sequence);
        return move_all(m, type->base, (uint8_t *)sequence.items, sequence.count);
    case TENLODE_CLASS_REFERENCE:
        return move_reference(m, item);
    default:
        for (uint32_t i = 0; i < type->field_count; i++)
            TRY(move_all(m, type->fields[i].type, item + type->fields[i].offset, 1));
        return TENLODE_OK;
    }
}

static tenlode_status move_all(mover *m, const tenlode_type *type, uint8_t *elements,
                               uint64_t count)
{
    if (!type_has_handles(type))
        return TENLODE_OK;
    count *= type->items;
    type = type_item(type);
    for (uint64_t i = 0; i < count; i++)
        TRY(move_item(m, type, elements + i * type->size));
    return TENLODE_OK;
}

/* Whether its elements can lead to memory other than by a region. */
static bool needs_memory(const tenlode_type *type)
{
    for (uint32_t i = 0; i < type->field_count; i++)
        if (needs_memory(type->fields[i].type))
            return true;
    return type_is_variable_text(type) || type_item(type)->type_class == TENLODE_CLASS_SEQUENCE;
}

static tenlode_status hand_out(typed_read *r, bool has_memory, tenlode_error *err)
{
    const bool is_sequences = r->result.size > 0;
    const size_t used = r->result.size;

    if (!is_sequences && !type_has_handles(r->type))
        return TENLODE_OK;
    if (!buffer_reserve(&r->result, r->converter.spent))
        return error_memory(err);
    if (is_sequences) {
        tenlode_sequences *head = (tenlode_sequences *)r->result.bytes;
        head->lengths = (const uint64_t *)(head + 1);
        head->items = r->dst = r->result.bytes + sequences_head_size(head->count);
    }
    mover m = {{r->result.bytes, used}, r->file, err};
    TRY(move_all(&m, r->type, r->dst, r->count));
    if (m.bundle.size && !has_memory)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "a reference has a region, but `memory` is NULL");
    return TENLODE_OK;
}

static tenlode_status run_read(const tenlode_node *at, const char *path, value_action *action,
                               typed_read *r, const tenlode_read_options *options, void **memory,
                               tenlode_error *err)
{
    if (memory)
        *memory = NULL;
    if (!r->type)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the type is NULL");
    if (!memory && needs_memory(r->type))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "strings and sequences need `memory`, which is NULL");
    TRY(options_copy(&r->options, sizeof r->options, options, err));
    TRY(cast_check_rule(r->options.cast, err));

    tenlode_status status =
        value_run(at, path, &(value_job){action, r, NULL, r->options.field, true}, err);
    buffer_free(&r->stored);
    buffer_free(&r->items);
    if (status == TENLODE_OK) {
        tenlode_error own;
        status = hand_out(r, memory != NULL, &own);
        if (status != TENLODE_OK)
            node_place_error(node_of(at), path, NULL, &own);
        (void)error_deliver(err, status, &own);
    }
    convert_free(&r->converter);
    if (status == TENLODE_OK && memory)
        *memory = r->result.bytes;
    else
        buffer_free(&r->result);
    return status;
}

tenlode_status tenlode_read_typed(tenlode_node at, const char *path, const tenlode_type *type,
                                  void *dst, uint64_t count, const tenlode_read_options *options,
                                  void **memory, tenlode_error *err)
{
    typed_read r = {.type = type, .dst = dst, .count = count};
    return run_read(&at, path, read_elements, &r, options, memory, err);
}

tenlode_status tenlode_read_fill(tenlode_node at, const char *path, const tenlode_type *type,
                                 void *dst, void **memory, tenlode_error *err)
{
    if (!dst)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_read_fill: `dst` is NULL");
    typed_read r = {.type = type, .dst = dst, .count = 1};
    return run_read(&at, path, read_fill, &r, NULL, memory, err);
}

tenlode_status tenlode_read_sequences(tenlode_node at, const char *path,
                                      const tenlode_type *item_type,
                                      const tenlode_read_options *options, tenlode_sequences **out,
                                      tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_read_sequences: `out` is NULL");
    typed_read r = {.type = item_type};
    void *memory = NULL;
    const tenlode_status status = run_read(&at, path, read_sequences, &r, options, &memory, err);
    *out = memory;
    return status;
}
