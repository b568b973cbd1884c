#include "api/projection.h"
#include "base/bytes.h"
#include "base/cast.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/options.h"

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
                      .plan = {.from = type->dtype,
                               .to = r->dtype,
                               .rule = r->options.cast,
                               .swap_from = type->big_endian != HOST_IS_BIG_ENDIAN,
                               .odd_from = {type->bits, type->item_size}},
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

/* For a pair of floats, the way to a vector loop costs more than the work. */
static void put_few_swapped_words(store_sink *sink, uint64_t index, const void *elements,
                                  size_t count)
{
    uint8_t *dst = ((casting_sink *)sink)->dst + index * sizeof(uint32_t);
    for (size_t at = 0; at < count * sizeof(uint32_t); at += sizeof(uint32_t))
        store_le(dst + at, __builtin_bswap32((uint32_t)load_le((const uint8_t *)elements + at, 4)),
                 4);
}

bool value_read_small(value *v, void *dst, size_t capacity, tenlode_error *err)
{
    const tenlode_type *type = v->type;
    if (!dtype_is_number(type->dtype) || type->rank || type->is_odd || v->stored->filter_count ||
        v->count == 0 || v->count > capacity || v->count * type->item_size > capacity)
        return false;
    casting_sink c = {.sink = {.element_size = type->item_size, .put = put_cast},
                      .plan = {.from = type->dtype,
                               .to = type->dtype,
                               .swap_from = type->big_endian != HOST_IS_BIG_ENDIAN},
                      .dst = dst,
                      .dst_size = type->item_size};
    if (cast_is_copy(&c.plan))
        c.sink.direct = dst;
    else if (type->item_size == sizeof(uint32_t))
        c.sink.put = put_few_swapped_words;
    return value_read_stored(v, NULL, &c.sink, err) == TENLODE_OK;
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
