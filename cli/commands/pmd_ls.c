#include <stdlib.h>
#include <string.h>

#include "json.h"
#include "pmd_input.h"
#include "table.h"

static const char *store_name(const tenlode_pmd_info *info)
{
    return info->format == TENLODE_FORMAT_BP4   ? "bp4"
           : info->format == TENLODE_FORMAT_BP5 ? "bp5"
           : info->format == TENLODE_FORMAT_SST ? "sst"
                                                : "hdf5";
}

/* NULL for HDF5. */
static const char *layout_name(const tenlode_pmd_info *info)
{
    return info->attr_layout == TENLODE_ATTRS_VARIABLES ? "variables"
           : info->attr_layout == TENLODE_ATTRS_NATIVE  ? "native"
                                                        : NULL;
}

static void print_series(const pmd_input *in)
{
    const char *layout = layout_name(&in->info);

    if (!arg_given(in->args, "json")) {
        printf("%s%s-based openPMD series%s in %s%s%s%s\n", style(STYLE_BOLD),
               pmd_encoding_word(in->info.encoding), style(STYLE_PLAIN), store_name(&in->info),
               layout ? ", " : "", layout ? layout : "", layout ? " layout" : "");
        return;
    }
    json_begin_object(NULL);
    json_null("iteration");
    json_string("encoding", pmd_encoding_word(in->info.encoding));
    json_string("format", store_name(&in->info));
    json_string("layout", layout);
    json_end_object();
}

/* ---- The components of one iteration ---- */

#define DIMENSION_TEXT_SIZE (TENLODE_PMD_DIMENSIONS * 24)

/* As in " m kg s^-3 A^-1". */
static const char *dimension_text(const double *powers, char text[DIMENSION_TEXT_SIZE])
{
    static const char *const units[TENLODE_PMD_DIMENSIONS] = {"m", "kg",  "s", "A",
                                                              "K", "mol", "cd"};
    int size = 0;

    text[0] = '\0';
    for (size_t i = 0; i < TENLODE_PMD_DIMENSIONS; i++) {
        const size_t room = (size_t)(DIMENSION_TEXT_SIZE - size);
        if (powers[i] == 1)
            size += snprintf(text + size, room, " %s", units[i]);
        else if (powers[i] != 0)
            size += snprintf(text + size, room, " %s^%g", units[i], powers[i]);
    }
    return text;
}

static void add_component(table *rows, const char *path, const tenlode_pmd_component *component)
{
    char shape[TENLODE_SHAPE_TEXT_SIZE];
    char dimension[DIMENSION_TEXT_SIZE];

    table_text(rows, STYLE_NAME, path);
    table_text(rows, STYLE_PLAIN, tenlode_dtype_name(component->dtype));
    table_printf(rows, STYLE_PLAIN, "%s%s",
                 tenlode_shape_text(component->rank, component->shape, shape),
                 component->is_constant ? " constant" : "");
    table_printf(rows, STYLE_PLAIN, "%g%s", component->unit_si,
                 dimension_text(component->unit_dimension, dimension));
}

/* Adds the components that lie at most `depth` levels below `path`. */
static tenlode_status add_components(pmd_input *in, table *rows, const char *path, unsigned depth,
                                     tenlode_error *err)
{
    tenlode_texts *names = NULL;
    tenlode_status status = TENLODE_OK;

    TRY(tenlode_pmd_list(in->series, path, &names, err));
    for (uint64_t i = 0; i < names->count && status == TENLODE_OK; i++) {
        tenlode_pmd_component component;
        char *below = NULL;
        if (asprintf(&below, "%s/%s", path, names->items[i].bytes) < 0) {
            status = error_memory(err);
            break;
        }
        status = tenlode_pmd_describe(in->series, below, &component, err);
        if (status == TENLODE_OK)
            add_component(rows, below, &component);
        else if (status == TENLODE_ERR_TYPE)
            status = depth > 1 ? add_components(in, rows, below, depth - 1, err) : TENLODE_OK;
        free(below);
    }
    tenlode_free(names);
    return status;
}

/* `stored` is the series' path for the group that every series calls `usual`. */
static tenlode_status add_records(pmd_input *in, table *rows, const char *stored, const char *usual,
                                  unsigned depth, tenlode_error *err)
{
    return *stored ? add_components(in, rows, strcmp(stored, ".") == 0 ? usual : stored, depth, err)
                   : TENLODE_OK;
}

