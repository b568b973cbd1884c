#include "stores/hdf5/pager/beacon.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/clock.h"
#include "stores/hdf5/pager/log.h"

#define PINS (UINT64_C(1) << 61)
#define BEACONS (UINT64_C(1) << 62)
#define SECOND UINT64_C(1000000000)

/* A stamp is the nanoseconds of the time of change, with as many bits of a hash above them. */
#define STAMP_HALF 30
#define STAMP_HALF_MASK ((UINT64_C(1) << STAMP_HALF) - 1)

#define SHORTEST_PAUSE 20000
#define LONGEST_PAUSE 10000000

static struct flock range_of(short type, uint64_t start, uint64_t length)
{
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)start, .l_len = (off_t)length};
}

static void set_lock(int fd, short type, uint64_t start, uint64_t length)
{
    struct flock range = range_of(type, start, length);
    if (fd >= 0)
        (void)fcntl(fd, F_OFD_SETLK, &range);
}

/* Another program's lock on the whole file is no message. */
static bool find_lock(int fd, uint64_t start, uint64_t length, struct flock *found)
{
    *found = range_of(F_WRLCK, start, length);
    return fd >= 0 && fcntl(fd, F_OFD_GETLK, found) == 0 && found->l_type != F_UNLCK &&
           (uint64_t)found->l_start >= start;
}

void beacon_show(int fd, const beacon *b)
{
    set_lock(fd, F_WRLCK, BEACONS + b->session, 1 + 2 * b->commits + b->is_busy);
}

void beacon_put_out(int fd)
{
    set_lock(fd, F_UNLCK, BEACONS, 0);
}

beacon beacon_read(int fd)
{
    struct flock found;
    if (!find_lock(fd, BEACONS, 0, &found))
        return (beacon){0};
    const uint64_t steps = (uint64_t)found.l_len - 1;
    return (beacon){true, steps % 2, (uint64_t)found.l_start - BEACONS, steps / 2};
}

static uint64_t hash_pair(uint64_t a, uint64_t b)
{
    const uint64_t words[] = {a, b, 0};
    return log_hash(0, (const uint8_t *)words, sizeof words);
}

uint64_t stamp_read(int fd)
{
    struct stat facts;
    if (fd < 0 || fstat(fd, &facts) != 0)
        return 0;
    const uint64_t hash = hash_pair((uint64_t)facts.st_size, (uint64_t)facts.st_mtim.tv_sec);
    return (hash & STAMP_HALF_MASK) << STAMP_HALF | (uint64_t)facts.st_mtim.tv_nsec;
}

bool stamp_follows(uint64_t stamp, uint64_t session, uint64_t commits)
{
    return (stamp & STAMP_HALF_MASK) == hash_pair(session, commits) % SECOND;
}

void stamp_leave(int fd, const beacon *b, uint64_t size)
{
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    const long wanted = (long)(hash_pair(b->session, b->commits) % SECOND);

    (void)clock_gettime(CLOCK_REALTIME, &times[1]);
    times[1].tv_sec -= wanted > times[1].tv_nsec;
    times[1].tv_nsec = wanted;
    if (futimens(fd, times) == 0 && stamp_follows(stamp_read(fd), b->session, b->commits))
        return;

    /* The file is another user's, or its times are coarse. A truncation sets them to now. */
    for (const uint64_t start = monotonic_nanoseconds(); ftruncate(fd, (off_t)size) == 0;)
        if (stamp_read(fd) != b->session || pause_since(start) > SECOND)
            break;
}

void pin_move(int fd, uint64_t from, uint64_t to)
{
    if (to)
        set_lock(fd, F_RDLCK, PINS + to, 1);
    if (from && from != to)
        set_lock(fd, F_UNLCK, PINS + from, 1);
}

bool pin_exists(int fd, uint64_t from, uint64_t before)
{
    struct flock found;
    before = min_u64(before, PINS);
    return from < before && find_lock(fd, PINS + from, before - from, &found);
}

uint64_t pause_since(uint64_t start)
{
    const uint64_t waited = monotonic_nanoseconds() - start;
    const uint64_t pause = min_u64(max_u64(waited / 8, SHORTEST_PAUSE), LONGEST_PAUSE);
    (void)nanosleep(&(struct timespec){.tv_nsec = (long)pause}, NULL);
    return waited + pause;
}
