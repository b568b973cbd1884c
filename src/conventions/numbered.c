#include "conventions/numbered.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"

char *number_name(uint64_t number, char *name)
{
    size_t size = 1;

    for (uint64_t rest = number; rest >= 10; rest /= 10)
        size++;
    name[size] = '\0';
    for (size_t i = size; i-- > 0; number /= 10)
        name[i] = (char)('0' + number % 10);
    return name + size;
}

static bool number_of_name(const char *name, uint64_t *number)
{
    *number = 0;
    if (!name[0] || (name[0] == '0' && name[1]))
        return false;
    for (; *name; name++)
        if (*name < '0' || *name > '9' || !checked_mul(*number, 10, number) ||
            !checked_add(*number, (uint64_t)(*name - '0'), number))
            return false;
    return true;
}

static int compare_numbers(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a;
    const uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static tenlode_status collect(tenlode_walk *walk, numbered_links *links, tenlode_error *err)
{
    for (;;) {
        const tenlode_entry *entry = NULL;
        uint64_t number = 0;
        TRY(tenlode_walk_next(walk, &entry, err));
        if (!entry)
            return TENLODE_OK;
        if (number_of_name(entry->name, &number)) {
            if (!buffer_append(&links->numbers, &number, sizeof number))
                return error_memory(err);
            if (links->count++ < links->most_nodes &&
                !buffer_append(&links->nodes, &(numbered_node){number, entry->node},
                               sizeof(numbered_node)))
                return error_memory(err);
        } else if (links->stray_count++ == 0 &&
                   !buffer_append_text(&links->first_stray, entry->name, strlen(entry->name))) {
            return error_memory(err);
        }
    }
}

tenlode_status numbered_list(tenlode_node at, const char *path, numbered_links *links,
                             tenlode_error *err)
{
    tenlode_walk *walk = NULL;

    links->numbers.size = links->first_stray.size = links->nodes.size = 0;
    links->count = links->stray_count = 0;
    TRY(tenlode_walk_open(at, path, TENLODE_WALK_ANY_ORDER | TENLODE_WALK_NO_INFO, &walk, err));
    const tenlode_status status = collect(walk, links, err);
    tenlode_walk_close(walk);
    if (links->count > 1)
        qsort(links->numbers.bytes, (size_t)links->count, sizeof(uint64_t), compare_numbers);
    return status;
}

void numbered_free(numbered_links *links)
{
    buffer_free(&links->numbers);
    buffer_free(&links->first_stray);
    buffer_free(&links->nodes);
}
