/*
 * Values larger than memory, read a block at a time. The rules of tenlode.h hold here too.
 *
 * Each chunk is decoded once, whatever the order. Where the order and the storage are at odds, as
 * for rows out of long columns, what does not fit in memory waits in a nameless file in TMPDIR.
 * Without room there, chunks are decoded again.
 */
#ifndef TENLODE_BLOCKS_H
#define TENLODE_BLOCKS_H

#include "tenlode/types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tenlode_blocks tenlode_blocks;

enum {
    TENLODE_BLOCKS_ANY_ORDER = 1 << 0, /* not row-major, but as the storage favours: the fastest */
    TENLODE_BLOCKS_VERIFY = 1 << 1,    /* damage to filtered chunks shows before the first block */
    TENLODE_BLOCKS_BY_FIELD = 1 << 2   /* see tenlode_blocks_next_field() */
};

typedef struct tenlode_blocks_options {
    uint32_t struct_size;
    uint32_t flags;      /* TENLODE_BLOCKS_... */
    tenlode_dtype dtype; /* numbers or TENLODE_STRING; 0: the value's own */
    tenlode_cast_rule cast;
    const tenlode_type
        *type; /* in place of `dtype`: as for tenlode_read_typed(). It is not copied */
    const tenlode_range *slice;
    uint32_t slice_rank;
    uint16_t rows_axis;
    uint16_t rows_rank; /* 0: 1 */
    /*
     * The axis `rows_axis` is this list, which is not copied. The slice and the boxes count in it.
     * With `rows_rank` lists of one length, for that axis and the next ones, it is the list of
     * their points, and those next axes have one index each.
     */
    const tenlode_indices *rows;
    uint64_t least_count;     /* a block may hold this many elements, whatever their size */
    const tenlode_info *info; /* the value's description, if the caller has it at hand */
    uint64_t memory; /* most bytes that the reader holds, or one chunk or element; 0: 64 MiB */
} tenlode_blocks_options;
#define TENLODE_BLOCKS_OPTIONS(...)                                                                \
    ((tenlode_blocks_options){.struct_size = sizeof(tenlode_blocks_options), __VA_ARGS__})

/* Only tenlode makes one, so the struct may grow at its end. */
typedef struct tenlode_block {
    const void *elements;     /* row-major within the box */
    uint64_t count;           /* 0 after the last block */
    uint64_t left;            /* elements of the blocks to come */
    const tenlode_range *box; /* where the block lies: `rank` ranges */
    uint32_t rank;
    const void *second; /* of a pair: the second value's elements in the same box */
} tenlode_block;

/* Reads a tensor, attribute or field. Release *out with tenlode_blocks_close(), before the file. */
TENLODE_CALL tenlode_blocks_open(tenlode_node at, const char *path,
                                 const tenlode_blocks_options *options, tenlode_blocks **out,
                                 tenlode_error *err);

/*
 * Reads two values of one shape side by side, in an order that suits both. Of `second_options`,
 * only `dtype`, `cast`, `type` and `info` count.
 */
TENLODE_CALL tenlode_blocks_open_pair(tenlode_node first, const tenlode_blocks_options *options,
                                      tenlode_node second,
                                      const tenlode_blocks_options *second_options,
                                      tenlode_blocks **out, tenlode_error *err);

/*
 * Lends the next block, and all that its elements point to, until the next call. After a failure,
 * rewind or close.
 */
TENLODE_CALL tenlode_blocks_next(tenlode_blocks *blocks, const tenlode_block **block,
                                 tenlode_error *err);

/*
 * With TENLODE_BLOCKS_BY_FIELD and a `type` of records, moves to the next field, the first call to
 * the first one. The fields of an inner record take its place. The blocks then hold that field's
 * items, with tenlode_text for any string, and `count` counts those. *field is NULL after the last.
 * The first call decodes the records, once for all fields.
 */
TENLODE_CALL tenlode_blocks_next_field(tenlode_blocks *blocks, const tenlode_field **field,
                                       tenlode_error *err);

/* Starts the value, or the current field, again. A value that is one block is not read again. */
TENLODE_API void tenlode_blocks_rewind(tenlode_blocks *blocks);

/* NULL is fine. */
TENLODE_API void tenlode_blocks_close(tenlode_blocks *blocks);

#ifdef __cplusplus
}
#endif
#endif
