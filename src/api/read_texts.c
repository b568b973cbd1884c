#include "api/encode.h"
#include "api/projection.h"
#include "api/value_run.h"
#include "base/error.h"
#include "base/options.h"

typedef struct texts_request {
    tenlode_read_options options;
    bool wants_one;
    buffer stored;
    buffer result; /* a tenlode_texts, its items, then their bytes */
} texts_request;

static tenlode_status too_much_text(uint64_t most, tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_LIMIT,
                     "more than %" PRIu64 " bytes of strings in one read: read them by slices",
                     most);
}

static tenlode_text *items_of(const buffer *result)
{
    return (tenlode_text *)(result->bytes + sizeof(tenlode_texts));
}

static tenlode_status collect(const value *v, texts_request *r, uint64_t count, tenlode_error *err)
{
    const tenlode_type *type = v->type;
    const uint64_t most = r->options.most_text;
    const size_t head_size = sizeof(tenlode_texts) + (size_t)count * sizeof(tenlode_text);
    if (!buffer_reuse(&r->result, head_size))
        return error_memory(err);
    for (size_t i = 0; i < count; i++) {
        const char *item = (const char *)r->stored.bytes + i * type->item_size;
        tenlode_text text = {"", 0};
        if (type->padding == TENLODE_VARIABLE_LENGTH)
            TRY(v->store->ops->text(v->store, item, &text, err));
        else
            text = text_without_padding(type, item);
        if (r->result.size + text.size > TENLODE_MAX_TEXTS)
            return too_much_text(TENLODE_MAX_TEXTS, err);
        if (most && r->result.size - head_size - i + text.size > most)
            return too_much_text(most, err);
        if (!buffer_append_text(&r->result, text.bytes, (size_t)text.size))
            return error_memory(err);
        r->result.size++;
        items_of(&r->result)[i].size = text.size;
    }

    tenlode_text *items = items_of(&r->result);
    const char *next = (const char *)r->result.bytes + head_size;
    for (size_t i = 0; i < count; next += items[i++].size + 1)
        items[i].bytes = next;
    *(tenlode_texts *)r->result.bytes = (tenlode_texts){count, items};
    return TENLODE_OK;
}

static tenlode_status read_strings(value *v, void *context, tenlode_error *err)
{
    texts_request *r = context;
    TRY(value_check_readable(v, err));
    if (v->type->dtype != TENLODE_STRING)
        return error_set(err, TENLODE_ERR_TYPE, "holds %s, not strings",
                         tenlode_dtype_name(v->type->dtype));
    selection s;
    TRY(selection_for_reading(&s, v, &r->options, err));
    if (r->wants_one && s.count != 1)
        return error_set(err, TENLODE_ERR_SHAPE, "holds %" PRIu64 " strings, not one", s.count);
    if (s.count > TENLODE_MAX_TEXTS / (v->type->item_size + sizeof(tenlode_text)))
        return too_much_text(TENLODE_MAX_TEXTS, err);

    TRY(read_items_into(v, &s, v->type->item_size, &r->stored, err));
    TRY(collect(v, r, s.count, err));
    const tenlode_text *first = items_of(&r->result);
    if (r->wants_one && strlen(first->bytes) != first->size)
        return error_set(err, TENLODE_ERR_RANGE, "byte %zu is a NUL, which would cut the string",
                         strlen(first->bytes));
    return TENLODE_OK;
}

static tenlode_status read_all(const tenlode_node *at, const char *path, const char *attr,
                               const tenlode_read_options *options, bool wants_one,
                               tenlode_texts **out, tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "`out` is NULL");
    *out = NULL;
    texts_request r = {.wants_one = wants_one};
    TRY(options_copy(&r.options, sizeof r.options, options, err));
    const tenlode_status status =
        value_run(at, path, &(value_job){read_strings, &r, attr, r.options.field, true}, err);
    buffer_free(&r.stored);
    if (status == TENLODE_OK)
        *out = (tenlode_texts *)r.result.bytes;
    else
        buffer_free(&r.result);
    return status;
}

static tenlode_status read_one(const tenlode_node *at, const char *path, const char *attr,
                               char **out, tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "`out` is NULL");
    *out = NULL;
    tenlode_texts *texts = NULL;
    TRY(read_all(at, path, attr, NULL, true, &texts, err));
    const tenlode_text only = texts->items[0];
    *out = memmove(texts, only.bytes, (size_t)only.size + 1);
    return TENLODE_OK;
}

tenlode_status tenlode_read_texts(tenlode_node at, const char *path,
                                  const tenlode_read_options *options, tenlode_texts **out,
                                  tenlode_error *err)
{
    return read_all(&at, path, NULL, options, false, out, err);
}

tenlode_status tenlode_read_text(tenlode_node at, const char *path, char **out, tenlode_error *err)
{
    return read_one(&at, path, NULL, out, err);
}

tenlode_status tenlode_read_attr_texts(tenlode_node at, const char *path, const char *name,
                                       const tenlode_read_options *options, tenlode_texts **out,
                                       tenlode_error *err)
{
    return read_all(&at, path, name ? name : "", options, false, out, err);
}

tenlode_status tenlode_read_attr_text(tenlode_node at, const char *path, const char *name,
                                      char **out, tenlode_error *err)
{
    return read_one(&at, path, name ? name : "", out, err);
}
