/* Tells what a file looks like, for the error that a convention gives on one of another layout. */
#ifndef TENLODE_CONVENTIONS_LAYOUT_H
#define TENLODE_CONVENTIONS_LAYOUT_H

#include <stdbool.h>

#include "tenlode/tenlode.h"

typedef enum layout_kind {
    LAYOUT_UNKNOWN,
    LAYOUT_CALIBRATION,
    LAYOUT_DUMP,
    LAYOUT_MINMAX,
    LAYOUT_KERAS,
    LAYOUT_OPENPMD,
    LAYOUT_MODEL, /* .circle or .tflite */
    LAYOUT_NUMPY
} layout_kind;

/* A guess from a few names near the root. */
layout_kind layout_of(tenlode_file *file);

/* Likewise for a file that is not open, which may also be a model or a raw min-max file. */
layout_kind layout_of_name(const char *name);

/* Whether an update of this file starts a step, which has nothing of the earlier ones. */
bool layout_adds_a_step(const char *name);

/*
 * Both set TENLODE_ERR_FORMAT, with the file's name in place: "a.h5: not a min-max file: it looks
 * like a calibration set, which `tenlode calib check` takes". Where the file looks like nothing
 * else, they give `lack` as the cause, such as "it has no group /value".
 */
void layout_explain(tenlode_file *file, layout_kind wanted, const char *lack, tenlode_error *err);
void layout_explain_name(const char *name, layout_kind wanted, const char *lack,
                         tenlode_error *err);

#define layout_error(err, file, wanted, lack)                                                      \
    (layout_explain(file, wanted, lack, err), TENLODE_ERR_FORMAT)
#define layout_error_name(err, name, wanted, lack)                                                 \
    (layout_explain_name(name, wanted, lack, err), TENLODE_ERR_FORMAT)

/* As tenlode_open(), but says what a file of no format of ours looks like. */
TENLODE_NODISCARD tenlode_status layout_open(const char *name, tenlode_mode mode,
                                             const tenlode_open_options *options,
                                             layout_kind wanted, tenlode_file **out,
                                             tenlode_error *err);

#endif
