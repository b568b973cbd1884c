/*
 * Cuts a slice into blocks that suit both its source and whatever takes them. Where no block that
 * fits in memory does, as for rows out of long columns, the source is read band by band in its own
 * order, and regrouped through a spool. Either way, each of its chunks is decoded once.
 */
#ifndef TENLODE_API_BLOCKS_REGROUP_H
#define TENLODE_API_BLOCKS_REGROUP_H

#include "api/blocks/spool.h"
#include "base/blocks.h"

typedef struct block_demands {
    uint32_t rank;
    const tenlode_range *slice; /* settled, and not empty */
    const uint64_t *source;     /* its grain; NULL if any box will do */
    const uint64_t *taker;      /* blocks are made of whole ones of these; or NULL */
    bool is_taker_strict;       /* a block's border may cut the source's grains, not the taker's */
    bool is_row_major;          /* in place of `taker` */
    uint64_t usual;             /* elements of a block, where the grains leave the choice */
    uint64_t most;              /* elements that fit in memory; a single grain always does */
    uint64_t least;             /* a block may hold this many, whatever fits */
    uint64_t part; /* most elements of the blocks and pieces that go through the spool */
} block_demands;

/* Lends the elements of a box of the source until its next call. */
typedef tenlode_status box_reader(void *context, const tenlode_range *box, uint64_t count,
                                  const void **elements, tenlode_error *err);

/* Zero it up to `bands` before the first plan. */
typedef struct regrouper {
    bool uses_spool; /* then take each block with regroup_read(), not from the source */
    bool is_spooled; /* the current band */
    bool lacks_room;
    bool has_taker;
    uint64_t piece_count;
    uint64_t block_count;
    spool spool;
    buffer block;
    buffer parcels; /* buffer: those that the block points into */
    blocks bands;   /* without the spool, the blocks themselves */
    blocks parts;   /* the blocks of the current band */
    uint64_t source[TENLODE_MAX_RANK];
    uint64_t taker[TENLODE_MAX_RANK];
} regrouper;

void regroup_plan(regrouper *r, const block_demands *demands);

/* As blocks_next(). */
uint64_t regroup_next(regrouper *r, tenlode_range *box);

/* Lends the last box's elements until the next call. Without room on disk, it reads the box. */
TENLODE_NODISCARD tenlode_status regroup_read(regrouper *r, const tenlode_range *box,
                                              element_form form, box_reader *read, void *context,
                                              const void **elements, tenlode_error *err);

void regroup_rewind(regrouper *r);

void regroup_free(regrouper *r);

#endif
