/*
 * The file as a writer leaves it on its medium: data, then a gap of zeros, then logs. The last log
 * ends where the file does. Those before it are kept while readers need them.
 */
#ifndef TENLODE_STORES_HDF5_PAGER_TAIL_H
#define TENLODE_STORES_HDF5_PAGER_TAIL_H

#include "stores/hdf5/pager/beacon.h"
#include "stores/hdf5/pager/log.h"

/* The most bytes of logs that are kept for readers. */
#define TAIL_MOST_KEPT ((uint64_t)16 << 20)

typedef struct tail {
    const medium *medium;
    uint64_t data_end;  /* past it the file has never held data, or it was cut off */
    uint64_t file_end;  /* a write that failed may have stopped short of it */
    uint64_t log_start; /* of all that logs have used; `file_end` if there is none */
    uint64_t kept_start;
    uint64_t first_kept; /* the number of the log there; 0 if there is none */
    bool has_leftover;   /* an earlier writer's bytes follow `data_end` */
    bool is_touched;
    uint64_t layout; /* changes whenever the file is cut */
    beacon beacon;
    uint64_t last_commit; /* when it ended, by monotonic_nanoseconds() */
    uint64_t oldest_pin;  /* readers with older ones have been given up */
} tail;

void tail_open(tail *t, const medium *m, uint64_t size);

/* Writes data, and moves or drops the logs that are in its way. */
TENLODE_NODISCARD tenlode_status tail_write_data(tail *t, uint64_t offset, const void *src,
                                                 size_t size, tenlode_error *err);

/* Makes sure that no log, and nothing left over, lies before `end`. */
TENLODE_NODISCARD tenlode_status tail_make_room(tail *t, uint64_t end, tenlode_error *err);

bool tail_has_readers(const tail *t);

/* The first sets the log's fields that are for readers. A commit that leaves a fence never ends. */
void tail_begin_commit(tail *t, undo_log *log);
void tail_end_commit(tail *t, bool is_last);

/*
 * Sets the start of a log, past `size` bytes of data. If its `length` in all is known, not 0, it
 * can take the last one's place. `leaves_gap` is for the data of later commits.
 */
void tail_place_log(tail *t, undo_log *log, uint64_t size, uint64_t length, bool leaves_gap);

TENLODE_NODISCARD tenlode_status tail_write_log(tail *t, uint64_t offset, const buffer *bytes,
                                                tenlode_error *err);

/* Makes the file `size` bytes long, after a wait for readers that have yet to see the logs. */
TENLODE_NODISCARD tenlode_status tail_cut(tail *t, uint64_t size, tenlode_error *err);

/* Cuts off what this writer has put past `size`, unless that is 0, and ends the session. */
void tail_close(tail *t, uint64_t size);

#endif
