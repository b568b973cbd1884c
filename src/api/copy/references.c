#include "api/copy/references.h"

#include "api/references.h"
#include "base/glob.h"
#include "tenlode/scales.h"

tenlode_status references_map(void *context, store_reference *reference, tenlode_error *err)
{
    reference_map *m = context;
    if (reference->file)
        return TENLODE_OK;
    reference->path = copier_find(m->copier, (object_key){m->copier->source.file, reference->id});
    if (reference->path)
        return TENLODE_OK;
    reference->path = "/";
    return buffer_append(&m->misses, &reference, sizeof(store_reference *)) ? TENLODE_OK
                                                                            : error_memory(err);
}

/* *outside is where the reference leads if the copy cannot follow it there, else NULL. */
static tenlode_status settle(reference_map *m, store_reference *reference, bool binds_scales,
                             arena *memory, const char **outside, tenlode_error *err)
{
    const copier *c = m->copier;
    reference->path = NULL;
    TRY(reference_find_path(c->source.file, reference, memory, err));
    if (!reference->path && !m->has_noted_dangling) {
        copier_note(c, TENLODE_OK, "a reference to an object that is gone became a null one");
        m->has_noted_dangling = true;
    }
    if (c->source.file != c->target || binds_scales) {
        *outside = reference->path;
        reference->path = NULL;
    }
    return TENLODE_OK;
}

tenlode_status references_settle(reference_map *m, const char *attr, arena *memory,
                                 bool *is_written, tenlode_error *err)
{
    const copier *c = m->copier;
    const bool binds_scales = attr && (strcmp(attr, TENLODE_SCALES_ATTR) == 0 ||
                                       strcmp(attr, TENLODE_SCALE_USERS_ATTR) == 0);
    store_reference **misses = (store_reference **)m->misses.bytes;
    const size_t count = m->misses.size / sizeof(store_reference *);
    m->misses.size = 0;
    *is_written = true;
    for (size_t i = 0; i < count; i++) {
        const char *outside = NULL;
        TRY(settle(m, misses[i], binds_scales, memory, &outside, err));
        if (outside && binds_scales) {
            m->must_attach_scales = true;
            *is_written = false;
            return TENLODE_OK;
        }
        if (!outside || m->has_offered_outside)
            continue;
        m->has_offered_outside = true;
        error_format(err, TENLODE_ERR_UNSUPPORTED, "a reference to %s, which is not in the copy",
                     outside);
        node_place_error(node_of(&c->source), NULL, NULL, err);
        if (!c->options.skip || !c->options.skip(c->options.context, err))
            return TENLODE_ERR_UNSUPPORTED;
    }
    return TENLODE_OK;
}

static tenlode_status attach(reference_map *m, uint32_t axis, tenlode_node scale,
                             tenlode_error *err)
{
    const copier *c = m->copier;
    const tenlode_node root = tenlode_root(c->target);
    const char *copy = copier_find(c, (object_key){scale.file, node_of(&scale)->id});
    if (copy)
        TRY(tenlode_find(root, copy, &scale, err));
    if (scale.file == c->target) {
        tenlode_axis user = {.axis = axis};
        TRY(tenlode_find(root, text_of(&c->path), &user.tensor, err));
        return scale_batch_add(&m->scales, scale, user, err);
    }
    char path[256];
    tenlode_node_path(scale, path, sizeof path);
    copier_note(c, TENLODE_ERR_NOT_FOUND, "the copy lacks %s, the scale of axis %u", path, axis);
    return TENLODE_OK;
}

tenlode_status references_gather_scales(reference_map *m, tenlode_error *err)
{
    copier *c = m->copier;
    tenlode_node list;
    tenlode_info info;
    if (globs_match_name(c->options.exclude_attrs, TENLODE_SCALES_ATTR) ||
        tenlode_find_attr(c->source, NULL, TENLODE_SCALES_ATTR, &list, NULL) != TENLODE_OK)
        return TENLODE_OK;
    TRY(tenlode_describe(list, NULL, &info, err));
    for (uint32_t axis = 0; axis < info.count; axis++) {
        tenlode_node *scales = NULL;
        uint64_t count = 0;
        tenlode_status status = tenlode_scale_list(c->source, NULL, axis, &scales, &count, err);
        if (status == TENLODE_ERR_NOT_FOUND) {
            copier_note(c, TENLODE_OK, "%s", err->message + err->cause);
            continue;
        }
        for (uint64_t i = 0; status == TENLODE_OK && i < count; i++)
            status = attach(m, axis, scales[i], err);
        tenlode_free(scales);
        TRY(status);
    }
    return TENLODE_OK;
}
