/*
 * Min-max files of Samsung ONE: the least and greatest value of each tensor of a model in each run,
 * as HDF5 or in ONE's raw form, and the quantization ranges that follow from them.
 *
 * The rules of tenlode/tenlode.h hold. docs/minmax.md has the layouts and the formulas.
 */
#ifndef TENLODE_MINMAX_H
#define TENLODE_MINMAX_H

#include "tenlode/model.h"
#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tenlode_minmax_kind {
    TENLODE_MINMAX_INPUT = 0,
    TENLODE_MINMAX_OP = 1
} tenlode_minmax_kind;

/* Names a tensor. Keys are ordered by their fields, from first to last. */
typedef struct tenlode_minmax_key {
    uint32_t model;
    uint32_t subgraph;
    tenlode_minmax_kind kind;
    uint32_t index;  /* the position among the subgraph's inputs, or among its operators */
    uint32_t output; /* which output of the op; 0 for an input */
} tenlode_minmax_key;

/* Writes "model_0/subg_0/op_3", the key's path below a run, into `text`, and returns it. */
#define TENLODE_MINMAX_KEY_TEXT_SIZE 64
TENLODE_API const char *tenlode_minmax_key_text(const tenlode_minmax_key *key,
                                                char text[TENLODE_MINMAX_KEY_TEXT_SIZE]);

/* ---- Reading --------------------------------------------------------------------------------- */

/* The content of a min-max file. It never changes, so threads may share it. */
typedef struct tenlode_minmax tenlode_minmax;

enum {
    TENLODE_MINMAX_WHOLE_RUNS = 1 << 0, /* of a raw file that is cut short, take the whole runs */
    TENLODE_MINMAX_NO_NAMES = 1 << 1 /* pass over the tensors' names, so that nothing checks them */
};

typedef struct tenlode_minmax_options {
    uint32_t struct_size;
    uint32_t flags;                   /* TENLODE_MINMAX_... */
    const tenlode_open_options *open; /* threads, backend, ... */
    const tenlode_minmax_key *only;   /* read this tensor alone */
} tenlode_minmax_options;
#define TENLODE_MINMAX_OPTIONS(...)                                                                \
    ((tenlode_minmax_options){.struct_size = sizeof(tenlode_minmax_options), __VA_ARGS__})

/*
 * Reads a file of either form in one pass. An entry that is not two float32, or that holds NaN, is
 * an error. Release *out with tenlode_minmax_free(); on failure it is NULL.
 */
TENLODE_CALL tenlode_minmax_load(const char *name, const tenlode_minmax_options *options,
                                 tenlode_minmax **out, tenlode_error *err);

/* The same for a file that is open already, at its current step. *out does not depend on it. */
TENLODE_CALL tenlode_minmax_read(tenlode_file *file, const tenlode_minmax_options *options,
                                 tenlode_minmax **out, tenlode_error *err);

/* Ends all that was lent from `set`. NULL is fine. */
TENLODE_API void tenlode_minmax_free(tenlode_minmax *set);

typedef struct tenlode_minmax_info {
    uint64_t run_count;
    uint64_t tensor_count;
    const char
        *ignored; /* what else the file holds among its runs, as "FILE: PATH: cause"; or NULL */
    uint64_t reserved[4];
} tenlode_minmax_info;

TENLODE_API void tenlode_minmax_describe(const tenlode_minmax *set, tenlode_minmax_info *info);

/* One tensor's values in the runs that have it, in run order. */
typedef struct tenlode_minmax_series {
    tenlode_minmax_key key;
    uint32_t count;
    const float *minima;
    const float *maxima;
    const uint32_t *runs; /* positions among the file's runs, from 0 */
    const char *name;     /* from /name, or NULL */
    uint64_t reserved[1];
} tenlode_minmax_series;

/* Lends tensor number `index` in the order of keys; NULL past the last. */
TENLODE_API const tenlode_minmax_series *tenlode_minmax_at(const tenlode_minmax *set,
                                                           uint64_t index);

/* Lends the tensor with this key; NULL if no run has it. */
TENLODE_API const tenlode_minmax_series *tenlode_minmax_find(const tenlode_minmax *set,
                                                             const tenlode_minmax_key *key);

/* ---- Ranges ---------------------------------------------------------------------------------- */

