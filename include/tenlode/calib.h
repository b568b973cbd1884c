/*
 * Calibration sets: the sample inputs of a model, as the tools of Samsung ONE read them. Input i of
 * record r is the tensor /value/<r>/<i>. In a raw set, every input is just its bytes.
 * The rules at the top of tenlode.h hold, so threads may share a set opened with TENLODE_READ.
 */
#ifndef TENLODE_CALIB_H
#define TENLODE_CALIB_H

#include "tenlode/model.h"
#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tenlode_calib tenlode_calib;

enum {
    TENLODE_CALIB_RAW = 1 << 0 /* a new set is raw; one that exists stays what it is */
};

typedef struct tenlode_calib_options {
    uint32_t struct_size;
    uint32_t flags;                     /* TENLODE_CALIB_... */
    const tenlode_open_options *open;   /* for the file */
    const tenlode_write_options *write; /* for every input that is appended, such as `deflate` */
} tenlode_calib_options;
#define TENLODE_CALIB_OPTIONS(...)                                                                 \
    ((tenlode_calib_options){.struct_size = sizeof(tenlode_calib_options), __VA_ARGS__})

/*
 * Opens a set as tenlode_open() opens a file; TENLODE_UPDATE adds records to it. A file of another
 * layout is TENLODE_ERR_FORMAT. Release *out with tenlode_calib_close() or ..._discard().
 */
TENLODE_CALL tenlode_calib_open(const char *name, tenlode_mode mode,
                                const tenlode_calib_options *options, tenlode_calib **out,
                                tenlode_error *err);

/* As tenlode_close() and tenlode_discard(). */
TENLODE_API tenlode_status tenlode_calib_close(tenlode_calib *set, tenlode_error *err);
TENLODE_API void tenlode_calib_discard(tenlode_calib *set);

/* The set's file, lent until the set is closed: for a commit, or attributes of your own. */
TENLODE_API tenlode_file *tenlode_calib_file(tenlode_calib *set);

/* ---- Reading --------------------------------------------------------------------------------- */

/* Both count links, as ONE does. So where there is a gap, some lower number is ..._NOT_FOUND. */
TENLODE_API uint64_t tenlode_calib_record_count(const tenlode_calib *set);
TENLODE_CALL tenlode_calib_input_count(tenlode_calib *set, uint64_t record, uint32_t *count,
                                       tenlode_error *err);

TENLODE_API int32_t tenlode_calib_is_raw(const tenlode_calib *set);

/* An input's node, or its dtype and shape. */
TENLODE_CALL tenlode_calib_find(tenlode_calib *set, uint64_t record, uint32_t input,
                                tenlode_node *out, tenlode_error *err);
TENLODE_CALL tenlode_calib_describe(tenlode_calib *set, uint64_t record, uint32_t input,
                                    tenlode_info *info, tenlode_error *err);

/* Reads the `count` elements of an input as `dtype`. A raw set gives TENLODE_U8 only. */
TENLODE_CALL tenlode_calib_read(tenlode_calib *set, uint64_t record, uint32_t input,
                                tenlode_dtype dtype, void *dst, uint64_t count, tenlode_error *err);

/*
 * Reads the elements as what they are, in the host's byte order; for a raw set, its bytes. Any
 * `size` but theirs is TENLODE_ERR_SHAPE.
 */
TENLODE_CALL tenlode_calib_read_bytes(tenlode_calib *set, uint64_t record, uint32_t input,
                                      void *dst, uint64_t size, tenlode_error *err);

/* ---- Writing --------------------------------------------------------------------------------- */

/*
 * Adds a record. A raw set stores the bytes of each tensor. `description` may be NULL; it becomes
 * the record's attribute "desc". A call that fails adds nothing.
 */
TENLODE_CALL tenlode_calib_append(tenlode_calib *set, const tenlode_tensor *inputs,
                                  uint32_t input_count, const char *description,
                                  tenlode_error *err);

enum {
    TENLODE_CALIB_BATCH_AXIS = 1 << 0 /* each input gets a first axis of extent 1 */
};

