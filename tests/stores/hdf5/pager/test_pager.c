/* The pager against plain arrays of bytes. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/checked.h"
#include "stores/hdf5/pager/free_space.h"
#include "stores/hdf5/pager/pager.h"
#include "stores/hdf5/pager/signature.h"
#include "support/harness.h"

enum { ROOM = 8 << 20, MOST_BLOCKS = 60, HEAD = 48 };

/* A writer waits out the pin of a reader in its own thread. With this clock, that takes no time. */
#define SECOND UINT64_C(1000000000)
static uint64_t nanoseconds = 1000 * SECOND;

int clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    nanoseconds += SECOND / 10000;
    *now = (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
    return 0;
}

int nanosleep(const struct timespec *pause, struct timespec *left)
{
    (void)left;
    nanoseconds += (uint64_t)pause->tv_sec * SECOND + (uint64_t)pause->tv_nsec;
    return 0;
}

/* What is allocated, and what it holds. */
typedef struct model {
    size_t count;
    free_run blocks[MOST_BLOCKS];
    uint8_t *bytes;
} model;

typedef struct trial {
    uint64_t seed;
    pager_options options;
    pager *writer, *reader;
    model now, committed, shown;
    uint8_t *scratch;
} trial;

static uint64_t below(trial *t, uint64_t limit)
{
    return (next_random(&t->seed) >> 8) % limit;
}

static uint64_t random_size(trial *t)
{
    static const uint64_t limits[] = {40, 40, 600, 5000, 20000, 150000};
    return 1 + below(t, limits[below(t, COUNT_OF(limits))]);
}

static void copy_model(model *to, const model *from)
{
    to->count = from->count;
    for (size_t i = 0; i < from->count; i++) {
        const free_run block = to->blocks[i] = from->blocks[i];
        memcpy(to->bytes + block.offset, from->bytes + block.offset, block.size);
    }
}

static void check(trial *t, pager *p, const model *m, free_run part)
{
    assert_ok(pager_read(p, part.offset, t->scratch, part.size, &test_error));
    assert_true(memcmp(t->scratch, m->bytes + part.offset, part.size) == 0);
}

static void check_all(trial *t, pager *p, const model *m)
{
    for (size_t i = 0; i < m->count; i++)
        check(t, p, m, m->blocks[i]);
}

static void fill(trial *t, free_run part)
{
    uint8_t *bytes = t->now.bytes + part.offset;
    const uint64_t pattern = below(t, 4) ? next_random(&t->seed) | 1 : 0;

    for (uint64_t i = 0; i < part.size; i++)
        bytes[i] = (uint8_t)(pattern * (i + 1) >> 29);
    assert_ok(pattern ? pager_write(t->writer, part.offset, bytes, part.size, &test_error)
                      : pager_zero(t->writer, part.offset, part.size, &test_error));
}

static void claim(trial *t, free_run part)
{
    assert_true(part.offset >= HEAD &&
                part.offset + part.size <= min_u64(ROOM, pager_size(t->writer)));
    for (const free_run *other = t->now.blocks; other < t->now.blocks + t->now.count; other++)
        assert_true(other->offset >= part.offset + part.size ||
                    other->offset + other->size <= part.offset);
    fill(t, part);
}

/* Writes a block again piece by piece, with few changes, some of them ahead and to be undone. */
static void rewrite(trial *t, free_run block)
{
    const uint64_t step = 1 + below(t, 3000), end = block.offset + block.size;

    for (uint64_t at = block.offset; at < end; at += step) {
        const free_run part = {at, min_u64(step, end - at)};
        const uint8_t other = t->now.bytes[end - 1] ^ 1;
        if (end - at <= 2 * step && end - at > step)
            assert_ok(pager_write(t->writer, end - 1, &other, 1, &test_error));
        if (below(t, 20))
            assert_ok(pager_write(t->writer, at, t->now.bytes + at, part.size, &test_error));
        else
            fill(t, part);
    }
}