typedef enum tenlode_minmax_mode {
    TENLODE_MINMAX_PERCENTILE = 0,
    TENLODE_MINMAX_MOVING_AVERAGE = 1
} tenlode_minmax_mode;

/* Unlike in options, a zero here is a value. A NULL rule is ONE's default: percentiles 1 and 99. */
typedef struct tenlode_minmax_rule {
    uint32_t struct_size;
    tenlode_minmax_mode mode;
    float min_percentile; /* of the minima, 0 to 100 */
    float max_percentile; /* of the maxima */
    uint32_t batch;       /* runs in a batch of the moving average, at least 1 */
    float constant;       /* the weight of each new batch, 0 to 1 */
} tenlode_minmax_rule;
#define TENLODE_MINMAX_BY_PERCENTILES(min, max)                                                    \
    ((tenlode_minmax_rule){sizeof(tenlode_minmax_rule), TENLODE_MINMAX_PERCENTILE, min, max, 0, 0})
#define TENLODE_MINMAX_BY_MOVING_AVERAGE(batch, constant)                                          \
    ((tenlode_minmax_rule){sizeof(tenlode_minmax_rule), TENLODE_MINMAX_MOVING_AVERAGE, 0, 0,       \
                           batch, constant})

/*
 * The range that ONE computes, to the bit; so an infinity among the values can give NaN. It uses
 * only `count`, `minima` and `maxima`, which may be the caller's own and must not hold NaN.
 */
TENLODE_CALL tenlode_minmax_range(const tenlode_minmax_series *series,
                                  const tenlode_minmax_rule *rule, float *min, float *max,
                                  tenlode_error *err);

/* Draws each tensor's spread over the runs, and its range. Release *svg with tenlode_free(). */
TENLODE_CALL tenlode_minmax_plot(const tenlode_minmax *set, const tenlode_minmax_rule *rule,
                                 const char *title, char **svg, tenlode_error *err);

/*
 * Likewise into a file, whole or not at all. `mode` is TENLODE_CREATE or TENLODE_REPLACE. Of the
 * options, `cancel` and TENLODE_OPEN_NO_SYNC count.
 */
TENLODE_CALL tenlode_minmax_save_plot(const tenlode_minmax *set, const tenlode_minmax_rule *rule,
                                      const char *title, const char *name, tenlode_mode mode,
                                      const tenlode_open_options *options, tenlode_error *err);

/* ---- Ranges for a model ---------------------------------------------------------------------- */

typedef enum tenlode_minmax_outcome {
    TENLODE_MINMAX_MATCHED = 0,    /* a float32 tensor with a range */
    TENLODE_MINMAX_NOT_FLOAT = 1,  /* a tensor of another type, which needs none */
    TENLODE_MINMAX_NO_RECORD = 2,  /* a float32 tensor that no run has */
    TENLODE_MINMAX_NOT_FINITE = 3, /* one whose range is infinite or NaN */
    TENLODE_MINMAX_SURPLUS = 4,    /* a record of something that the model lacks */
    TENLODE_MINMAX_INVERTED = 5,   /* a float32 tensor whose min would be above its max */
    TENLODE_MINMAX_OTHER_NAME = 6  /* its record has another name, so is of another model */
} tenlode_minmax_outcome;

typedef struct tenlode_minmax_match {
    tenlode_minmax_key key;
    tenlode_minmax_outcome outcome;
    uint32_t runs;
    uint32_t tensor;       /* its index in the subgraph; these three are 0 or "" for a surplus */
    const char *name;      /* lent until the model is closed */
    const char *type_name; /* likewise */
    float min;
    float max;
    uint64_t tensor_flags; /* tenlode_model_tensor.flags: a scale that it has will stay */
    union {
        const char *recorded_name; /* with TENLODE_MINMAX_OTHER_NAME, else NULL */
        uint64_t reserved[1];
    };
} tenlode_minmax_match;

/*
 * An op, such as a fused LSTM, with float32 tensors inside it that have no range: its state, or its
 * intermediates. They are no op's output, so no record can give them one.
 */
typedef struct tenlode_minmax_gap {
    tenlode_minmax_key key; /* of the op's output 0 */
    uint32_t state_count;
    uint32_t intermediate_count; /* both may be 0, if it lists no intermediates and needs some */
    const char *name;            /* of the first of them, or ""; lent until the model is closed */
    char cause[256];             /* a sentence for people */
    uint64_t reserved[2];
} tenlode_minmax_gap;

