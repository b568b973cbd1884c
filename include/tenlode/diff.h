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

/* Those of Samsung ONE's circle-eval-diff, over N records of E elements. Sums are in double. */
typedef enum tenlode_metric {
    TENLODE_METRIC_MAX_ABS = 0, /* max |a - b| */
    TENLODE_METRIC_MAE = 1,     /* sum |a - b| / (N E) */
    TENLODE_METRIC_MAPE = 2,    /* 100 sum |(a - b) / a| / (N E): not finite where an a is 0 */
    TENLODE_METRIC_MPEIR = 3,   /* mean of max |a - b| / (max a - min a, or 1 if that is 0) */
    TENLODE_METRIC_MSE = 4,     /* sum (a - b)^2 / (N E) */
    TENLODE_METRIC_TOP1 = 5,    /* mean share of the indices of the k largest that both have; */
    TENLODE_METRIC_TOP5 = 6     /* ties go to the lower index */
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
    uint32_t measured;   /* 1 << metric for each that applies: top-k needs k elements */
    uint32_t failed;     /* likewise for each that is past its limit */
    tenlode_dtype dtype; /* TENLODE_F32 if that holds both tensors: `values` are rounded to it */
    uint32_t reserved[9];
    double values[TENLODE_METRIC_SLOTS];
} tenlode_metrics;

enum {
    TENLODE_DIFF_SKIP_ATTRS = 1 << 0,
    TENLODE_DIFF_EXCLUSIVE =
        1 << 1 /* an error that just reaches the tolerance differs, as in i5diff */
};

/*
 * Numbers match if |a - b| <= atol + rtol |a|. Integers are subtracted exactly.
 *
 * Where a limit applies to a tensor, it takes the place of that test, unless a tolerance is set
 * too. NaN against a number still differs.
 */
typedef struct tenlode_diff_options {
    uint32_t struct_size;
    uint32_t flags; /* TENLODE_DIFF_SKIP_ATTRS, TENLODE_DIFF_EXCLUSIVE */
    double atol;
    double rtol;
    uint32_t limited; /* 1 << metric for each of `limits` that is set */
    uint32_t reserved;
    double limits[TENLODE_METRIC_SLOTS]; /* the most, or for top-k the least; NaN never passes */

    /* The callbacks may be NULL. One that returns non-zero ends the call: TENLODE_ERR_CANCELLED. */
    void *context;
    int32_t (*difference)(void *context, const tenlode_difference *difference);
    int32_t (*metrics)(void *context, const tenlode_metrics *metrics);
    int32_t (*progress)(void *context, uint64_t objects, uint64_t bytes);

    const char *const *exclude;       /* patterns of paths to leave out, ended by NULL */
    const char *const *exclude_attrs; /* likewise, of the names of attributes */
} tenlode_diff_options;
#define TENLODE_DIFF_OPTIONS(...)                                                                  \
    ((tenlode_diff_options){.struct_size = sizeof(tenlode_diff_options), __VA_ARGS__})

typedef struct tenlode_diff_summary {
    uint64_t objects;      /* that both trees have */
    uint64_t differences;  /* 0 if, and only if, the trees match */
    uint64_t not_compared; /* those of them that are TENLODE_DIFF_NOT_COMPARED */
    uint64_t reserved[8];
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
