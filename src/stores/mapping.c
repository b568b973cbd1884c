#include "stores/mapping.h"

#include <limits.h>
#include <stdio.h>

#include "base/checked.h"
#include "base/error.h"
#include "stores/region_pairs.h"

#define MOST_DIGITS 20

/* How often it has "%b"; -1 if it has a '%' that means nothing. */
static int count_numbers(const char *pattern)
{
    int count = 0;
    for (; (pattern = strchr(pattern, '%')); pattern += 2) {
        if (pattern[1] != 'b' && pattern[1] != '%')
            return -1;
        count += pattern[1] == 'b';
    }
    return count;
}

bool mapping_is_series(const tenlode_mapping *mapping)
{
    return count_numbers(mapping->file) > 0 || count_numbers(mapping->path) > 0;
}

const char *mapping_name(const char *pattern, uint64_t block, arena *memory)
{
    if (!strchr(pattern, '%'))
        return pattern;
    char *name =
        arena_alloc(memory, strlen(pattern) + 1 + (size_t)count_numbers(pattern) * MOST_DIGITS);
    for (char *end = name; name && *pattern; pattern++) {
        if (*pattern != '%' || *++pattern == '%')
            *end++ = *pattern;
        else
            end += snprintf(end, MOST_DIGITS + 1, "%" PRIu64, block);
    }
    return name;
}

static tenlode_status check_name(const char *name, const char *what, size_t most,
                                 tenlode_error *err)
{
    if (!name || !name[0] || strlen(name) >= most)
        return error_set(err, TENLODE_ERR_ARGUMENT, "its %s is empty or too long", what);
    if (count_numbers(name) < 0)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "in its %s, a '%%' must be doubled, or stand before 'b'", what);
    return TENLODE_OK;
}

/* The elements of checked slabs, with `unlimited_count` indices on an unlimited axis. */
static bool count_slabs(const tenlode_region *region, uint64_t unlimited_count, uint64_t *total)
{
    *total = 0;
    for (uint64_t i = 0; region->kind == TENLODE_REGION_SLABS && i < region->count; i++) {
        uint64_t counts[TENLODE_MAX_RANK], count;
        for (uint32_t axis = 0; axis < region->rank; axis++)
            counts[axis] =
                stripe_of(&region->spans[i * region->rank + axis], unlimited_count).count;
        if (!checked_count(region->rank, counts, &count) || !checked_add(*total, count, total))
            return false;
    }
    return true;
}

static tenlode_status check_counts(const store_value *value, const tenlode_mapping *m,
                                   tenlode_error *err)
{
    const int axis = region_unlimited_axis(&m->target);
    const bool is_series = mapping_is_series(m);
    const bool source_grows = region_unlimited_axis(&m->source) >= 0;
    if (is_series && (axis < 0 || source_grows || m->target.spans[axis].count != TENLODE_UNLIMITED))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "%%b needs a limited source, and a target of unlimited blocks");
    if (!is_series && source_grows != (axis >= 0))
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "only one of its source and its target is unlimited");

    uint64_t from, to = value->count;
    if (!count_slabs(&m->source, 1, &from) ||
        (m->target.kind != TENLODE_REGION_ALL &&
         !count_slabs(&m->target, is_series ? m->target.spans[axis].block : 1, &to)))
        return error_set(err, TENLODE_ERR_ARGUMENT, "it has more than 2^64 elements");
    if (m->source.kind != TENLODE_REGION_ALL && from != to)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "its source has %" PRIu64 " elements, and its target %" PRIu64, from, to);
    return TENLODE_OK;
}

static tenlode_status check_mapping(const store_value *value, const tenlode_mapping *m,
                                    tenlode_error *err)
{
    TRY(check_name(m->file, "file", PATH_MAX, err));
    TRY(check_name(m->path, "path", TENLODE_MAX_PATH, err));
    if (m->source.kind == TENLODE_REGION_POINTS || m->target.kind == TENLODE_REGION_POINTS)
        return error_set(err, TENLODE_ERR_ARGUMENT, "HDF5 cannot map points");
    TRY(region_check(&m->source, m->source.rank, NULL, true, err));
    TRY(region_check(&m->target, value->rank, value->shape, true, err));
    return check_counts(value, m, err);
}

tenlode_status mappings_check(const store_value *value, const tenlode_mapping *mappings,
                              uint64_t count, tenlode_error *err)
{
    for (uint64_t i = 0; i < count; i++) {
        const tenlode_status status = check_mapping(value, &mappings[i], err);
        TRY(error_wrap(err, status, "mapping %" PRIu64, i));
    }
    return TENLODE_OK;
}
