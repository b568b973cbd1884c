/* What tenlode_info has no room for: storage, objects, links and the user block. */
#include <stdlib.h>

#include "api/value_run.h"
#include "base/bundle.h"
#include "base/error.h"

static tenlode_region bundle_region(bundle *b, tenlode_region region)
{
    const size_t count = (size_t)region.count * region.rank;
    const bool has_points = region.kind == TENLODE_REGION_POINTS;
    const bool has_spans = region.kind == TENLODE_REGION_SLABS;
    region.points = bundle_add(b, has_points ? region.points : NULL, count * sizeof(uint64_t));
    region.spans = bundle_add(b, has_spans ? region.spans : NULL, count * sizeof(tenlode_span));
    return region;
}

static void lay_out_storage(bundle *b, const void *context)
{
    const tenlode_storage *from = context;
    tenlode_storage *placed = bundle_add(b, from, sizeof *from);
    tenlode_storage to = *from;
    to.shape = bundle_add(b, from->shape, from->rank * sizeof(uint64_t));
    to.max_shape = bundle_add(b, from->max_shape, from->rank * sizeof(uint64_t));
    to.chunk = bundle_add(b, from->chunk, from->rank * sizeof(uint64_t));

    tenlode_filter *filters = bundle_add(b, from->filters, from->filter_count * sizeof *filters);
    for (uint32_t i = 0; i < from->filter_count; i++) {
        tenlode_filter f = from->filters[i];
        f.parameters = bundle_add(b, f.parameters, f.parameter_count * sizeof(uint32_t));
        f.name = bundle_text(b, f.name);
        if (filters)
            filters[i] = f;
    }
    tenlode_mapping *mappings =
        bundle_add(b, from->mappings, (size_t)from->mapping_count * sizeof *mappings);
    for (uint64_t i = 0; i < from->mapping_count; i++) {
        tenlode_mapping m = from->mappings[i];
        m.file = bundle_text(b, m.file);
        m.path = bundle_text(b, m.path);
        m.source = bundle_region(b, m.source);
        m.target = bundle_region(b, m.target);
        if (mappings)
            mappings[i] = m;
    }
    tenlode_external *externals =
        bundle_add(b, from->externals, (size_t)from->external_count * sizeof *externals);
    for (uint64_t i = 0; i < from->external_count; i++) {
        const char *file = bundle_text(b, from->externals[i].file);
        if (externals)
            externals[i].file = file;
    }
    to.filters = filters;
    to.mappings = mappings;
    to.externals = externals;
    if (placed)
        *placed = to;
}

typedef struct storage_request {
    bool measures;
    tenlode_storage *result;
} storage_request;

static tenlode_status describe_storage(value *v, void *context, tenlode_error *err)
{
    storage_request *r = context;
    TRY(value_check_elements(v, err));
    const store_value *stored = v->stored;
    tenlode_storage storage = {
        .layout = stored->layout ? stored->layout : TENLODE_LAYOUT_COMPACT,
        .rank = stored->rank,
        .shape = stored->shape,
        .max_shape = stored->has_max_shape ? stored->max_shape : stored->shape,
        .chunk = stored->layout == TENLODE_LAYOUT_CHUNKED ? stored->chunk : NULL,
        .filters = stored->filter_count ? stored->filters : NULL,
        .filter_count = stored->filter_count,
        .type_id = stored->type_id};
    if (v->store->ops->storage && !v->place->attr) {
        const tenlode_status status = v->store->ops->storage(v->store, r->measures, &storage, err);
        v->wants_hand_over = status == TENLODE_ERR_UNSUPPORTED;
        TRY(status);
    } else if (r->measures) {
        storage.stored_bytes = stored->count * stored->type->size;
    }
    r->result = bundle_make(lay_out_storage, &storage);
    return r->result ? TENLODE_OK : error_memory(err);
}

tenlode_status tenlode_describe_storage(tenlode_node at, const char *path, uint32_t flags,
                                        tenlode_storage **out, tenlode_error *err)
{
    if (!out || flags & ~(uint32_t)TENLODE_STORAGE_MEASURE)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "tenlode_describe_storage: `out` is NULL, or there is no such flag");
    storage_request r = {.measures = flags & TENLODE_STORAGE_MEASURE};
    const tenlode_status status =
        value_run(&at, path, &(value_job){.action = describe_storage, .context = &r}, err);
    *out = r.result;
    return status;
}

