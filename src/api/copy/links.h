/* Links in a copy. Soft and external ones keep their text, so they may lose their target. */
#ifndef TENLODE_API_COPY_LINKS_H
#define TENLODE_API_COPY_LINKS_H

#include "api/copy/copier.h"

/* These two make a link at the copier's path. */
TENLODE_NODISCARD tenlode_status links_make_hard(copier *c, const char *target, tenlode_error *err);
TENLODE_NODISCARD tenlode_status links_copy(copier *c, const tenlode_entry *entry, arena *memory,
                                            buffer *doubtful, tenlode_error *err);

/* Once all is copied, names the `doubtful` links that led somewhere and no longer do. */
void links_note_broken(copier *c, const buffer *doubtful);

#endif
