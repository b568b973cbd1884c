/*
 * How a writer and the readers beside it learn of each other: by byte-range locks far past the end
 * of the file. They exclude nobody, and their ranges are the message. A lock that cannot be had is
 * done without. docs/commit-protocol.md has the whole protocol.
 */
#ifndef TENLODE_STORES_HDF5_PAGER_BEACON_H
#define TENLODE_STORES_HDF5_PAGER_BEACON_H

#include <stdbool.h>
#include <stdint.h>

/* A writer waits for a reader until that one's pin is this old, in nanoseconds. */
#define PIN_LEASE UINT64_C(900000000)

/* A session is one writer's time with the file. Its commits are numbered from 1. */
typedef struct beacon {
    bool is_lit;
    bool is_busy;     /* making the file shorter, by the next commit or by closing */
    uint64_t session; /* the stamp that the file had when it began */
    uint64_t commits; /* that have ended */
} beacon;

/* Within a session, it only moves on. */
void beacon_show(int fd, const beacon *b);
void beacon_put_out(int fd);
beacon beacon_read(int fd);

static inline bool beacon_equal(beacon a, beacon b)
{
    return a.is_lit == b.is_lit && a.is_busy == b.is_busy && a.session == b.session &&
           a.commits == b.commits;
}

/* A number that stands for the file's size and time of change. */
uint64_t stamp_read(int fd);

/* Gives the file a stamp that says where the session ended, or at least one that is new. */
void stamp_leave(int fd, const beacon *b, uint64_t size);
bool stamp_follows(uint64_t stamp, uint64_t session, uint64_t commits);

/* A reader's pin is a time: it has no need of the logs of commits that ended before. 0 is none. */
void pin_move(int fd, uint64_t from, uint64_t to);
bool pin_exists(int fd, uint64_t from, uint64_t before);

/* Sleeps for a part of the time that has been waited since `start`, and gives that time. */
uint64_t pause_since(uint64_t start);

#endif
