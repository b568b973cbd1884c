#include <stdlib.h>
#include <string.h>

#include "dump_lines.h"
#include "json.h"
#include "pmd_input.h"
#include "terminal.h"

static bool shows_on_series(const char *name)
{
    return !tenlode_pmd_is_marker(TENLODE_PMD_ROLE_SERIES, name);
}

static bool shows_on_iteration(const char *name)
{
    return !tenlode_pmd_is_marker(TENLODE_PMD_ROLE_ITERATION, name);
}

static bool shows_on_component(const char *name)
{
    return !tenlode_pmd_is_marker(TENLODE_PMD_ROLE_COMPONENT, name);
}

static tenlode_status print_series(pmd_input *in, tenlode_error *err)
{
    tenlode_node root;
    tenlode_info info;

    TRY(tenlode_pmd_find(in->series, "/", &root, err));
    TRY(tenlode_describe(root, NULL, &info, err));
    json_begin_object(NULL);
    json_null("iteration");
    json_string("path", "/");
    json_string("kind", "group");
    in->is_whole &= print_attributes(root, &info, false, shows_on_series);
    json_end_object();
    return TENLODE_OK;
}

static bool print_constant(tenlode_node group, const tenlode_pmd_component *constant)
{
    long double number[2];
    tenlode_texts *texts = NULL;
    tenlode_error err;

    json_bool("constant", true);
    print_type_and_shape(constant->dtype, constant->rank, constant->shape);
    if ((constant->dtype == TENLODE_STRING
             ? tenlode_read_attr_texts(group, NULL, "value", NULL, &texts, &err)
             : tenlode_read_attr(group, NULL, "value", constant->dtype, number, 1, NULL, &err)) !=
        TENLODE_OK)
        return print_error(&err);
    json_begin_array("values");
    for (uint64_t i = 0; i < constant->count && !output_has_failed(); i++)
        json_element(NULL, constant->dtype, texts ? (const void *)texts->items : number);
    json_end_array();
    tenlode_free(texts);
    return true;
}

/* The members of a group's or tensor's line. `literal` is "./" and its path. */
static bool print_object(pmd_input *in, const tenlode_entry *entry, const char *literal,
                         tenlode_pmd_role role)
{
    const bool is_data = role == TENLODE_PMD_ROLE_RECORD || role == TENLODE_PMD_ROLE_COMPONENT;
    const bool is_tensor = entry->info.kind == TENLODE_KIND_TENSOR;
    tenlode_pmd_component constant = {0};
    tenlode_status status = TENLODE_OK;
    tenlode_node value;
    tenlode_error err;
    bool is_whole = true;

    if (!is_tensor && is_data) {
        status = tenlode_find_attr(entry->node, NULL, "value", &value, &err);
        if (status == TENLODE_OK)
            status = tenlode_pmd_describe(in->series, literal, &constant, &err);
        else if (status == TENLODE_ERR_NOT_FOUND)
            status = TENLODE_OK;
    }
    const bool has_values = is_tensor || (constant.is_constant && status == TENLODE_OK);
    json_string("path", literal + 2);
    json_string("kind", has_values ? "tensor" : "group");
    if (is_tensor)
        is_whole = print_value(entry->node, &entry->info, &(value_view){0});
    else if (has_values)
        is_whole = print_constant(entry->node, &constant);
    else if (status != TENLODE_OK)
        is_whole = print_error(&err);
    attribute_filter *const is_shown = role == TENLODE_PMD_ROLE_ITERATION ? shows_on_iteration
                                       : has_values && is_data            ? shows_on_component
                                                                          : NULL;
    return print_attributes(entry->node, &entry->info, false, is_shown) && is_whole;
}

/* `damage` is why the entry could not be read, or NULL. */
static void print_line(pmd_input *in, const tenlode_entry *entry, const char *literal,
                       const tenlode_error *damage)
{
    const char *path = literal + 2;
    const tenlode_pmd_role role = tenlode_pmd_role_of(in->series, path);
    const tenlode_kind kind = entry->info.kind;

    /* Some layouts have these two groups even when they are empty, and some do not. */
    if (role == TENLODE_PMD_ROLE_CONTAINER && kind == TENLODE_KIND_GROUP &&
        entry->info.attr_count == 0)
        return;
    json_begin_object(NULL);
    json_uint("iteration", in->iteration.index);
    in->is_whole &= kind == TENLODE_KIND_GROUP || kind == TENLODE_KIND_TENSOR
                        ? print_object(in, entry, literal, role)
                        : print_entry(entry, path, false);
    if (damage)
        in->is_whole = print_error(damage);
    json_end_object();
}

static tenlode_status print_iteration(pmd_input *in, tenlode_error *err)
{
    tenlode_walk *walk = NULL;
    size_t prefix_size = 0;
    bool has_memory = true;

    TRY(tenlode_walk_open(in->iteration.node, NULL, TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE,
                          &walk, err));
    while (has_memory && !output_has_failed()) {
        const tenlode_entry *entry = NULL;
        const bool is_damaged = tenlode_walk_next(walk, &entry, err) != TENLODE_OK;
        if (!entry && !is_damaged)
            break;
        if (!entry) {
            report_error(err);
            in->is_whole = false;
            continue;
        }
        if (entry->depth == 0)
            prefix_size = entry->path[1] ? strlen(entry->path) + 1 : 1;
        char *literal = NULL;
        has_memory = asprintf(&literal, "./%s", entry->depth ? entry->path + prefix_size : "") >= 0;
        if (has_memory) {
            print_line(in, entry, literal, is_damaged ? err : NULL);
            free(literal);
        }
    }
    tenlode_walk_close(walk);
    return has_memory ? TENLODE_OK : error_memory(err);
}

static int run(const arguments *args)
{
    pmd_input in;
    tenlode_error err;

    if (!pmd_input_open(&in, args))
        return EXIT_FAILED;
    bool has_iteration = pmd_input_next(&in);
    if (pmd_input_has_content(&in))
        pmd_input_note(&in, print_series(&in, &err), &err);
    for (; has_iteration; has_iteration = pmd_input_next(&in))
        pmd_input_note(&in, print_iteration(&in, &err), &err);
    return pmd_input_close(&in);
}

const command command_pmd_dump = {
    .name = "pmd dump",
    .summary = "print an openPMD series as JSON Lines, the same from every layout",
    .operands = "SERIES",
    .details = "The lines are those of 'dump', with the key \"iteration\" and paths that start at "
               "the iteration. The first has the series' attributes. A constant component is a "
               "tensor with \"constant\": true. SERIES may be a %T pattern or a stream.",
    .uses = USES_INPUT | USES_STEPS,
    .shared_options = pmd_input_options,
    .examples = {{"pmd dump 'out/data_%T.h5' --iteration 200", "One iteration of a set of files."}},
    .run = run,
};
