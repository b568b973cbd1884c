/* tenlode inside a program that has a libhdf5 of another version. */
#include "support/harness.h"

/* The program's own symbols come first for every library that it loads. */
TENLODE_API int H5get_libversion(unsigned *major, unsigned *minor, unsigned *release);
int H5get_libversion(unsigned *major, unsigned *minor, unsigned *release)
{
    *major = 1, *minor = 8, *release = 23;
    return 0;
}

static void only_what_needs_libhdf5_is_refused(void **state)
{
    (void)state;
    const char *name = scratch_path("a.h5");
    const tenlode_open_options options = TENLODE_OPEN_OPTIONS(.backend = TENLODE_BACKEND_LIBHDF5);
    tenlode_file *file;
    assert_fails(tenlode_open(name, TENLODE_CREATE, &options, &file, &test_error),
                 TENLODE_ERR_UNSUPPORTED, "the program has libhdf5 1.8.23");
    assert_ok(tenlode_open(name, TENLODE_CREATE, NULL, &file, &test_error));
    assert_ok(tenlode_close(file, &test_error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_what_needs_libhdf5_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
