/*
 * The job of both programs: iterations of 100 attributes that all change, and one small mesh.
 * A reader takes every value, and prints their sum.
 *
 * Usage: PROGRAM write NAME ITERATIONS | PROGRAM read|read-linear NAME
 */
#ifndef TENLODE_BENCH_OPENPMD_JOB_H
#define TENLODE_BENCH_OPENPMD_JOB_H

/* The attributes a0 to a99 are first doubles, then vectors of three, then strings. */
enum { SCALARS_END = 60, VECTORS_END = 80, ATTRIBUTES = 100, CELLS = 64 };

#endif