typedef struct tenlode_calib_build_options {
    uint32_t struct_size;
    uint32_t dtype_count;        /* 0: inputs keep their dtype; 1: one for all; else one for each */
    const tenlode_dtype *dtypes; /* TENLODE_NO_DTYPE keeps that input's own */
    const tenlode_calib_options *set; /* with TENLODE_CALIB_RAW the files are raw, else .npy */
    void *context;                    /* handed to the callbacks, which may be NULL */
    /* Hears of files that are left out, and of what ONE would not accept. */
    void (*warn)(void *context, const char *message);
    /* Hears of the records written so far. Non-zero cancels the call. */
    int32_t (*progress)(void *context, uint64_t done, uint64_t total);
    uint32_t flags; /* TENLODE_CALIB_BATCH_AXIS */
    uint32_t reserved;
} tenlode_calib_build_options;
#define TENLODE_CALIB_BUILD_OPTIONS(...)                                                           \
    ((tenlode_calib_build_options){.struct_size = sizeof(tenlode_calib_build_options), __VA_ARGS__})

/*
 * Writes the set `name`, all or nothing, from files. `source` is a list with one record on each
 * line and spaces between its files, or a folder whose files, in byte order of their names, are
 * one record each. An error names the line.
 */
TENLODE_CALL tenlode_calib_build(const char *source, const char *name, tenlode_mode mode,
                                 const tenlode_calib_build_options *options, tenlode_error *err);

/*
 * Likewise from arrays of the shape (samples, ...), one for each input, in files of any format:
 * record r has sample r of each. A group stands for the only tensor below it. The memory that it
 * takes is 64 MiB and one record. A raw set gets the bytes of each sample, after any cast.
 */
TENLODE_CALL tenlode_calib_build_from_arrays(const tenlode_node *arrays, uint32_t array_count,
                                             const char *name, tenlode_mode mode,
                                             const tenlode_calib_build_options *options,
                                             tenlode_error *err);

/*
 * Writes one record to `name`, whose extension picks the form: ".npz"; ".npy", which for several
 * inputs becomes NAME.0.npy, NAME.1.npy, ...; none, for a folder with 0.npy, 1.npy, ...; or else a
 * tensor dump. `model`, which may be NULL, gives the inputs their names in a dump, and those of a
 * raw set their dtypes and shapes. `mode` is TENLODE_CREATE or TENLODE_REPLACE.
 */
TENLODE_CALL tenlode_calib_extract(tenlode_calib *set, uint64_t record, tenlode_model *model,
                                   const char *name, tenlode_mode mode,
                                   const tenlode_open_options *options, tenlode_error *err);

/* ---- Checking -------------------------------------------------------------------------------- */

typedef enum tenlode_calib_fault {
    TENLODE_CALIB_EMPTY = 1,      /* no records, or a record with no inputs */
    TENLODE_CALIB_GAP = 2,        /* a number is left out */
    TENLODE_CALIB_STRAY = 3,      /* a link that is no record, or no input */
    TENLODE_CALIB_UNREADABLE = 4, /* damaged, or past a limit */
    TENLODE_CALIB_DISAGREES = 5,  /* with the first record: number of inputs, dtype or shape */
    TENLODE_CALIB_REFUSED = 6,    /* a type, filter or format that ONE does not take */
    TENLODE_CALIB_NAN = 7,
    TENLODE_CALIB_INFINITY = 8,
    TENLODE_CALIB_MISMATCH = 9 /* with the model's inputs */
} tenlode_calib_fault;

/* One kind of fault, at one input or with whole records. The strings are lent for the call. */
typedef struct tenlode_calib_problem {
    tenlode_calib_fault fault;
    uint64_t count;    /* how often it occurs */
    const char *path;  /* where it does first */
    const char *cause; /* what is wrong there */
    uint64_t reserved[4];
} tenlode_calib_problem;

typedef void tenlode_calib_reporter(void *context, const tenlode_calib_problem *problem);

/*
 * Reads the whole set, then reports its problems. Finding some is no failure. `model` may be NULL.
 * An axis that it leaves open counts with the extent that its `shape` has.
 */
TENLODE_CALL tenlode_calib_check(tenlode_calib *set, tenlode_model *model,
                                 tenlode_calib_reporter *report, void *context, tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
