/* A commit syncs the files that a listing names, so a listing that breaks off must fail. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/staged_folder.h"
#include "support/harness.h"

/* ".", "..", one file, and the end. */
#define CALLS_OF_A_LISTING 4

static int calls_until_failure;

struct dirent *__real_readdir64(DIR *entries);

struct dirent *__wrap_readdir64(DIR *entries)
{
    if (--calls_until_failure != 0)
        return __real_readdir64(entries);
    errno = EIO;
    return NULL;
}

static bool count_and_leave_errno(void *count, int folder, const char *name)
{
    (void)folder, (void)name;
    ++*(int *)count;
    errno = ENOENT;
    return true;
}

static void an_error_is_not_the_end_of_the_folder(void **state)
{
    (void)state;
    const char *name = scratch_path("out.bp");
    int count = 0;
    assert_int_equal(mkdir(name, 0700), 0);
    const int folder = open(name, O_RDONLY | O_DIRECTORY);
    assert_int_equal(mknodat(folder, "md.idx", S_IFREG | 0600, 0), 0);
    assert_true(folder_visit(folder, count_and_leave_errno, &count));
    assert_int_equal(count, 1);

    for (int call = 1; call <= CALLS_OF_A_LISTING; call++) {
        calls_until_failure = call;
        assert_false(folder_visit(folder, count_and_leave_errno, &count));
        assert_int_equal(errno, EIO);
    }
    close(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_error_is_not_the_end_of_the_folder)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
