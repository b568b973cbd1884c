/* Runs a command, then prints its peak resident memory in KiB. */
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    pid_t child = 0;
    int status = 0;
    struct rusage usage;

    if (argc < 2 || posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ) != 0)
        return 2;
    if (wait4(child, &status, 0, &usage) < 0 || status != 0)
        return 1;
    printf("\n%ld\n", usage.ru_maxrss);
    return 0;
}
