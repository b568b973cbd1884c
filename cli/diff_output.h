/* Prints what `diff` finds. With metrics, their table comes first, and the differences wait. */
#ifndef TENLODE_CLI_DIFF_OUTPUT_H
#define TENLODE_CLI_DIFF_OUTPUT_H

#include "table.h"
#include "tenlode/diff.h"

/* Lines that wait for the table. */
typedef struct held_lines {
    FILE *stream;
    char *text;
    size_t size;
    uint64_t count;
} held_lines;

typedef struct diff_output {
    const char *const *names; /* of the two files */
    const uint64_t *step;     /* the current one; NULL unless there are several */
    bool is_json;
    bool has_metrics;
    uint64_t most_differences;
    tenlode_diff_summary total; /* the caller adds it up */

    uint64_t printed;
    uint64_t tensors_shown;
    held_lines held[2]; /* all else, then the differences of values */
    table metrics;
    bool is_out_of_memory;
} diff_output;

/* The callbacks of tenlode_diff(), whose context is a diff_output. */
int32_t diff_output_difference(void *context, const tenlode_difference *difference);
int32_t diff_output_metrics(void *context, const tenlode_metrics *metrics);

/* Prints what has waited and, if the comparison `is_complete`, the verdict. Gives an exit status.
 */
int diff_output_end(diff_output *out, bool is_complete);

#endif
