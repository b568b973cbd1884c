/* ours_commit_rows FILE N [no-sync]: appends N rows of 256 bytes, and commits after each. */
#include <stdio.h>
#include <stdlib.h>

#include "tenlode/tenlode.h"

int main(int argc, char **argv)
{
    static float row[64];
    const tenlode_tensor tensor = {TENLODE_F32, 2, (const uint64_t[]){1, 64}, row};
    const tenlode_write_options append = TENLODE_WRITE_OPTIONS(.flags = TENLODE_WRITE_APPEND);
    tenlode_file *file = NULL;
    tenlode_error err;

    if (argc < 3)
        return 2;
    tenlode_status status = tenlode_open(
        argv[1], TENLODE_REPLACE,
        &TENLODE_OPEN_OPTIONS(.flags = argc > 3 ? TENLODE_OPEN_NO_SYNC : 0), &file, &err);
    for (long left = strtol(argv[2], NULL, 10); status == TENLODE_OK && left > 0; left--) {
        for (size_t i = 0; i < 64; i++)
            row[i] = (float)left;
        status = tenlode_write(tenlode_root(file), "rows", &tensor, &append, &err);
        if (status == TENLODE_OK)
            status = tenlode_commit(file, &err);
    }
    if (status == TENLODE_OK)
        status = tenlode_close(file, &err);
    if (status != TENLODE_OK)
        fprintf(stderr, "%s\n", err.message);
    return status != TENLODE_OK;
}
