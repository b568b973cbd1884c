#include "base/slice.h"
#include "dump_lines.h"
#include "files.h"
#include "lookup.h"
#include "table.h"
#include "value_text.h"

typedef struct listing {
    table rows; /* name, type, shape, remark */
    buffer remark;
    uint64_t depth;
    bool has_paths;
    bool has_attributes;
    bool is_whole;
} listing;

static void note_damage(listing *l, const tenlode_error *err)
{
    report_error(err);
    l->is_whole = false;
}

/* The next entry that could be read, or NULL at the end. */
static const tenlode_entry *next_entry(listing *l, tenlode_walk *walk)
{
    tenlode_error err;
    const tenlode_entry *entry;
    while (tenlode_walk_next(walk, &entry, &err) != TENLODE_OK)
        note_damage(l, &err);
    return entry;
}

static void add_type_and_shape(listing *l, const tenlode_info *info)
{
    char shape[SHAPE_TEXT_SIZE];
    table_text(&l->rows, STYLE_PLAIN, tenlode_dtype_name(info->dtype));
    table_text(&l->rows, STYLE_PLAIN,
               info->is_null ? "null"
               : info->rank  ? shape_text(info->rank, info->shape, shape)
                             : "scalar");
}

static void add_storage(listing *l, const tenlode_info *info)
{
    char chunk[SHAPE_TEXT_SIZE];
    char deflate[24] = "";
    const bool is_chunked = info->layout == TENLODE_LAYOUT_CHUNKED;
    const bool is_big =
        info->byte_order == TENLODE_BIG_ENDIAN && tenlode_dtype_size(info->dtype) > 1;
    if (info->filters & TENLODE_FILTER_DEFLATE)
        snprintf(deflate, sizeof deflate, ", deflate %" PRIu32, info->deflate_level);
    char text[2 * SHAPE_TEXT_SIZE] = ", ";
    if (is_big || info->layout >= TENLODE_LAYOUT_CHUNKED || info->filters)
        snprintf(text, sizeof text, "%s%s%s%s%s%s%s%s", is_big ? ", big-endian" : "",
                 info->layout == TENLODE_LAYOUT_VIRTUAL ? ", virtual" : "",
                 is_chunked ? ", chunks " : "",
                 is_chunked ? shape_text(info->rank, info->chunk, chunk) : "",
                 info->filters & TENLODE_FILTER_SHUFFLE ? ", shuffle" : "", deflate,
                 info->filters & TENLODE_FILTER_OTHER ? ", filtered" : "",
                 info->filters & TENLODE_FILTER_FLETCHER32 ? ", fletcher32" : "");
    table_text(&l->rows, STYLE_DIM, text + 2);
}

static void add_preview(listing *l, const tenlode_entry *attribute)
{
    tenlode_error err;
    if (attribute->info.dtype > TENLODE_STRING)
        return;
    if (preview_value(attribute->node, &attribute->info, &l->remark, &err) == TENLODE_OK)
        table_text(&l->rows, STYLE_PLAIN, (const char *)l->remark.bytes);
    else
        note_damage(l, &err);
}

/* A row for each attribute or field, as `flags` says. */
static void add_parts(listing *l, tenlode_node node, uint32_t flags, int indent)
{
    tenlode_error err;
    tenlode_walk *walk;
    if (tenlode_walk_open(node, NULL, flags, &walk, &err) != TENLODE_OK) {
        note_damage(l, &err);
        return;
    }
    const bool are_attributes = flags == TENLODE_WALK_ATTRS;
    for (const tenlode_entry *part; (part = next_entry(l, walk));) {
        table_printf(&l->rows, are_attributes ? STYLE_WARNING : STYLE_DIM, "%*s%c%s", indent, "",
                     are_attributes ? '@' : '.', part->name);
        add_type_and_shape(l, &part->info);
        if (are_attributes)
            add_preview(l, part);
        table_end_row(&l->rows);
        if (part->info.dtype == TENLODE_RECORD)
            add_parts(l, part->node, TENLODE_WALK_FIELDS, indent + 2);
    }
    tenlode_walk_close(walk);
}

