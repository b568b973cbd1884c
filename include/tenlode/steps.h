/*
 * One loop over the steps of any input: an ADIOS2 file, a stream, or a file that is one step.
 * The rules of tenlode.h hold here too.
 */
#ifndef TENLODE_STEPS_H
#define TENLODE_STEPS_H

#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TENLODE_STEPS_ONE = 1 << 0 /* only the step `index`; without it, all from the first */
};

typedef struct tenlode_steps_options {
    uint32_t struct_size;
    uint32_t flags; /* TENLODE_STEPS_... */
    uint64_t index;
    double timeout; /* seconds to wait for each step of a stream; 0: 30 */
    void *context;
    /* Asked after each step, and four times a second while waiting. It may be NULL. */
    int32_t (*is_cancelled)(void *context);
} tenlode_steps_options;
#define TENLODE_STEPS_OPTIONS(...)                                                                 \
    ((tenlode_steps_options){.struct_size = sizeof(tenlode_steps_options), __VA_ARGS__})

/* It holds nothing that needs releasing. */
typedef struct tenlode_steps {
    tenlode_file *file;
    uint64_t index; /* of the current step */
    uint64_t count; /* that the loop goes through; 0 if only the end of a stream will tell */
    double timeout;
    uint32_t is_stream;
    uint32_t is_done;
    uint32_t flags; /* from here on, as in the options */
    uint32_t reserved;
    void *context;
    int32_t (*is_cancelled)(void *context);
    uint64_t reserved_too[4];
} tenlode_steps;

/* Moves a reader that was just opened to the loop's first step. Of a stream, it waits for that. */
TENLODE_CALL tenlode_steps_reach(tenlode_file *file, const tenlode_steps_options *options,
                                 tenlode_error *err);

/* Starts the loop, once tenlode_steps_reach() has succeeded with the same options. */
TENLODE_CALL tenlode_steps_begin(tenlode_file *file, const tenlode_steps_options *options,
                                 tenlode_steps *steps, tenlode_error *err);

/*
 * Moves to the next step, or sets `is_done`. An error means that the input ends early, after whole
 * steps: it was cut short, its writer is still at work (TENLODE_ERR_BUSY), or no step came in time.
 */
TENLODE_CALL tenlode_steps_next(tenlode_steps *steps, tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
