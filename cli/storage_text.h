/* What `ls` tells of a tensor beyond its dtype and shape. */
#ifndef TENLODE_CLI_STORAGE_TEXT_H
#define TENLODE_CLI_STORAGE_TEXT_H

#include <stdbool.h>
#include <stdio.h>

#include "tenlode/types.h"

/* The member "storage". After a failure nothing has been printed. */
TENLODE_NODISCARD tenlode_status print_storage_json(const tenlode_entry *tensor,
                                                    tenlode_error *err);

/* A list with commas, such as "chunks (4, 4), shuffle, zstd 3". Its stream keeps any error. */
typedef struct remark {
    FILE *stream;
    bool is_begun;
} remark;

TENLODE_NODISCARD tenlode_status remark_on_storage(remark *text, const tenlode_entry *tensor,
                                                   uint64_t *stored_bytes, tenlode_error *err);

/* An enum's labels, a time's unit, a sequence's items. `type` may be NULL. */
void remark_on_meaning(remark *text, const tenlode_type *type);

#endif
