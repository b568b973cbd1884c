/*
 * Members of ZIP archives, such as the configuration and the weights in a .keras file. (An .npz
 * file needs none of this: tenlode_open() reads it.) The rules at the top of tenlode.h hold.
 * The first two calls compare the member's checksum. One that is missing is TENLODE_ERR_NOT_FOUND.
 */
#ifndef TENLODE_ARCHIVE_H
#define TENLODE_ARCHIVE_H

#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Reads a member of at most `limit` bytes from the archive `name`. A NUL, which *size does not
 * count, follows the last byte. Release *bytes with tenlode_free().
 */
TENLODE_CALL tenlode_archive_read(const char *name, const char *member, uint64_t limit,
                                  char **bytes, uint64_t *size, tenlode_error *err);

/*
 * Opens a member for reading, as tenlode_open() would open it after unpacking. A stored member is
 * read where it lies; a deflated one is inflated into memory.
 */
TENLODE_CALL tenlode_archive_open(const char *name, const char *member,
                                  const tenlode_open_options *options, tenlode_file **out,
                                  tenlode_error *err);

/*
 * The exact name of the member that holds a tensor of an .npz file, such as "a//b.npy", which its
 * path may not tell. NULL in any other file. Release *out with tenlode_free().
 */
TENLODE_CALL tenlode_archive_member(tenlode_node tensor, char **out, tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
