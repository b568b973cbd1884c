#include "api/references.h"

#include "api/externals.h"
#include "api/value_run.h"
#include "base/error.h"
#include "stores/region.h"

typedef struct aiming {
    tenlode_file *file;
    tenlode_reference_form form;
    const tenlode_region *region;
    arena *memory;
    store_reference *out;
} aiming;

#define unfit(err, ...) error_set(err, TENLODE_ERR_ARGUMENT, __VA_ARGS__)

static tenlode_status aim_region(const aiming *a, const value *v, tenlode_error *err)
{
    if (a->form == TENLODE_REFERENCE_OBJECT)
        return unfit(err, "a region needs a stored type with TENLODE_REFERENCE_REGION");
    if (v->place->attr || v->object->kind != TENLODE_KIND_TENSOR)
        return unfit(err, "only a tensor has regions");
    tenlode_region *region = a->region ? arena_copy(a->memory, a->region, sizeof *region)
                                       : arena_alloc(a->memory, sizeof *region);
    if (!region)
        return error_memory(err);
    if (region->kind == TENLODE_REGION_ALL || region->kind == TENLODE_REGION_NONE)
        region->rank = v->stored->rank;
    a->out->region = region;
    return region_check(region, v->stored->rank, v->stored->shape, false, err);
}

static tenlode_status aim(value *v, void *context, tenlode_error *err)
{
    const aiming *a = context;
    const place *p = v->place;

    if (p->file != a->file)
        return unfit(err, "it lies in another file");
    if (p->field)
        return unfit(err, "a reference cannot lead to a field");
    if (p->attr && a->form != TENLODE_REFERENCE_ANY)
        return unfit(err, "an attribute needs a stored type with TENLODE_REFERENCE_ANY");
    if (!(a->out->path = arena_text(a->memory, p->ref.path, strlen(p->ref.path))) ||
        (p->attr && !(a->out->attr = arena_text(a->memory, p->attr, strlen(p->attr)))))
        return error_memory(err);
    return a->region || a->form == TENLODE_REFERENCE_REGION ? aim_region(a, v, err) : TENLODE_OK;
}

tenlode_status reference_from_node(tenlode_file *file, const tenlode_reference *given,
                                   tenlode_reference_form form, arena *memory,
                                   store_reference **out, tenlode_error *err)
{
    *out = NULL;
    if (!given->node.file)
        return given->is_dangling ? unfit(err, "a reference leads to an object that is gone")
                                  : TENLODE_OK;
    if (!(*out = arena_alloc(memory, sizeof **out)))
        return error_memory(err);

    tenlode_error why;
    aiming a = {file, form, given->region, memory, *out};
    const tenlode_status status =
        value_run(&given->node, NULL, &(value_job){.action = aim, .context = &a}, &why);
    if (status == TENLODE_OK)
        return TENLODE_OK;
    char path[256];
    (void)tenlode_node_path(given->node, path, sizeof path);
    /* Not TENLODE_ERR_NOT_FOUND, which would be said of what is being written. */
    return error_set(err, status == TENLODE_ERR_NOT_FOUND ? TENLODE_ERR_ARGUMENT : status,
                     "reference to %s: %s", path, why.message + why.cause);
}

tenlode_status reference_to_node(tenlode_file *file, const store_reference *reference,
                                 tenlode_node *out, tenlode_error *err)
{
    tenlode_error why;
    tenlode_status status =
        reference->file ? file_open_external(file, reference->file, &file, &why) : TENLODE_OK;
    if (status == TENLODE_OK)
        status = reference->id ? tenlode_find_id(file, reference->id, out, &why)
                               : tenlode_find(tenlode_root(file), reference->path, out, &why);
    if (status == TENLODE_OK && reference->attr)
        status = tenlode_find_attr(*out, NULL, reference->attr, out, &why);
    if (status == TENLODE_OK)
        return TENLODE_OK;
    const bool is_elsewhere = reference->file || reference->attr;
    return error_set(err, status, "a reference leads nowhere: %s",
                     why.message + (is_elsewhere ? 0 : why.cause));
}

tenlode_status reference_find_path(tenlode_file *file, store_reference *reference, arena *memory,
                                   tenlode_error *err)
{
    tenlode_node found;

    if (reference->file)
        return TENLODE_OK;
    const tenlode_status status = tenlode_find_id(file, reference->id, &found, err);
    if (status != TENLODE_OK)
        return status == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : status;
    const size_t size = tenlode_node_path(found, NULL, 0) + 1;
    char *path = arena_alloc(memory, size);
    if (!path)
        return error_memory(err);
    (void)tenlode_node_path(found, path, size);
    reference->path = path;
    return TENLODE_OK;
}
