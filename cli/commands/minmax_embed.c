#include "files.h"
#include "json.h"
#include "minmax_common.h"

#define GAP_OUTCOME "no_inner_range"

static const struct {
    const char *word;
    text_style look;
} outcomes[] = {
    [TENLODE_MINMAX_MATCHED] = {"set", STYLE_GOOD},
    [TENLODE_MINMAX_NOT_FLOAT] = {"not_float32", STYLE_DIM},
    [TENLODE_MINMAX_NO_RECORD] = {"no_record", STYLE_BAD},
    [TENLODE_MINMAX_NOT_FINITE] = {"not_finite", STYLE_BAD},
    [TENLODE_MINMAX_SURPLUS] = {"surplus", STYLE_WARNING},
    [TENLODE_MINMAX_INVERTED] = {"inverted", STYLE_BAD},
    [TENLODE_MINMAX_OTHER_NAME] = {"other_name", STYLE_BAD},
};

static bool keeps_scale(const tenlode_minmax_match *m)
{
    return m->outcome == TENLODE_MINMAX_MATCHED && m->tensor_flags & TENLODE_MODEL_HAS_SCALE;
}

static void print_gap(const tenlode_minmax_gap *gap)
{
    json_begin_object(NULL);
    json_uint("model", gap->key.model);
    json_uint("subgraph", gap->key.subgraph);
    json_string("kind", "inner");
    json_uint("index", gap->key.index);
    json_uint("runs", 0);
    json_string("outcome", GAP_OUTCOME);
    json_string("name", gap->name);
    json_string("cause", gap->cause);
    json_end_object();
}

static void add_gap_row(table *t, const tenlode_minmax_gap *gap)
{
    table_count(t, gap->key.model);
    table_count(t, gap->key.subgraph);
    table_printf(t, STYLE_NAME, "inside op_%" PRIu32, gap->key.index);
    table_text(t, STYLE_PLAIN, "float32");
    table_count(t, 0);
    table_text(t, STYLE_DIM, "-");
    table_text(t, STYLE_DIM, "-");
    table_text(t, STYLE_BAD, GAP_OUTCOME);
    table_text(t, STYLE_PLAIN, gap->name);
}

static int print_lines(const tenlode_minmax_plan *plan)
{
    for (const tenlode_minmax_match *m = plan->matches; m < plan->matches + plan->match_count;
         m++) {
        json_begin_object(NULL);
        json_key(&m->key);
        json_uint("runs", m->runs);
        if (m->runs) {
            json_float("min", m->min);
            json_float("max", m->max);
        }
        json_string("outcome", outcomes[m->outcome].word);
        if (m->outcome != TENLODE_MINMAX_SURPLUS) {
            json_uint("tensor", m->tensor);
            json_string("name", m->name);
            json_string("type", m->type_name);
        }
        if (m->recorded_name)
            json_string("recorded_name", m->recorded_name);
        if (keeps_scale(m))
            json_bool("keeps_scale", true);
        json_end_object();
    }
    for (uint64_t i = 0; i < plan->gap_count; i++)
        print_gap(&plan->gaps[i]);
    return EXIT_DONE;
}

static int print_table(const tenlode_minmax_plan *plan)
{
    table t;
    table_begin(&t, "rrllrrrll", KEY_HEADINGS "|type|runs|min|max|outcome|name");
    for (const tenlode_minmax_match *m = plan->matches; m < plan->matches + plan->match_count;
         m++) {
        table_key(&t, &m->key);
        table_text(&t, STYLE_PLAIN, m->type_name);
        table_count(&t, m->runs);
        if (m->runs) {
            table_number(&t, TENLODE_F32, &m->min);
            table_number(&t, TENLODE_F32, &m->max);
        } else {
            table_text(&t, STYLE_DIM, "-");
            table_text(&t, STYLE_DIM, "-");
        }
        table_text(&t, outcomes[m->outcome].look, outcomes[m->outcome].word);
        table_text(&t, STYLE_PLAIN, m->name);
    }
    for (uint64_t i = 0; i < plan->gap_count; i++)
        add_gap_row(&t, &plan->gaps[i]);
    return table_end(&t);
}

