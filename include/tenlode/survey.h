/* Checks of whole trees, and statistics of tensors, in bounded memory and for any store. */
#ifndef TENLODE_SURVEY_H
#define TENLODE_SURVEY_H

#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Checking -------------------------------------------------------------------------------- */

typedef struct tenlode_check_counts {
    uint64_t groups;
    uint64_t tensors;
    uint64_t types;
    uint64_t links;
    uint64_t attributes;
    uint64_t damaged;
    uint64_t unreadable; /* sound perhaps, but beyond this build, its limits or the system */
    uint64_t reserved[9];
} tenlode_check_counts;

typedef struct tenlode_check_options {
    uint32_t struct_size;
    uint32_t reserved;
    void *context; /* for the callbacks, which may be NULL */
    /* Hears of each object and attribute before it is read. Non-zero cancels the check. */
    int32_t (*progress)(void *context, const tenlode_entry *entry);
    /* Hears of all that counts as damaged or unreadable. */
    void (*problem)(void *context, const tenlode_error *problem);
    /*
     * Non-zero: `progress` need hear only now and then of what is small and sound, which lets
     * threads share that. So they do without `progress`. Callbacks run on the caller's thread.
     */
    uint64_t samples_progress;
} tenlode_check_options;
#define TENLODE_CHECK_OPTIONS(...)                                                                 \
    ((tenlode_check_options){.struct_size = sizeof(tenlode_check_options), __VA_ARGS__})

/*
 * Reads and decodes every value of an object and of all below it, in the file's current step. It
 * adds to `counts` as it goes. A problem is not an error: the check goes on past it.
 */
TENLODE_CALL tenlode_check(tenlode_node at, const char *path, const tenlode_check_options *options,
                           tenlode_check_counts *counts, tenlode_error *err);

/* Counts a problem that was met elsewhere, such as between steps, as a check would. */
TENLODE_API void tenlode_check_count(tenlode_check_counts *counts, tenlode_status problem);

/* ---- Statistics ------------------------------------------------------------------------------ */

/* One real number, in the first bytes. */
typedef union tenlode_number {
    long double widest;
    uint8_t bytes[16];
} tenlode_number;

typedef struct tenlode_stats {
    uint64_t count;        /* all elements */
    uint64_t bytes;        /* that they take before any filter; a string or sequence takes 16 */
    uint64_t stored_bytes; /* that they take in the file */
    uint64_t nan;          /* a complex number counts once, as NaN if either part is */
    uint64_t inf;
    uint64_t
        finite; /* real numbers that are neither; the rest is of those, and unset without any */
    tenlode_dtype dtype; /* of `min` and `max`: the tensor's own, but uint8 for a bool */
    uint32_t reserved[3];
    tenlode_number min;
    tenlode_number max;
    long double mean;
    long double std; /* of the population, as NumPy's */
    uint64_t reserved_too[8];
} tenlode_stats;

/* Of a tensor, attribute or field of any type. What has no storage is read only once. */
TENLODE_CALL tenlode_measure(tenlode_node at, const char *path, tenlode_stats *stats,
                             tenlode_error *err);

/*
 * A number that all hard links to one large tensor share within its file, so that a survey can
 * read it once. It is 0 for any other entry.
 */
TENLODE_API uint64_t tenlode_shared_tensor_id(const tenlode_entry *entry);

#ifdef __cplusplus
}
#endif
#endif
