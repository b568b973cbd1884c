#include "api/projection.h"
#include "api/value_run.h"
#include "base/bytes.h"
#include "base/cast.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/options.h"

/* The most stored bytes of twins that are read at a time. */
#define TWINS_BYTES (16 << 10)

typedef struct read_request {
    tenlode_read_options options;
    tenlode_dtype dtype;
    void *dst;
    uint64_t count;
} read_request;

/* It goes on after a misfit, so that the first one is reported whatever the threads' order. */
typedef struct casting_sink {
    store_sink sink;
    cast_plan plan;
    uint8_t *dst;
    size_t dst_size;
    uint64_t misfit_index;
    uint8_t misfit[WIDEST_ODD_NUMBER];
} casting_sink;

static void put_cast(store_sink *sink, uint64_t index, const void *elements, size_t count)
{
    static pthread_mutex_t misfit_lock = PTHREAD_MUTEX_INITIALIZER;
    casting_sink *c = (casting_sink *)sink;
    const size_t done = cast_run(&c->plan, elements, c->dst + index * c->dst_size, count);
    if (done == count)
        return;
    pthread_mutex_lock(&misfit_lock);
    if (index + done < c->misfit_index) {
        c->misfit_index = index + done;
        memcpy(c->misfit, (const uint8_t *)elements + done * sink->element_size,
               sink->element_size);
    }
    pthread_mutex_unlock(&misfit_lock);
}

static cast_plan plan_for(const tenlode_type *type, tenlode_dtype dtype, tenlode_cast_rule rule)
{
    return (cast_plan){.from = type->dtype,
                       .to = dtype,
                       .rule = rule,
                       .swap_from = type->big_endian != HOST_IS_BIG_ENDIAN,
                       .odd_from = {type->bits, type->item_size}};
}

static tenlode_status read_numbers(value *v, void *context, tenlode_error *err)
{
    const read_request *r = context;
    TRY(value_check_readable(v, err));
    const tenlode_type *type = v->type;
    if (!dtype_is_number(type->dtype))
        return error_set(err, TENLODE_ERR_TYPE, "holds %s",
                         type->dtype == TENLODE_STRING ? "strings, not numbers"
                                                       : "records: name one of their fields");
    if (!dtype_is_number(r->dtype))
        return error_set(err, TENLODE_ERR_TYPE, "holds %s, which cannot be read as %s",
                         tenlode_dtype_name(type->dtype), tenlode_dtype_name(r->dtype));
    selection s;
    TRY(selection_for_reading(&s, v, &r->options, err));
    TRY(selection_check_buffer(&s, v, r->dst, r->count, err));

    casting_sink c = {.sink = {.element_size = type->item_size, .put = put_cast},
                      .plan = plan_for(type, r->dtype, r->options.cast),
                      .dst = r->dst,
                      .dst_size = tenlode_dtype_size(r->dtype),
                      .misfit_index = UINT64_MAX};
    if (cast_is_copy(&c.plan))
        c.sink.direct = r->dst;
    TRY(read_items(v, &s, &c.sink, err));
    if (c.misfit_index != UINT64_MAX)
        return cast_explain(&c.plan, c.misfit, selection_locate(&s, v, c.misfit_index), err);
    return TENLODE_OK;
}

tenlode_status value_read_all(value *v, tenlode_dtype dtype, tenlode_cast_rule rule, void *dst,
                              tenlode_error *err)
{
    return read_numbers(v, &(read_request){{.cast = rule}, dtype, dst, v->count}, err);
}

static bool has_plain_numbers(const value *v, size_t most_bytes)
{
    const tenlode_type *type = v->type;
    return dtype_is_number(type->dtype) && !type->rank && !type->is_odd &&
           !v->stored->filter_count && v->count && v->count <= most_bytes &&
           v->count * type->item_size <= most_bytes;
}