static void change(trial *t)
{
    model *m = &t->now;
    const uint64_t choice = m->count ? below(t, 10) : 0;
    free_run *block = &m->blocks[below(t, max_u64(m->count, 1))];
    const uint64_t start = below(t, max_u64(block->size, 1)), size = random_size(t);
    const free_run part = {block->offset + start, min_u64(size, block->size - start)};
    bool is_extended = false;

    if (choice < 2 && m->count < MOST_BLOCKS) {
        free_run added = {.size = size};
        assert_ok(pager_allocate(t->writer, size, &added.offset, &test_error));
        claim(t, added);
        m->blocks[m->count++] = added;
    } else if (choice < 4) {
        assert_ok(pager_release(t->writer, block->offset, block->size, &test_error));
        *block = m->blocks[--m->count];
    } else if (choice == 4) {
        const free_run more = {block->offset + block->size, size};
        assert_ok(pager_extend(t->writer, more.offset, size, &is_extended, &test_error));
        if (is_extended)
            claim(t, more);
        block->size += is_extended ? size : 0;
    } else if (choice < 8) {
        fill(t, part);
    } else if (choice == 8) {
        rewrite(t, *block);
    } else {
        check(t, t->writer, m, part);
    }
}

static void commit(trial *t)
{
    assert_ok(pager_list_free_space(t->writer, 0, &test_error));
    const uint64_t end = pager_size(t->writer);
    assert_ok(pager_write(t->writer, HEAD - sizeof end, &end, sizeof end, &test_error));
    assert_ok(pager_commit(t->writer, &test_error));
    copy_model(&t->committed, &t->now);
}

static void advance_reader(trial *t)
{
    assert_ok(pager_advance(t->reader, &test_error));
    copy_model(&t->shown, &t->committed);
}

static void end_transaction(trial *t)
{
    const uint64_t choice = below(t, 8);

    if (choice < 2)
        pager_expect(t->writer, PAGER_CLOSES);
    if (choice % 4)
        commit(t);
    if (choice == 4)
        assert_ok(pager_roll_back(t->writer, &test_error));
    if (choice < 2 || below(t, 3) == 0)
        check_all(t, t->reader, &t->shown);
    if (choice < 2) {
        advance_reader(t);
        pager_close(t->writer);
        check_all(t, t->reader, &t->shown);
        assert_ok(pager_open(&t->options, &t->writer, &test_error));
    }
    copy_model(&t->now, &t->committed);
    check_all(t, t->writer, &t->now);
}

static void run_trial(uint64_t seed, uint64_t memory_cap)
{
    const char *name = scratch_path("pager.h5");
    trial t = {.seed = seed, .options = {.mode = PAGER_CREATE, .memory_cap = memory_cap}};
    uint8_t **const arrays[] = {&t.now.bytes, &t.committed.bytes, &t.shown.bytes, &t.scratch};
    uint64_t head = 0;

    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        assert_non_null(*arrays[i] = malloc(ROOM));
    assert_ok(io_open(name, O_RDWR | O_CREAT | O_TRUNC, &t.options.medium.fd, NULL, &test_error));
    assert_ok(pager_open(&t.options, &t.writer, &test_error));
    assert_ok(pager_allocate(t.writer, HEAD, &head, &test_error));
    assert_ok(pager_write(t.writer, head, HDF5_SIGNATURE, HDF5_SIGNATURE_SIZE, &test_error));
    for (int i = 0; i < 300; i++)
        change(&t);
    commit(&t);
    t.options.mode = PAGER_UPDATE;

    pager_options live = {.mode = PAGER_READ_LIVE, .memory_cap = 2 * ROOM};
    assert_ok(io_open(name, O_RDONLY, &live.medium.fd, NULL, &test_error));
    assert_ok(pager_open(&live, &t.reader, &test_error));
    advance_reader(&t);
    for (int round = 0; round < 150; round++) {
        for (uint64_t left = 1 + below(&t, 40); left; left--)
            change(&t);
        end_transaction(&t);
    }

    pager_close(t.reader);
    close(live.medium.fd);
    pager_close(t.writer);
    close(t.options.medium.fd);
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(*arrays[i]);
}

static void a_writer_and_a_live_reader_see_what_a_model_does(void **state)
{
    (void)state;
    const char *wanted = getenv("TENLODE_PAGER_SEEDS");
    for (uint64_t seed = 1; seed <= (wanted ? strtoull(wanted, NULL, 10) : 4); seed++)
        run_trial(seed, seed % 2 ? 64 << 20 : 20000);
}

