/* Writes one record as a tensor dump or as NumPy files. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/options.h"
#include "conventions/calib/set.h"
#include "conventions/loaded.h"
#include "tenlode/dumps.h"

typedef struct extraction {
    tenlode_calib *set;
    uint64_t record;
    uint32_t count;
    tenlode_model *model;
    const char *name;
    tenlode_mode mode;
    tenlode_open_options given;

    bool has_published; /* one of the files */
    tenlode_format format;
    bool is_folder;
    bool has_made_folder;
    tenlode_file **outputs; /* one, or for .npy one for each input */
    loaded input;
    tenlode_model_tensor wanted;
    buffer path;
} extraction;

/* Leaves the input in x->input.tensor, and the model's description of it in x->wanted. */
static tenlode_status load_input(extraction *x, uint32_t input, tenlode_error *err)
{
    tenlode_tensor *tensor = &x->input.tensor;
    tenlode_node node;
    uint64_t size = 0;

    TRY(tenlode_calib_find(x->set, x->record, input, &node, err));
    TRY(loaded_read(&x->input, node, NULL, TENLODE_NO_DTYPE, err));
    if (!x->model)
        return TENLODE_OK;
    TRY(tenlode_model_input(x->model, 0, input, &x->wanted, err));
    if (!x->set->is_raw)
        return TENLODE_OK;
    if (tensor->dtype != TENLODE_U8 || !calib_model_input_size(&x->wanted, &size) ||
        size != x->input.info.count)
        return error_at(err, node, TENLODE_ERR_SHAPE,
                        "does not hold the bytes of the model's input '%s': see `tenlode calib "
                        "check --model`",
                        x->wanted.name);
    *tensor = (tenlode_tensor){x->wanted.dtype, x->wanted.rank, x->wanted.shape, tensor->data};
    return TENLODE_OK;
}

/* To stop between two files would leave half a record, or the halves of two. */
static int32_t is_cancelled(void *context)
{
    const extraction *x = context;
    return !x->has_published && options_ask_cancel(&x->given, NULL) != TENLODE_OK;
}

static tenlode_status open_output(extraction *x, uint32_t input, tenlode_error *err)
{
    const int stem_size = (int)strlen(x->name) - (int)strlen(".npy");
    const char *name = x->name;

    if (x->is_folder && input == 0) {
        x->has_made_folder = mkdir(name, 0777) == 0;
        if (!x->has_made_folder && errno != EEXIST)
            return error_system(err, errno, "%s: cannot create", name);
    }
    if (x->is_folder || (x->format == TENLODE_FORMAT_NPY && x->count > 1)) {
        x->path.size = 0;
        if (x->is_folder ? !buffer_printf(&x->path, "%s/%" PRIu32 ".npy", name, input)
                         : !buffer_printf(&x->path, "%.*s.%" PRIu32 ".npy", stem_size, name, input))
            return error_memory(err);
        name = (const char *)x->path.bytes;
    }
    tenlode_open_options options = x->given;
    options.struct_size = sizeof options;
    options.cancel = is_cancelled;
    options.cancel_context = x;
    return tenlode_open(name, x->mode, &options, &x->outputs[input], err);
}

static tenlode_status write_input(extraction *x, uint32_t input, tenlode_error *err)
{
    const uint32_t output = x->format == TENLODE_FORMAT_NPY ? input : 0;
    char key[NUMBER_NAME_SIZE];

    TRY(load_input(x, input, err));
    if (!x->outputs[output])
        TRY(open_output(x, output, err));
    if (x->format != TENLODE_FORMAT_NPY && x->format != TENLODE_FORMAT_NPZ)
        return tenlode_dumps_write(x->outputs[0], input, x->wanted.name, &x->input.tensor, NULL,
                                   err);
    (void)number_name(input, key);
    return tenlode_write(tenlode_root(x->outputs[output]), key, &x->input.tensor, NULL, err);
}

static tenlode_status check_record(extraction *x, tenlode_error *err)
{
    const tenlode_node values = x->set->values;
    tenlode_model_subgraph graph;

    const tenlode_status status = tenlode_calib_input_count(x->set, x->record, &x->count, err);
    if (status == TENLODE_ERR_NOT_FOUND)
        return error_at(err, values, TENLODE_ERR_NOT_FOUND,
                        "no record %" PRIu64 ": the set has %" PRIu64 ", numbered from 0",
                        x->record, x->set->record_count);
    TRY(status);
    if (x->count == 0)
        return error_at(err, values, TENLODE_ERR_FORMAT, "record %" PRIu64 " has no inputs",
                        x->record);
    if (!x->model)
        return TENLODE_OK;
    TRY(tenlode_model_describe_subgraph(x->model, 0, &graph, err));
    if (graph.input_count != x->count)
        return error_at(err, values, TENLODE_ERR_SHAPE,
                        "record %" PRIu64 " has %" PRIu32 " input%s, but the model has %" PRIu32,
                        x->record, x->count, x->count == 1 ? "" : "s", graph.input_count);
    return TENLODE_OK;
}

static bool names_a_folder(const char *name)
{
    const char *slash = strrchr(name, '/');
    struct stat facts;

    return !strchr(slash ? slash : name, '.') ||
           (tenlode_format_for_name(name) == TENLODE_FORMAT_AUTO && stat(name, &facts) == 0 &&
            S_ISDIR(facts.st_mode));
}

tenlode_status tenlode_calib_extract(tenlode_calib *set, uint64_t record, tenlode_model *model,
                                     const char *name, tenlode_mode mode,
                                     const tenlode_open_options *options, tenlode_error *err)
{
    extraction x = {set, record, 0, model, name, .mode = mode};

    if (!set || !name || !mode_makes_new(mode))
        return error_set(err, TENLODE_ERR_ARGUMENT, "extracting needs a set and a new file");
    TRY(options_copy(&x.given, sizeof x.given, options, err));
    TRY(check_record(&x, err));
    x.is_folder = names_a_folder(name);
    x.format = x.is_folder ? TENLODE_FORMAT_NPY : tenlode_format_for_name(name);
    if (!(x.outputs = calloc(x.count, sizeof(tenlode_file *))))
        return error_memory(err);

    /* No file appears before all have been written. */
    tenlode_status status = TENLODE_OK;
    for (uint32_t input = 0; status == TENLODE_OK && input < x.count; input++)
        status = write_input(&x, input, err);
    for (uint32_t i = 0; i < x.count; i++) {
        if (status == TENLODE_OK)
            status = tenlode_close(x.outputs[i], err);
        else
            tenlode_discard(x.outputs[i]);
        x.has_published = true;
    }
    if (status != TENLODE_OK && x.has_made_folder)
        (void)rmdir(name);
    free(x.outputs);
    loaded_free(&x.input);
    buffer_free(&x.path);
    return status;
}
