#include "index_list.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"

typedef struct index_parser {
    const char *text;
    const char *next;
    const tenlode_info *info;
    index_list *list;
} index_parser;

static void skip_blanks(index_parser *p)
{
    p->next += strspn(p->next, " \t\r\n");
}

static bool take(index_parser *p, char sign)
{
    skip_blanks(p);
    const bool is_there = *p->next == sign;
    p->next += is_there;
    return is_there;
}

static tenlode_status refuse(const index_parser *p, tenlode_error *err)
{
    return error_set(err, TENLODE_ERR_ARGUMENT,
                     "--index takes whole numbers with commas between them, or points such as "
                     "(5,0),(1,3), not '%s'",
                     p->text);
}

/* Negative numbers count from the end. */
static tenlode_status parse_index(index_parser *p, uint32_t place, tenlode_error *err)
{
    const uint32_t axis = p->list->axis + place;
    skip_blanks(p);
    const char *start = p->next, *digits = start + (*start == '-');
    p->next = digits + strspn(digits, "0123456789");
    if (p->next == digits)
        return refuse(p, err);
    if (axis >= p->info->rank)
        return error_set(err, TENLODE_ERR_SHAPE, "it has no axis %u for a point's index", axis);

    const uint64_t extent = p->info->shape[axis], number = strtoull(digits, NULL, 10);
    const uint64_t index = digits > start && number ? extent - number : number;
    const int shown = (int)min_u64((uint64_t)(p->next - start), 40);
    if (number <= extent && index < extent)
        return buffer_append(&p->list->items[place], &index, sizeof index) ? TENLODE_OK
                                                                           : error_memory(err);
    if (axis == 0)
        return error_set(err, TENLODE_ERR_SHAPE, "row %.*s is not among its %" PRIu64, shown, start,
                         extent);
    return error_set(err, TENLODE_ERR_SHAPE, "index %.*s is not among the %" PRIu64 " of axis %u",
                     shown, start, extent, axis);
}

static tenlode_status parse_point(index_parser *p, tenlode_error *err)
{
    const bool has_brackets = take(p, '(');
    uint32_t rank = 0;
    do {
        TRY(parse_index(p, rank++, err));
    } while (has_brackets && take(p, ','));
    if (has_brackets && !take(p, ')'))
        return refuse(p, err);
    if (p->list->rank && p->list->rank != rank)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "--index has a point of %u indices, and then one of %u", p->list->rank,
                         rank);
    p->list->rank = rank;
    return TENLODE_OK;
}

tenlode_status index_list_parse(const char *text, uint64_t axis, const tenlode_info *info,
                                index_list *list, tenlode_error *err)
{
    index_parser p = {text, text, info, list};
    if (info->rank == 0)
        return error_set(err, TENLODE_ERR_SHAPE, "it has no axis, so no rows");
    if (axis >= info->rank)
        return error_set(err, TENLODE_ERR_SHAPE, "it has no axis %" PRIu64 ": its last is %u", axis,
                         info->rank - 1);
    list->axis = (uint32_t)axis;
    do {
        TRY(parse_point(&p, err));
    } while (take(&p, ','));
    for (uint32_t i = 0; i < list->rank; i++)
        list->lists[i] = (tenlode_indices){(const uint64_t *)list->items[i].bytes,
                                           list->items[i].size / sizeof(uint64_t)};
    return *p.next ? refuse(&p, err) : TENLODE_OK;
}

tenlode_status index_list_select(const index_list *list, const char *slice,
                                 const tenlode_info *info, selection *part, tenlode_error *err)
{
    const uint32_t after = list->axis + 1, merged = list->rank - 1, rank = info->rank - merged;
    uint64_t shape[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++)
        shape[axis] = info->shape[axis < after ? axis : axis + merged];
    shape[list->axis] = list->lists->count;
    if (slice)
        TRY(select_by_text(slice, rank, shape, part, err));
    else
        select_all(rank, shape, part);

    /* The block reader keeps the other axes of points, with one index each. */
    const uint64_t earlier = (UINT64_C(1) << after) - 1, dropped = part->dropped_axes;
    memmove(part->ranges + after + merged, part->ranges + after,
            (rank - after) * sizeof *part->ranges);
    part->dropped_axes = (dropped & earlier) | (dropped & ~earlier) << merged;
    for (uint32_t axis = after; axis < after + merged; axis++) {
        part->ranges[axis] = (tenlode_range){0, 1, 1};
        part->dropped_axes |= UINT64_C(1) << axis;
    }
    part->range_count = info->rank;
    return TENLODE_OK;
}

void index_list_free(index_list *list)
{
    for (uint32_t i = 0; i < TENLODE_MAX_RANK; i++)
        buffer_free(&list->items[i]);
}
