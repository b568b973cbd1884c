/*
 * From one format to another: what `tenlode convert`, `cp`, `get -o` and `put` do beyond
 * tenlode_copy(). The rules of tenlode.h hold here too. After a failure, discard the target.
 */
#ifndef TENLODE_CONVERT_H
#define TENLODE_CONVERT_H

#include "tenlode/selection.h"
#include "tenlode/steps.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The one tensor of a .npy file. */
#define TENLODE_NPY_PATH "/data"

/* ---- Objects and steps ----------------------------------------------------------------------- */

/*
 * Gives the options of a new HDF5 file `name` what no later copy can: the user block of `source`
 * and the order of its root. Once the file is open, release *memory with tenlode_free().
 */
TENLODE_CALL tenlode_convert_prepare(tenlode_file *source, const char *name,
                                     tenlode_open_options *options, void **memory,
                                     tenlode_error *err);

/* The bytes of the tensors that a copy takes, to set against what `progress` hears. */
TENLODE_CALL tenlode_convert_size(tenlode_node from, const char *path,
                                  const tenlode_copy_options *options, uint64_t *bytes,
                                  tenlode_error *err);

/*
 * As tenlode_copy_guarded(). A .npy file gets the one tensor at or below `from_path`, and `skip` is
 * asked about any links and attributes of groups.
 */
TENLODE_CALL tenlode_convert_object(tenlode_node from, const char *from_path, tenlode_file *to,
                                    const char *to_path, const tenlode_copy_options *options,
                                    tenlode_error *err);

typedef struct tenlode_convert_outcome {
    uint64_t steps;       /* that were copied */
    uint32_t needs_steps; /* it failed because the target can hold only one step */
    uint32_t reserved[5];
    tenlode_error
        early_end; /* why the input ended early; if it did not, the status is TENLODE_OK */
} tenlode_convert_outcome;

/*
 * Copies what is at `path` in each step of the loop to the same path, in a step of its own. An
 * input that ends early is no failure: the whole steps are kept, and `outcome` tells.
 */
TENLODE_CALL tenlode_convert_steps(tenlode_steps *steps, const char *path, tenlode_file *to,
                                   const tenlode_copy_options *options,
                                   tenlode_convert_outcome *outcome, tenlode_error *err);

/* ---- Values ---------------------------------------------------------------------------------- */

typedef struct tenlode_convert_values_options {
    uint32_t struct_size;
    tenlode_dtype dtype; /* to read them as; 0: their own type */
    tenlode_cast_rule cast;
    uint32_t reserved;
    const tenlode_selection *part;      /* NULL: all */
    const char *attr;                   /* write this attribute of the target, not a tensor */
    const tenlode_write_options *write; /* it may append, or write in place */
    void *context;                      /* for the callbacks, which may be NULL */
    /* Hears of the elements copied so far, if there are many. Non-zero cancels the copy. */
    int32_t (*progress)(void *context, uint64_t done, uint64_t total);
    /* Hears of what the copy holds in another form, such as an enum without its labels. */
    void (*note)(void *context, const tenlode_error *what);
} tenlode_convert_values_options;
#define TENLODE_CONVERT_VALUES_OPTIONS(...)                                                        \
    ((tenlode_convert_values_options){.struct_size = sizeof(tenlode_convert_values_options),       \
                                      __VA_ARGS__})

/*
 * Writes the elements of a tensor, attribute or field, and nothing else of it, as tenlode_write()
 * would. A tensor goes block by block, unless its strings are to be as wide as the longest.
 */
TENLODE_CALL tenlode_convert_values(tenlode_node from, tenlode_node to, const char *to_path,
                                    const tenlode_convert_values_options *options,
                                    tenlode_error *err);

/* ---- JSON ------------------------------------------------------------------------------------ */

/* Only tenlode makes one, so the struct may grow at its end. */
typedef struct tenlode_json_value {
    tenlode_tensor tensor;
    uint32_t is_null; /* a null dataspace */
} tenlode_json_value;

/*
 * A tensor from JSON text: a number, string or bool, nested lists of them, or an object with
 * "values" and perhaps "dtype" and "shape". Its dtype is the object's own, else `dtype` unless that
 * is 0, else the first of bool, int64, uint64, float64 and string that suits. Release *out with
 * tenlode_json_value_free(). In the minimal build it is TENLODE_ERR_UNSUPPORTED.
 */
TENLODE_CALL tenlode_json_value_parse(const char *text, tenlode_dtype dtype, tenlode_cast_rule cast,
                                      tenlode_json_value **out, tenlode_error *err);

/* NULL is fine. */
TENLODE_API void tenlode_json_value_free(tenlode_json_value *value);

#ifdef __cplusplus
}
#endif
#endif
