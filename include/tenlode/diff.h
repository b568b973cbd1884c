/*
 * Compares two trees of any stores, in bounded memory.
 *
 * Names, kinds, link targets, dtypes, enum labels, units of time, shapes, attributes and values
 * count; references count by their targets. Byte order, string padding, chunks and filters do not.
 * NaN equals NaN and nothing else; 0 equals -0. What cannot be read is a difference, never a match.
 * The first tree, `a`, is the reference.
 */
#ifndef TENLODE_DIFF_H
#define TENLODE_DIFF_H

#include "tenlode/model.h"
#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tenlode_diff_kind {
    TENLODE_DIFF_ONLY_IN_A = 1, /* of a group, what is below it is not reported again */
    TENLODE_DIFF_ONLY_IN_B = 2,
    TENLODE_DIFF_KIND = 3,
    TENLODE_DIFF_TARGET = 4, /* of a link */
    TENLODE_DIFF_DTYPE = 5,  /* or labels, a unit or a tag */
    TENLODE_DIFF_SHAPE = 6,
    TENLODE_DIFF_VALUES = 7,
    TENLODE_DIFF_METRIC = 8, /* past its limit */
    TENLODE_DIFF_NOT_COMPARED = 9
} tenlode_diff_kind;

/* Lent for the length of a callback. A text that does not apply is NULL. */
typedef struct tenlode_difference {
    tenlode_diff_kind kind;
    uint32_t rank; /* of `index` */
    const char *path;
    const char *attr;
    const char *field;
    const char *label; /* the tensor's name, from the attributes of /name */
    const char *what;  /* in words, such as "dtype float32 against int8" */

    /* Of TENLODE_DIFF_VALUES. The worst element has the largest error, and of those the least
     * index. */
    uint64_t count;
    uint64_t differing;
    const uint64_t *index;
    double error; /* |a - b|; NaN for NaN against a number, and for all but numbers */
    uint64_t reserved[8];
} tenlode_difference;

/*
 * The first seven are those of Samsung ONE's circle-eval-diff. Sums are in double. A row is one
 * sample: the elements along the class axis, for which see tenlode_diff_options.
 */
typedef enum tenlode_metric {
    TENLODE_METRIC_MAX_ABS = 0, /* max |a - b| */
    TENLODE_METRIC_MAE = 1,     /* mean of |a - b| */
    TENLODE_METRIC_MAPE = 2,    /* 100 times the mean of |(a - b) / a|: not finite if an a is 0 */
    TENLODE_METRIC_MPEIR = 3,   /* rows' mean of max |a - b| / (max a - min a, or 1 if that is 0) */
    TENLODE_METRIC_MSE = 4,     /* mean of (a - b)^2 */
    TENLODE_METRIC_TOP1 = 5,    /* rows' mean share of the indices of the k largest that both */
    TENLODE_METRIC_TOP5 = 6,    /* have; ties go to the lower index */
    TENLODE_METRIC_SQNR = 7,    /* 10 log10(sum a^2 / sum (a - b)^2), in dB; infinite if a is b */
    TENLODE_METRIC_COSINE = 8   /* sum a b / sqrt(sum a^2 sum b^2); 0 if only one is all zeros */
} tenlode_metric;
#define TENLODE_METRIC_SLOTS 16

/* A static word such as "max_abs", or NULL past the last metric. */
TENLODE_API const char *tenlode_metric_name(tenlode_metric metric);

/*
 * Of two tensors of real numbers with one shape. In a calibration-style set all the tensors
 * /value/RECORD/OUTPUT of one output count together, and `path` has a star for RECORD.
 */
typedef struct tenlode_metrics {
    const char *path;
    const char *label;
    uint64_t records;
    uint64_t count;      /* elements of all records */
    uint32_t measured;   /* 1 << metric for each that applies: top-k needs k classes */
    uint32_t failed;     /* likewise for each that is past its limit */
    tenlode_dtype dtype; /* TENLODE_F32 if that holds both tensors: `values` are rounded to it */
    uint32_t channels;   /* how many scales its integers were dequantized with, or 0 */
    uint64_t rows;       /* of all records */
    double scale;        /* with one channel: its scale and zero point */
    int64_t zero_point;
    uint32_t reserved[2];
    double values[TENLODE_METRIC_SLOTS];
} tenlode_metrics;

