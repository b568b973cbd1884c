#include "conventions/scales/marks.h"

#include <string.h>

#include "base/node_error.h"
#include "tenlode/storage.h"

#define SCALE_CLASS "DIMENSION_SCALE"

tenlode_status scaled_find(tenlode_node at, const char *path, scaled_tensor *out,
                           tenlode_error *err)
{
    tenlode_storage *storage = NULL;
    tenlode_object *object = NULL;
    TRY(tenlode_find(at, path, &out->node, err));
    TRY(tenlode_describe_storage(out->node, NULL, 0, &storage, err));
    out->rank = storage->rank ? storage->rank : 1;
    tenlode_free(storage);
    TRY(tenlode_describe_object(out->node, NULL, &object, err));
    out->id = object->id;
    tenlode_free(object);
    return TENLODE_OK;
}

tenlode_status scaled_find_axis(tenlode_node at, const char *path, uint32_t axis,
                                scaled_tensor *out, tenlode_error *err)
{
    TRY(scaled_find(at, path, out, err));
    return axis < out->rank
               ? TENLODE_OK
               : error_set_at(out->node, err, TENLODE_ERR_SHAPE, "has no axis %u", axis);
}

tenlode_status scaled_find_attr(tenlode_node object, const char *name, tenlode_node *attr,
                                tenlode_error *err)
{
    tenlode_error own;
    const tenlode_status status = tenlode_find_attr(object, NULL, name, attr, &own);
    if (status != TENLODE_ERR_NOT_FOUND)
        return error_deliver(err, status, &own);
    attr->file = NULL;
    return TENLODE_OK;
}

/* *out is NULL unless the attribute is one string. */
static tenlode_status read_mark(tenlode_node object, const char *name, char **out,
                                tenlode_error *err)
{
    tenlode_node attr;
    tenlode_info info;
    *out = NULL;
    TRY(scaled_find_attr(object, name, &attr, err));
    if (!attr.file)
        return TENLODE_OK;
    TRY(tenlode_describe(attr, NULL, &info, err));
    return info.dtype == TENLODE_STRING && info.count == 1 ? tenlode_read_text(attr, NULL, out, err)
                                                           : TENLODE_OK;
}

static tenlode_status write_mark(tenlode_node object, const char *name, const char *text,
                                 tenlode_error *err)
{
    return tenlode_write_attr_text(
        object, NULL, name, text,
        &TENLODE_WRITE_OPTIONS(.padding = TENLODE_NULL_TERMINATED, .charset = TENLODE_ASCII), err);
}

tenlode_status scale_is_marked(tenlode_node object, bool *answer, tenlode_error *err)
{
    char *mark = NULL;
    TRY(read_mark(object, "CLASS", &mark, err));
    *answer = mark && strcmp(mark, SCALE_CLASS) == 0;
    tenlode_free(mark);
    return TENLODE_OK;
}

tenlode_status scale_mark(tenlode_node object, tenlode_error *err)
{
    bool is_marked = false;
    tenlode_node attr;
    TRY(scale_is_marked(object, &is_marked, err));
    if (is_marked)
        return TENLODE_OK;
    TRY(scaled_find_attr(object, TENLODE_SCALES_ATTR, &attr, err));
    if (attr.file)
        return error_set_at(object, err, TENLODE_ERR_TYPE, "has scales, so it cannot be one");
    TRY(scaled_find_attr(object, "CLASS", &attr, err));
    if (attr.file)
        return error_set_at(object, err, TENLODE_ERR_TYPE,
                            "cannot be a scale: its attribute CLASS marks it as something else");
    return write_mark(object, "CLASS", SCALE_CLASS, err);
}

tenlode_status tenlode_scale_make(tenlode_node at, const char *path, const char *name,
                                  tenlode_error *err)
{
    scaled_tensor scale;
    TRY(scaled_find(at, path, &scale, err));
    TRY(scale_mark(scale.node, err));
    return name ? write_mark(scale.node, "NAME", name, err) : TENLODE_OK;
}

tenlode_status scale_give_text(const char *text, char **out, tenlode_error *err)
{
    *out = strdup(text);
    return *out ? TENLODE_OK : error_memory(err);
}

tenlode_status tenlode_scale_name(tenlode_node at, const char *path, char **out, tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_scale_name: `out` is NULL");
    *out = NULL;
    tenlode_node object;
    bool is_marked = false;
    TRY(tenlode_find(at, path, &object, err));
    TRY(scale_is_marked(object, &is_marked, err));
    if (!is_marked)
        return TENLODE_OK;
    TRY(read_mark(object, "NAME", out, err));
    return *out ? TENLODE_OK : scale_give_text("", out, err);
}
