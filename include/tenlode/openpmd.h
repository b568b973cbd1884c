/*
 * openPMD series of meshes and particles, in HDF5 files, ADIOS2 files and ADIOS2 streams. It reads
 * versions 1 and 2, and writes 1.1.
 *
 * The rules of tenlode/tenlode.h hold. A series belongs to one thread at a time, and has at most
 * one current iteration. With MPI, all ranks make the same calls, and only their slices differ.
 *
 * A `path` starts at the current iteration, which is "" or NULL; "/" is the series itself:
 *     meshes/rho                          a scalar mesh
 *     meshes/E/x                          a component of a vector mesh
 *     particles/e/weighting               a scalar record of the species e
 *     particles/e/position/x              a component of one of its vector records
 *     particles/e/particlePatches/...     numParticles, numParticlesOffset, offset/x, extent/x
 * A leading "meshes" or "particles" stands for the series' meshesPath or particlesPath, whatever
 * they are called. A path that starts with "./" is taken literally.
 */
#ifndef TENLODE_OPENPMD_H
#define TENLODE_OPENPMD_H

#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Series ---------------------------------------------------------------------------------- */

typedef struct tenlode_pmd_series tenlode_pmd_series;

typedef enum tenlode_pmd_encoding {
    TENLODE_PMD_AUTO = 0, /* by file for a pattern, by variable for ADIOS2, by group for HDF5 */
    TENLODE_PMD_FILE_BASED = 1,    /* a file for each iteration */
    TENLODE_PMD_GROUP_BASED = 2,   /* a group for each, in one file */
    TENLODE_PMD_VARIABLE_BASED = 3 /* an ADIOS2 step for each, under the same names */
} tenlode_pmd_encoding;

enum {
    /* A group-based HDF5 series is committed when it is closed, not after each iteration. */
    TENLODE_PMD_ONE_COMMIT = 1 << 0,
    /*
     * An update drops the iterations from `restart_from` on. In a file-based series they stay until
     * they are written again.
     */
    TENLODE_PMD_RESTART = 1 << 1
};

/* Reading takes only `open`. An update keeps the encoding and the paths that the series has. */
typedef struct tenlode_pmd_options {
    uint32_t struct_size;
    uint32_t flags; /* TENLODE_PMD_... */
    tenlode_pmd_encoding encoding;
    uint32_t reserved;
    const tenlode_open_options *open; /* for each file: layout, MPI, timeout, parameters, ... */
    const char *meshes_path;          /* NULL: "meshes/"; "": the series has no meshes */
    const char *particles_path;       /* NULL: "particles/"; "": it has no particles */
    uint64_t restart_from;
} tenlode_pmd_options;
#define TENLODE_PMD_OPTIONS(...)                                                                   \
    ((tenlode_pmd_options){.struct_size = sizeof(tenlode_pmd_options), __VA_ARGS__})

/*
 * Opens a series, and reads no iteration. `name` is a file, a stream, or a pattern whose last part
 * has %T for the iteration, or %06T for one padded to six digits. A writer makes missing folders.
 * The extension .%E stands for that of the series which is there, and a .pmd file for the name that
 * it holds.
 * TENLODE_UPDATE adds iterations. With a pattern, TENLODE_REPLACE replaces the files of the
 * iterations that are written, and removes no other.
 * Release *out with tenlode_pmd_close() or tenlode_pmd_discard(); on failure it is NULL.
 */
TENLODE_CALL tenlode_pmd_open(const char *name, tenlode_mode mode,
                              const tenlode_pmd_options *options, tenlode_pmd_series **out,
                              tenlode_error *err);

/* Ends a writer's iteration, then releases `series` whatever the result. NULL is fine. */
TENLODE_API tenlode_status tenlode_pmd_close(tenlode_pmd_series *series, tenlode_error *err);

/* Releases `series` and abandons what was not committed. NULL is fine. */
TENLODE_API void tenlode_pmd_discard(tenlode_pmd_series *series);

/* The strings are lent until the next call that moves to another iteration. */
typedef struct tenlode_pmd_info {
    tenlode_pmd_encoding encoding; /* TENLODE_PMD_AUTO until a stream's first step has come */
    tenlode_format format;
    tenlode_attr_layout attr_layout;
    uint32_t is_stream;
    /* Without the last slash; "" if the series has none. An empty meshesPath gives ".". */
    const char *meshes_path;
    const char *particles_path;
    uint64_t reserved[8];
} tenlode_pmd_info;