static void add_object(listing *l, const tenlode_entry *entry)
{
    const tenlode_kind kind = entry->info.kind;
    const text_style look = kind == TENLODE_KIND_GROUP  ? STYLE_GROUP
                            : kind == TENLODE_KIND_LINK ? STYLE_NAME
                                                        : STYLE_PLAIN;
    table_text(&l->rows, look, l->has_paths || !entry->depth ? entry->path : entry->name);
    if (kind == TENLODE_KIND_TENSOR) {
        add_type_and_shape(l, &entry->info);
        add_storage(l, &entry->info);
    } else {
        table_text(&l->rows, STYLE_DIM, kind_name(kind));
    }
    if (kind == TENLODE_KIND_LINK) {
        table_text(&l->rows, STYLE_PLAIN, "");
        table_printf(&l->rows, STYLE_PLAIN, "-> %s%s%s",
                     entry->target_file ? entry->target_file : "", entry->target_file ? ":" : "",
                     entry->target ? entry->target : "?");
    }
    table_end_row(&l->rows);
    if (kind == TENLODE_KIND_TENSOR && entry->info.dtype == TENLODE_RECORD)
        add_parts(l, entry->node, TENLODE_WALK_FIELDS, 2);
    if (l->has_attributes && kind != TENLODE_KIND_LINK && entry->info.attr_count)
        add_parts(l, entry->node, TENLODE_WALK_ATTRS, 2);
}

static tenlode_status add_objects(listing *l, tenlode_file *file, const char *path,
                                  tenlode_error *err)
{
    tenlode_node top;
    tenlode_walk *walk;
    TRY(look_up(file, path, NULL, NULL, &top, err));
    TRY(tenlode_walk_open(top, NULL, TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE, &walk, err));
    for (const tenlode_entry *entry; !output_has_failed() && (entry = next_entry(l, walk));) {
        const bool is_group = entry->info.kind == TENLODE_KIND_GROUP;
        if (entry->depth || !is_group || !l->depth || (l->has_attributes && entry->info.attr_count))
            add_object(l, entry);
        if (is_group && entry->depth >= l->depth)
            tenlode_walk_skip(walk);
    }
    tenlode_walk_close(walk);
    return TENLODE_OK;
}

static tenlode_status mention_steps(const arguments *args, tenlode_file *file, tenlode_error *err)
{
    step_loop steps;
    TRY(steps_begin(&steps, args, file, err));
    if (steps.count > 1)
        printf("%sThe first of %" PRIu64 " steps; --step N shows another.%s\n", style(STYLE_DIM),
               steps.count, style(STYLE_PLAIN));
    return TENLODE_OK;
}

static int run(const arguments *args)
{
    const bool is_json = arg_given(args, "json");
    const uint64_t depth =
        arg_count(args, "depth", is_json || arg_given(args, "recursive") ? UINT64_MAX : 1);
    if (is_json)
        return dump_file(args, depth, true);

    tenlode_error err;
    tenlode_file *file;
    if (open_input(args, args->operands[0], &file, &err) != TENLODE_OK)
        return fail(&err);
    listing l = {.depth = depth,
                 .has_paths = depth > 1,
                 .has_attributes = arg_given(args, "attributes"),
                 .is_whole = true};
    table_begin(&l.rows, "llll", NULL);
    tenlode_status status = add_objects(&l, file, args->operands[1], &err);
    const int printed = table_end(&l.rows);
    if (status == TENLODE_OK)
        status = mention_steps(args, file, &err);
    buffer_free(&l.remark);
    tenlode_discard(file);
    if (status != TENLODE_OK)
        return fail(&err);
    return printed == EXIT_DONE && !l.is_whole ? EXIT_FLAWED : printed;
}

static const option options[] = {
    {"recursive", OPTION_FLAG, .help = "also list what is in the groups", .letter = 'r'},
    {"attributes", OPTION_FLAG, .help = "add attributes and their first values", .letter = 'a'},
    {"depth", OPTION_COUNT, "N", .help = "go this many levels below PATH"},
    {"json", OPTION_FLAG, .help = "print the lines of dump, without values; implies -r and -a"},
    {0},
};

const command command_ls = {
    .name = "ls",
    .summary = "list names, types and shapes",
    .operands = "FILE [PATH]",
    .uses = USES_INPUT | USES_STEPS,
    .options = options,
    .examples = {{"ls model.h5", "What is in the root group."},
                 {"ls -ra model.h5 /model_weights", "All below one group, with attributes."},
                 {"ls run.bp --step 3 --json", "One step, for a script."}},
    .run = run,
};
