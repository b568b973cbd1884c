/* Opens a block reader, and reads whole elements. fields.c hands them out. */
#ifndef TENLODE_API_BLOCKS_READER_H
#define TENLODE_API_BLOCKS_READER_H

#include "api/blocks/regroup.h"
#include "tenlode/blocks.h"

/* A value that is being read: the only one, or one of a pair. */
typedef struct block_source {
    tenlode_node node;
    const tenlode_type *type; /* NULL: read as `dtype` */
    tenlode_dtype dtype;
    tenlode_cast_rule cast;
    const tenlode_indices *rows;
    uint32_t rows_axis;
    uint32_t rows_rank;
    uint32_t rank;
    uint64_t usual_bytes; /* of an element, with what it points to */
    void *memory;         /* that the elements point to */
    buffer room;
    max_align_t small_room[16];
} block_source;

typedef struct field_reader field_reader;

struct tenlode_blocks {
    tenlode_blocks_options options;
    tenlode_block block;
    uint64_t total;
    uint32_t source_count;
    bool is_one_box;
    bool is_everything;
    bool is_held; /* all of it is in `block` */
    bool needs_verifying;
    /* Long strings and sequences make a planned box come as several blocks. */
    uint64_t box_count;
    uint64_t box_done;
    uint64_t limit;          /* elements that are worth trying at once */
    uint32_t fitted;         /* blocks since the limit last changed */
    regrouper *order;        /* unless it is one box */
    block_source *regrouped; /* the source that `order` may spool */
    field_reader *fields;
    block_source sources[2];
    tenlode_range slice[TENLODE_MAX_RANK];
    tenlode_range planned[TENLODE_MAX_RANK];
    tenlode_range box[TENLODE_MAX_RANK];
};

/* Whether reading what is stored `passes` times costs less than spooling the fill values too. */
bool block_source_is_sparse(const block_source *s, uint64_t passes);

/* Puts the next whole elements in b->block. */
TENLODE_NODISCARD tenlode_status block_reader_next(tenlode_blocks *b, tenlode_error *err);
void block_reader_rewind(tenlode_blocks *b);
void block_reader_free(tenlode_blocks *b);

#endif
