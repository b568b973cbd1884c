/*
 * Records a model's tensors by their names. A min-max file knows a tensor only by its position in
 * the model, its key; a matcher finds the key, and checks that the values are that tensor's.
 *
 * The rules of tenlode/tenlode.h hold. A matcher belongs to one thread at a time.
 */
#ifndef TENLODE_MATCHER_H
#define TENLODE_MATCHER_H

#include "tenlode/minmax.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tenlode_matcher tenlode_matcher;

enum {
    TENLODE_MATCHER_ANY_SHAPE = 1 << 0 /* for a model that ran with resized inputs */
};

/*
 * Its keys have the model number `model_index`, 0 in ONE's own files. Release *out with
 * tenlode_matcher_close(), before the model; on failure it is NULL.
 */
TENLODE_CALL tenlode_matcher_open(tenlode_model *model, uint32_t model_index, uint32_t flags,
                                  tenlode_matcher **out, tenlode_error *err);

/* NULL is fine. */
TENLODE_API void tenlode_matcher_close(tenlode_matcher *matcher);

/*
 * Fails unless `key` is a float32 tensor of the model, and `values` has floats of any width
 * (TENLODE_ERR_TYPE) in that tensor's shape (TENLODE_ERR_SHAPE). An axis that the model leaves open
 * may have any extent. The `data` is not looked at.
 */
TENLODE_CALL tenlode_matcher_check(tenlode_matcher *matcher, const tenlode_minmax_key *key,
                                   const tenlode_tensor *values, tenlode_error *err);

/*
 * Lends the keys to record the tensor `name` under, until the next call, and checks `values` as
 * above. Most tensors have one key. A constant has none, nor has a tensor that is not float32.
 * Names and their errors are those of tenlode_model_find_tensor().
 */
TENLODE_CALL tenlode_matcher_find(tenlode_matcher *matcher, const char *name,
                                  const tenlode_tensor *values, const tenlode_minmax_key **keys,
                                  uint32_t *count, tenlode_error *err);

/* tenlode_recorder_set_name() for every float32 input and op output of the model. */
TENLODE_CALL tenlode_matcher_name_all(tenlode_matcher *matcher, tenlode_recorder *recorder,
                                      tenlode_error *err);

/*
 * Records the tensors that are saved in the file `name`, and adds the number of runs to *runs. A
 * calibration set gives a run for each record, with the inputs alone. A tensor dump, an .npz file
 * or any other file of tensors is one run, matched by name.
 *
 * A tensor that matches none, or has nothing but NaN, is left out: see the next call. A
 * failure cancels the current run, and leaves those that have ended.
 */
TENLODE_CALL tenlode_matcher_record_file(tenlode_matcher *matcher, tenlode_recorder *recorder,
                                         const char *name, const tenlode_open_options *options,
                                         uint64_t *runs, tenlode_error *err);

/*
 * Lends cause number `index` for which tensors were left out, as "FILE: PATH: cause" of the first
 * of them, and tells how many they are. NULL past the last.
 */
TENLODE_API const char *tenlode_matcher_omission(const tenlode_matcher *matcher, uint64_t index,
                                                 uint64_t *count);

#ifdef __cplusplus
}
#endif
#endif
