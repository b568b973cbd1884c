#include "api/value_run.h"
#include "base/error.h"

static tenlode_status give_node(value *v, void *out, tenlode_error *err)
{
    return place_node(v->place, out, err);
}

/* `out` may be where the caller keeps `at`, so it is written only on success. */
static tenlode_status find(const tenlode_node *at, const char *path, const char *attr,
                           const char *field, tenlode_node *out, tenlode_error *err)
{
    tenlode_node found = {0};
    TRY(value_run(at, path, &(value_job){give_node, &found, attr, field, false}, err));
    *out = found;
    return TENLODE_OK;
}

tenlode_status tenlode_find(tenlode_node at, const char *path, tenlode_node *out,
                            tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_find: `out` is NULL");
    return find(&at, path, NULL, NULL, out, err);
}

tenlode_status tenlode_find_attr(tenlode_node at, const char *path, const char *name,
                                 tenlode_node *out, tenlode_error *err)
{
    if (!name || !out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_find_attr: `name` or `out` is NULL");
    return find(&at, path, name, NULL, out, err);
}

tenlode_status tenlode_find_field(tenlode_node at, const char *path, const char *name,
                                  tenlode_node *out, tenlode_error *err)
{
    if (!name || !out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_find_field: `name` or `out` is NULL");
    return find(&at, path, NULL, name, out, err);
}

tenlode_status tenlode_describe(tenlode_node at, const char *path, tenlode_info *info,
                                tenlode_error *err)
{
    if (!info)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_describe: `info` is NULL");
    return value_run(&at, path, &(value_job){.action = value_describe, .context = info}, err);
}
