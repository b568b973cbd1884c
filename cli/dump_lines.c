#include "dump_lines.h"

#include "files.h"
#include "json.h"
#include "lookup.h"
#include "terminal.h"

const char *kind_name(tenlode_kind kind)
{
    static const char *const names[] = {
        [TENLODE_KIND_UNKNOWN] = "unknown", [TENLODE_KIND_GROUP] = "group",
        [TENLODE_KIND_TENSOR] = "tensor",   [TENLODE_KIND_TYPE] = "type",
        [TENLODE_KIND_LINK] = "link",       [TENLODE_KIND_ATTR] = "attribute",
    };
    return names[kind];
}

bool print_error(const tenlode_error *err)
{
    json_string("error", err->message + err->cause);
    report_error(err);
    return false;
}

void print_type_and_shape(tenlode_dtype dtype, uint32_t rank, const uint64_t *shape)
{
    json_string("dtype", tenlode_dtype_name(dtype));
    if (shape)
        json_uints("shape", shape, rank);
    else
        json_null("shape");
}

static bool print_elements(tenlode_node node, const tenlode_info *info, const value_view *view)
{
    tenlode_error err;
    value_stream stream;
    value_stream_open(&stream, node, info, view);
    tenlode_status status = value_stream_next(&stream, &err);
    if (status == TENLODE_OK) {
        json_begin_array("values");
        while (status == TENLODE_OK && stream.count && !output_has_failed()) {
            json_elements(stream.dtype, stream.elements, stream.count);
            status = value_stream_next(&stream, &err);
        }
        json_end_array();
    }
    value_stream_close(&stream);
    return status == TENLODE_OK || print_error(&err);
}

/* The member `key`, with a value for each attribute or field that a walk with `flags` gives. */
static bool print_parts(const char *key, tenlode_node node, uint32_t flags, const value_view *view,
                        attribute_filter *is_shown)
{
    tenlode_error err;
    tenlode_error listing = {0};
    tenlode_walk *walk = NULL;
    bool is_whole = true;
    json_begin_object(key);
    const bool is_open = tenlode_walk_open(node, NULL, flags, &walk, &listing) == TENLODE_OK;
    while (is_open) {
        const tenlode_entry *entry;
        const tenlode_status status = tenlode_walk_next(walk, &entry, &err);
        if (!entry && status == TENLODE_OK)
            break;
        if (!entry) {
            listing = err;
        } else if (!is_shown || is_shown(entry->name)) {
            selection wider;
            const value_view own = view_of_field(view, &entry->info, &wider);
            json_begin_object(entry->name);
            is_whole &= status == TENLODE_OK ? print_value(entry->node, &entry->info, &own)
                                             : print_error(&err);
            json_end_object();
        }
    }
    if (is_open)
        tenlode_walk_close(walk);
    json_end_object();
    if (listing.status == TENLODE_OK)
        return is_whole;
    /* "error" is taken, on a tensor's line, by its values. */
    json_string(flags == TENLODE_WALK_ATTRS ? "attributes_error" : "error",
                listing.message + listing.cause);
    report_error(&listing);
    return false;
}

bool print_value(tenlode_node node, const tenlode_info *info, const value_view *view)
{
    const uint64_t *shape = view->part ? view->part->shape : info->shape;
    print_type_and_shape(view->as ? view->as : info->dtype,
                         view->part ? view->part->rank : info->rank, info->is_null ? NULL : shape);
    if (info->dtype == TENLODE_RECORD && !view->as)
        return print_parts("fields", node, TENLODE_WALK_FIELDS, view, NULL);
    return view->without_values || print_elements(node, info, view);
}

bool print_attributes(tenlode_node node, const tenlode_info *info, bool without_values,
                      attribute_filter *is_shown)
{
    if (info->attr_count)
        return print_parts("attributes", node, TENLODE_WALK_ATTRS,
                           &(value_view){.without_values = without_values}, is_shown);
    json_begin_object("attributes");
    json_end_object();
    return true;
}

bool print_entry(const tenlode_entry *entry, const char *path, bool without_values)
{
    const tenlode_kind kind = entry->info.kind;
    json_string("path", path);
    json_string("kind", kind_name(kind));
    if (kind == TENLODE_KIND_LINK) {
        json_string("target", entry->target);
        if (entry->target_file)
            json_string("file", entry->target_file);
    }
    if (kind == TENLODE_KIND_LINK || kind == TENLODE_KIND_UNKNOWN)
        return true;
    const bool has_value =
        kind != TENLODE_KIND_TENSOR ||
        print_value(entry->node, &entry->info, &(value_view){.without_values = without_values});
    return print_attributes(entry->node, &entry->info, without_values, NULL) && has_value;
}

typedef struct dump {
    const char *path;
    uint64_t depth;
    bool without_values;
    bool is_whole;
    step_loop steps;
} dump;

static tenlode_status dump_step(dump *d, tenlode_error *err)
{
    tenlode_node top;
    tenlode_walk *walk;
    TRY(look_up(d->steps.file, d->path, NULL, NULL, &top, err));
    TRY(tenlode_walk_open(top, NULL, TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE, &walk, err));
    while (!output_has_failed()) {
        const tenlode_entry *entry;
        const tenlode_status status = tenlode_walk_next(walk, &entry, err);
        if (!entry && status == TENLODE_OK)
            break;
        if (!entry) {
            report_error(err);
            d->is_whole = false;
            continue;
        }
        json_begin_object(NULL);
        if (d->steps.count != 1)
            json_uint("step", d->steps.index);
        d->is_whole &= print_entry(entry, entry->path, d->without_values);
        if (status != TENLODE_OK)
            d->is_whole = print_error(err);
        json_end_object();
        if (entry->info.kind == TENLODE_KIND_GROUP && entry->depth >= d->depth)
            tenlode_walk_skip(walk);
    }
    tenlode_walk_close(walk);
    return TENLODE_OK;
}

static tenlode_status dump_steps(dump *d, tenlode_error *err)
{
    tenlode_error missing = {0};
    bool is_found = false;
    while (!d->steps.is_done && !output_has_failed()) {
        /* A path need not be in every step. */
        const tenlode_status status = dump_step(d, err);
        if (status == TENLODE_ERR_NOT_FOUND)
            missing = *err;
        else
            TRY(status);
        is_found |= status == TENLODE_OK;
        if (steps_next(&d->steps, err) != TENLODE_OK) {
            report_error(err);
            d->is_whole = false;
            break;
        }
    }
    if (!is_found)
        *err = missing;
    return is_found ? TENLODE_OK : missing.status;
}

int dump_file(const arguments *args, uint64_t depth, bool without_values)
{
    tenlode_error err;
    tenlode_file *file;
    if (open_input(args, args->operands[0], &file, &err) != TENLODE_OK)
        return fail(&err);
    dump d = {args->operands[1], depth, without_values, .is_whole = true};
    tenlode_status status = steps_begin(&d.steps, args, file, &err);
    if (status == TENLODE_OK)
        status = dump_steps(&d, &err);
    tenlode_discard(file);
    return status != TENLODE_OK ? fail(&err) : d.is_whole ? EXIT_DONE : EXIT_FLAWED;
}