static void a_list_of_free_space_that_was_cut_off_does_not_come_back(void **state)
{
    (void)state;
    pager_options options = {.mode = PAGER_CREATE, .memory_cap = ROOM};
    pager *p = NULL;
    uint64_t offset = 0;

    assert_ok(
        io_open(scratch_path("list.h5"), O_RDWR | O_CREAT, &options.medium.fd, NULL, &test_error));
    assert_ok(pager_open(&options, &p, &test_error));
    assert_ok(pager_allocate(p, 3000, &offset, &test_error));
    assert_ok(pager_write(p, 0, HDF5_SIGNATURE, HDF5_SIGNATURE_SIZE, &test_error));
    assert_ok(pager_release(p, 1000, 1000, &test_error));
    assert_ok(pager_list_free_space(p, 0, &test_error));
    assert_ok(pager_commit(p, &test_error));
    const uint64_t end = pager_size(p);

    /* The free run is used, and then bytes that are never written take the list's place. */
    assert_ok(pager_allocate(p, 1000, &offset, &test_error));
    assert_int_equal(offset, 1000);
    assert_ok(pager_commit(p, &test_error));
    assert_ok(pager_allocate(p, end - 3000, &offset, &test_error));
    assert_ok(pager_write(p, HEAD, "changed", 7, &test_error));
    assert_ok(pager_commit(p, &test_error));
    assert_ok(pager_roll_back(p, &test_error));
    assert_ok(pager_allocate(p, 1000, &offset, &test_error));
    assert_int_equal(offset, end);
    pager_close(p);
    close(options.medium.fd);
}

static void free_runs_merge_and_none_is_freed_twice(void **state)
{
    (void)state;
    enum { RUNS = 200000 };
    free_space space = {0};
    uint64_t end = 10 * RUNS + 10, offset = 0;

    for (uint64_t i = 1; i < RUNS; i += 2)
        assert_ok(free_space_add(&space, (free_run){10 * i, 10}, &end, &test_error));
    assert_fails(free_space_add(&space, (free_run){15, 10}, &end, &test_error), TENLODE_ERR_CORRUPT,
                 "share the space");
    assert_fails(free_space_add(&space, (free_run){25, 10}, &end, &test_error), TENLODE_ERR_CORRUPT,
                 "share the space");
    assert_false(free_space_take(&space, 11, &offset));
    for (uint64_t i = 2; i <= RUNS; i += 2)
        assert_ok(free_space_add(&space, (free_run){10 * i, 10}, &end, &test_error));
    assert_int_equal(end, 10);
    assert_int_equal(space.total, 0);
    free_space_free(&space);
}

/* A few streams of frees in turn, with allocations between them, against a map of the bytes. */
static void space_that_is_freed_in_streams_is_found_first_fit(void **state)
{
    enum { BYTES = 3000, STREAMS = 6 };
    uint64_t seed = 1, next[STREAMS] = {0}, end = BYTES + 1, total = 0;
    bool is_free[BYTES] = {0};
    free_space space = {0};

    (void)state;
    for (int step = 0; step < 30000; step++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        const uint64_t size = 1 + (seed >> 20) % 8;
        uint64_t *at = &next[(seed >> 30) % STREAMS], offset = 0;
        if ((seed >> 40) % 12 == 0) {
            uint64_t stop = 0, length = 0;
            while (stop < BYTES && length < 6 * size)
                length = is_free[stop++] ? length + 1 : 0;
            assert_int_equal(free_space_take(&space, 6 * size, &offset), length == 6 * size);
            if (length < 6 * size)
                continue;
            assert_int_equal(offset, stop - length);
            memset(is_free + offset, false, length);
            total -= length;
            continue;
        }
        const bool is_wrong = *at + size <= BYTES && memchr(is_free + *at, true, size);
        if (*at + size <= BYTES)
            assert_int_equal(free_space_add(&space, (free_run){*at, size}, &end, &test_error),
                             is_wrong ? TENLODE_ERR_CORRUPT : TENLODE_OK);
        if (is_wrong || *at + size > BYTES) {
            *at = (seed >> 44) % BYTES;
            continue;
        }
        memset(is_free + *at, true, size);
        *at += size;
        total += size;
        assert_int_equal(space.total, total);
    }
    free_space_free(&space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_writer_and_a_live_reader_see_what_a_model_does),
        cmocka_unit_test(a_list_of_free_space_that_was_cut_off_does_not_come_back),
        cmocka_unit_test(free_runs_merge_and_none_is_freed_twice),
        cmocka_unit_test(space_that_is_freed_in_streams_is_found_first_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
