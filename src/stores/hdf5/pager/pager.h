/*
 * The bytes of an HDF5 file, changed all at once or not at all. It alone knows the log, the locks
 * and the operating system. Offsets count from the file's first byte, a user block included.
 *
 * Any number of threads may read while none changes anything. The first failure of a change
 * sticks: every later change and commit gives it again, until a rollback.
 */
#ifndef TENLODE_STORES_HDF5_PAGER_PAGER_H
#define TENLODE_STORES_HDF5_PAGER_PAGER_H

#include <stdbool.h>

#include "stores/hdf5/pager/medium.h"

typedef struct pager pager;

/* ---- Opening ---- */

typedef enum pager_mode {
    PAGER_READ,      /* no writer can come; a fenced file is read through its log */
    PAGER_READ_LIVE, /* likewise, and it keeps to one commit while a writer makes more */
    PAGER_UPDATE,    /* a fenced file is recovered first */
    PAGER_CREATE     /* the medium is empty, and nothing is protected before the first commit */
} pager_mode;

/* All that it points to outlives the pager. The caller locks the descriptor, and closes it. */
typedef struct pager_options {
    medium medium;
    pager_mode mode;
    const char *folder; /* for the changes that exceed `memory_cap`, or NULL */
    uint64_t memory_cap;
    bool sync;
} pager_options;

/* TENLODE_ERR_FORMAT for an existing file that is not HDF5. */
TENLODE_NODISCARD tenlode_status pager_open(const pager_options *options, pager **out,
                                            tenlode_error *err);

/* Abandons what was not committed. NULL is fine. */
void pager_close(pager *p);

/* Whether opening it rolled a commit back. */
bool pager_has_rolled_back(const pager *p);

/* Where the superblock of an existing file is. */
uint64_t pager_base(const pager *p);

/*
 * Tells a writer where the HDF5 data ends. A commit cuts off what follows. If it `is_certain`, so
 * does the first write, which spares the log those bytes.
 */
void pager_set_end(pager *p, uint64_t end, bool is_certain);

/* ---- Bytes ---- */

uint64_t pager_size(const pager *p);

/* It sees the open transaction. Past all that was ever written it gives zeros. */
TENLODE_NODISCARD tenlode_status pager_read(pager *p, uint64_t offset, void *dst, size_t size,
                                            tenlode_error *err);

/* Whether each read is a call of the user's, which may be slow however little it asks for. */
bool pager_reads_are_dear(const pager *p);

/* A hint that these bytes are about to be read. They may run past the end. */
void pager_read_ahead(const pager *p, uint64_t offset, uint64_t size);

/*
 * Lends bytes until the next call, if that costs less than loading a block around them, as it does
 * for the first reads of a writer; else NULL. Only the thread that makes the changes may ask.
 */
const uint8_t *pager_glimpse(pager *p, uint64_t offset, uint64_t size);

/* pager_read(), for code that knows no pager. */
io_reader pager_reader(pager *p);

TENLODE_NODISCARD tenlode_status pager_write(pager *p, uint64_t offset, const void *src,
                                             size_t size, tenlode_error *err);

/* It costs nothing from pager_blank_from() on. */
TENLODE_NODISCARD tenlode_status pager_zero(pager *p, uint64_t offset, uint64_t size,
                                            tenlode_error *err);
uint64_t pager_blank_from(const pager *p);

/* ---- Space ---- */

/* The bytes hold anything at all. */
TENLODE_NODISCARD tenlode_status pager_allocate(pager *p, uint64_t size, uint64_t *offset,
                                                tenlode_error *err);

/* Allocates the `more` bytes from `end`, if they are free. */
TENLODE_NODISCARD tenlode_status pager_extend(pager *p, uint64_t end, uint64_t more,
                                              bool *is_extended, tenlode_error *err);

/* The bytes may be given out again at once; the last commit keeps its own. */
TENLODE_NODISCARD tenlode_status pager_release(pager *p, uint64_t offset, uint64_t size,
                                               tenlode_error *err);

/*
 * The last change before a commit but for the superblock's, whose offset is `base`. Where that is
 * worth its cost, it lists the free space at the end of the file, for the next writer.
 */
TENLODE_NODISCARD tenlode_status pager_list_free_space(pager *p, uint64_t base, tenlode_error *err);

/* ---- Transactions ---- */

bool pager_has_changes(const pager *p);

/* The caller syncs a new descriptor. A commit that fails is rolled back, if that can be. */
TENLODE_NODISCARD tenlode_status pager_commit(pager *p, tenlode_error *err);

typedef enum pager_plan {
    PAGER_GOES_ON,
    PAGER_CLOSES,    /* after the next commit */
    PAGER_HANDS_OVER /* a commit leaves the transaction open, for another store to finish */
} pager_plan;

void pager_expect(pager *p, pager_plan plan);

/* Abandons what was not committed, and forgets a failure. */
TENLODE_NODISCARD tenlode_status pager_roll_back(pager *p, tenlode_error *err);

/* Records a failure, unless there has been one. */
void pager_fail(pager *p, const tenlode_error *why);

/* The recorded failure, if any. */
TENLODE_NODISCARD tenlode_status pager_status(const pager *p, tenlode_error *err);

/* ---- For libhdf5, which manages space itself and cannot bear a write that fails ---- */

void pager_resize(pager *p, uint64_t size);

/*
 * A failure is only recorded, and writes then stay in memory, as a reader's always do. Of those
 * that are `is_bulk`, it keeps no more than the cap.
 */
void pager_write_anyway(pager *p, uint64_t offset, const void *src, size_t size, bool is_bulk);

/* From now until a rollback, writes stay in memory. */
void pager_detach(pager *p);

/* ---- Readers beside a writer ---- */

/* The superblock says that another program is writing: reads give whatever is there. */
void pager_note_foreign_writer(pager *p);

/* TENLODE_REFRESHED means that pager_advance() has something newer. */
tenlode_refresh_state pager_wait(pager *p, double timeout);

/* Moves to the last commit. All that was read before is out of date. */
TENLODE_NODISCARD tenlode_status pager_advance(pager *p, tenlode_error *err);

#endif