TENLODE_API void tenlode_pmd_describe_series(tenlode_pmd_series *series, tenlode_pmd_info *info);

/* The files that a name stands for, by ascending iteration. Release *out with tenlode_free(). */
TENLODE_CALL tenlode_pmd_files(const char *name, tenlode_texts **out, tenlode_error *err);

/* Fails with TENLODE_ERR_ARGUMENT if writing the series `to` could replace a file of `from`. */
TENLODE_CALL tenlode_pmd_check_apart(const char *from, const char *to, tenlode_error *err);

/* What the standard takes an object for. A scalar record is its own component. */
typedef enum tenlode_pmd_role {
    TENLODE_PMD_ROLE_OTHER = 0,
    TENLODE_PMD_ROLE_SERIES = 1,
    TENLODE_PMD_ROLE_ITERATION = 2,
    TENLODE_PMD_ROLE_CONTAINER = 3, /* the group of all meshes, or of all species */
    TENLODE_PMD_ROLE_SPECIES = 4,
    TENLODE_PMD_ROLE_PATCHES = 5,
    TENLODE_PMD_ROLE_RECORD = 6, /* of a mesh, a species or its patches */
    TENLODE_PMD_ROLE_COMPONENT = 7
} tenlode_pmd_role;

/* `stored_path` is "/", or starts at the current iteration as a walk would spell it. */
TENLODE_API tenlode_pmd_role tenlode_pmd_role_of(const tenlode_pmd_series *series,
                                                 const char *stored_path);

/* Whether an attribute tells how the series is stored, as `basePath` or a constant's `value` do. */
TENLODE_API int32_t tenlode_pmd_is_marker(tenlode_pmd_role role, const char *name);

/* ---- Reading --------------------------------------------------------------------------------- */

/* What the iteration lacks is NaN. */
typedef struct tenlode_pmd_iteration {
    uint64_t index;
    double time;
    double dt;
    double time_unit_si;
    uint64_t reserved[4];
    tenlode_node node; /* for tenlode_read_attr() and the like, while this iteration is current */
} tenlode_pmd_iteration;

/*
 * Moves to the iteration after the current one, the first call to the first: by ascending index,
 * and from ADIOS2 step by step; the steps of one iteration are joined. It waits `timeout` seconds
 * at most for a writer. *iteration is set if *state is TENLODE_STEP_READY. A damaged or unfinished
 * iteration is an error, after which the next call goes on with what is left.
 */
TENLODE_CALL tenlode_pmd_next(tenlode_pmd_series *series, double timeout, tenlode_step_state *state,
                              tenlode_pmd_iteration *iteration, tenlode_error *err);

/* Moves to the iteration `index`. A stream only moves forward, and waits as its options say. */
TENLODE_CALL tenlode_pmd_seek(tenlode_pmd_series *series, uint64_t index,
                              tenlode_pmd_iteration *iteration, tenlode_error *err);

/*
 * Lends the indices of the iterations in the order of tenlode_pmd_next(), until the next call of
 * this function, and leaves none current. Not for a stream.
 */
TENLODE_CALL tenlode_pmd_iterations(tenlode_pmd_series *series, const uint64_t **indices,
                                    uint64_t *count, tenlode_error *err);

/* The node at `path`, for its attributes or a walk, until the series moves on. */
TENLODE_CALL tenlode_pmd_find(tenlode_pmd_series *series, const char *path, tenlode_node *out,
                              tenlode_error *err);

/*
 * The names below `path` in byte order: meshes, species, records or components. A component has
 * none, nor have "meshes" and "particles" where they are missing. Release with tenlode_free().
 */
TENLODE_CALL tenlode_pmd_list(tenlode_pmd_series *series, const char *path, tenlode_texts **out,
                              tenlode_error *err);

/* Powers of length, mass, time, current, temperature, amount of substance, luminous intensity. */
#define TENLODE_PMD_DIMENSIONS 7

/* A scalar record, or one component of a vector record. */
typedef struct tenlode_pmd_component {
    tenlode_dtype dtype;
    uint32_t rank;
    uint32_t is_constant;
    uint32_t reserved32;
    uint64_t count;
    double unit_si;                                /* 1 if it is missing */
    double time_offset;                            /* of its record; 0 if it is missing */
    double unit_dimension[TENLODE_PMD_DIMENSIONS]; /* likewise */
    uint64_t reserved[8];
    uint64_t shape[TENLODE_MAX_RANK];
} tenlode_pmd_component;

