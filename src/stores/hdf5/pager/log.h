/* The undo log at the end of a file. docs/commit-protocol.md gives the format of each version. */
#ifndef TENLODE_STORES_HDF5_PAGER_LOG_H
#define TENLODE_STORES_HDF5_PAGER_LOG_H

#include "stores/hdf5/pager/signature.h"

/* The most bytes that are moved at once, and the most in one record of version 2. */
#define LOG_RUN_SIZE ((size_t)256 << 10)

#define LOG_RECORD_HEAD_SIZE 16
#define LOG_TRAILER_SIZE 88

/* How far before the end of a trailer its `end` stands, which no checksum covers. */
#define LOG_END_FROM_END 20

/* Version 1 has the first five. */
typedef struct undo_log {
    uint32_t version;
    uint64_t start;    /* of the records */
    uint64_t length;   /* of the records */
    uint64_t old_size; /* of the file, before the commit */
    uint64_t checksum;
    uint64_t new_size;
    uint64_t new_hash; /* of what the commit puts in the place of the records */
    uint64_t session;  /* these three are for readers: see beacon.h */
    uint64_t number;
    uint64_t first_number; /* of the logs that lie in a row up to this one */
    bool is_partial;       /* it lacks the bytes that the commit cuts off */
    uint64_t end;          /* where it ended when it was the last thing in the file */
} undo_log;

uint64_t log_hash(uint64_t hash, const uint8_t *bytes, size_t size);

/* These two add to `pending`, and keep the log's `length` and `checksum`. */
TENLODE_NODISCARD tenlode_status log_add_record(undo_log *log, buffer *pending, uint64_t offset,
                                                const uint8_t *old, size_t size,
                                                tenlode_error *err);
TENLODE_NODISCARD tenlode_status log_add_trailer(undo_log *log, buffer *pending,
                                                 tenlode_error *err);

/* Whether the bytes before `end` look like a trailer. */
TENLODE_NODISCARD tenlode_status log_is_present(const medium *m, uint64_t end, bool *is_present,
                                                tenlode_error *err);

/* Reads the trailer that ends at `end`. TENLODE_ERR_CORRUPT if there is no sound one. */
TENLODE_NODISCARD tenlode_status log_find(const medium *m, uint64_t end, undo_log *log,
                                          tenlode_error *err);

/* Old bytes, LOG_RUN_SIZE at most, which the visitor may change. */
typedef struct log_record {
    uint64_t offset;   /* where they belong */
    uint64_t position; /* where they are */
    uint8_t *bytes;
    size_t size;
} log_record;

typedef tenlode_status log_visitor(void *context, const log_record *record, tenlode_error *err);

/* The checksum is judged last, so check with a `visit` of NULL before relying on any record. */
TENLODE_NODISCARD tenlode_status log_visit(const medium *m, const undo_log *log, buffer *scratch,
                                           log_visitor *visit, void *context, tenlode_error *err);

#endif
