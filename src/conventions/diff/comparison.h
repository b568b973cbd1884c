/* What the parts of one tenlode_diff() call share. */
#ifndef TENLODE_DIFF_COMPARISON_H
#define TENLODE_DIFF_COMPARISON_H

#include "base/error.h"
#include "base/glob.h"
#include "base/map.h"
#include "ranking.h"
#include "scan.h"

typedef struct comparison {
    tenlode_diff_options options;
    tenlode_diff_summary summary;
    tenlode_file *files[2];
    buffer tops[2]; /* the paths of the two trees */
    scanner scanner;
    buffer outputs; /* of a calibration-style set: see metrics.c */
    map output_slots;
    ranking worst;
    map alike;          /* pairs of the ids of tensors */
    tenlode_error *err; /* never NULL */
} comparison;

/* An object, or an attribute or field of it. */
typedef struct place {
    const char *path;
    const char *attr;
    const char *field;
} place;

static inline bool diff_excludes(const comparison *c, const place *at)
{
    return at->attr ? globs_match_name(c->options.exclude_attrs, at->attr)
                    : c->options.exclude && globs_match_path(c->options.exclude, at->path);
}

/* report.c. Each counts a difference and hands it to the caller. */

/* `details` has the kind, and what TENLODE_DIFF_VALUES adds. */
TENLODE_NODISCARD PRINTF_LIKE(4) tenlode_status
    diff_report_details(comparison *c, const place *at, tenlode_difference details,
                        const char *format, ...);
#define diff_report(c, at, difference_kind, ...)                                                   \
    diff_report_details(c, at, (tenlode_difference){.kind = (difference_kind)}, __VA_ARGS__)

TENLODE_NODISCARD tenlode_status diff_report_elements(comparison *c, const place *at,
                                                      const tally *t, uint64_t differing);

/* Reports the failure in c->err as not compared. One that must end the call is returned instead. */
TENLODE_NODISCARD tenlode_status diff_report_failure(comparison *c, const place *at,
                                                     tenlode_status status);

/*
 * The name in /name of /value/N or /value/RECORD/N, or NULL. The file of `side` is asked first.
 * Release it with tenlode_free().
 */
char *diff_label_of(const comparison *c, const char *path, int side);

/* N, if `path` is /value/RECORD/N (with *is_record set) or /value/N; else NULL. */
const char *diff_output_of(const char *path, bool *is_record);

/* values.c */

TENLODE_NODISCARD tenlode_status diff_values(comparison *c, const place *at,
                                             const value_side sides[2]);
TENLODE_NODISCARD tenlode_status diff_attributes(comparison *c, const char *path,
                                                 const value_side sides[2]);

/* quantized.c */

TENLODE_NODISCARD tenlode_status diff_check_scales(const comparison *c);

/* Fills in the scalings, all zeros, of the sides that are quantized. Always release both. */
TENLODE_NODISCARD tenlode_status diff_find_scalings(const comparison *c, const value_side sides[2],
                                                    scaling scalings[2]);

/* metrics.c */

#define ALL_METRICS ((1U << (TENLODE_METRIC_COSINE + 1)) - 1)

/* 1 << metric for each that applies to these rows. */
uint32_t diff_metrics_for(const row_scores *rows);

/* Finds the class axis, and begins the rows along it. */
TENLODE_NODISCARD tenlode_status diff_begin_rows(const comparison *c, const char *path,
                                                 const tenlode_info *info, row_scores *rows);

/* Reports a tensor's metrics, or keeps them for diff_finish_metrics() if it is in a record. */
TENLODE_NODISCARD tenlode_status diff_add_metrics(comparison *c, const char *path, const tally *t);
TENLODE_NODISCARD tenlode_status diff_finish_metrics(comparison *c);

#endif
