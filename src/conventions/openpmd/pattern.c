#include "conventions/openpmd/pattern.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"

tenlode_status pmd_pattern_parse(const char *name, pmd_pattern *pattern, tenlode_error *err)
{
    const char *slash = strrchr(name, '/');

    *pattern = (pmd_pattern){.name = name, .base = slash ? slash + 1 : name};
    for (const char *mark = strchr(name, '%'); mark; mark = strchr(mark + 1, '%')) {
        const size_t size = strspn(mark + 1, "0123456789");
        pmd_place width = {0};
        if (mark[1 + size] != 'T')
            continue;
        if (mark < pattern->base)
            return error_set(err, TENLODE_ERR_ARGUMENT,
                             "%%T belongs in the file's name, not in a folder's");
        if (pattern->mark)
            return error_set(err, TENLODE_ERR_ARGUMENT, "the name has %%T more than once");
        if (size && (mark[1] != '0' || size > 3 || !pmd_place_parse(mark + 1, size, &width)))
            return error_set(err, TENLODE_ERR_ARGUMENT,
                             "a padded iteration is written like %%06T, with up to 99 digits");
        pattern->mark = mark;
        pattern->suffix = mark + size + 2;
        pattern->digits = (int)width.index;
    }
    return TENLODE_OK;
}

bool pmd_pattern_expand(const pmd_pattern *pattern, const pmd_place *place, buffer *name)
{
    name->size = 0;
    return buffer_printf(name, "%.*s%0*" PRIu64 "%s", (int)(pattern->mark - pattern->name),
                         pattern->name, place->digits, place->index, pattern->suffix);
}

static bool matches(const pmd_pattern *pattern, const char *name, pmd_place *place)
{
    const size_t before = (size_t)(pattern->mark - pattern->base);
    const size_t after = strlen(pattern->suffix);
    const size_t size = strlen(name);

    if (size <= before + after || memcmp(name, pattern->base, before) != 0 ||
        strcmp(name + size - after, pattern->suffix) != 0 ||
        !pmd_place_parse(name + before, size - before - after, place))
        return false;
    /* An index that outgrows its padding has no leading zero. */
    return pattern->digits == 0 || place->digits == pattern->digits ||
           (place->digits > pattern->digits && name[before] != '0');
}

static tenlode_status add_matches(const pmd_pattern *pattern, DIR *folder, pmd_places *files,
                                  tenlode_error *err)
{
    for (;;) {
        pmd_place place = {0};
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno ? error_system(err, errno, "cannot list its folder") : TENLODE_OK;
        if (matches(pattern, entry->d_name, &place) && !pmd_places_add(files, place))
            return error_memory(err);
    }
}

static char *folder_of(const pmd_pattern *pattern)
{
    const size_t size = (size_t)(pattern->base - pattern->name);
    return size ? strndup(pattern->name, size) : strdup("./");
}

tenlode_status pmd_pattern_match(const pmd_pattern *pattern, pmd_places *files, tenlode_error *err)
{
    char *name = folder_of(pattern);
    uint64_t repeated = 0;

    if (!name)
        return error_memory(err);
    DIR *folder = opendir(name);
    const int number = errno;
    free(name);
    if (!folder)
        return number == ENOENT ? TENLODE_OK : error_system(err, number, "cannot list its folder");
    const tenlode_status status = add_matches(pattern, folder, files, err);
    closedir(folder);
    if (status == TENLODE_OK && !pmd_places_sort(files, &repeated))
        return error_set(err, TENLODE_ERR_FORMAT,
                         "two files hold iteration %" PRIu64 ": choose a padding, as in %%06T",
                         repeated);
    return status;
}

tenlode_status pmd_pattern_make_folders(const pmd_pattern *pattern, tenlode_error *err)
{
    char *name = folder_of(pattern);
    tenlode_status status = TENLODE_OK;
    struct stat existing;

    if (!name)
        return error_memory(err);
    for (char *slash = strchr(name + 1, '/'); slash && status == TENLODE_OK;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (stat(name, &existing) != 0 && mkdir(name, 0777) != 0 && errno != EEXIST)
            status = error_system(err, errno, "cannot make the folder %s", name);
        *slash = '/';
    }
    free(name);
    return status;
}
