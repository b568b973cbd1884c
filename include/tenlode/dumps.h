/*
 * Tensor dumps: one sample's inputs or outputs, as the tools of Samsung ONE exchange them.
 * Tensor i is /value/<i>, and its name, if it has one, the attribute <i> of /name.
 * The rules at the top of tenlode.h hold here too.
 */
#ifndef TENLODE_DUMPS_H
#define TENLODE_DUMPS_H

#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * The indices that have a tensor, in rising order: a dump may leave some out. Release *indices
 * with tenlode_free(). A file of another layout is TENLODE_ERR_FORMAT.
 */
TENLODE_CALL tenlode_dumps_list(tenlode_file *file, uint64_t **indices, uint64_t *count,
                                tenlode_error *err);

/* The node of a tensor, for tenlode_describe() and tenlode_read(). */
TENLODE_CALL tenlode_dumps_find(tenlode_file *file, uint64_t index, tenlode_node *out,
                                tenlode_error *err);

/* The name of a tensor, or NULL if it has none. Release *out with tenlode_free(). */
TENLODE_CALL tenlode_dumps_name(tenlode_file *file, uint64_t index, char **out, tenlode_error *err);

/*
 * Writes or replaces a tensor and its name, which may be NULL or empty for none. The types are
 * those that ONE loads: float32 is big-endian, bool becomes uint8, and the name is a fixed string
 * of its exact length. A `stored_dtype` or `byte_order` in `options` overrides that.
 */
TENLODE_CALL tenlode_dumps_write(tenlode_file *file, uint64_t index, const char *name,
                                 const tenlode_tensor *tensor, const tenlode_write_options *options,
                                 tenlode_error *err);

/*
 * The name that a tensor of a file other than a dump stands for: its exact key in an .npz file, or
 * else its path less the first slash. So "x/Reshape" stays that beside "x/Reshape/shape", where its
 * path has to be /x/Reshape.npy. Release *out with tenlode_free().
 */
TENLODE_CALL tenlode_dumps_name_of(tenlode_node tensor, char **out, tenlode_error *err);

/*
 * Writes all tensors of `source` from number *index on, and raises that. They go in the order of
 * their paths, with x2 before x10, and get the names above. Only a .npy file may be given a `name`.
 * They are cast to `dtype`, unless that is TENLODE_NO_DTYPE.
 */
TENLODE_CALL tenlode_dumps_import(tenlode_file *file, uint64_t *index, tenlode_file *source,
                                  const char *name, tenlode_dtype dtype,
                                  const tenlode_write_options *options, tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
