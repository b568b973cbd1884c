#include <math.h>
#include <string.h>

#include "isolate.h"
#include "json.h"
#include "lookup.h"
#include "safe_text.h"
#include "steps.h"
#include "table.h"
#include "tenlode/survey.h"

enum {
    MAX_REASONS = 32,
    OBJECTS_PER_PROGRESS = 256,
    SLOWEST_BYTES_PER_SECOND = 4 << 20, /* a large tensor gets time to match */
    LONGEST_EXTRA_SECONDS = 1 << 20
};

enum { STEPS, DAMAGED = 6, COUNTERS = 8 };

static const char *const counter_names[COUNTERS] = {"steps", "groups",     "tensors", "types",
                                                    "links", "attributes", "damaged", "unreadable"};

/* It holds no pointer to memory of the child process that fills it. */
typedef struct checkup {
    pulse pulse;
    const arguments *args;
    bool is_finished;
    bool has_failed;
    bool was_hindered; /* by the system, which says nothing about the file */
    uint64_t steps;
    uint64_t objects_shown;
    tenlode_check_counts counts;
    uint32_t reason_count;
    struct {
        uint64_t count;
        char text[200];
    } reasons[MAX_REASONS];
    char last_path[256];
} checkup;

/* In the order of `counter_names`. */
static uint64_t counter(const checkup *c, int index)
{
    const tenlode_check_counts *n = &c->counts;
    const uint64_t all[COUNTERS] = {c->steps, n->groups,     n->tensors, n->types,
                                    n->links, n->attributes, n->damaged, n->unreadable};
    return all[index];
}

static uint64_t count_objects(const checkup *c)
{
    return c->counts.groups + c->counts.tensors + c->counts.types + c->counts.links;
}

static void report_problem(void *context, const tenlode_error *err)
{
    checkup *c = context;
    c->was_hindered |= err->status == TENLODE_ERR_MEMORY || err->status == TENLODE_ERR_IO;
    report_error(err);
}

static void note_problem(checkup *c, const tenlode_error *err)
{
    tenlode_check_count(&c->counts, err->status);
    report_problem(c, err);
}

static void allow_for(checkup *c, uint64_t bytes)
{
    pulse_beat(&c->pulse, (unsigned)MIN(bytes / SLOWEST_BYTES_PER_SECOND, LONGEST_EXTRA_SECONDS));
}

static int32_t note_progress(void *context, const tenlode_entry *entry)
{
    checkup *c = context;
    *(char *)mempcpy(c->last_path, entry->path, strnlen(entry->path, sizeof c->last_path - 1)) = 0;
    allow_for(c, MIN(entry->info.count, UINT64_MAX / sizeof(double)) * sizeof(double));
    if (count_objects(c) - c->objects_shown >= OBJECTS_PER_PROGRESS ||
        entry->info.count > UINT16_MAX) {
        c->objects_shown = count_objects(c);
        progress_show("checking", c->objects_shown, 0, "objects");
    }
    return 0;
}

static tenlode_status check_step(checkup *c, tenlode_file *file, tenlode_error *err)
{
    tenlode_node top;
    TRY(look_up(file, c->args->operands[1], NULL, NULL, &top, err));
    /* The check starts by reading ahead, with no sign of progress. */
    tenlode_file_info info;
    tenlode_describe_file(file, &info);
    if (info.format == TENLODE_FORMAT_HDF5)
        allow_for(c, info.size);
    TRY(tenlode_check(top, NULL,
                      &TENLODE_CHECK_OPTIONS(.context = c, .progress = note_progress,
                                             .problem = report_problem, .samples_progress = 1),
                      &c->counts, err));
    c->steps++;
    c->last_path[0] = 0;
    return TENLODE_OK;
}

static tenlode_status check_steps(checkup *c, tenlode_file *file, tenlode_error *err)
{
    tenlode_error missing = {0};
    step_loop steps;
    TRY(steps_begin(&steps, c->args, file, err));
    while (!steps.is_done) {
        /* PATH need not be in every step. */
        const tenlode_status status = check_step(c, file, err);
        if (status == TENLODE_ERR_STALE)
            return status;
        if (status == TENLODE_ERR_NOT_FOUND)
            missing = *err;
        else if (status != TENLODE_OK)
            note_problem(c, err);
        pulse_beat(&c->pulse, steps.is_stream ? (unsigned)ceil(steps.timeout) : 0);
        if (steps_next(&steps, err) != TENLODE_OK) {
            note_problem(c, err);
            break;
        }
    }
    if (c->steps)
        return TENLODE_OK;
    *err = missing;
    return missing.status;
}

static void note_hand_overs(checkup *c, tenlode_file *file)
{
    const char *reason;
    uint64_t count;
    for (uint32_t index = 0; (count = tenlode_hand_overs(file, index, &reason)); index++) {
        const uint32_t slot = (uint32_t)MIN(index, MAX_REASONS - 1);
        c->reasons[slot].count += count;
        snprintf(c->reasons[slot].text, sizeof c->reasons[slot].text, "%s",
                 slot == index ? reason : "other reasons");
        c->reason_count = slot + 1;
    }
}

