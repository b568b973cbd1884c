/* The budget of the chunk cache, and what it keeps when a job has more chunks than fit. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/parallel.h"
#include "stores/hdf5/chunk_keeping.h"

#define SIDE 64
#define CHUNK_BYTES ((size_t)SIDE * SIDE * sizeof(uint32_t))
#define ROOM 40
#define BUDGET (ROOM * (CHUNK_BYTES + sizeof(cached_chunk) + 16))

/* Square chunks, one below another. Each element is its own flat index. */
static const store_value matrix = {.type = &(tenlode_type){.size = sizeof(uint32_t)},
                                   .rank = 2,
                                   .shape = {UINT32_MAX / SIDE, SIDE},
                                   .chunk = {SIDE, SIDE}};

typedef enum order { DOWN, UP, RIGHT, LEFT, ORDERS } order;

static void expect_between(uint64_t count, uint64_t least, uint64_t most)
{
    assert_int_equal(count, min_u64(max_u64(count, least), most));
}

static uint64_t size_of(const chunk_cache *cache)
{
    uint64_t size = 0;
    for (size_t state = 0; state < CHUNK_STATES; state++)
        size += cache->sizes[state];
    return size;
}

/* Reads a chunk's row or column number `step`. 1 if it had to be decoded, -1 if it was wrong. */
static int read_line(chunk_cache *cache, uint64_t number, order how, uint64_t step)
{
    const uint64_t cell[] = {number, 0}, at = how == UP || how == LEFT ? SIDE - 1 - step : step;
    tenlode_range slice[] = {{number * SIDE, SIDE, 1}, {0, SIDE, 1}};
    const uint32_t axis = how >= RIGHT;
    uint32_t line[SIDE];
    chunk_overlap overlap;
    chunk_loan loan = {0};

    slice[axis] = (tenlode_range){slice[axis].start + at, 1, 1};
    chunk_overlap_init(&overlap, &matrix, slice, cell);
    const chunk_use use = {{NULL, 1, 2, cell}, &matrix, &overlap};
    if (!chunk_cache_borrow(cache, &use, &loan) || !loan.chunk) {
        uint32_t *elements = malloc(CHUNK_BYTES);
        for (uint32_t i = 0; elements && i < SIDE * SIDE; i++)
            elements[i] = (uint32_t)number * SIDE * SIDE + i;
        chunk_cache_keep(cache, &use, &(chunk_place){number, 1, 0}, (uint8_t *)elements,
                         CHUNK_BYTES);
        return 1;
    }
    if (loan.chunk->window.count)
        chunk_overlap_init_part(&overlap, &matrix, slice, cell, loan.chunk->window);
    chunk_overlap_deliver(&overlap, loan.chunk->bytes + overlap.first * sizeof *line, sizeof *line,
                          &(store_sink){.element_size = sizeof *line, .direct = (uint8_t *)line});
    chunk_cache_give_back(cache, loan.chunk);
    for (uint64_t i = 0; i < SIDE; i++)
        if (line[i] != slice[0].start * SIDE + slice[1].start + i * (axis ? SIDE : 1))
            return -1;
    return 0;
}

/* The first `steps` lines of the chunks from `first` on, in turn. It gives the chunks decoded. */
static uint64_t read_in_turn(chunk_cache *cache, uint64_t first, uint64_t chunks, order how,
                             uint64_t steps)
{
    uint64_t decoded = 0;

    for (uint64_t i = 0; i < steps * chunks; i++) {
        const int result = read_line(cache, first + i % chunks, how, i / chunks);
        assert_true(result >= 0);
        assert_true(size_of(cache) <= cache_budget_left(&cache->budget));
        decoded += (uint64_t)result;
    }
    return decoded;
}

