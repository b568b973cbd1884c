/* Shell patterns, in lists that end with NULL. A NULL list matches nothing. */
#ifndef TENLODE_BASE_GLOB_H
#define TENLODE_BASE_GLOB_H

#include <stdbool.h>

bool globs_match_name(const char *const *patterns, const char *name);

/*
 * Whether a pattern matches an absolute path, or that of a group above it. One without a slash is
 * for a name at any depth; any other starts at the root, and its * crosses slashes.
 */
bool globs_match_path(const char *const *patterns, const char *path);

#endif