static void check_file(void *state)
{
    checkup *c = state;
    const char *name = c->args->operands[0];
    tenlode_error err;
    tenlode_file *file;
    /* Opening a stream waits for its writer, and then for its first step. */
    if (tenlode_format_for_name(name) == TENLODE_FORMAT_SST)
        pulse_beat(&c->pulse, (unsigned)ceil(2 * timeout_of(c->args)));
    c->has_failed = open_input(c->args, name, &file, &err) != TENLODE_OK;
    if (!c->has_failed) {
        c->has_failed = check_steps(c, file, &err) != TENLODE_OK;
        note_hand_overs(c, file);
        tenlode_discard(file);
    }
    if (c->has_failed)
        report_error(&err);
    c->is_finished = true;
}

static bool is_sound(const checkup *c)
{
    return !c->counts.damaged && !c->counts.unreadable;
}

static void print_json(const checkup *c)
{
    json_begin_object(NULL);
    json_bool("ok", is_sound(c));
    json_uint("objects", count_objects(c));
    for (int i = 0; i < COUNTERS; i++)
        json_uint(counter_names[i], counter(c, i));
    json_begin_array("hand_overs");
    for (uint32_t i = 0; i < c->reason_count; i++) {
        json_begin_object(NULL);
        json_string("reason", c->reasons[i].text);
        json_uint("count", c->reasons[i].count);
        json_end_object();
    }
    json_end_array();
    json_end_object();
}

static int print_summary(const checkup *c)
{
    progress_clear();
    print_safe(c->args->operands[0]);
    printf(": %s%s%s\n", style(is_sound(c) ? STYLE_GOOD : STYLE_BAD),
           is_sound(c)         ? "ok"
           : c->counts.damaged ? "damaged"
                               : "not all of it can be read",
           style(STYLE_PLAIN));
    table t;
    table_begin(&t, "rl", NULL);
    for (int i = 0; i < COUNTERS; i++) {
        const uint64_t count = counter(c, i);
        if (count <= (i == STEPS))
            continue;
        const int size = (int)strlen(counter_names[i]) - (count == 1 && i < DAMAGED);
        table_printf(&t, STYLE_PLAIN, "  %" PRIu64, count);
        table_printf(&t, i < DAMAGED ? STYLE_PLAIN : STYLE_BAD, "%.*s", size, counter_names[i]);
    }
    for (uint32_t i = 0; i < c->reason_count; i++) {
        table_printf(&t, STYLE_PLAIN, "  %" PRIu64, c->reasons[i].count);
        table_printf(&t, STYLE_WARNING, "handed over to libhdf5: %s", c->reasons[i].text);
    }
    return table_end(&t);
}

static int check_isolated(checkup *c)
{
    tenlode_error err;
    tenlode_status status = run_isolated(check_file, c, sizeof *c, timeout_of(c->args), &err);
    if (status == TENLODE_OK && !c->is_finished)
        status = error_set(&err, TENLODE_ERR_CORRUPT, "reading it ended the process");
    if (status == TENLODE_OK)
        return EXIT_DONE;
    tenlode_error_place(&err, c->args->operands[0], *c->last_path ? c->last_path : NULL);
    report_error(&err);
    c->counts.damaged++;
    return status == TENLODE_ERR_CORRUPT || status == TENLODE_ERR_TIMEOUT ? EXIT_DONE : EXIT_FAILED;
}

static int run(const arguments *args)
{
    checkup c = {.args = args};
    tenlode_format format;
    const bool is_all_our_code = input_options(args).backend == TENLODE_BACKEND_DIRECT &&
                                 tenlode_detect(args->operands[0], &format, NULL) == TENLODE_OK &&
                                 format == TENLODE_FORMAT_HDF5;
    if (is_all_our_code)
        check_file(&c);
    else if (check_isolated(&c) != EXIT_DONE)
        return EXIT_FAILED;
    if (c.has_failed)
        return EXIT_FAILED;
    if (arg_given(args, "json"))
        print_json(&c);
    else if (print_summary(&c) != EXIT_DONE)
        return EXIT_FAILED;
    if (c.was_hindered && !c.counts.damaged)
        return EXIT_FAILED;
    return is_sound(&c) ? EXIT_DONE : EXIT_FLAWED;
}

const command command_check = {
    .name = "check",
    .summary = "read and decode every value, and count what is damaged",
    .operands = "FILE [PATH]",
    .details = "It goes through all steps, names each problem, and says what was handed over to "
               "libhdf5, which is much slower, and why. libhdf5 and ADIOS2 run in a child process: "
               "a crash, or --timeout seconds without progress, counts as damage.",
    .uses = USES_INPUT | USES_STEPS,
    .options = (const option[]){{"json", OPTION_FLAG, .help = "print the counts as JSON"}, {0}},
    .examples = {{"check results.h5", "Exit status 1 if anything cannot be read."},
                 {"check upload.h5 --reader direct", "A file from outside, without libhdf5."}},
    .run = run,
};
