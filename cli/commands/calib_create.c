#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lookup.h"
#include "steps.h"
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

static int parse_dtypes(const arguments *args, tenlode_dtype dtypes[TENLODE_MAX_CALIB_INPUTS],
                        uint32_t *count)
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
        if (*count == TENLODE_MAX_CALIB_INPUTS)
            return fail_usage(args, "--as has more than %d dtypes", TENLODE_MAX_CALIB_INPUTS);
        dtypes[(*count)++] = dtype;
        text = text[size] ? text + size + 1 : NULL;
    }
    return EXIT_DONE;
}

/* In FILE:PATH, the first colon that follows the name of a file. A file's own name may have some.
 */
static size_t size_of_file_name(char *operand)
{
    if (access(operand, F_OK) == 0)
        return strlen(operand);
    for (char *colon = operand; (colon = strchr(colon, ':')); colon++) {
        *colon = '\0';
        const bool exists = access(operand, F_OK) == 0;
        *colon = ':';
        if (exists)
            return (size_t)(colon - operand);
    }
    return strcspn(operand, ":");
}

static tenlode_status open_array(const arguments *args, const char *operand, const char *output,
                                 tenlode_file **file, tenlode_node *array, tenlode_error *err)
{
    char *name = strdup(operand);
    if (!name)
        return error_memory(err);
    const size_t size = size_of_file_name(name);
    name[size] = '\0';
    tenlode_status status = check_output_name(name, output, err);
    if (status == TENLODE_OK)
        status = open_input(args, name, file, err);
    free(name);
    TRY(status);
    return look_up(*file, operand[size] ? operand + size + 1 : NULL, NULL, NULL, array, err);
}

static tenlode_status build_from_arrays(const arguments *args, const char *name, tenlode_mode mode,
                                        const tenlode_calib_build_options *options,
                                        tenlode_error *err)
{
    const size_t count = args->operand_count;
    tenlode_file **files = calloc(count + 1, sizeof(tenlode_file *));
    tenlode_node *arrays = calloc(count + 1, sizeof *arrays);

    tenlode_status status = files && arrays ? TENLODE_OK : error_memory(err);
    for (size_t i = 0; status == TENLODE_OK && i < count; i++)
        status = open_array(args, args->operands[i], name, &files[i], &arrays[i], err);
    if (status == TENLODE_OK)
        status = hint_for_output(
            tenlode_calib_build_from_arrays(arrays, (uint32_t)count, name, mode, options, err),
            err);
    for (size_t i = 0; files && i < count; i++)
        tenlode_discard(files[i]);
    free(files);
    free(arrays);
    return status;
}

static tenlode_status build_from_list(const char *list, const char *name, tenlode_mode mode,
                                      const tenlode_calib_build_options *options,
                                      tenlode_error *err)
{
    TRY(check_output_name(list, name, err));
    return hint_for_output(tenlode_calib_build(list, name, mode, options, err), err);
}

static int create(const arguments *args, const tenlode_dtype *dtypes, uint32_t dtype_count)
{
    const char *list = arg_text(args, "data-list");
    const char *name = arg_text(args, arg_given(args, "output") ? "output" : "output-path");
    const bool is_raw = arg_choice(args, "input-data-format", FORMAT_NUMPY) == FORMAT_RAWDATA;
    const tenlode_open_options open = output_options(args);
    const tenlode_write_options write = compression_options(args);
    const tenlode_calib_options set = TENLODE_CALIB_OPTIONS(.flags = is_raw ? TENLODE_CALIB_RAW : 0,
                                                            .open = &open, .write = &write);
    uint64_t count = 0;
    const tenlode_calib_build_options options =
        TENLODE_CALIB_BUILD_OPTIONS(.dtype_count = dtype_count, .dtypes = dtypes, .set = &set,
                                    .context = &count, .warn = warn, .progress = show_progress,
                                    .flags = arg_given(args, "batch-axis")
                                                 ? TENLODE_CALIB_BATCH_AXIS
                                                 : 0);
    const tenlode_mode mode =
        arg_given(args, "append") ? TENLODE_UPDATE_OR_CREATE : output_mode(args);
    tenlode_error err;

    if ((list ? build_from_list(list, name, mode, &options, &err)
              : build_from_arrays(args, name, mode, &options, &err)) != TENLODE_OK)
        return fail(&err);
    progress_clear();
    printf("wrote %" PRIu64 " record%s\n", count, plural(count));
    return EXIT_DONE;
}

static int run(const arguments *args)
{
    tenlode_dtype dtypes[TENLODE_MAX_CALIB_INPUTS];
    uint32_t dtype_count = 0;

    if (arg_given(args, "data-list") == (args->operand_count > 0))
        return fail_usage(args, args->operand_count ? "give arrays or --data-list, not both"
                                                    : "an ARRAY or --data-list LIST is missing");
    if (arg_given(args, "output") == arg_given(args, "output-path"))
        return fail_usage(args, "name the set to write once, with -o or -p");
    if (arg_given(args, "append") && arg_given(args, "force"))
        return fail_usage(args,
                          "--append keeps the set's records and --force replaces them: give one");
    const int status = parse_dtypes(args, dtypes, &dtype_count);
    return status == EXIT_DONE ? create(args, dtypes, dtype_count) : status;
}

const command command_calib_create = {
    .name = "calib create",
    .summary = "make a calibration set from an array of samples, or from .npy or raw files",
    .operands = "[ARRAY...]",
    .details = "An ARRAY has the shape (samples, ...), and there is one for each input of the "
               "model. It is FILE:PATH, or a FILE of any format that holds only one.\n"
               "A list has one record on each line, with spaces or tabs between its files, and "
               "double quotes round a name with spaces. Names start from the working directory. "
               "In a folder each file is one record, in byte order of the names.\n"
               "Every file is checked before anything is written.",
    .uses = USES_INPUT | USES_STEPS | USES_OUTPUT | USES_FORCE | USES_COMPRESSION,
    .options =
        (const option[]){
            {"data-list", OPTION_FILE, "LIST", "the list, or a folder", 'l', .aliases = "list"},
            {"output", OPTION_FILE, "OUT.h5", "the set to write", .letter = 'o'},
            {"output-path", OPTION_FILE, "OUT.h5", "the same, as ONE spells it", .letter = 'p'},
            {"input-data-format", OPTION_CHOICE, "numpy|rawdata",
             "what the files are (default: numpy); rawdata makes a raw set", .letter = 'i'},
            {"as", OPTION_TEXT, "DTYPE[,...]",
             .help = "cast all inputs, or each; 'keep' leaves one as it is"},
            {"batch-axis", OPTION_FLAG, .help = "give each sample a first axis of extent 1",
             .aliases = "add-batch-axis"},
            {"append", OPTION_FLAG, .help = "add the records to the set, if it exists"},
            {0}},
    .examples = {{"calib create images.npy --batch-axis -o calib.h5",
                  "(500, 28, 28) gives 500 records of (1, 28, 28)."},
                 {"calib create data.npz:ids data.npz:mask -o calib.h5",
                  "A model with two inputs."},
                 {"calib create -i numpy -l list.txt -p calib.h5", "As one-create-quant-dataset."},
                 {"calib create -l samples --as float32 -p calib.h5",
                  "A folder of .npy files, as float32."},
                 {"calib create -l pairs.txt --as float32,keep -p calib.h5",
                  "Two inputs, of which only the first is cast."}},
    .run = run,
};