bool value_read_small(value *v, void *dst, size_t capacity, tenlode_error *err)
{
    if (!has_plain_numbers(v, capacity))
        return false;
    casting_sink c = {.sink = {.element_size = v->type->item_size, .put = put_cast},
                      .plan = plan_for(v->type, v->type->dtype, 0),
                      .dst = dst,
                      .dst_size = v->type->item_size};
    if (cast_is_copy(&c.plan))
        c.sink.direct = dst;
    return value_read_stored(v, NULL, &c.sink, err) == TENLODE_OK;
}

size_t value_read_twins(value *v, store_ids ids, tenlode_dtype dtype, tenlode_cast_rule rule,
                        buffer *dst)
{
    store *s = v->store;
    if (!s->ops->read_twins || !ids.count || v->place->attr || v->place->field ||
        v->stored->layout == TENLODE_LAYOUT_VIRTUAL || !has_plain_numbers(v, TWINS_BYTES))
        return 0;
    const size_t count = (size_t)v->count;
    ids.count = (size_t)min_u64(ids.count, TWINS_BYTES / (count * v->type->item_size));
    if (!buffer_reuse(dst, ids.count * count * tenlode_dtype_size(dtype)))
        return 0;
    const cast_plan plan = plan_for(v->type, dtype, rule);
    if (cast_is_copy(&plan))
        return s->ops->read_twins(s, ids, dst->bytes);
    uint8_t stored[TWINS_BYTES];
    return cast_run(&plan, stored, dst->bytes, s->ops->read_twins(s, ids, stored) * count) / count;
}

static tenlode_status read_into(const tenlode_node *at, const char *path, const char *attr,
                                read_request *r, const tenlode_read_options *options,
                                tenlode_error *err)
{
    if (options) {
        TRY(options_copy(&r->options, sizeof r->options, options, err));
        TRY(cast_check_rule(r->options.cast, err));
    }
    return value_run(at, path, &(value_job){read_numbers, r, attr, r->options.field, true}, err);
}

tenlode_status tenlode_read(tenlode_node at, const char *path, tenlode_dtype dtype, void *dst,
                            uint64_t count, const tenlode_read_options *options, tenlode_error *err)
{
    read_request request = {.dtype = dtype, .dst = dst, .count = count};
    return read_into(&at, path, NULL, &request, options, err);
}

tenlode_status tenlode_read_attr(tenlode_node at, const char *path, const char *name,
                                 tenlode_dtype dtype, void *dst, uint64_t count,
                                 const tenlode_read_options *options, tenlode_error *err)
{
    if (!name)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_read_attr: `name` is NULL");
    read_request request = {.dtype = dtype, .dst = dst, .count = count};
    return read_into(&at, path, name, &request, options, err);
}

static tenlode_status describe_selected(value *v, void *context, tenlode_error *err)
{
    const read_request *r = context;
    tenlode_info *info = r->dst;
    selection s;
    TRY(value_check_elements(v, err));
    TRY(value_describe(v, info, err));
    TRY(selection_for_reading(&s, v, &r->options, err));
    if (s.is_all)
        return TENLODE_OK;
    bool has_points = false;
    info->count = s.count;
    info->rank = 0;
    for (uint32_t axis = 0; axis < v->rank; axis++) {
        const bool is_points = s.has_lists && s.are_points && s.lists[axis].items;
        if (!is_points || !has_points)
            info->shape[info->rank++] = s.slice[axis].count;
        has_points |= is_points;
    }
    return TENLODE_OK;
}

tenlode_status tenlode_describe_read(tenlode_node at, const char *path,
                                     const tenlode_read_options *options, tenlode_info *info,
                                     tenlode_error *err)
{
    read_request request = {.dst = info};
    if (!info)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_describe_read: `info` is NULL");
    if (options)
        TRY(options_copy(&request.options, sizeof request.options, options, err));
    const value_job job = {describe_selected, &request, NULL, request.options.field, false};
    return value_run(&at, path, &job, err);
}
