#include "dump_lines.h"

#include "json.h"
#include "storage_text.h"
#include "terminal.h"
#include "tree_loop.h"

const char *kind_name(tenlode_kind kind)
{
    static const char *const names[] = {
        [TENLODE_KIND_UNKNOWN] = "unknown", [TENLODE_KIND_GROUP] = "group",
        [TENLODE_KIND_TENSOR] = "tensor",   [TENLODE_KIND_TYPE] = "type",
        [TENLODE_KIND_LINK] = "link",       [TENLODE_KIND_ATTR] = "attribute",
    };
    return names[kind];
}

/* Damage to the list itself goes to *listing. */
static bool print_each_attribute(tenlode_node node, const value_view *view,
                                 attribute_filter *is_shown, tenlode_error *listing)
{
    tenlode_error err;
    tenlode_walk *walk;
    bool is_whole = true;
    if (tenlode_walk_open(node, NULL, TENLODE_WALK_ATTRS, &walk, listing) != TENLODE_OK)
        return false;
    for (;;) {
        const tenlode_entry *entry;
        const tenlode_status status = tenlode_walk_next(walk, &entry, &err);
        if (!entry && status == TENLODE_OK)
            break;
        if (!entry) {
            *listing = err;
        } else if (!is_shown || is_shown(entry->name)) {
            json_begin_object(entry->name);
            is_whole &= status == TENLODE_OK ? print_value(entry->node, &entry->info, view)
                                             : print_error(&err);
            json_end_object();
        }
    }
    tenlode_walk_close(walk);
    return is_whole;
}

/* "error" is taken, on a tensor's line, by its values. */
static bool print_error_as(const char *key, const tenlode_error *err)
{
    json_string(key, err->message + err->cause);
    report_error(err);
    return false;
}

bool print_attributes(tenlode_node node, const tenlode_info *info, bool without_values,
                      attribute_filter *is_shown)
{
    tenlode_error listing;
    listing.status = TENLODE_OK;
    json_begin_object("attributes");
    const bool is_whole =
        !info->attr_count ||
        print_each_attribute(node, &(value_view){.without_values = without_values}, is_shown,
                             &listing);
    json_end_object();
    return listing.status == TENLODE_OK ? is_whole : print_error_as("attributes_error", &listing);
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
        print_value(entry->node, &entry->info,
                    &(value_view){.values = entry->values, .without_values = without_values});
    tenlode_error err;
    const bool has_storage = kind != TENLODE_KIND_TENSOR || !without_values ||
                             print_storage_json(entry, &err) == TENLODE_OK ||
                             print_error_as("storage_error", &err);
    return print_attributes(entry->node, &entry->info, without_values, NULL) && has_value &&
           has_storage;
}

static bool print_line(void *without_values, const step_loop *steps, const tenlode_entry *entry,
                       const tenlode_error *damage)
{
    json_begin_object(NULL);
    if (steps->count != 1)
        json_uint("step", steps->index);
    bool is_whole = print_entry(entry, entry->path, *(bool *)without_values);
    if (damage)
        is_whole = print_error(damage);
    json_end_object();
    return is_whole;
}

int dump_file(const arguments *args, uint64_t depth, bool without_values)
{
    return for_each_object(args, depth, without_values ? 0 : TENLODE_WALK_VALUES, print_line,
                           &without_values);
}
