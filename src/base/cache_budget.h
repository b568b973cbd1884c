/*
 * The memory that the caches of one file share, whichever threads use them. Those that belong
 * to one thread cannot be made to shrink by another, so together they get half at most. Chunks get
 * the rest, and make way for what is taken.
 */
#ifndef TENLODE_BASE_CACHE_BUDGET_H
#define TENLODE_BASE_CACHE_BUDGET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define CACHE_BUDGET_DEFAULT ((uint64_t)128 << 20)

typedef struct cache_budget {
    uint64_t limit;
    _Atomic uint64_t taken; /* by the threads' own caches */
} cache_budget;

/* A `limit` of 0 is the default. */
static inline void cache_budget_init(cache_budget *budget, uint64_t limit)
{
    budget->limit = limit ? limit : CACHE_BUDGET_DEFAULT;
    atomic_init(&budget->taken, 0);
}

static inline void cache_budget_give_back(cache_budget *budget, uint64_t size)
{
    atomic_fetch_sub_explicit(&budget->taken, size, memory_order_relaxed);
}

/* Asks for memory for a thread's own cache. False, with nothing taken, if there is no room. */
static inline bool cache_budget_take(cache_budget *budget, uint64_t size)
{
    if (atomic_fetch_add_explicit(&budget->taken, size, memory_order_relaxed) + size <=
        budget->limit / 2)
        return true;
    cache_budget_give_back(budget, size);
    return false;
}

/* What the cache of chunks may hold now. */
static inline uint64_t cache_budget_left(const cache_budget *budget)
{
    const uint64_t taken = atomic_load_explicit(&budget->taken, memory_order_relaxed);
    return budget->limit - (taken < budget->limit / 2 ? taken : budget->limit / 2);
}

#endif
