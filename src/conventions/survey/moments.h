/*
 * The extremes, mean and spread of numbers that come in any order. Each small batch is centred on
 * its own mean and then merged, so that neither a large offset nor a large count costs digits.
 */
#ifndef TENLODE_SURVEY_MOMENTS_H
#define TENLODE_SURVEY_MOMENTS_H

#include "tenlode/survey.h"

/* All zeros but `dtype`, which is of numbers and not bool, is an empty one. */
typedef struct moments {
    tenlode_dtype dtype;
    uint64_t finite;
    uint64_t nan;
    uint64_t inf;
    long double origin; /* an element, which `mean` counts from */
    long double mean;
    long double squares; /* of the distances from the mean */
    long double least;
    long double most;
} moments;

/* Adds each of `count` elements `weight` times. */
void moments_add(moments *m, const void *elements, uint64_t count, uint64_t weight);

/* Sets the fields from `nan` on. */
void moments_finish(const moments *m, tenlode_stats *stats);

#endif
