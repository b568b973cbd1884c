#include "files.h"
#include "lookup.h"
#include "tenlode/guard.h"
#include "terminal.h"

static tenlode_status remove_named(tenlode_file *file, const char *path, const char *attr,
                                   tenlode_error *err)
{
    const tenlode_node root = tenlode_root(file);
    const tenlode_status status = attr ? tenlode_remove_attr_guarded(root, path, attr, err)
                                       : tenlode_remove_guarded(root, path, err);
    return suggest_name(status, file, path, attr, err);
}

static int run(const arguments *args)
{
    tenlode_error err;
    tenlode_file *file;
    if (open_for_change(args, args->operands[0], TENLODE_UPDATE, &file, &err) != TENLODE_OK)
        return fail(&err);
    const tenlode_status status =
        remove_named(file, args->operands[1], arg_text(args, "attr"), &err);
    return close_output(file, status, &err) == TENLODE_OK ? EXIT_DONE : fail(&err);
}

const command command_rm = {
    .name = "rm",
    .summary = "remove a tensor, group, link or attribute",
    .operands = "FILE PATH",
    .details = "A group goes with all that is below it; a link goes without its target. What "
               "a reference or netCDF still needs is refused. Later changes use the space again; "
               "convert the file to make it smaller.",
    .uses = USES_OUTPUT,
    .options = (const option[]){{"attr", OPTION_TEXT, "NAME",
                                 .help = "remove this attribute of the object instead"},
                                {0}},
    .examples = {{"rm model.h5 /optimizer_weights", "A group."},
                 {"rm model.h5 / --attr training_config", "An attribute of the root."}},
    .run = run,
};
