#include <string.h>

#include "base/buffer.h"
#include "files.h"
#include "tenlode/calib.h"
#include "terminal.h"

enum { FORMAT_NUMPY, FORMAT_RAWDATA };

static void warn(void *context, const char *message)
{
    (void)context;
    report("%s", message);
}

static int32_t show_progress(void *context, uint64_t done, uint64_t total)
{
    *(uint64_t *)context = done;
    progress_show("writing", done, total, "records");
    return is_interrupted();
}

static int parse_dtypes(const arguments *args, buffer *dtypes)
{
    for (const char *text = arg_text(args, "as"); text;) {
        char name[32];
        const size_t size = strcspn(text, ",");
        const size_t indent = strspn(text, " ");
        (void)snprintf(name, sizeof name, "%.*s", (int)(size - indent), text + indent);
        const tenlode_dtype dtype = tenlode_dtype_named(name);
        if (dtype == TENLODE_NO_DTYPE && strcmp(name, "keep") != 0)
            return fail_usage(args, "--as: '%s' is neither a dtype, such as float32, nor 'keep'",
                              name);
        if (!buffer_append(dtypes, &dtype, sizeof dtype))
            return fail_text("out of memory");
        text = text[size] ? text + size + 1 : NULL;
    }
    return EXIT_DONE;
}

static int create(const arguments *args, const buffer *dtypes)
{
    const char *name = arg_text(args, arg_given(args, "output") ? "output" : "output-path");
    const bool is_raw = arg_choice(args, "input-data-format", FORMAT_NUMPY) == FORMAT_RAWDATA;
    const tenlode_open_options open = output_options(args);
    const tenlode_write_options write = compression_options(args);
    const tenlode_calib_options set = TENLODE_CALIB_OPTIONS(.flags = is_raw ? TENLODE_CALIB_RAW : 0,
                                                            .open = &open, .write = &write);
    uint64_t count = 0;
    const tenlode_calib_build_options options =
        TENLODE_CALIB_BUILD_OPTIONS(.dtype_count = (uint32_t)(dtypes->size / sizeof(tenlode_dtype)),
                                    .dtypes = (const tenlode_dtype *)dtypes->bytes, .set = &set,
                                    .context = &count, .warn = warn, .progress = show_progress);
    const tenlode_mode mode =
        arg_given(args, "append") ? TENLODE_UPDATE_OR_CREATE : output_mode(args);
    tenlode_error err;

    if (check_output_name(arg_text(args, "data-list"), name, &err) != TENLODE_OK)
        return fail(&err);
    const tenlode_status status =
        tenlode_calib_build(arg_text(args, "data-list"), name, mode, &options, &err);
    if (hint_for_output(status, &err) != TENLODE_OK)
        return fail(&err);
    progress_clear();
    printf("wrote %" PRIu64 " record%s\n", count, plural(count));
    return EXIT_DONE;
}

static int run(const arguments *args)
{
    buffer dtypes = {0};

    if (arg_given(args, "output") == arg_given(args, "output-path"))
        return fail_usage(args, "name the set to write once, with -o or -p");
    if (arg_given(args, "append") && arg_given(args, "force"))
        return fail_usage(args,
                          "--append keeps the set's records and --force replaces them: give one");
    int status = parse_dtypes(args, &dtypes);
    if (status == EXIT_DONE)
        status = create(args, &dtypes);
    buffer_free(&dtypes);
    return status;
}

const command command_calib_create = {
    .name = "calib create",
    .summary = "make a calibration set from .npy or raw files",
    .operands = "",
    .details = "A list has one record on each line, with spaces or tabs between its files, and "
               "double quotes round a name with spaces. Names start from the working directory. "
               "In a folder each file is one record, in byte order of the names.\n"
               "Every file is checked before anything is written.",
    .uses = USES_OUTPUT | USES_FORCE | USES_COMPRESSION,
    .options =
        (const option[]){
            {"data-list", OPTION_FILE, "LIST", "the list, or a folder", 'l', true,
             .aliases = "list"},
            {"output", OPTION_FILE, "OUT.h5", "the set to write", .letter = 'o'},
            {"output-path", OPTION_FILE, "OUT.h5", "the same, as ONE spells it", .letter = 'p'},
            {"input-data-format", OPTION_CHOICE, "numpy|rawdata",
             "what the files are (default: numpy)", .letter = 'i'},
            {"as", OPTION_TEXT, "DTYPE[,...]",
             .help = "cast all inputs, or each; 'keep' leaves one as it is"},
            {"append", OPTION_FLAG, .help = "add the records to the set, if it exists"},
            {0}},
    .examples = {{"calib create -i numpy -l list.txt -p calib.h5", "As one-create-quant-dataset."},
                 {"calib create -l samples --as float32 -p calib.h5",
                  "A folder of .npy files, as float32."},
                 {"calib create -l pairs.txt --as float32,keep -p calib.h5",
                  "Two inputs, of which only the first is cast."}},
    .run = run,
};
