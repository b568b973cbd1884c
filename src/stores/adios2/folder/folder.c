#include "stores/adios2/folder/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/error.h"
#include "base/io.h"

tenlode_status folder_open(const char *name, int *folder, tenlode_error *err)
{
    *folder = io_open_at(AT_FDCWD, name, O_RDONLY | O_DIRECTORY, 0);
    if (*folder < 0 && errno == ENOTDIR)
        return error_set(err, TENLODE_ERR_FORMAT, "not a BP folder");
    return *folder < 0 ? error_system(err, errno, "opening") : TENLODE_OK;
}

const char *folder_alias(int folder, char alias[FOLDER_ALIAS_SIZE])
{
    snprintf(alias, FOLDER_ALIAS_SIZE, "/proc/self/fd/%d/.", folder);
    return alias;
}
