/*
 * Opening a file again while it is being written, as programs that grew up with libhdf5 do. The
 * rules of tenlode.h hold here too.
 */
#ifndef TENLODE_SHARED_H
#define TENLODE_SHARED_H

#include "tenlode/tenlode.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * As tenlode_open(), but if `party` is writing that file already, *out is that writer, whatever
 * the mode and the options; creating or replacing the file is refused. `party` is any address that
 * stands for callers who take turns, such as that of a thread-local variable. A forked child
 * starts with no writers. Release *out with one of the next two calls.
 */
TENLODE_CALL tenlode_open_shared(const void *party, const char *name, tenlode_mode mode,
                                 const tenlode_open_options *options, tenlode_file **out,
                                 tenlode_error *err);

/* Commits, and releases `file` unless it is still open elsewhere. */
TENLODE_API tenlode_status tenlode_close_shared(tenlode_file *file, tenlode_error *err);

/* Likewise with no commit: the last to let go abandons what was written since the last one. */
TENLODE_API void tenlode_discard_shared(tenlode_file *file);

/* As tenlode_detect(), but it also knows the files of `party` that have yet to appear on disk. */
TENLODE_CALL tenlode_detect_shared(const void *party, const char *name, tenlode_format *format,
                                   tenlode_error *err);

#ifdef __cplusplus
}
#endif
#endif