/* Returns whether there are any. */
static bool report_other_names(const arguments *args, const tenlode_minmax_plan *plan)
{
    const tenlode_minmax_match *first = NULL;
    uint64_t count = 0;
    for (uint64_t i = 0; i < plan->match_count; i++)
        if (plan->matches[i].outcome == TENLODE_MINMAX_OTHER_NAME && !count++)
            first = &plan->matches[i];
    if (!first)
        return false;
    char key[TENLODE_MINMAX_KEY_TEXT_SIZE];
    report("%s: %s: recorded as '%s', but in %s it is '%s'", args->operands[1],
           tenlode_minmax_key_text(&first->key, key), first->recorded_name, args->operands[0],
           first->name);
    report("%s: the ranges are of another model: %" PRIu64 " tensor%s had another name "
           "(if only the names have changed, give --ignore-names)",
           args->operands[1], count, plural(count));
    return true;
}

/* What the model itself has that a quantizer will stumble over. */
static void report_model(const char *model, const tenlode_minmax_plan *plan)
{
    char key[TENLODE_MINMAX_KEY_TEXT_SIZE];
    uint64_t scaled = 0;
    for (const tenlode_minmax_match *m = plan->matches; m < plan->matches + plan->match_count; m++)
        if (keeps_scale(m) && scaled++ < MOST_NAMED)
            report("%s: %s: the float tensor '%s' keeps an old scale, which a quantizer may "
                   "refuse, or take instead of the new range",
                   model, tenlode_minmax_key_text(&m->key, key), m->name);
    if (scaled > MOST_NAMED)
        report("%s: %" PRIu64 " float tensors in all keep an old scale", model, scaled);
    for (uint64_t i = 0; i < MIN(plan->gap_count, MOST_NAMED); i++)
        report("%s: %s: %s", model, tenlode_minmax_key_text(&plan->gaps[i].key, key),
               plan->gaps[i].cause);
    if (plan->gap_count > MOST_NAMED)
        report("%s: %" PRIu64 " ops in all lack ranges inside them", model, plan->gap_count);
}

/* Returns whether every float tensor has a range. */
static bool report_records(const arguments *args, const tenlode_minmax_plan *plan)
{
    const char *model = args->operands[0];
    const char *file = args->operands[1];
    uint64_t surplus = 0;
    uint64_t unneeded = 0;
    bool is_complete = true;
    for (const tenlode_minmax_match *m = plan->matches; m < plan->matches + plan->match_count;
         m++) {
        char key[TENLODE_MINMAX_KEY_TEXT_SIZE];
        tenlode_minmax_key_text(&m->key, key);
        if (m->outcome == TENLODE_MINMAX_NO_RECORD)
            report("%s: %s: no record for the float tensor '%s'", file, key, m->name);
        else if (m->outcome == TENLODE_MINMAX_NOT_FINITE)
            report("%s: %s: the range of '%s' is not finite (%g to %g), and is left out", file, key,
                   m->name, (double)m->min, (double)m->max);
        else if (m->outcome == TENLODE_MINMAX_INVERTED)
            report(
                "%s: %s: the range of '%s' has its min above its max (%g to %g), and is left out",
                file, key, m->name, (double)m->min, (double)m->max);
        else if (m->outcome == TENLODE_MINMAX_SURPLUS && surplus++ < MOST_NAMED)
            report("%s: %s: a surplus record: %s has no such tensor", file, key, model);
        unneeded += m->outcome == TENLODE_MINMAX_NOT_FLOAT && m->runs;
        is_complete &= outcomes[m->outcome].look != STYLE_BAD;
    }
    /* No recorder takes such a tensor, so these records are surplus too. */
    if (unneeded)
        report("%s: has records of %" PRIu64 " tensor%s that %s does not have as float32: is it "
               "from another model?",
               file, unneeded, plural(unneeded), model);
    if (surplus)
        report("%s: %" PRIu64 " surplus record%s in all: is it from another model?", file, surplus,
               plural(surplus));
    return is_complete;
}

