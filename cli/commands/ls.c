#include <stdlib.h>

#include "dump_lines.h"
#include "lookup.h"
#include "steps.h"
#include "storage_text.h"
#include "table.h"
#include "value_text.h"

typedef struct listing {
    table rows; /* name, type, shape, size on disk, remark */
    remark remark;
    char *remark_text; /* the memory of its stream */
    size_t remark_size;
    tenlode_buffer preview;
    uint64_t depth;
    int indent;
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

static void add_type_and_shape(listing *l, const value_stream *value)
{
    char shape[TENLODE_SHAPE_TEXT_SIZE];
    const uint32_t rank = (uint32_t)MIN(value->rank, TENLODE_MAX_RANK);
    table_text(&l->rows, STYLE_PLAIN, value_stream_dtype_name(value));
    table_text(&l->rows, STYLE_PLAIN,
               value->is_null ? "null"
               : rank         ? tenlode_shape_text(rank, value->shape, shape)
                              : "scalar");
}

/* Ends the row with the remark, if there is one; a remark that is not `is_whole` is dropped. */
static void add_remark(listing *l, bool is_whole)
{
    FILE *stream = l->remark.stream;
    if (l->remark.is_begun) {
        if (putc(0, stream) == EOF || fflush(stream) != 0 || ferror(stream))
            l->rows.is_out_of_memory = true;
        else if (is_whole)
            table_text(&l->rows, STYLE_DIM, l->remark_text);
        rewind(stream);
        l->remark.is_begun = false;
    }
    table_end_row(&l->rows);
}

static void add_fields(listing *l, value_stream *value);

static void add_field(void *context, const char *name, value_stream *field,
                      const tenlode_error *why)
{
    listing *l = context;
    if (!field) {
        note_damage(l, why);
        return;
    }
    table_printf(&l->rows, STYLE_DIM, "%*s.%s", l->indent, "", name);
    add_type_and_shape(l, field);
    table_text(&l->rows, STYLE_PLAIN, "");
    remark_on_meaning(&l->remark, field->stored);
    add_remark(l, true);
    add_fields(l, field);
}

static void add_fields(listing *l, value_stream *value)
{
    l->indent += 2;
    if (value_stream_class(value) == TENLODE_CLASS_RECORD)
        value_stream_fields(value, add_field, l);
    l->indent -= 2;
}

static tenlode_status describe_tensor(listing *l, const tenlode_entry *entry,
                                      const value_stream *value, tenlode_error *err)
{
    char size[SIZE_TEXT_SIZE];
    uint64_t stored_bytes;
    remark_on_meaning(&l->remark, value->stored);
    TRY(remark_on_storage(&l->remark, entry, &stored_bytes, err));
    table_text(&l->rows, STYLE_PLAIN, size_text(stored_bytes, size));
    return TENLODE_OK;
}

/* The rest of the row of a tensor or an attribute, and the rows of its fields. */
static void add_value(listing *l, const tenlode_entry *entry)
{
    tenlode_error err;
    value_stream value;
    value_stream_open(&value, entry->node, &entry->info, &(value_view){.without_values = true});
    tenlode_status status = value_stream_describe(&value, &err);
    add_type_and_shape(l, &value);
    const bool is_tensor = entry->info.kind == TENLODE_KIND_TENSOR;
    if (!is_tensor)
        table_text(&l->rows, STYLE_PLAIN, "");
    if (status == TENLODE_OK)
        status = is_tensor ? describe_tensor(l, entry, &value, &err)
                           : preview_value(entry->node, &entry->info, &l->preview, &err);
    if (status != TENLODE_OK)
        note_damage(l, &err);
    else if (!is_tensor && l->preview.size)
        table_text(&l->rows, STYLE_PLAIN, l->preview.bytes);
    add_remark(l, status == TENLODE_OK);
    add_fields(l, &value);
    value_stream_close(&value);
}

static void add_attributes(listing *l, tenlode_node node)
{
    tenlode_error err;
    tenlode_walk *walk;
    if (tenlode_walk_open(node, NULL, TENLODE_WALK_ATTRS, &walk, &err) != TENLODE_OK) {
        note_damage(l, &err);
        return;
    }
    l->indent += 2;
    for (const tenlode_entry *attribute; (attribute = next_entry(l, walk));) {
        table_printf(&l->rows, STYLE_WARNING, "%*s@%s", l->indent, "", attribute->name);
        add_value(l, attribute);
    }
    l->indent -= 2;
    tenlode_walk_close(walk);
}

static void add_object(listing *l, const tenlode_entry *entry)
{
    const tenlode_kind kind = entry->info.kind;
    const text_style look = kind == TENLODE_KIND_GROUP  ? STYLE_GROUP
                            : kind == TENLODE_KIND_LINK ? STYLE_NAME
                                                        : STYLE_PLAIN;
    table_text(&l->rows, look, l->has_paths || !entry->depth ? entry->path : entry->name);
    if (kind == TENLODE_KIND_TENSOR)
        add_value(l, entry);
    else
        table_text(&l->rows, STYLE_DIM, kind_name(kind));
    if (kind == TENLODE_KIND_LINK) {
        table_text(&l->rows, STYLE_PLAIN, "");
        table_text(&l->rows, STYLE_PLAIN, "");
        table_printf(&l->rows, STYLE_PLAIN, "-> %s%s%s",
                     entry->target_file ? entry->target_file : "", entry->target_file ? ":" : "",
                     entry->target ? entry->target : "?");
    }
    if (kind != TENLODE_KIND_TENSOR)
        table_end_row(&l->rows);
    if (l->has_attributes && kind != TENLODE_KIND_LINK && entry->info.attr_count)
        add_attributes(l, entry->node);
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
    table_begin(&l.rows, "lllrl", NULL);
    l.remark.stream = open_memstream(&l.remark_text, &l.remark_size);
    tenlode_status status =
        l.remark.stream ? add_objects(&l, file, args->operands[1], &err) : error_memory(&err);
    const int printed = table_end(&l.rows);
    if (status == TENLODE_OK)
        status = mention_steps(args, file, &err);
    if (l.remark.stream)
        fclose(l.remark.stream);
    free(l.remark_text);
    tenlode_free(l.preview.bytes);
    tenlode_discard(file);
    if (status != TENLODE_OK)
        return fail(&err);
    return printed == EXIT_DONE && !l.is_whole ? EXIT_FLAWED : printed;
}

static const option options[] = {
    {"recursive", OPTION_FLAG, .help = "also list what is in the groups", .letter = 'r'},
    {"attributes", OPTION_FLAG, .help = "add attributes and their first values", .letter = 'a'},
    {"depth", OPTION_COUNT, "N", .help = "go this many levels below PATH"},
    {"json", OPTION_FLAG,
     .help = "print the lines of dump, with storage for values; implies -r and -a"},
    {0},
};

const command command_ls = {
    .name = "ls",
    .summary = "list names, types, shapes and storage",
    .operands = "FILE [PATH]",
    .uses = USES_INPUT | USES_STEPS,
    .options = options,
    .examples = {{"ls model.h5", "What is in the root group."},
                 {"ls -ra model.h5 /model_weights", "All below one group, with attributes."},
                 {"ls run.bp --step 3 --json", "One step, for a script."}},
    .run = run,
};
