#include "value_copy.h"

#include "terminal.h"

static int32_t progress(void *context, uint64_t done, uint64_t total)
{
    (void)context;
    progress_show("copying", done, total, "elements");
    return is_interrupted();
}

tenlode_status copy_values(tenlode_node from, tenlode_file *to, const char *path,
                           tenlode_convert_values_options options, tenlode_error *err)
{
    options.progress = progress;
    options.note = report_for_callback;
    return tenlode_convert_values(from, tenlode_root(to), path, &options, err);
}
