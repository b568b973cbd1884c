#include "files.h"
#include "lookup.h"
#include "tenlode/guard.h"
#include "terminal.h"

static tenlode_status move(tenlode_file *file, const char *from, const char *to, tenlode_error *err)
{
    const tenlode_status status = tenlode_move_guarded(tenlode_root(file), from, to, err);
    return suggest_name(status, file, from, NULL, err);
}

static int run(const arguments *args)
{
    tenlode_error err;
    tenlode_file *file;
    if (open_for_change(args, args->operands[0], TENLODE_UPDATE, &file, &err) != TENLODE_OK)
        return fail(&err);
    const tenlode_status status = move(file, args->operands[1], args->operands[2], &err);
    return close_output(file, status, &err) == TENLODE_OK ? EXIT_DONE : fail(&err);
}

const command command_mv = {
    .name = "mv",
    .summary = "rename a tensor, group or link, without copying",
    .operands = "FILE OLD NEW",
    .details = "NEW must be free, and the groups on the way to it are made. References and scales "
               "follow the object. Soft links keep the old path.",
    .uses = USES_OUTPUT,
    .examples = {{"mv model.h5 /dense_1 /head", "A new name."},
                 {"mv run.h5 /loss /metrics/loss", "Into another group."}},
    .run = run,
};
