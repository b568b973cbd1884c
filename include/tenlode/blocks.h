/* Values larger than memory, read a block at a time. The rules of tenlode.h hold here too. */
#ifndef TENLODE_BLOCKS_H
#define TENLODE_BLOCKS_H

#include "tenlode/types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tenlode_blocks tenlode_blocks;

enum {
    TENLODE_BLOCKS_BY_CHUNK = 1 << 0, /* not in row-major order, so each chunk is decoded once */
    TENLODE_BLOCKS_VERIFY = 1 << 1    /* damage to filtered chunks shows before the first block */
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
    uint32_t reserved;
    /* The first axis is this list, which is not copied. The slice and the boxes count in it. */
    const tenlode_indices *rows;
    uint64_t least_count;     /* a block may hold this many elements, whatever their size */
    const tenlode_info *info; /* the value's description, if the caller has it at hand */
} tenlode_blocks_options;
#define TENLODE_BLOCKS_OPTIONS(...)                                                                \
    ((tenlode_blocks_options){.struct_size = sizeof(tenlode_blocks_options), __VA_ARGS__})

/* Only tenlode makes one, so the struct may grow at its end. */
typedef struct tenlode_block {
    const void *elements;
    uint64_t count;           /* 0 after the last block */
    uint64_t left;            /* elements of the blocks to come */
    const tenlode_range *box; /* where the block lies: `rank` ranges */
    uint32_t rank;
} tenlode_block;

/*
 * Blocks of a tensor, attribute or field hold a few MiB, follow its chunks, and come in row-major
 * order. Release *out with tenlode_blocks_close(), before the file.
 */
TENLODE_CALL tenlode_blocks_open(tenlode_node at, const char *path,
                                 const tenlode_blocks_options *options, tenlode_blocks **out,
                                 tenlode_error *err);

/* Lends the next block, and all that its elements point to, until the next call. */
TENLODE_CALL tenlode_blocks_next(tenlode_blocks *blocks, const tenlode_block **block,
                                 tenlode_error *err);

/* Starts again. A value that is one block is not read again. */
TENLODE_API void tenlode_blocks_rewind(tenlode_blocks *blocks);

/* NULL is fine. */
TENLODE_API void tenlode_blocks_close(tenlode_blocks *blocks);

#ifdef __cplusplus
}
#endif
#endif
