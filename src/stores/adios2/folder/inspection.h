/* One look at a BP folder: reading its files, and noting what is wrong. */
#ifndef TENLODE_STORES_ADIOS2_FOLDER_INSPECTION_H
#define TENLODE_STORES_ADIOS2_FOLDER_INSPECTION_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "stores/adios2/folder/folder.h"

/* A file that is missing counts as empty. */
typedef struct part {
    int fd;
    uint64_t size;
} part;

typedef struct inspection {
    int folder;
    uint64_t most_steps;
    folder_state *state;
    part metadata;
    buffer index;
    buffer scratch;
    buffer numbers;     /* uint64_t: the size of each writer's data file, or each step's groups */
    uint64_t last_step; /* BP4: that `numbers` has room for */
    uint64_t torn_step; /* BP4: from 1 */
    map formats;
    tenlode_status status; /* a failure of the system, as opposed to damage */
    tenlode_error *err;
} inspection;

/* These two return false. */
PRINTF_LIKE(2) bool note_damage(inspection *in, const char *format, ...);
bool note_no_memory(inspection *in);

part part_open(inspection *in, const char *name);
part part_open_data(inspection *in, uint64_t number);
void part_close(part p);

/* False if the file lacks those bytes, or `status` tells of a failure. */
bool part_read(inspection *in, part p, uint64_t offset, void *dst, size_t size);
bool part_load(inspection *in, part p, uint64_t offset, uint64_t size, buffer *into);

static inline bool range_fits(uint64_t total, uint64_t offset, uint64_t size)
{
    return size <= total && offset <= total - size;
}

static inline uint64_t *numbers_of(const inspection *in)
{
    return (uint64_t *)(void *)in->numbers.bytes;
}

#endif
