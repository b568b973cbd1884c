/* plain_load FILE BYTES: reads the last BYTES into memory, and prints the seconds. */
#include <fcntl.h>
#include <unistd.h>

#include "peers/read_jobs.h"

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const size_t size = strtoull(argv[2], NULL, 10);
    const int fd = open(argv[1], O_RDONLY);
    float *floats = warm_floats(size / sizeof(float));
    const off_t offset = lseek(fd, 0, SEEK_END) - (off_t)size;
    const double start = seconds_now();
    const ssize_t got = pread(fd, floats, size, offset);

    printf("%.9f\n", seconds_now() - start);
    free(floats);
    return got != (ssize_t)size;
}
