/* What the minmax commands share. Functions that return an int report, and give an exit status. */
#ifndef TENLODE_CLI_MINMAX_COMMON_H
#define TENLODE_CLI_MINMAX_COMMON_H

#include "command.h"
#include "table.h"
#include "tenlode/minmax.h"

#define WHOLE_RUNS_OPTION                                                                          \
    {                                                                                              \
        "whole-runs", OPTION_FLAG, .help = "of a raw file that is cut short, take the whole runs"  \
    }
#define IGNORE_NAMES_OPTION                                                                        \
    {                                                                                              \
        "ignore-names", OPTION_FLAG,                                                               \
            .help = "pass over the tensors' names, as for a renamed model"                         \
    }
#define APPEND_OPTION                                                                              \
    {                                                                                              \
        "append", OPTION_FLAG, .help = "add to the runs that OUT has, if it exists"                \
    }

/* So many findings of one kind are named; a wrong model would give thousands. */
#define MOST_NAMED 10

/* Those of ONE's record-minmax, and WHOLE_RUNS_OPTION. */
extern const option range_options[];

tenlode_minmax_rule chosen_rule(const arguments *args);

/* Warns of what it ignored. Release *set with tenlode_minmax_free(); on failure it is NULL. */
int load_minmax(const arguments *args, const char *name, tenlode_minmax **set);

/* Likewise, but a file without entries is a failure. */
int load_records(const arguments *args, const char *name, tenlode_minmax **set);

/* Whether any of its tensors has a name. */
bool has_names(const tenlode_minmax *set);

/* Opens --output as --force and --append say. */
int open_recorder(const arguments *args, tenlode_recorder **recorder);

/* Commits if `status` is TENLODE_OK, or else reports `err` and discards. */
int close_recorder(tenlode_recorder *recorder, tenlode_status status, tenlode_error *err);

/* The members "model", "subgraph", "kind", "index" and, for a further output, "output". */
void json_key(const tenlode_minmax_key *key);

/* Three cells, under KEY_HEADINGS. */
#define KEY_HEADINGS "model|subgraph|tensor"
void table_key(table *t, const tenlode_minmax_key *key);

#endif
