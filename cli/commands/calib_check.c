#include "calib_files.h"
#include "json.h"
#include "safe_text.h"
#include "terminal.h"

typedef struct tally {
    bool is_json;
    uint64_t problems;
} tally;

static void print_problem(void *context, const tenlode_calib_problem *problem)
{
    static const char *const fault_names[] = {
        [TENLODE_CALIB_EMPTY] = "empty",
        [TENLODE_CALIB_GAP] = "gap",
        [TENLODE_CALIB_STRAY] = "stray",
        [TENLODE_CALIB_UNREADABLE] = "unreadable",
        [TENLODE_CALIB_DISAGREES] = "disagrees",
        [TENLODE_CALIB_REFUSED] = "refused",
        [TENLODE_CALIB_NAN] = "nan",
        [TENLODE_CALIB_INFINITY] = "infinity",
        [TENLODE_CALIB_MISMATCH] = "mismatch",
    };
    tally *t = context;

    t->problems++;
    if (t->is_json) {
        json_begin_object(NULL);
        json_string("fault", fault_names[problem->fault]);
        json_string("path", problem->path);
        json_string("cause", problem->cause);
        json_uint("count", problem->count);
        json_end_object();
        return;
    }
    printf("%s%s%s: ", style(STYLE_BAD), problem->path, style(STYLE_PLAIN));
    print_safe(problem->cause);
    if (problem->count > 1)
        printf(" (and %" PRIu64 " more like it)", problem->count - 1);
    putchar('\n');
}

static tenlode_status print_summary(tenlode_calib *set, uint64_t problems, tenlode_error *err)
{
    const uint64_t count = tenlode_calib_record_count(set);
    char shape[TENLODE_SHAPE_TEXT_SIZE];
    tenlode_info info;
    tenlode_status status;

    printf("%" PRIu64 "%s record%s", count, tenlode_calib_is_raw(set) ? " raw" : "", plural(count));
    for (uint32_t i = 0; (status = tenlode_calib_describe(set, 0, i, &info, err)) == TENLODE_OK;
         i++)
        printf("%s %s %s", i ? "," : " of", tenlode_dtype_name(info.dtype),
               tenlode_shape_text(info.rank, info.shape, shape));
    if (problems)
        printf(": %s%" PRIu64 " problem%s", style(STYLE_BAD), problems, plural(problems));
    else
        printf(": %sno problems", style(STYLE_GOOD));
    printf("%s\n", style(STYLE_PLAIN));

    /* An input that is missing ends the list, and one that is damaged is among the problems. */
    return status == TENLODE_ERR_MEMORY || status == TENLODE_ERR_IO ? status : TENLODE_OK;
}

/* That is no fault of the set, so it is only a warning. */
static tenlode_status warn_of_open_axes(tenlode_model *model, const char *name, tenlode_error *err)
{
    tenlode_model_subgraph graph;
    tenlode_model_tensor input;
    char shape[TENLODE_SHAPE_TEXT_SIZE];

    TRY(tenlode_model_describe_subgraph(model, 0, &graph, err));
    for (uint32_t i = 0; i < graph.input_count; i++) {
        TRY(tenlode_model_input(model, 0, i, &input, err));
        if (input.unknown_axes)
            report("%s: the input '%s' leaves axis %d open, which ONE's record-minmax refuses; its "
                   "shape is taken as %s",
                   name, input.name, __builtin_ctz(input.unknown_axes),
                   tenlode_shape_text(input.rank, input.shape, shape));
    }
    return TENLODE_OK;
}

static int run(const arguments *args)
{
    tally t = {.is_json = arg_given(args, "json")};
    calib_files files;
    tenlode_error err;

    if (calib_files_open(&files, args, &err) != TENLODE_OK)
        return fail(&err);
    tenlode_status status = tenlode_calib_check(files.set, files.model, print_problem, &t, &err);
    if (status == TENLODE_OK && files.model)
        status = warn_of_open_axes(files.model, arg_text(args, "model"), &err);
    if (status == TENLODE_OK && !t.is_json)
        status = print_summary(files.set, t.problems, &err);
    calib_files_close(&files);
    return status != TENLODE_OK ? fail(&err) : t.problems ? EXIT_FLAWED : EXIT_DONE;
}

const command command_calib_check = {
    .name = "calib check",
    .summary = "find what would stop or spoil a calibration run",
    .operands = "FILE",
    .details = "Reads every record, and finds gaps in the numbering, records that disagree, NaN, "
               "infinities, and types or compression that ONE refuses. A problem that repeats is "
               "told once, with "
               "a count. Any problem makes the exit status 1.",
    .uses = USES_INPUT,
    .options = (const option[]){{"model", OPTION_FILE, "MODEL",
                                 "also compare with the inputs of this .circle or .tflite",
                                 .aliases = "input-model"},
                                {"json", OPTION_FLAG, .help = "one line of JSON for each problem"},
                                {0}},
    .examples = {{"calib check calib.h5 --model model.circle", "Will this set run on this model?"}},
    .run = run,
};
