/* Counts, records, fails or dies at the calls that change a file: write, sync and truncate. */
#ifndef TENLODE_TESTS_FAULTS_H
#define TENLODE_TESTS_FAULTS_H

#include <stdint.h>

/*
 * Arms call number `at`, from 0. "kill" dies before it, "tear" in the middle of it, "once" fails
 * it, and "onward" fails it and all that follow. "read" counts reads too, and fails that one call.
 * "stop" is for readers: it counts fstat(), and stops the process before that one call.
 */
void faults_arm(const char *kind, int64_t at, int error_number);

/*
 * Appends each call to this file, as three int64 (letter, offset, size) and a write's bytes. The
 * letters are w, s and t, and n for a write to a file that has no name.
 */
void faults_record(const char *name);

/* The calls since faults_arm(). */
int64_t faults_calls(void);

#endif
