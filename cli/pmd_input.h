/* Goes through the iterations of a series for the pmd commands, and reports what is damaged. */
#ifndef TENLODE_CLI_PMD_INPUT_H
#define TENLODE_CLI_PMD_INPUT_H

#include "command.h"
#include "tenlode/openpmd.h"

typedef struct pmd_input {
    const arguments *args;
    tenlode_pmd_series *series;
    tenlode_pmd_info info;
    tenlode_pmd_iteration iteration; /* the current one */
    uint64_t count;                  /* of the whole iterations so far */
    bool is_whole;
    bool is_done;
} pmd_input;

/* --iteration */
extern const option pmd_input_options[];

/* Opens the first operand. If that fails it reports why, and returns false. */
bool pmd_input_open(pmd_input *in, const arguments *args);

/* Moves to the next whole iteration, or the one that --iteration names. False at the end. */
bool pmd_input_next(pmd_input *in);

/* Unless `status` is TENLODE_OK, reports the error and notes that the series is not whole. */
void pmd_input_note(pmd_input *in, tenlode_status status, const tenlode_error *err);

/* Whether there is anything to show: an iteration, or a whole series that has none. */
bool pmd_input_has_content(const pmd_input *in);

/* Releases the series, and returns the exit status that its state calls for. */
int pmd_input_close(pmd_input *in);

/* "file", "group" or "variable". */
const char *pmd_encoding_word(tenlode_pmd_encoding encoding);

#endif