static tenlode_status save(const arguments *args, tenlode_model *model,
                           const tenlode_minmax_plan *plan, tenlode_error *err)
{
    const tenlode_open_options options = output_options(args);
    const char *name = arg_text(args, "output");
    return hint_for_output(tenlode_model_save(model, plan->ranges, plan->range_count, name,
                                              output_mode(args), &options, err),
                           err);
}

static int carry_out(const arguments *args, tenlode_model *model, const tenlode_minmax_plan *plan)
{
    const bool is_dry = arg_given(args, "dry-run");
    if (report_other_names(args, plan) && !is_dry)
        return EXIT_FAILED;
    const bool is_complete = report_records(args, plan) && plan->gap_count == 0;
    report_model(args->operands[0], plan);
    tenlode_error err;
    if (!is_dry && save(args, model, plan, &err) != TENLODE_OK)
        return fail(&err);

    int status = EXIT_DONE;
    if (arg_given(args, "json"))
        status = print_lines(plan);
    else if (is_dry)
        status = print_table(plan);
    else
        printf("%" PRIu64 " range%s set\n", plan->range_count, plural(plan->range_count));
    return status == EXIT_DONE && !is_complete ? EXIT_FLAWED : status;
}

static int run(const arguments *args)
{
    if (!arg_given(args, "output") && !arg_given(args, "dry-run"))
        return fail_usage(args, "give -o OUT, or --dry-run");
    tenlode_model *model = NULL;
    tenlode_error err;
    if (tenlode_model_open(args->operands[0], &model, &err) != TENLODE_OK)
        return fail(&err);

    const tenlode_minmax_rule rule = chosen_rule(args);
    const uint32_t model_index = (uint32_t)arg_count(args, "model-index", 0);
    tenlode_minmax *set = NULL;
    tenlode_minmax_plan *plan = NULL;
    int status = load_minmax(args, args->operands[1], &set);
    if (status == EXIT_DONE)
        status =
            tenlode_minmax_plan_model(set, &rule, model, model_index, &plan, &err) == TENLODE_OK
                ? carry_out(args, model, plan)
                : fail(&err);
    tenlode_free(plan);
    tenlode_minmax_free(set);
    tenlode_model_close(model);
    return status;
}

const command command_minmax_embed = {
    .name = "minmax embed",
    .summary = "write the ranges into a copy of a .circle or .tflite model",
    .operands = "MODEL FILE",
    .details =
        "Sets min and max of every float32 input and op output, in every subgraph, and "
        "changes nothing else. A float32 tensor with no record, or with a range that is "
        "inverted or not finite, is named and left as it was, and makes the exit status 1. "
        "So does an op, such as a fused LSTM, whose state or intermediates have no ranges. A "
        "record of something that the model lacks is a warning, and so is a float tensor that "
        "keeps an old scale.\n"
        "If FILE has names and they are not the model's, nothing is written.",
    .uses = USES_INPUT | USES_FORCE,
    .options =
        (const option[]){
            {"output", OPTION_FILE, "OUT", .help = "the model to write", .letter = 'o'},
            {"dry-run", OPTION_FLAG, .help = "print the table of tensors, and write nothing"},
            {"json", OPTION_FLAG, .help = "print that table as JSON Lines"},
            {"model-index", OPTION_COUNT, "M", "take the records of model_M (default: 0)",
             .most = UINT32_MAX},
            IGNORE_NAMES_OPTION,
            {0}},
    .shared_options = range_options,
    .examples = {{"minmax embed net.circle minmax.bin -o ranged.circle", "Percentiles 1 and 99."},
                 {"minmax embed net.tflite minmax.h5 --dry-run",
                  "See what each tensor would get."}},
    .run = run,
};