/* Any other group is TENLODE_ERR_TYPE. */
TENLODE_CALL tenlode_pmd_describe(tenlode_pmd_series *series, const char *path,
                                  tenlode_pmd_component *component, tenlode_error *err);

/* As tenlode_read(); a constant component reads like any other. */
TENLODE_CALL tenlode_pmd_read(tenlode_pmd_series *series, const char *path, tenlode_dtype dtype,
                              void *dst, uint64_t count, const tenlode_read_options *options,
                              tenlode_error *err);

/* Likewise, multiplied by the component's unitSI. */
TENLODE_CALL tenlode_pmd_read_si(tenlode_pmd_series *series, const char *path, double *dst,
                                 uint64_t count, const tenlode_read_options *options,
                                 tenlode_error *err);

/* ---- Writing --------------------------------------------------------------------------------- */

/* Begins an iteration that the series does not have yet. Its timeUnitSI is 1 unless it is set. */
TENLODE_CALL tenlode_pmd_begin(tenlode_pmd_series *series, uint64_t index, double time, double dt,
                               tenlode_error *err);

/*
 * Checks the iteration against the standard, fills in the mandatory attributes that were not set,
 * and commits it. If a check fails (TENLODE_ERR_FORMAT) the iteration stays open, to be put right.
 */
TENLODE_CALL tenlode_pmd_end(tenlode_pmd_series *series, tenlode_error *err);

/* As tenlode_write() and tenlode_define(), for a component. Appending does not apply. */
TENLODE_CALL tenlode_pmd_write(tenlode_pmd_series *series, const char *path,
                               const tenlode_tensor *tensor, const tenlode_write_options *options,
                               tenlode_error *err);
TENLODE_CALL tenlode_pmd_define(tenlode_pmd_series *series, const char *path, tenlode_dtype dtype,
                                uint32_t rank, const uint64_t *shape,
                                const tenlode_write_options *options, tenlode_error *err);

/* A component of the tensor's shape, whose elements all equal the one at `tensor->data`. */
TENLODE_CALL tenlode_pmd_write_constant(tenlode_pmd_series *series, const char *path,
                                        const tenlode_tensor *tensor, tenlode_error *err);

/*
 * Sets an attribute to a scalar or a vector, before or after its object is written. Those of the
 * standard are checked, and get the type that it asks for. Those of "/" can be set at any time, and
 * are stored when the next iteration ends.
 */
TENLODE_CALL tenlode_pmd_write_attr(tenlode_pmd_series *series, const char *path, const char *name,
                                    const tenlode_tensor *tensor, tenlode_error *err);

/* Shorthands for a scalar string and a scalar double. */
TENLODE_CALL tenlode_pmd_write_attr_text(tenlode_pmd_series *series, const char *path,
                                         const char *name, const char *text, tenlode_error *err);
TENLODE_CALL tenlode_pmd_write_attr_double(tenlode_pmd_series *series, const char *path,
                                           const char *name, double value, tenlode_error *err);

/* Sets a record's unitDimension (NULL: none), and the unitSI of each component that sets none. */
TENLODE_CALL tenlode_pmd_set_unit(tenlode_pmd_series *series, const char *path, double unit_si,
                                  const double dimension[TENLODE_PMD_DIMENSIONS],
                                  tenlode_error *err);

/*
 * Sets a mesh's axisLabels, from a list such as "z,y,x" with the slowest axis first, and its
 * gridSpacing, gridGlobalOffset (NULL: zeros) and gridUnitSI. The arrays have a number per label.
 */
TENLODE_CALL tenlode_pmd_set_grid(tenlode_pmd_series *series, const char *path, const char *labels,
                                  const double *spacing, const double *offset, double unit_si,
                                  tenlode_error *err);

/*
 * Writes the current iteration of `from`, with the attributes of its series, as an iteration of
 * `to`, in bounded memory, and its tensors as tenlode_copy() with TENLODE_COPY_NAN_GAPS. Missing
 * attributes are filled in, but nothing is checked. With no current iteration it copies the series'
 * attributes alone. After a failure `to` has no part of the iteration and, unless it is a stream,
 * can go on.
 */
TENLODE_CALL tenlode_pmd_copy(tenlode_pmd_series *from, tenlode_pmd_series *to,
                              const tenlode_copy_options *options, tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
