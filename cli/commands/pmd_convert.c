#include "files.h"
#include "pmd_input.h"
#include "terminal.h"

typedef struct conversion {
    pmd_input in;
    tenlode_pmd_series *to;
    uint64_t copied;
} conversion;

static int32_t skip(void *context, const tenlode_error *why)
{
    conversion *c = context;

    report_error(why);
    c->in.is_whole = false;
    return 1;
}

static void note(void *context, const tenlode_error *what)
{
    conversion *c = context;

    report_error(what);
    c->in.is_whole &= what->status == TENLODE_OK;
}

static int32_t progress(void *context, uint64_t objects, uint64_t bytes)
{
    const conversion *c = context;

    (void)objects;
    (void)bytes;
    progress_show("converting", c->copied, 0, "iterations");
    return is_interrupted();
}

/* What comes from a stream cannot be had again, so each iteration is committed as it comes. */
static tenlode_status open_target(conversion *c, tenlode_error *err)
{
    const arguments *args = c->in.args;
    const tenlode_open_options open = output_options(args);
    const tenlode_pmd_options options =
        TENLODE_PMD_OPTIONS(.flags = c->in.info.is_stream ? 0 : TENLODE_PMD_ONE_COMMIT,
                            .open = &open,
                            .encoding =
                                (tenlode_pmd_encoding)(arg_choice(args, "encoding", -1) + 1));

    const tenlode_status status =
        tenlode_pmd_open(args->operands[1], output_mode(args), &options, &c->to, err);
    return hint_for_output(status, err);
}

/* Whether a failure lies with one iteration of the input, so that the others are worth trying. */
static bool is_damage(tenlode_status status)
{
    return status == TENLODE_ERR_CORRUPT || status == TENLODE_ERR_FORMAT ||
           status == TENLODE_ERR_LIMIT || status == TENLODE_ERR_OUTSIDE ||
           status == TENLODE_ERR_NOT_FOUND;
}

static tenlode_status copy_iterations(conversion *c, tenlode_error *err)
{
    const tenlode_write_options compression = compression_options(c->in.args);
    tenlode_pmd_info target;
    const tenlode_copy_options options =
        TENLODE_COPY_OPTIONS(.flags = compression.flags, .deflate = compression.deflate,
                             .codec = compression.codec, .filter = compression.filter, .context = c,
                             .skip = skip, .note = note, .progress = progress);

    tenlode_pmd_describe_series(c->to, &target);
    if (c->in.count == 0 && target.encoding == TENLODE_PMD_FILE_BASED)
        return error_set(err, TENLODE_ERR_NOT_FOUND,
                         "%s: it has no iteration, so a file-based series would have no file",
                         c->in.args->operands[0]);
    do {
        const tenlode_status status = tenlode_pmd_copy(c->in.series, c->to, &options, err);
        if (status != TENLODE_OK && !is_damage(status))
            return status;
        if (status != TENLODE_OK) {
            report("%s (iteration %" PRIu64 " is left out)", err->message, c->in.iteration.index);
            c->in.is_whole = false;
        }
        c->copied += status == TENLODE_OK;
    } while (pmd_input_next(&c->in));
    if (is_interrupted())
        return error_set(err, TENLODE_ERR_CANCELLED, "%s: interrupted", c->in.args->operands[1]);
    if (c->copied == 0)
        return error_set(err, TENLODE_ERR_CORRUPT, "%s: no iteration could be read",
                         c->in.args->operands[0]);
    return TENLODE_OK;
}

/* --force replaces the files of a pattern one by one, and any others would pass as part of it. */
static void mention_older_files(conversion *c)
{
    const char *name = c->in.args->operands[1];
    tenlode_texts *files = NULL;

    if (tenlode_pmd_files(name, &files, NULL) == TENLODE_OK && files->count > c->copied) {
        const uint64_t count = files->count - c->copied;
        report("%s: the pattern also matches %" PRIu64 " older file%s, which this did not remove",
               name, count, plural(count));
        c->in.is_whole = false;
    }
    tenlode_free(files);
}

/* With --force, a file that both names cover would be replaced before it has been read. */
static int check_names(const char *input, const char *output)
{
    tenlode_error err;

    if (tenlode_pmd_check_apart(input, output, &err) != TENLODE_OK)
        return fail(&err);
    if (check_output_name(input, output, NULL) != TENLODE_OK)
        return fail_text("%s: name a series .h5, .bp, .bp4, .bp5 or .sst", output);
    return EXIT_DONE;
}

static int run(const arguments *args)
{
    conversion c = {0};
    tenlode_error err;

    if (check_names(args->operands[0], args->operands[1]) != EXIT_DONE ||
        !pmd_input_open(&c.in, args))
        return EXIT_FAILED;
    /* An input with nothing to give must not cost an old output. */
    (void)pmd_input_next(&c.in);
    if (!pmd_input_has_content(&c.in))
        return pmd_input_close(&c.in);
    tenlode_status status = open_target(&c, &err);
    catch_interrupts();
    if (status == TENLODE_OK)
        status = copy_iterations(&c, &err);
    if (status == TENLODE_OK)
        status = tenlode_pmd_close(c.to, &err);
    else
        tenlode_pmd_discard(c.to);
    if (status == TENLODE_OK)
        mention_older_files(&c);
    const int outcome = pmd_input_close(&c.in);
    return status == TENLODE_OK ? outcome : fail(&err);
}

const command command_pmd_convert = {
    .name = "pmd convert",
    .summary = "copy an openPMD series into another format, encoding or layout",
    .operands = "IN OUT",
    .details = "The extension of OUT chooses the format: .h5, .bp, .bp4, .bp5 or .sst. Either name "
               "may be a %T pattern or a stream. Mandatory attributes that IN lacks are filled in. "
               "Damaged iterations, and what OUT cannot hold, are named and left out, and the exit "
               "status is 1.",
    .uses =
        USES_INPUT | USES_STEPS | USES_OUTPUT | USES_FORCE | USES_COMPRESSION | USES_ADIOS_OUTPUT,
    .options = (const option[]){{"encoding", OPTION_CHOICE, "file|group|variable",
                                 .help = "of OUT; default: file for a %T pattern, variable for "
                                         "ADIOS2, group for HDF5"},
                                {0}},
    .shared_options = pmd_input_options,
    .examples = {{"pmd convert old.bp new.bp5 --layout native",
                  "Make a series in the variables layout readable for today's openPMD-api."},
                 {"pmd convert live.sst 'out/data_%06T.h5'",
                  "Save a stream, iteration by iteration."}},
    .run = run,
};
