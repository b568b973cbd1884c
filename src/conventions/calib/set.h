/* What the parts of the calibration convention share. */
#ifndef TENLODE_CONVENTIONS_CALIB_SET_H
#define TENLODE_CONVENTIONS_CALIB_SET_H

#include <stdbool.h>

#include "conventions/numbered.h"
#include "tenlode/calib.h"

#define CALIB_VALUES "/value"

struct tenlode_calib {
    tenlode_file *file;
    tenlode_node values;
    uint64_t record_count;
    bool is_raw;
    bool has_gap; /* so the number of records is not the next free number */
    tenlode_write_options write;
    buffer nodes;                 /* numbered_node, of the records that were met when opening */
    const tenlode_node **records; /* by number, into `nodes` or NULL; itself NULL when writing */
};

/* The path of an input, from /value. */
typedef struct input_path {
    char text[2 * NUMBER_NAME_SIZE];
} input_path;

static inline input_path path_of_input(uint64_t record, uint64_t input)
{
    input_path path;
    char *end = number_name(record, path.text);
    *end = '/';
    (void)number_name(input, end + 1);
    return path;
}

/* Whether ONE reads such an input from a set that is not raw. */
bool calib_one_accepts(const tenlode_info *info);
#define CALIB_ONE_TYPES "float32, int32, int64 and bool"

/* Leaves `cause` empty, or says why ONE cannot read a tensor as it is stored. */
#define CALIB_CAUSE_SIZE 128
TENLODE_NODISCARD tenlode_status calib_judge_storage(tenlode_node tensor,
                                                     char cause[CALIB_CAUSE_SIZE],
                                                     tenlode_error *err);

/* As tenlode_calib_append(), with each input's stored byte order; `orders` may be NULL. */
TENLODE_NODISCARD tenlode_status calib_append(tenlode_calib *set, const tenlode_tensor *inputs,
                                              const tenlode_byte_order *orders,
                                              uint32_t input_count, const char *description,
                                              tenlode_error *err);

/* The bytes of a model's input; false if its type or an open axis leaves them unknown. */
bool calib_model_input_size(const tenlode_model_tensor *input, uint64_t *size);

#endif
