/*
 * Changes that never leave a reference dangling, or a netCDF file unusable. What would do so is
 * TENLODE_ERR_IN_USE, with a message that says what is in the way. Each call may read all the
 * attributes and references of the file. The rules of tenlode.h hold here too.
 */
#ifndef TENLODE_GUARD_H
#define TENLODE_GUARD_H

#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As tenlode_remove(). The tensors that go are detached from the scales that stay. */
TENLODE_CALL tenlode_remove_guarded(tenlode_node at, const char *path, tenlode_error *err);

/* As tenlode_remove_attr(). */
TENLODE_CALL tenlode_remove_attr_guarded(tenlode_node at, const char *path, const char *name,
                                         tenlode_error *err);

/* As tenlode_move(). */
TENLODE_CALL tenlode_move_guarded(tenlode_node at, const char *from, const char *to,
                                  tenlode_error *err);

/*
 * As tenlode_copy(). Without TENLODE_COPY_NEW, what has the copy's name is first removed as above;
 * the root loses only the names that the copy brings. netCDF's dimensions get numbers that are
 * free in the target, and a variable that has lost one of them loses all, which `note` hears of.
 */
TENLODE_CALL tenlode_copy_guarded(tenlode_node from, const char *from_path, tenlode_node to,
                                  const char *to_path, const tenlode_copy_options *options,
                                  tenlode_error *err);

/*
 * Fits `options` for writing `tensor`, whose data is not looked at, to `path` or to its attribute
 * `attr`, which may be NULL. New strings keep the kind of the old ones. A tensor that has scales,
 * is one or is referred to gets TENLODE_WRITE_IN_PLACE, and is resized at once if its axes have no
 * limit: if the write then fails, discard the file.
 */
TENLODE_CALL tenlode_guard_write(tenlode_node at, const char *path, const char *attr,
                                 const tenlode_tensor *tensor, tenlode_write_options *options,
                                 tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