enum {
    TENLODE_DIFF_SKIP_ATTRS = 1 << 0,
    TENLODE_DIFF_EXCLUSIVE = 1 << 1,  /* an error that just reaches the tolerance differs */
    TENLODE_DIFF_CLASS_AXIS = 1 << 2, /* `class_axis` is set */
    TENLODE_DIFF_ONE_ROW = 1 << 3     /* each tensor is one row, whatever its shape */
};

/* Rows of which only a part has been read. Only a vast tensor that is mostly unwritten has more. */
#define TENLODE_MAX_OPEN_ROWS (1 << 18)

/*
 * Numbers match if |a - b| <= atol + rtol |a|. Integers are subtracted exactly.
 *
 * Where a limit applies to a tensor, it takes the place of that test, unless a tolerance is set
 * too. NaN against a number still differs.
 */
typedef struct tenlode_diff_options {
    uint32_t struct_size;
    uint32_t flags; /* TENLODE_DIFF_SKIP_ATTRS, ... */
    double atol;
    double rtol;
    uint32_t limited; /* 1 << metric for each of `limits` that is set */
    uint32_t reserved;
    double limits[TENLODE_METRIC_SLOTS]; /* the most, or from top-1 on the least; NaN fails */

    /* The callbacks may be NULL. One that returns non-zero ends the call: TENLODE_ERR_CANCELLED. */
    void *context;
    int32_t (*difference)(void *context, const tenlode_difference *difference);
    int32_t (*metrics)(void *context, const tenlode_metrics *metrics);
    int32_t (*progress)(void *context, uint64_t objects, uint64_t bytes);

    const char *const *exclude;       /* patterns of paths to leave out, ended by NULL */
    const char *const *exclude_attrs; /* likewise, of the names of attributes */

    /* Not 0: `metrics` hears only of this many tensors, at the end, the lowest SQNR first. */
    uint64_t worst_count;

    /*
     * Axes count from 0, or back from -1. Without TENLODE_DIFF_CLASS_AXIS, rows run along the last
     * axis, or along C of the shape (N, C, 1, 1). A record of the shape (1, ...) is then one row,
     * as in ONE. A tensor with fewer than two axes always is.
     */
    int32_t class_axis;

    /*
     * With scales or a model, an integer q counts as scale * (q - zero point), if it stands against
     * a float or against its own dtype. Against a float32, that is worked out in float32.
     */
    int32_t channel_axis;       /* of more than one scale */
    uint32_t channel_count;     /* of `scales`, and of `zero_points` */
    const double *scales;       /* above 0 */
    const int64_t *zero_points; /* NULL for zeros */

    /*
     * Gives each tensor the scales of its namesake. The name is that in /name, or else the path. A
     * nameless /value/K is output K, and the tensor of a .npy file is the only output.
     */
    tenlode_model *model;
    const char *model_tensor; /* NULL, or the name to take for every tensor */
} tenlode_diff_options;
#define TENLODE_DIFF_OPTIONS(...)                                                                  \
    ((tenlode_diff_options){.struct_size = sizeof(tenlode_diff_options), __VA_ARGS__})

typedef struct tenlode_diff_summary {
    uint64_t objects;      /* that both trees have */
    uint64_t differences;  /* 0 if, and only if, the trees match */
    uint64_t not_compared; /* those of them that are TENLODE_DIFF_NOT_COMPARED */
    uint64_t measured;     /* tensors, or outputs of a set, that have metrics */
    uint64_t dequantized;  /* pairs of tensors */
    uint64_t reserved[6];
} tenlode_diff_summary;

/*
 * Compares two tensors, or two groups and all below them, in the files' current steps. Differences
 * are not errors: they go to the callback, parents first, under their paths in `a` if it has them.
 */
TENLODE_CALL tenlode_diff(tenlode_node a, const char *a_path, tenlode_node b, const char *b_path,
                          const tenlode_diff_options *options, tenlode_diff_summary *summary,
                          tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
