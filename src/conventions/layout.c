#include "conventions/layout.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"
#include "tenlode/recognise.h"

static const struct {
    const char *noun;
    const char *command;
} layouts[] = {
    [LAYOUT_UNKNOWN] = {"a file of tensors", "ls"},
    [LAYOUT_CALIBRATION] = {"a calibration set", "calib check"},
    [LAYOUT_DUMP] = {"a tensor dump", "dumps list"},
    [LAYOUT_MINMAX] = {"a min-max file", "minmax ranges"},
    [LAYOUT_KERAS] = {"a Keras file", "keras summary"},
    [LAYOUT_OPENPMD] = {"an openPMD series", "pmd ls"},
    [LAYOUT_MODEL] = {"a .circle or .tflite model", "minmax embed"},
    [LAYOUT_NUMPY] = {"a NumPy file", "ls"},
};

/* The first that a file has decides: an object, or with a name one of its attributes. */
static const struct {
    const char *path;
    const char *attribute;
    layout_kind layout;
} marks[] = {
    {"/", "openPMD", LAYOUT_OPENPMD},
    {"/", "model_config", LAYOUT_KERAS},
    {"/", "layer_names", LAYOUT_KERAS},
    {"/", "layer_names0", LAYOUT_KERAS},
    {"/", "nb_layers", LAYOUT_KERAS},
    {"/model_weights", NULL, LAYOUT_KERAS},
    {"/model.weights.h5", NULL, LAYOUT_KERAS},
    {"/model.weights.npz", NULL, LAYOUT_KERAS},
    {"/vars", NULL, LAYOUT_KERAS},
    {"/value", "rawData", LAYOUT_CALIBRATION},
};

/* Calibration sets, dumps and min-max files differ in what /value holds. */
static layout_kind layout_of_values(tenlode_node root)
{
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;
    layout_kind layout = LAYOUT_UNKNOWN;

    if (tenlode_walk_open(root, "/value", TENLODE_WALK_ANY_ORDER, &walk, NULL) != TENLODE_OK)
        return layout;
    while (layout == LAYOUT_UNKNOWN && tenlode_walk_next(walk, &entry, NULL) == TENLODE_OK &&
           entry) {
        const bool is_number = entry->name[strspn(entry->name, "0123456789")] == '\0';
        if (strncmp(entry->name, "run_", 4) == 0)
            layout = LAYOUT_MINMAX;
        else if (is_number && entry->info.kind == TENLODE_KIND_GROUP)
            layout = LAYOUT_CALIBRATION;
        else if (is_number && entry->info.kind == TENLODE_KIND_TENSOR)
            layout = LAYOUT_DUMP;
    }
    tenlode_walk_close(walk);
    return layout;
}

layout_kind layout_of(tenlode_file *file)
{
    const tenlode_node root = tenlode_root(file);
    tenlode_node found;

    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const tenlode_status status =
            marks[i].attribute
                ? tenlode_find_attr(root, marks[i].path, marks[i].attribute, &found, NULL)
                : tenlode_find(root, marks[i].path, &found, NULL);
        if (status == TENLODE_OK)
            return marks[i].layout;
    }
    const layout_kind layout = layout_of_values(root);
    tenlode_file_info info;
    tenlode_describe_file(file, &info);
    const bool is_numpy = info.format == TENLODE_FORMAT_NPY || info.format == TENLODE_FORMAT_NPZ;
    return layout == LAYOUT_UNKNOWN && is_numpy ? LAYOUT_NUMPY : layout;
}

static layout_kind layout_of_magic(const char *name)
{
    int fd = -1;
    uint64_t size = 0;
    char magic[8];

    if (io_open(name, O_RDONLY, &fd, &size, NULL) != TENLODE_OK)
        return LAYOUT_UNKNOWN;
    const tenlode_status status = io_read(fd, 0, magic, sizeof magic, NULL);
    close(fd);
    if (status != TENLODE_OK)
        return LAYOUT_UNKNOWN;
    if (memcmp(magic, "DMMO", 4) == 0 || memcmp(magic, "OMMD", 4) == 0)
        return LAYOUT_MINMAX;
    if (memcmp(magic + 4, "TFL3", 4) == 0 || memcmp(magic + 4, "CIR0", 4) == 0)
        return LAYOUT_MODEL;
    return LAYOUT_UNKNOWN;
}

layout_kind layout_of_name(const char *name)
{
    tenlode_format format;
    tenlode_file *file = NULL;

    /* Opening a stream would wait for its writer. */
    if (tenlode_detect(name, &format, NULL) != TENLODE_OK || format == TENLODE_FORMAT_SST ||
        tenlode_open(name, TENLODE_READ, NULL, &file, NULL) != TENLODE_OK)
        return layout_of_magic(name);
    const layout_kind layout = layout_of(file);
    tenlode_discard(file);
    return layout;
}

bool layout_adds_a_step(const char *name)
{
    tenlode_format format;
    return io_mode_for_adding(name) == TENLODE_UPDATE &&
           tenlode_detect(name, &format, NULL) == TENLODE_OK &&
           (format == TENLODE_FORMAT_BP4 || format == TENLODE_FORMAT_BP5);
}

static void explain(const char *name, layout_kind found, layout_kind wanted, const char *lack,
                    tenlode_error *err)
{
    if (found == LAYOUT_UNKNOWN || found == wanted)
        error_format(err, TENLODE_ERR_FORMAT, "not %s: %s", layouts[wanted].noun, lack);
    else
        error_format(err, TENLODE_ERR_FORMAT, "not %s: it looks like %s, which `tenlode %s` takes",
                     layouts[wanted].noun, layouts[found].noun, layouts[found].command);
    error_prefix_place(err, name, NULL);
}

void layout_explain(tenlode_file *file, layout_kind wanted, const char *lack, tenlode_error *err)
{
    tenlode_file_info info;

    tenlode_describe_file(file, &info);
    explain(info.name, layout_of(file), wanted, lack, err);
}

void layout_explain_name(const char *name, layout_kind wanted, const char *lack, tenlode_error *err)
{
    explain(name, layout_of_name(name), wanted, lack, err);
}

tenlode_status layout_open(const char *name, tenlode_mode mode, const tenlode_open_options *options,
                           layout_kind wanted, tenlode_file **out, tenlode_error *err)
{
    const tenlode_status status = tenlode_open(name, mode, options, out, err);

    if (status == TENLODE_ERR_FORMAT) {
        const layout_kind found = layout_of_magic(name);
        if (found != LAYOUT_UNKNOWN && found != wanted)
            explain(name, found, wanted, "", err);
    }
    return status;
}

tenlode_status tenlode_open_recognising(const char *name, tenlode_mode mode,
                                        const tenlode_open_options *options, tenlode_file **out,
                                        tenlode_error *err)
{
    return layout_open(name, mode, options, LAYOUT_UNKNOWN, out, err);
}
