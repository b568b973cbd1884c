#include "stores/hdf5/pager/glimpses.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

#define SHORTEST_PIECE 1024
#define LONGEST_PIECE (32 << 10)
#define MOST_BYTES (48 << 10)
#define MOST_USES 512

void glimpses_start(glimpses *g)
{
    g->uses_left = MOST_USES;
}

static const uint8_t *find(const glimpses *g, uint64_t offset, uint64_t size)
{
    for (uint32_t i = g->count; i-- > 0;) {
        const glimpse *piece = &g->pieces[i];
        if (offset >= piece->start && offset + size <= piece->end)
            return piece->bytes + (offset - piece->start);
    }
    return NULL;
}

static const uint8_t *add_piece(glimpses *g, const medium *m, uint64_t start, uint64_t end)
{
    const size_t size = (size_t)(end - start);

    if (g->count == MOST_GLIMPSES || size > MOST_BYTES - g->used ||
        (!g->bytes && !(g->bytes = malloc(MOST_BYTES))) ||
        medium_read(m, start, g->bytes + g->used, size, NULL) != TENLODE_OK)
        return NULL;
    g->pieces[g->count] = (glimpse){start, end, g->bytes + g->used};
    g->used += size;
    return g->pieces[g->count++].bytes;
}

const uint8_t *glimpses_take(glimpses *g, const medium *m, uint64_t committed, uint64_t offset,
                             uint64_t size)
{
    if (!g->uses_left || size > LONGEST_PIECE || offset + size > committed)
        return NULL;
    const uint8_t *bytes = find(g, offset, size);
    if (!bytes)
        bytes = add_piece(g, m, offset, min_u64(offset + max_u64(size, SHORTEST_PIECE), committed));
    g->uses_left = bytes ? g->uses_left - 1 : 0;
    return bytes;
}

bool glimpses_copy(const glimpses *g, uint64_t committed, uint64_t offset, void *dst, size_t size)
{
    const uint8_t *bytes = offset + size <= committed ? find(g, offset, size) : NULL;

    if (bytes)
        memcpy(dst, bytes, size);
    return bytes != NULL;
}

void glimpses_free(glimpses *g)
{
    free(g->bytes);
    g->bytes = NULL;
    g->used = g->count = g->uses_left = 0;
}