static void lay_out_object(bundle *b, const void *context)
{
    const tenlode_object *from = context;
    tenlode_object *to = bundle_add(b, from, sizeof *from);
    const char *comment = bundle_text(b, from->comment);
    if (to)
        to->comment = comment;
}

static tenlode_status count_links(const value *v, uint64_t *count, tenlode_error *err)
{
    store_listing listing = {0};
    tenlode_status status = TENLODE_OK;
    do {
        status = v->store->ops->list(v->store, v->place->ref, &listing, err);
        *count += listing.count;
        listing_clear(&listing);
    } while (status == TENLODE_OK && listing.resume.size);
    listing_free(&listing);
    return status;
}

static tenlode_status describe_object(value *v, void *context, tenlode_error *err)
{
    if (v->place->attr)
        return error_set(err, TENLODE_ERR_TYPE, "is an attribute, not an object");
    store *s = v->store;
    tenlode_object object = {.kind = v->object->kind,
                             .order = v->object->order,
                             .id = s->capabilities & TENLODE_HAS_LINKS ? v->place->ref.id : 0,
                             .hard_links = 1};
    if (s->ops->details)
        TRY(s->ops->details(s, &object, err));
    else if (object.kind == TENLODE_KIND_GROUP)
        TRY(count_links(v, &object.link_count, err));
    tenlode_object **out = context;
    *out = bundle_make(lay_out_object, &object);
    return *out ? TENLODE_OK : error_memory(err);
}

tenlode_status tenlode_describe_object(tenlode_node at, const char *path, tenlode_object **out,
                                       tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_describe_object: `out` is NULL");
    *out = NULL;
    return value_run(&at, path, &(value_job){.action = describe_object, .context = out}, err);
}

static tenlode_status give_link(const place *group, const store_link *link, void *context,
                                tenlode_error *err)
{
    (void)group;
    const bool has_file = link->kind == TENLODE_LINK_EXTERNAL;
    const bool has_target = has_file || link->kind == TENLODE_LINK_SOFT;
    const size_t target_size = has_target ? (size_t)link->target.size : 0;
    const size_t file_size = has_file ? (size_t)link->target_file.size : 0;
    tenlode_link_info *info = calloc(1, sizeof *info + target_size + file_size + 2);
    if (!info)
        return error_memory(err);
    char *text = (char *)(info + 1);
    info->kind = link->kind;
    if (has_target)
        info->target = memcpy(text, link->target.bytes, target_size);
    if (has_file)
        info->target_file = memcpy(text + target_size + 1, link->target_file.bytes, file_size);
    *(tenlode_link_info **)context = info;
    return TENLODE_OK;
}

tenlode_status tenlode_describe_link(tenlode_node at, const char *path, tenlode_link_info **out,
                                     tenlode_error *err)
{
    tenlode_error own;
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_describe_link: `out` is NULL");
    *out = NULL;
    const tenlode_status status = place_visit_link(node_of(&at), path, give_link, out, &own);
    if (status != TENLODE_OK)
        node_place_error(node_of(&at), path, NULL, &own);
    return error_deliver(err, status, &own);
}

tenlode_status tenlode_read_user_block(tenlode_file *file, void **bytes, uint64_t *size,
                                       tenlode_error *err)
{
    tenlode_error own;
    if (!file || !bytes || !size)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_read_user_block: an argument is NULL");
    buffer block = {0};
    view *v = NULL;
    tenlode_status status = view_take(file, &v, &own);
    if (status == TENLODE_OK) {
        if (v->store->ops->user_block)
            status = v->store->ops->user_block(v->store, &block, &own);
        view_return(file, v);
    }
    if (status != TENLODE_OK)
        buffer_free(&block);
    *bytes = block.bytes;
    *size = block.size;
    return error_deliver(err, error_place(&own, status, file->request.name, NULL), &own);
}
