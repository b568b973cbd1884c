/* What every C test includes: cmocka, a scratch folder, and assertions on a status. */
#ifndef TENLODE_TESTS_HARNESS_H
#define TENLODE_TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tenlode/tenlode.h"

/* The error that the two assertions below look at: pass &test_error to the call. */
extern _Thread_local tenlode_error test_error;

#define assert_ok(call) check_status(call, TENLODE_OK, NULL, __FILE__, __LINE__)

/* The call fails with `status`, and its message holds `words`. */
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)

void check_status(tenlode_status got, tenlode_status want, const char *words, const char *file,
                  int line);

/* The path of `name` in a folder that is removed at exit. The last 16 results stay valid. */
const char *scratch_path(const char *name);

/* These two assert that the object is there, and the second that it holds one number. */
tenlode_node node_at(tenlode_node at, const char *path);
int32_t int32_at(tenlode_node at, const char *path);

/* False in the minimal build. */
bool has_libhdf5(void);

/* Ends a driver: commits after a success, and else discards and prints. Gives its exit status. */
int finish_driver(tenlode_file *file, tenlode_status status, tenlode_error *err);

/* The next number of a seeded sequence. */
uint64_t next_random(uint64_t *seed);

#endif
