#include "support/harness.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Thread_local tenlode_error test_error;

static char folder[512];
static pid_t folder_owner;

void check_status(tenlode_status got, tenlode_status want, const char *words, const char *file,
                  int line)
{
    const char *message = got == TENLODE_OK ? "" : test_error.message;
    if (got != want)
        fail_msg("%s:%d: expected %s, got %s: %s", file, line, tenlode_status_name(want),
                 tenlode_status_name(got), message);
    if (words && !strstr(message, words))
        fail_msg("%s:%d: \"%s\" is not in \"%s\"", file, line, words, message);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    if (getpid() == folder_owner)
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    static char paths[16][1024];
    static unsigned next;

    if (!folder[0]) {
        const char *base = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/tenlode-test-XXXXXX", base ? base : "/tmp");
        assert_non_null(mkdtemp(folder));
        folder_owner = getpid();
        atexit(remove_folder);
    }
    char *path = paths[next++ % 16];
    snprintf(path, sizeof paths[0], "%s/%s", folder, name);
    return path;
}

bool has_libhdf5(void)
{
#ifdef TENLODE_MINIMAL
    return false;
#else
    return true;
#endif
}

uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    const uint64_t mixed = (*seed ^ (*seed >> 32)) * 0xd6e8feb86659fd93U;
    return mixed ^ (mixed >> 32);
}

tenlode_node node_at(tenlode_node at, const char *path)
{
    tenlode_node found;
    assert_ok(tenlode_find(at, path, &found, &test_error));
    return found;
}

int32_t int32_at(tenlode_node at, const char *path)
{
    int32_t number = 0;
    assert_ok(tenlode_read(at, path, TENLODE_I32, &number, 1, NULL, &test_error));
    return number;
}

int finish_driver(tenlode_file *file, tenlode_status status, tenlode_error *err)
{
    if (status != TENLODE_OK)
        tenlode_discard(file);
    else if (tenlode_close(file, err) == TENLODE_OK)
        return 0;
    fprintf(stderr, "%s\n", err->message);
    return 1;
}
