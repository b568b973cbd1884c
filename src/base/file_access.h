/* Who may use a file: its owner, group, mode, ACL and other extended attributes. */
#ifndef TENLODE_BASE_FILE_ACCESS_H
#define TENLODE_BASE_FILE_ACCESS_H

#include "tenlode/tenlode.h"

/*
 * Gives `to`, which is ours and private, the access of `from`. If the system does not let us keep
 * the owner or the group, somebody may lose access, but nobody gains any.
 */
TENLODE_NODISCARD tenlode_status access_copy(int from, int to, tenlode_error *err);

#endif
