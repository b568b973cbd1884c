#include "stores/adios2/folder/view.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"
#include "base/staged_folder.h"
#include "stores/adios2/folder/bp4_merge.h"

/* The files that the view has its own copy of are there already. */
static bool link_into_view(void *view, int folder, const char *name)
{
    char alias[FOLDER_ALIAS_SIZE];
    char target[FOLDER_ALIAS_SIZE + NAME_MAX + 1];
    snprintf(target, sizeof target, "%s/%s", folder_alias(folder, alias), name);
    return symlinkat(target, *(const int *)view, name) == 0 || errno == EEXIST;
}

static tenlode_status create(int view, const char *name, int *fd, tenlode_error *err)
{
    *fd = io_open_at(view, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    return *fd < 0 ? error_system(err, errno, "copying %s", name) : TENLODE_OK;
}

static tenlode_status copy_start(int folder, const char *name, uint64_t size, int to,
                                 tenlode_error *err)
{
    const int from = io_open_at(folder, name, O_RDONLY | O_NONBLOCK, 0);
    tenlode_status status = from < 0 ? error_system(err, errno, "copying %s", name) : TENLODE_OK;
    uint8_t bytes[16384];
    for (uint64_t done = 0; done < size && status == TENLODE_OK; done += sizeof bytes) {
        const size_t part = min_u64(size - done, sizeof bytes);
        status = io_read(from, done, bytes, part, err);
        if (status == TENLODE_OK)
            status = io_write(to, done, bytes, part, err);
    }
    io_close(from, NULL);
    return status;
}

/* Leaves the index, and the second file of its own if it has one, open in `own`. */
static tenlode_status fill_view(int folder, const folder_state *state, int view, int own[2],
                                tenlode_error *err)
{
    TRY(create(view, INDEX_FILE, &own[0], err));
    if (state->has_uneven_index) {
        TRY(create(view, METADATA_FILE, &own[1], err));
        TRY(bp4_merge_steps(folder, state, own[0], own[1], err));
    } else {
        TRY(copy_start(folder, INDEX_FILE, state->index_size, own[0], err));
    }
    if (state->format == TENLODE_FORMAT_BP5) {
        TRY(create(view, FORMATS_FILE, &own[1], err));
        TRY(copy_start(folder, FORMATS_FILE, state->formats_size, own[1], err));
    }
    TRY(io_write(own[0], folder_flag_offset(state->format), "", 1, err));
    return folder_visit(folder, link_into_view, &view)
               ? TENLODE_OK
               : error_system(err, errno, "linking to its files");
}

tenlode_status folder_view_make(folder_view *view, int folder, const folder_state *state,
                                tenlode_error *err)
{
    const char *parent = getenv("TMPDIR");
    char *name = NULL;
    if (asprintf(&name, "%s/tenlode-XXXXXX", parent && *parent == '/' ? parent : "/tmp") < 0)
        return error_memory(err);
    int own[2] = {-1, -1};
    tenlode_status status = TENLODE_OK;
    if (mkdtemp(name)) {
        view->name = name;
        status = folder_open(name, &view->fd, err);
    } else {
        status = error_system(err, errno, "making %s", name);
        free(name);
    }
    if (status == TENLODE_OK)
        status = fill_view(folder, state, view->fd, own, err);
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        const tenlode_status closed = io_close(own[i], status ? NULL : err);
        status = status ? status : closed;
    }
    return error_wrap(err, status, "setting its complete steps apart");
}

void folder_view_remove(folder_view *view)
{
    if (!view->name)
        return;
    io_close(view->fd, NULL);
    folder_remove(AT_FDCWD, view->name);
    free(view->name);
    *view = (folder_view){0};
}
