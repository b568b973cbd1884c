/* driver_many_links FILE COUNT: the direct writer puts COUNT scalars, each named for its value, in
 * /g. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/harness.h"
#include "tenlode/tenlode.h"

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const int64_t count = strtoll(argv[2], NULL, 10);
    tenlode_file *file = NULL;
    tenlode_error err;
    tenlode_status status = tenlode_open(
        argv[1], TENLODE_REPLACE,
        &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC, .backend = TENLODE_BACKEND_DIRECT),
        &file, &err);
    for (int64_t i = 0; i < count && status == TENLODE_OK; i++) {
        char path[32];
        snprintf(path, sizeof path, "/g/%" PRId64, i);
        status = tenlode_write(tenlode_root(file), path,
                               &(tenlode_tensor){.dtype = TENLODE_I64, .data = &i}, NULL, &err);
    }
    return finish_driver(file, status, &err);
}
