#include <errno.h>
#include <stdlib.h>

#include "calib_files.h"
#include "files.h"
#include "terminal.h"

static int run(const arguments *args)
{
    const char *number = args->operands[1];
    const tenlode_open_options options = output_options(args);
    char *rest = NULL;
    calib_files files;
    tenlode_error err;

    errno = 0;
    const uint64_t record = strtoull(number, &rest, 10);
    if (number[0] < '0' || number[0] > '9' || *rest || errno)
        return fail_usage(args, "RECORD is a number from 0, not '%s'", number);
    if (check_output_name(args->operands[0], arg_text(args, "output"), &err) != TENLODE_OK ||
        calib_files_open(&files, args, &err) != TENLODE_OK)
        return fail(&err);
    const tenlode_status status =
        tenlode_calib_extract(files.set, record, files.model, arg_text(args, "output"),
                              output_mode(args), &options, &err);
    calib_files_close(&files);
    return hint_for_output(status, &err) == TENLODE_OK ? EXIT_DONE : fail(&err);
}

const command command_calib_extract = {
    .name = "calib extract",
    .summary = "write one record as a tensor dump or as NumPy files",
    .operands = "FILE RECORD",
    .details = "OUT.h5 is a tensor dump, and OUT.npz has the inputs as 0, 1, ... OUT.npy is the "
               "only input, or else becomes OUT.0.npy, OUT.1.npy, ... A name with no extension is "
               "a folder for 0.npy, 1.npy, ...",
    .uses = USES_INPUT | USES_OUTPUT | USES_FORCE,
    .options =
        (const option[]){{"output", OPTION_FILE, "OUT", "where to write", 'o', .is_required = true},
                         {"model", OPTION_FILE, "MODEL",
                          .help = "take names from it, and for a raw set dtypes and shapes"},
                         {0}},
    .examples = {{"calib extract calib.h5 0 -o input.h5",
                  "The first record, for onert_run --load."},
                 {"calib extract raw.h5 7 --model model.circle -o record7",
                  "A raw record as typed .npy files in a folder."}},
    .run = run,
};
