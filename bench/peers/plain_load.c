/* plain_load FILE BYTES: reads that many bytes into memory, and prints the seconds. */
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
    const double start = seconds_now();
    const ssize_t got = read(fd, floats, size);

    printf("%.9f\n", seconds_now() - start);
    free(floats);
    return got != (ssize_t)size;
}
