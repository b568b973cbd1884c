/* A program that has a file open for writing while a test looks on: driver_hosts hold|spill FILE */
#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "support/harness.h"

/* Until its input ends. */
static tenlode_status hold(tenlode_file *file, tenlode_error *err)
{
    TRY(tenlode_write_text(tenlode_root(file), "held", "yes", NULL, err));
    puts("open");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return TENLODE_OK;
}

/* Overwrites /x, and prints each nameless file that is then open, with its mode. */
static tenlode_status spill(tenlode_file *file, tenlode_error *err)
{
    static uint8_t ones[100000];
    memset(ones, getpid() % 200 + 1, sizeof ones);
    const tenlode_tensor tensor = {TENLODE_U8, 1, (uint64_t[]){sizeof ones}, ones};
    const tenlode_range all = {0, sizeof ones, 1};
    TRY(tenlode_write(tenlode_root(file), "x", &tensor,
                      &TENLODE_WRITE_OPTIONS(.slice_rank = 1, .slice = &all), err));
    for (int fd = STDERR_FILENO + 1; fd < 16; fd++) {
        char link[32];
        char path[PATH_MAX] = "";
        struct stat facts;
        snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        if (fstat(fd, &facts) == 0 && !facts.st_nlink && readlink(link, path, sizeof path - 1) > 0)
            printf("%s %o\n", path, facts.st_mode & ACCESSPERMS);
    }
    return TENLODE_OK;
}

/* So that permissions hold for root too. */
static void drop_privileges(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[2] = {0};
    syscall(SYS_capset, &header, none);
}

int main(int argc, char **argv)
{
    tenlode_error err;
    tenlode_file *file = NULL;
    if (argc != 3)
        return 2;
    drop_privileges();
    const tenlode_open_options options =
        TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC, .update_memory = 16 << 10);
    tenlode_status status = tenlode_open(argv[2], TENLODE_UPDATE_OR_CREATE, &options, &file, &err);
    if (status == TENLODE_OK)
        status = (strcmp(argv[1], "hold") == 0 ? hold : spill)(file, &err);
    return finish_driver(file, status, &err);
}