static void a_cycle_that_outgrows_the_budget_slows_down_gradually(void **state)
{
    /* Chunks, and the most times that each is decoded for its 64 reads. */
    static const uint64_t cases[][2] = {{ROOM, 1}, {ROOM + 4, 3}, {2 * ROOM, 5}, {8 * ROOM, 16}};
    chunk_cache cache;

    (void)state;
    for (order how = DOWN; how < ORDERS; how++) {
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            chunk_cache_init(&cache, BUDGET);
            expect_between(read_in_turn(&cache, 0, cases[i][0], how, SIDE), cases[i][0],
                           cases[i][0] * cases[i][1]);
            chunk_cache_free(&cache);
        }
    }
}

static void a_new_job_takes_over_from_one_that_has_stopped(void **state)
{
    chunk_cache cache;

    (void)state;
    chunk_cache_init(&cache, BUDGET);
    (void)read_in_turn(&cache, 0, 8 * ROOM, DOWN, 5);
    expect_between(read_in_turn(&cache, 1000, ROOM / 4, RIGHT, SIDE), ROOM / 4, ROOM * 3 / 4);
    chunk_cache_free(&cache);
}

static void chunks_make_way_for_metadata_which_gets_half_at_most(void **state)
{
    chunk_cache cache;

    (void)state;
    chunk_cache_init(&cache, BUDGET);
    (void)read_in_turn(&cache, 0, ROOM, DOWN, 2);
    assert_true(cache_budget_take(&cache.budget, BUDGET / 2));
    assert_false(cache_budget_take(&cache.budget, 1));
    assert_int_equal(read_line(&cache, ROOM, DOWN, 0), 1);
    assert_true(size_of(&cache) <= BUDGET / 2);
    chunk_cache_free(&cache);
}

static void chunks_that_were_read_through_make_room_for_the_next(void **state)
{
    chunk_cache cache;

    (void)state;
    chunk_cache_init(&cache, BUDGET);
    for (uint64_t row = 0; row < 500; row++)
        assert_int_equal(read_line(&cache, row / SIDE, DOWN, row % SIDE), row % SIDE == 0);
    assert_int_equal(cache.count, 1);
    chunk_cache_free(&cache);
}

static void one_chunk_is_kept_whatever_the_budget(void **state)
{
    chunk_cache cache;

    (void)state;
    chunk_cache_init(&cache, 1);
    for (uint64_t number = 0; number < 3; number++) {
        int decoded = 0;
        for (uint64_t step = 0; step < 10; step++)
            decoded += read_line(&cache, number, DOWN, step * 37 % SIDE);
        expect_between((uint64_t)decoded, 1, 2);
        assert_int_equal(cache.count, 1);
    }
    chunk_cache_forget(&cache);
    assert_int_equal(read_line(&cache, 2, DOWN, 0), 1);
    chunk_cache_free(&cache);
}

static tenlode_status read_many(void *cache, uint64_t turn, uint32_t worker, tenlode_error *err)
{
    (void)worker, (void)err;
    for (uint64_t i = 0; i < 5000; i++)
        if (read_line(cache, i * (2 * turn + 1) % 101, (order)turn, i / 101) < 0)
            return TENLODE_ERR_CORRUPT;
    return TENLODE_OK;
}

static void threads_share_one_budget(void **state)
{
    tenlode_error err = {0};
    chunk_cache cache;

    (void)state;
    chunk_cache_init(&cache, BUDGET);
    assert_int_equal(parallel_for(ORDERS, 4, read_many, &cache, &err), TENLODE_OK);
    assert_true(cache.count > 0 && size_of(&cache) <= BUDGET);
    chunk_cache_free(&cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cycle_that_outgrows_the_budget_slows_down_gradually),
        cmocka_unit_test(chunks_that_were_read_through_make_room_for_the_next),
        cmocka_unit_test(a_new_job_takes_over_from_one_that_has_stopped),
        cmocka_unit_test(chunks_make_way_for_metadata_which_gets_half_at_most),
        cmocka_unit_test(one_chunk_is_kept_whatever_the_budget),
        cmocka_unit_test(threads_share_one_budget)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
