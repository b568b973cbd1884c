#include "base/glob.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

bool globs_match_name(const char *const *patterns, const char *name)
{
    for (; patterns && *patterns; patterns++)
        if (fnmatch(*patterns, name, 0) == 0)
            return true;
    return false;
}

static bool matches_path(const char *pattern, const char *path)
{
    char trimmed[PATH_MAX];
    const size_t size = strlen(pattern);
    if (size > 1 && size < sizeof trimmed && pattern[size - 1] == '/') {
        pattern = memcpy(trimmed, pattern, size);
        trimmed[size - 1] = 0;
    }
    if (strchr(pattern, '/'))
        return fnmatch(pattern, path + (pattern[0] != '/' && pattern[0] != '*'), FNM_LEADING_DIR) ==
               0;
    for (const char *slash = path; slash && slash[1]; slash = strchr(slash + 1, '/'))
        if (fnmatch(pattern, slash + 1, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
            return true;
    return false;
}

bool globs_match_path(const char *const *patterns, const char *path)
{
    for (; patterns && *patterns; patterns++)
        if (matches_path(*patterns, path))
            return true;
    return false;
}
