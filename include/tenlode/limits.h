/* Input past one of these limits is refused at once with TENLODE_ERR_LIMIT. */
#ifndef TENLODE_LIMITS_H
#define TENLODE_LIMITS_H

#include <stdint.h>

/* Axes of a tensor, those of an array type included. HDF5's own limit. */
#define TENLODE_MAX_RANK 32

/* Groups inside one another, in a walk. */
#define TENLODE_MAX_DEPTH 1024

/* Records, arrays and enums inside one another, in one type. */
#define TENLODE_MAX_TYPE_DEPTH 32

/* Fields of one record, and labels of one enum. HDF5's own limit. */
#define TENLODE_MAX_MEMBERS 65535

/* Bytes of the tag of an opaque type. HDF5's own limit. */
#define TENLODE_MAX_TAG 248

/* Soft and external links followed for one path. */
#define TENLODE_MAX_LINKS 64

/* Virtual tensors that are sources of one another. */
#define TENLODE_MAX_VIRTUAL_DEPTH 16

/* Sources three or more deep that one source may lead to, beyond 16 for each element read. */
#define TENLODE_MAX_VIRTUAL_VISITS (UINT64_C(1) << 17)

/* Rows of a virtual tensor's mapping that is no regular grid of blocks. */
#define TENLODE_MAX_MAPPED_RUNS (UINT64_C(1) << 22)

/* Bytes of an absolute path. */
#define TENLODE_MAX_PATH (UINT64_C(1) << 20)

/* Bytes that one compressed block of an HDF5 group's links inflates to. */
#define TENLODE_MAX_LINK_BLOCK (2 * TENLODE_MAX_PATH)

/* Bytes of one string, or of one stored element of any type. */
#define TENLODE_MAX_STRING (UINT64_C(1) << 30)

/* Bytes of the strings that one call reads, padding included. Read more of them by slices. */
#define TENLODE_MAX_TEXTS (UINT64_C(1) << 33)

/* Bytes of one chunk, stored or inflated. HDF5's own limit before version 2. */
#define TENLODE_MAX_CHUNK ((UINT64_C(1) << 32) - 1)

/* Bytes of the header of a .npy file. */
#define TENLODE_MAX_NPY_HEADER (UINT64_C(1) << 20)

/* Bytes of the list file of a calibration set. */
#define TENLODE_MAX_CALIB_LIST (UINT64_C(1) << 30)

/* Bytes of the JSON in a Keras file. */
#define TENLODE_MAX_KERAS_JSON (UINT64_C(1) << 28)

/* Inputs of one record that a calibration set is built from. */
#define TENLODE_MAX_CALIB_INPUTS 65536

/* Bytes of one input that a calibration check reads. */
#define TENLODE_MAX_CALIB_INPUT (UINT64_C(1) << 32)

/* Weights of one Keras model. */
#define TENLODE_MAX_KERAS_WEIGHTS (UINT64_C(1) << 20)

/* Bytes of a Keras layer's name, with those of the layers around it. */
#define TENLODE_MAX_KERAS_NAME 4096

/* Entries of one min-max file, over all its runs. */
#define TENLODE_MAX_MINMAX_ENTRIES (UINT64_C(1) << 31)

/* Entries and groups that links may repeat in a min-max file, beyond one for each byte of it. */
#define TENLODE_MAX_MINMAX_REPEATS (UINT64_C(1) << 22)

#endif
