#include "api/index_text.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"

typedef struct index_parser {
    const char *text;
    const char *next;
    const char *name;
    uint32_t rank;
    const uint64_t *shape;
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
                     "%s takes whole numbers with commas between them, or points such as "
                     "(5,0),(1,3), not '%s'",
                     p->name, p->text);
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
    if (axis >= p->rank)
        return error_set(err, TENLODE_ERR_SHAPE, "it has no axis %u for a point's index", axis);

    const uint64_t extent = p->shape[axis], number = strtoull(digits, NULL, 10);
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
                         "%s has a point of %u indices, and then one of %u", p->name, p->list->rank,
                         rank);
    p->list->rank = rank;
    return TENLODE_OK;
}

tenlode_status index_list_parse(const tenlode_select_options *options, uint32_t rank,
                                const uint64_t *shape, index_list *list, tenlode_error *err)
{
    const char *name = options->index_name ? options->index_name : "the index";
    index_parser p = {options->index, options->index, name, rank, shape, list};
    if (rank == 0)
        return error_set(err, TENLODE_ERR_SHAPE, "it has no axis, so no rows");
    if (options->index_axis >= rank)
        return error_set(err, TENLODE_ERR_SHAPE, "it has no axis %" PRIu64 ": its last is %u",
                         options->index_axis, rank - 1);
    list->axis = (uint32_t)options->index_axis;
    do {
        TRY(parse_point(&p, err));
    } while (take(&p, ','));
    return *p.next ? refuse(&p, err) : TENLODE_OK;
}

void index_list_free(index_list *list)
{
    for (uint32_t i = 0; i < TENLODE_MAX_RANK; i++)
        buffer_free(&list->items[i]);
}
