/* Reads files from start to end and keeps nothing: the least that any reader can spend. */
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char block[256 << 10];

    for (int i = 1; i < argc; i++) {
        const int fd = open(argv[i], O_RDONLY);
        ssize_t got = 0;
        while ((got = read(fd, block, sizeof block)) > 0)
            continue;
        if (got < 0)
            return 1;
        close(fd);
    }
    return 0;
}
