/* The labels of a tensor's axes. */
#include <string.h>

#include "base/error.h"
#include "conventions/scales/marks.h"

#define LABELS_ATTR "DIMENSION_LABELS"

/* `labels` gets one for each axis, which last as long as *memory. */
static tenlode_status read_labels(const scaled_tensor *of, tenlode_text *labels,
                                  tenlode_texts **memory, tenlode_error *err)
{
    tenlode_node attr;
    TRY(scaled_find_attr(of->node, LABELS_ATTR, &attr, err));
    if (attr.file)
        TRY(tenlode_read_texts(attr, NULL, NULL, memory, err));
    for (uint32_t axis = 0; axis < of->rank; axis++)
        labels[axis] =
            attr.file && axis < (*memory)->count ? (*memory)->items[axis] : (tenlode_text){"", 0};
    return TENLODE_OK;
}

tenlode_status tenlode_axis_label(tenlode_node at, const char *path, uint32_t axis, char **out,
                                  tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_axis_label: `out` is NULL");
    *out = NULL;
    scaled_tensor of;
    tenlode_text labels[TENLODE_MAX_RANK];
    tenlode_texts *memory = NULL;
    TRY(scaled_find_axis(at, path, axis, &of, err));
    TRY(read_labels(&of, labels, &memory, err));
    const tenlode_status status = scale_give_text(labels[axis].bytes, out, err);
    tenlode_free(memory);
    return status;
}

tenlode_status tenlode_set_axis_label(tenlode_node at, const char *path, uint32_t axis,
                                      const char *label, tenlode_error *err)
{
    scaled_tensor of;
    tenlode_text labels[TENLODE_MAX_RANK];
    tenlode_texts *memory = NULL;
    TRY(scaled_find_axis(at, path, axis, &of, err));
    TRY(read_labels(&of, labels, &memory, err));
    labels[axis] = (tenlode_text){label ? label : "", label ? strlen(label) : 0};
    const uint64_t count = of.rank;
    const tenlode_status status = tenlode_write_attr(
        of.node, NULL, LABELS_ATTR, &(tenlode_tensor){TENLODE_STRING, 1, &count, labels},
        &TENLODE_WRITE_OPTIONS(.charset = TENLODE_ASCII), err);
    tenlode_free(memory);
    return status;
}
