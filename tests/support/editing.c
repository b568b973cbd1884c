#include "support/editing.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/harness.h"

edited_file *editing_open(const char *name, tenlode_mode mode)
{
    edited_file *file = calloc(1, sizeof *file);
    assert_non_null(file);
    store_request *request = &file->request;
    *request = (store_request){
        .name = name,
        .folder = ".",
        .mode = mode,
        .is_staged = mode == TENLODE_REPLACE,
        .options = TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC, .update_memory = 64 << 20)};
    const int flags = mode == TENLODE_READ ? O_RDONLY
                      : request->is_staged ? O_RDWR | O_CREAT | O_TRUNC
                                           : O_RDWR;
    assert_ok(io_open(name, flags, &request->fd, &request->options.size, &test_error));
    const pager_options wanted = {.medium.fd = request->fd,
                                  .mode = mode == TENLODE_READ ? PAGER_READ
                                          : request->is_staged ? PAGER_CREATE
                                                               : PAGER_UPDATE,
                                  .memory_cap = request->options.update_memory};
    assert_ok(pager_open(&wanted, &request->pager, &test_error));
    assert_ok(superblock_open(request, &file->source, &file->superblock, &test_error));
    return file;
}

void editing_commit(edited_file *file)
{
    assert_ok(superblock_commit(&file->source, &file->superblock, &test_error));
}

void editing_close(edited_file *file)
{
    source_free(&file->source);
    pager_close(file->request.pager);
    close(file->request.fd);
    free(file);
}
