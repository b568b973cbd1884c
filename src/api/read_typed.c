/* Reading whole elements and fill values into a caller's type. */
#include "api/hand_out.h"
#include "api/projection.h"
#include "api/value_run.h"
#include "base/error.h"
#include "base/options.h"

typedef struct typed_read {
    tenlode_read_options options;
    const tenlode_type *type;
    void *dst;
    uint64_t count;
    converter converter;
    buffer stored;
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

static tenlode_status read_elements(value *v, void *context, tenlode_error *err)
{
    typed_read *r = context;
    selection s;

    TRY(value_check_known(v, err));
    TRY(convert_plan_reading(&r->converter, v, v->type, r->type, r->options.cast, err));
    if (r->options.most_text && r->options.most_text < r->converter.room)
        r->converter.room = r->options.most_text;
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
        TRY(read_items_into(v, &s, v->type->size, &r->stored, err));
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
    tenlode_status status =
        element ? convert_plan_reading(&r->converter, v, from, r->type, r->options.cast, err)
                : error_memory(err);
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

/* Whether its elements can lead to memory other than by a region. */
static bool needs_memory(const tenlode_type *type)
{
    for (uint32_t i = 0; i < type->field_count; i++)
        if (needs_memory(type->fields[i].type))
            return true;
    return type_is_variable_text(type) || type_item(type)->type_class == TENLODE_CLASS_SEQUENCE;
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
    buffer result = {0};
    if (status == TENLODE_OK && type_has_handles(r->type)) {
        tenlode_error own;
        status = buffer_reserve(&result, r->converter.spent)
                     ? hand_out(&r->converter, r->dst, r->count, &result, &own)
                     : error_memory(&own);
        if (status == TENLODE_OK && result.size && !memory)
            status = error_set(&own, TENLODE_ERR_ARGUMENT,
                               "a reference has a region, but `memory` is NULL");
        if (status != TENLODE_OK)
            node_place_error(node_of(at), path, NULL, &own);
        (void)error_deliver(err, status, &own);
    }
    convert_free(&r->converter);
    if (status == TENLODE_OK && memory)
        *memory = result.bytes;
    else
        buffer_free(&result);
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
