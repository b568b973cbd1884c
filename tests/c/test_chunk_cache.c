/* The budget of the chunk cache, and what it keeps when a job has more chunks than fit. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/parallel.h"
#include "stores/hdf5/chunk_cache.h"

#define CHUNK_BYTES 4096
#define ROOM 100
#define BUDGET (ROOM * (CHUNK_BYTES + sizeof(cached_chunk) + 8))

static uint64_t size_of(const chunk_cache *cache)
{
    uint64_t size = 0;
    for (size_t state = 0; state < CHUNK_STATES; state++)
        size += cache->sizes[state];
    return size;
}

/* Reads one of a chunk's `elements`, and gives its first byte; or -1 if it had to be decoded. */
static int read_one(chunk_cache *cache, uint64_t cell, uint64_t elements)
{
    const chunk_key key = {NULL, 1, 1, &cell};
    cached_chunk *chunk = chunk_cache_borrow(cache, &key);

    if (chunk) {
        const int first = chunk->bytes[0];
        chunk_cache_give_back(cache, chunk, 1);
        return first;
    }
    uint8_t *bytes = malloc(CHUNK_BYTES);
    if (!bytes)
        abort();
    bytes[0] = (uint8_t)cell;
    chunk_cache_keep(cache, &key, &(chunk_place){cell, 1, 0}, bytes, CHUNK_BYTES, elements - 1);
    return -1;
}

static uint64_t percent_found(uint64_t chunks)
{
    const uint64_t rounds = 50;
    uint64_t found = 0;
    chunk_cache cache;

    chunk_cache_init(&cache, BUDGET);
    for (uint64_t i = 0; i < (rounds + 1) * chunks; i++) {
        found += read_one(&cache, i % chunks, 1000) >= 0;
        assert_true(size_of(&cache) <= BUDGET);
    }
    chunk_cache_free(&cache);
    return 100 * found / (rounds * chunks);
}

static void a_cycle_that_outgrows_the_budget_slows_down_gradually(void **state)
{
    (void)state;
    assert_int_equal(percent_found(ROOM), 100);
    assert_true(percent_found(ROOM + ROOM / 10) >= 75);
    assert_true(percent_found(ROOM + ROOM / 2) >= 35);
}

static void chunks_that_were_read_through_make_room_for_the_next(void **state)
{
    chunk_cache cache;

    (void)state;
    chunk_cache_init(&cache, BUDGET);
    for (uint64_t row = 0; row < 500; row++)
        assert_int_equal(read_one(&cache, row / 10, 10), row % 10 ? (int)(row / 10) : -1);
    assert_int_equal(cache.count, 1);
    chunk_cache_free(&cache);
}

static void one_chunk_is_kept_whatever_the_budget(void **state)
{
    chunk_cache cache;

    (void)state;
    chunk_cache_init(&cache, 1);
    for (uint64_t cell = 0; cell < 3; cell++) {
        assert_int_equal(read_one(&cache, cell, 1000), -1);
        assert_int_equal(read_one(&cache, cell, 1000), cell);
        assert_int_equal(cache.count, 1);
    }
    chunk_cache_forget(&cache);
    assert_int_equal(read_one(&cache, 2, 1000), -1);
    chunk_cache_free(&cache);
}

static tenlode_status read_many(void *cache, uint64_t turn, uint32_t worker, tenlode_error *err)
{
    (void)worker, (void)err;
    for (uint64_t i = 0; i < 20000; i++) {
        const uint64_t cell = i * (2 * turn + 1) % 251;
        const int first = read_one(cache, cell, 7);
        if (first >= 0 && first != (int)cell)
            return TENLODE_ERR_CORRUPT;
    }
    return TENLODE_OK;
}

static void threads_share_one_budget(void **state)
{
    tenlode_error err = {0};
    chunk_cache cache;

    (void)state;
    chunk_cache_init(&cache, BUDGET);
    assert_int_equal(parallel_for(4, 4, read_many, &cache, &err), TENLODE_OK);
    assert_true(cache.count > 0 && size_of(&cache) <= BUDGET);
    chunk_cache_free(&cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cycle_that_outgrows_the_budget_slows_down_gradually),
        cmocka_unit_test(chunks_that_were_read_through_make_room_for_the_next),
        cmocka_unit_test(one_chunk_is_kept_whatever_the_budget),
        cmocka_unit_test(threads_share_one_budget)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
