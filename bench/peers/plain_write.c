/* plain_write FILE SIZE: writes so many bytes and syncs them: the least that any writer can spend.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char block[256 << 10];

    const int fd = argc == 3 ? open(argv[1], O_WRONLY | O_CREAT | O_TRUNC, 0666) : -1;
    if (fd < 0)
        return 2;
    memset(block, 1, sizeof block);
    for (size_t left = strtoull(argv[2], NULL, 10); left > 0;) {
        const ssize_t put = write(fd, block, left < sizeof block ? left : sizeof block);
        if (put <= 0)
            return 1;
        left -= (size_t)put;
    }
    return fdatasync(fd) != 0 || close(fd) != 0;
}
