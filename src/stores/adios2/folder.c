#include "stores/adios2/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/io.h"

tenlode_status folder_open(const char *name, int *folder, tenlode_error *err)
{
    *folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*folder < 0 && errno == ENOTDIR)
        return error_set(err, TENLODE_ERR_FORMAT, "not a BP folder");
    return *folder < 0 ? error_system(err, errno, "opening") : TENLODE_OK;
}

const char *folder_alias(int folder, char alias[FOLDER_ALIAS_SIZE])
{
    snprintf(alias, FOLDER_ALIAS_SIZE, "/proc/self/fd/%d/.", folder);
    return alias;
}

static bool link_into_view(void *view, int folder, const char *name)
{
    if (strcmp(name, INDEX_FILE) == 0 || strcmp(name, FORMATS_FILE) == 0)
        return true;
    char alias[FOLDER_ALIAS_SIZE];
    char target[FOLDER_ALIAS_SIZE + NAME_MAX + 1];
    snprintf(target, sizeof target, "%s/%s", folder_alias(folder, alias), name);
    return symlinkat(target, *(const int *)view, name) == 0;
}

/* Copies the first `size` bytes of a file, and clears the one at `flag` if that is among them. */
static tenlode_status copy_start(int folder, int view, const char *name, uint64_t size,
                                 uint64_t flag, tenlode_error *err)
{
    const int from = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const int to = openat(view, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    tenlode_status status =
        from < 0 || to < 0 ? error_system(err, errno, "copying %s", name) : TENLODE_OK;
    uint8_t bytes[16384];
    for (uint64_t done = 0; done < size && status == TENLODE_OK; done += sizeof bytes) {
        const size_t part = size - done < sizeof bytes ? size - done : sizeof bytes;
        status = io_read(from, done, bytes, part, err);
        if (status == TENLODE_OK)
            status = io_write(to, done, bytes, part, err);
    }
    if (status == TENLODE_OK && flag < size)
        status = io_write(to, flag, "", 1, err);
    if (from >= 0)
        close(from);
    if (to >= 0)
        close(to);
    return status;
}

static tenlode_status fill_view(int folder, const folder_state *state, int view, tenlode_error *err)
{
    if (!folder_visit(folder, link_into_view, &view))
        return error_system(err, errno, "linking to its files");
    if (state->format == TENLODE_FORMAT_BP5)
        TRY(copy_start(folder, view, FORMATS_FILE, state->formats_size, UINT64_MAX, err));
    return copy_start(folder, view, INDEX_FILE, state->index_size,
                      folder_flag_offset(state->format), err);
}

tenlode_status folder_make_view(int folder, const folder_state *state, char **view,
                                tenlode_error *err)
{
    const char *parent = getenv("TMPDIR");
    char *name = NULL;
    if (asprintf(&name, "%s/tenlode-XXXXXX", parent && *parent == '/' ? parent : "/tmp") < 0)
        return error_memory(err);
    int fd = -1;
    tenlode_status status =
        mkdtemp(name) ? folder_open(name, &fd, err) : error_system(err, errno, "making %s", name);
    if (status == TENLODE_OK) {
        status = fill_view(folder, state, fd, err);
        close(fd);
        if (status != TENLODE_OK)
            folder_remove(AT_FDCWD, name);
    }
    if (status == TENLODE_OK)
        *view = name;
    else
        free(name);
    return error_wrap(err, status, "setting its complete steps apart");
}
