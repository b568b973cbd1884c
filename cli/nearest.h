/* Finds the name that a mistyped one was meant to be. */
#ifndef TENLODE_CLI_NEAREST_H
#define TENLODE_CLI_NEAREST_H

#include <stdbool.h>
#include <stddef.h>

#define NEAREST_NAME_SIZE 256

typedef struct nearest {
    const char *typed;
    size_t distance;
    bool is_found;
    char name[NEAREST_NAME_SIZE];
} nearest;

nearest nearest_to(const char *typed);

/* Keeps a copy of `name` if it is near enough, and nearer than all before it. */
void nearest_consider(nearest *near, const char *name);

#endif
