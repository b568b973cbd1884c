#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

#define FIRST_BLOCK 1024
#define LARGEST_BLOCK (256 << 10)

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) uint8_t bytes[];
};

static void *take(arena *a, uint64_t size, size_t alignment)
{
    size_t start = (a->used + alignment - 1) & ~(alignment - 1);
    if (!a->newest || start > a->newest->size || size > a->newest->size - start) {
        if (size > PTRDIFF_MAX / 2)
            return NULL;
        const uint64_t usual =
            a->newest ? min_u64(2 * a->newest->size, LARGEST_BLOCK) : FIRST_BLOCK;
        const size_t block_size = (size_t)max_u64(size, usual);
        struct arena_block *block = malloc(sizeof *block + block_size);
        if (!block)
            return NULL;
        block->older = a->newest;
        block->size = block_size;
        a->newest = block;
        start = 0;
    }
    a->used = start + (size_t)size;
    return a->newest->bytes + start;
}

void *arena_alloc(arena *a, uint64_t size)
{
    void *memory = take(a, size, alignof(max_align_t));
    return memory ? memset(memory, 0, (size_t)size) : NULL;
}

void *arena_copy(arena *a, const void *bytes, size_t size)
{
    void *memory = take(a, size, alignof(max_align_t));
    return memory && size ? memcpy(memory, bytes, size) : memory;
}

char *arena_text(arena *a, const char *text, size_t size)
{
    char *copy = take(a, (uint64_t)size + 1, 1);
    if (!copy)
        return NULL;
    if (size)
        memcpy(copy, text, size);
    copy[size] = 0;
    return copy;
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void arena_reset(arena *a)
{
    if (a->newest && a->newest->size <= LARGEST_BLOCK) {
        free_blocks(a->newest->older);
        a->newest->older = NULL;
        a->used = 0;
    } else {
        arena_free(a);
    }
}

void arena_free(arena *a)
{
    free_blocks(a->newest);
    *a = (arena){0};
}
