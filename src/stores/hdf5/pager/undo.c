#include "stores/hdf5/pager/undo.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/io.h"
#include "stores/hdf5/pager/log.h"

tenlode_status undo_recover(int fd, bool *rolled_back, tenlode_error *err)
{
    *rolled_back = false;
    struct stat about;
    if (fstat(fd, &about) != 0)
        return error_system(err, errno, "cannot examine the file");
    const uint64_t size = (uint64_t)about.st_size;

    undo_fence fence;
    TRY(undo_fence_find(fd, size, &fence, err));
    if (!fence.was_raised) {
        /* A writer may have died before its lowered fence was on disk. Then the log is needed. */
        bool has_log;
        TRY(undo_log_is_present(fd, size, &has_log, err));
        return has_log ? io_sync(fd, err) : TENLODE_OK;
    }

    /* Likewise the raised fence, which must be on disk before anything is overwritten. */
    TRY(io_sync(fd, err));
    uint64_t old_size;
    TRY(undo_log_replay(fd, size, &fence, &old_size, err));
    TRY(io_sync(fd, err));
    TRY(undo_fence_set(fd, &fence, false, err));
    TRY(io_sync(fd, err));
    *rolled_back = true;
    return io_truncate(fd, old_size, err);
}