static tenlode_status print_components(pmd_input *in, tenlode_error *err)
{
    table rows;

    printf("\nIteration %" PRIu64 ":\n", in->iteration.index);
    table_begin(&rows, "llll", "component|dtype|shape|unit");
    tenlode_status status = add_records(in, &rows, in->info.meshes_path, "meshes", 2, err);
    if (status == TENLODE_OK)
        status = add_records(in, &rows, in->info.particles_path, "particles", 4, err);
    in->is_whole &= table_end(&rows) == EXIT_DONE;
    putchar('\n');
    return status;
}

/* ---- One row for each iteration ---- */

static void print_names(const char *key, const tenlode_texts *names)
{
    json_begin_array(key);
    json_elements(TENLODE_STRING, names->items, names->count);
    json_end_array();
}

static void add_names(table *rows, const tenlode_texts *names)
{
    char *list = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&list, &size);

    for (uint64_t i = 0; stream && i < names->count; i++)
        fprintf(stream, "%s%s", i ? " " : "", names->items[i].bytes);
    rows->is_out_of_memory |= !stream || (ferror(stream) | fclose(stream)) != 0;
    table_text(rows, STYLE_NAME, list && size ? list : "-");
    free(list);
}

static void print_row(const tenlode_pmd_iteration *it, const tenlode_texts *meshes,
                      const tenlode_texts *species, table *rows)
{
    if (rows) {
        table_printf(rows, STYLE_PLAIN, "%" PRIu64, it->index);
        table_number(rows, TENLODE_F64, &it->time);
        table_number(rows, TENLODE_F64, &it->dt);
        table_printf(rows, STYLE_PLAIN, "%g s", it->time_unit_si);
        add_names(rows, meshes);
        add_names(rows, species);
        return;
    }
    json_begin_object(NULL);
    json_uint("iteration", it->index);
    json_double("time", it->time);
    json_double("dt", it->dt);
    json_double("timeUnitSI", it->time_unit_si);
    print_names("meshes", meshes);
    print_names("particles", species);
    json_end_object();
}

/* `rows` is NULL for JSON. */
static tenlode_status print_iteration(pmd_input *in, table *rows, tenlode_error *err)
{
    tenlode_texts *meshes = NULL;
    tenlode_texts *species = NULL;

    TRY(tenlode_pmd_list(in->series, "meshes", &meshes, err));
    const tenlode_status status = tenlode_pmd_list(in->series, "particles", &species, err);
    if (status == TENLODE_OK)
        print_row(&in->iteration, meshes, species, rows);
    tenlode_free(meshes);
    tenlode_free(species);
    return status;
}

static int run(const arguments *args)
{
    const bool is_json = arg_given(args, "json");
    pmd_input in;
    table rows;
    tenlode_error err;

    if (!pmd_input_open(&in, args))
        return EXIT_FAILED;
    bool has_iteration = pmd_input_next(&in);
    if (pmd_input_has_content(&in))
        print_series(&in);
    if (!has_iteration)
        return pmd_input_close(&in);
    if (!is_json) {
        pmd_input_note(&in, print_components(&in, &err), &err);
        table_begin(&rows, "rrrrll", "iteration|time|dt|unit|meshes|species");
    }
    for (; has_iteration; has_iteration = pmd_input_next(&in))
        pmd_input_note(&in, print_iteration(&in, is_json ? NULL : &rows, &err), &err);
    const int printed = is_json ? EXIT_DONE : table_end(&rows);
    const int status = pmd_input_close(&in);
    return printed == EXIT_DONE ? status : printed;
}

const command command_pmd_ls = {
    .name = "pmd ls",
    .summary = "list the iterations and records of an openPMD series",
    .operands = "SERIES",
    .details = "Shows the components of the first iteration, then a row for each iteration. SERIES "
               "may be a %T pattern or a stream. Of a damaged or unfinished series it lists the "
               "complete iterations, says what is wrong and exits with 1.",
    .uses = USES_INPUT | USES_STEPS,
    .options = (const option[]){{"json", OPTION_FLAG,
                                 .help = "a line for the series, then one for each iteration"},
                                {0}},
    .shared_options = pmd_input_options,
    .examples = {{"pmd ls 'out/data_%06T.h5'", "A series with a file for each iteration."},
                 {"pmd ls run.bp --iteration 200", "The components of one iteration."}},
    .run = run,
};
