/* plain_sync_rows FILE N [in-place]: appends N rows of 256 bytes, or overwrites one; syncs each. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char row[256];

    const int fd = argc >= 3 ? open(argv[1], O_WRONLY | O_CREAT | O_TRUNC, 0666) : -1;
    if (fd < 0)
        return 2;
    for (long i = 0, count = strtol(argv[2], NULL, 10); i < count; i++) {
        memset(row, (char)i, sizeof row);
        if (pwrite(fd, row, sizeof row, argc > 3 ? 0 : i * (off_t)sizeof row) != sizeof row ||
            fdatasync(fd) != 0)
            return 1;
    }
    return close(fd) != 0;
}