/* In one allocation: release the struct with tenlode_free(). */
typedef struct tenlode_minmax_plan {
    uint64_t match_count;
    const tenlode_minmax_match *matches; /* every input and op output in order, then the surplus */
    uint64_t range_count;
    const tenlode_model_range *ranges; /* of the matched, for tenlode_model_save_with_ranges() */
    uint64_t gap_count;
    const tenlode_minmax_gap *gaps; /* none for a NULL set */
} tenlode_minmax_plan;

/*
 * Pairs the records of model number `model_index`, 0 in ONE's own files, with a model's tensors.
 * A NULL set has no records, which lists the keys that a recorder is to use.
 */
TENLODE_CALL tenlode_minmax_plan_model(const tenlode_minmax *set, const tenlode_minmax_rule *rule,
                                       tenlode_model *model, uint32_t model_index,
                                       tenlode_minmax_plan **out, tenlode_error *err);

/* ---- Recording ------------------------------------------------------------------------------- */

/*
 * The least and greatest of `count` values. As in ONE, NaN and -FLT_MAX (a mask) are skipped and
 * infinities are not. Returns 0, with *min > *max, if nothing is left.
 */
TENLODE_API int32_t tenlode_minmax_of(const float *values, uint64_t count, float *min, float *max);

/* Adds runs to a file, which it has alone. It belongs to one thread at a time. */
typedef struct tenlode_recorder tenlode_recorder;

/*
 * `mode` is any but TENLODE_READ. An existing file keeps its form and its runs, and must be a
 * min-max file; a new one is raw if its name ends in ".bin". Release *out with
 * tenlode_recorder_close() or tenlode_recorder_discard(); on failure it is NULL.
 */
TENLODE_CALL tenlode_recorder_open(const char *name, tenlode_mode mode,
                                   const tenlode_open_options *options, tenlode_recorder **out,
                                   tenlode_error *err);

/*
 * Notes tenlode_minmax_of() these values in the current run. A key that comes again, in a loop or
 * for a further part of the tensor, widens its entry. If no value is left, nothing is noted: that
 * is TENLODE_ERR_RANGE, after which the run can go on.
 */
TENLODE_CALL tenlode_recorder_add(tenlode_recorder *recorder, const tenlode_minmax_key *key,
                                  const float *values, uint64_t count, tenlode_error *err);

/* Likewise for a tensor of any size in another file, read as float32. */
TENLODE_CALL tenlode_recorder_add_tensor(tenlode_recorder *recorder, const tenlode_minmax_key *key,
                                         tenlode_node tensor, tenlode_error *err);

TENLODE_CALL tenlode_recorder_end_run(tenlode_recorder *recorder, tenlode_error *err);

/* Forgets what was noted in the current run. */
TENLODE_API void tenlode_recorder_cancel_run(tenlode_recorder *recorder);

/*
 * Gives a tensor its name in the model, by which the wrong model is noticed later. A key that has
 * another name already is TENLODE_ERR_ARGUMENT, and "" is no name. The raw form stores none.
 * tenlode/matcher.h names all tensors of a model, and records them by name.
 */
TENLODE_CALL tenlode_recorder_set_name(tenlode_recorder *recorder, const tenlode_minmax_key *key,
                                       const char *name, tenlode_error *err);

/* Whether the file's form can store names. */
TENLODE_API int32_t tenlode_recorder_keeps_names(const tenlode_recorder *recorder);

/* Adds all runs of `set` between two runs, and its names as above; nothing if one conflicts. */
TENLODE_CALL tenlode_recorder_add_runs(tenlode_recorder *recorder, const tenlode_minmax *set,
                                       tenlode_error *err);

/*
 * Publishes the runs that have ended, all or none; no crash loses those of an earlier commit. Once
 * a run has failed to be written, so does every commit.
 */
TENLODE_CALL tenlode_recorder_commit(tenlode_recorder *recorder, tenlode_error *err);

/* Ends a run that has entries, commits, and releases `recorder` whatever the result. */
TENLODE_API tenlode_status tenlode_recorder_close(tenlode_recorder *recorder, tenlode_error *err);

/* Releases `recorder` and abandons what was added since the last commit. NULL is fine. */
TENLODE_API void tenlode_recorder_discard(tenlode_recorder *recorder);

#ifdef __cplusplus
}
#endif
#endif
