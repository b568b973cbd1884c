/* ONE's raw form, which docs/minmax.md lays out. Errors give the cause, not the file's name. */
#ifndef TENLODE_MINMAX_RAW_H
#define TENLODE_MINMAX_RAW_H

#include "conventions/minmax/set.h"

typedef struct raw_file {
    int fd;
    bool is_swapped; /* written by a host of the other byte order */
    bool is_early;   /* it has no magic number or version */
    uint32_t run_count;
    uint64_t size;
    uint64_t end; /* of the last run, once that is known */
} raw_file;

/* TENLODE_ERR_FORMAT unless `fd` has the magic number. */
TENLODE_NODISCARD tenlode_status raw_recognise(raw_file *raw, int fd, tenlode_error *err);

/* After that has failed: TENLODE_ERR_FORMAT unless the file is exactly a count and so many runs. */
TENLODE_NODISCARD tenlode_status raw_recognise_early(raw_file *raw, tenlode_error *err);

/* Sets `end`, and fails if a run is cut short. */
TENLODE_NODISCARD tenlode_status raw_find_end(raw_file *raw, tenlode_error *err);

/* Fills an empty set. `name` is for what is ignored. */
TENLODE_NODISCARD tenlode_status raw_read(raw_file *raw, const char *name,
                                          const tenlode_minmax_options *options,
                                          tenlode_minmax *set, tenlode_error *err);

/* Makes the empty file `fd` one with no runs. */
TENLODE_NODISCARD tenlode_status raw_create(raw_file *raw, int fd, tenlode_error *err);

/* Refuses a key that this form cannot hold. */
TENLODE_NODISCARD tenlode_status raw_check_key(const tenlode_minmax_key *key, tenlode_error *err);

/* Adds the bytes of a run to `out`; false when memory runs out. */
bool raw_encode_run(const raw_file *raw, const run_entry *entries, size_t count, buffer *out);

/* Stores `run_count`, which is what makes the runs before `end` part of the file. */
TENLODE_NODISCARD tenlode_status raw_write_count(const raw_file *raw, tenlode_error *err);

#endif
