/* Links that are named by a number: decimal, with no sign and no leading zero. */
#ifndef TENLODE_CONVENTIONS_NUMBERED_H
#define TENLODE_CONVENTIONS_NUMBERED_H

#include <stdbool.h>

#include "base/buffer.h"
#include "tenlode/tenlode.h"

/* Room for the name of any number, and a terminator. */
#define NUMBER_NAME_SIZE 21

/* Writes the name and a terminator, and returns where that is. */
char *number_name(uint64_t number, char *name);

typedef struct numbered_node {
    uint64_t number;
    tenlode_node node;
} numbered_node;

/* What a group holds. All zeros is an empty one, and it can be used for one group after another. */
typedef struct numbered_links {
    buffer numbers; /* uint64_t, rising */
    uint64_t count;
    uint64_t stray_count; /* links with any other name */
    buffer first_stray;
    uint64_t most_nodes; /* the caller's choice of how many to keep */
    buffer nodes;        /* numbered_node, as stored */
} numbered_links;

/* An object that is damaged still counts: the error comes when it is read. */
TENLODE_NODISCARD tenlode_status numbered_list(tenlode_node at, const char *path,
                                               numbered_links *links, tenlode_error *err);

static inline uint64_t numbered_at(const numbered_links *links, uint64_t index)
{
    uint64_t number;
    memcpy(&number, links->numbers.bytes + index * sizeof number, sizeof number);
    return number;
}

void numbered_free(numbered_links *links);

#endif
