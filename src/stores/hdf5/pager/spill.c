#include "stores/hdf5/pager/spill.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"
#include "base/scratch_file.h"

#define BYTES_PER_WORD (64 * PATCH_PAGE_SIZE)

tenlode_status spill_open(spill *s, const char *folder, uint64_t size, tenlode_error *err)
{
    uint64_t *pages = calloc((size_t)ceil_div(size, BYTES_PER_WORD), sizeof *pages);
    if (!pages)
        return error_memory(err);
    s->fd = nameless_file_create(folder);
    if (s->fd < 0) {
        const tenlode_status status = error_system(err, errno, "cannot create");
        free(pages);
        return status;
    }
    s->pages = pages;
    s->size = size;
    return TENLODE_OK;
}

tenlode_status spill_put(spill *s, uint64_t offset, const uint8_t *src, size_t size,
                         tenlode_error *err)
{
    TRY(io_write(s->fd, offset, src, size, err));
    for (uint64_t page = offset / PATCH_PAGE_SIZE; page * PATCH_PAGE_SIZE < offset + size; page++)
        s->pages[page / 64] |= UINT64_C(1) << page % 64;
    return TENLODE_OK;
}

/* The first byte from `at` on that it has, or that it lacks; `end` at most, which is in the file.
 */
static uint64_t next_byte(const spill *s, uint64_t at, uint64_t end, bool is_there)
{
    for (uint64_t page = at / PATCH_PAGE_SIZE; page * PATCH_PAGE_SIZE < end;
         page = (page | 63) + 1) {
        const uint64_t bits = (is_there ? s->pages[page / 64] : ~s->pages[page / 64]) >> page % 64;
        if (bits)
            return min_u64(max_u64(at, (page + (uint64_t)__builtin_ctzll(bits)) * PATCH_PAGE_SIZE),
                           end);
    }
    return end;
}

bool spill_covers(const spill *s, uint64_t offset, size_t size)
{
    return offset + size <= s->size && next_byte(s, offset, offset + size, false) == offset + size;
}

tenlode_status spill_apply(const spill *s, uint64_t offset, uint8_t *dst, size_t size,
                           tenlode_error *err)
{
    const uint64_t end = min_u64(offset + size, s->size);
    for (uint64_t from = offset, to; from < end; from = to) {
        from = next_byte(s, from, end, true);
        to = next_byte(s, from, end, false);
        TRY(io_read(s->fd, from, dst + (from - offset), (size_t)(to - from), err));
    }
    return TENLODE_OK;
}

tenlode_status spill_visit(const spill *s, size_t most, run_visitor *visit, void *context,
                           tenlode_error *err)
{
    for (uint64_t from = next_byte(s, 0, s->size, true), to; from < s->size;
         from = next_byte(s, to, s->size, true)) {
        to = next_byte(s, from, min_u64(from + most, s->size), false);
        TRY(visit(context, from, (size_t)(to - from), err));
    }
    return TENLODE_OK;
}

void spill_close(spill *s)
{
    if (!spill_is_open(s))
        return;
    close(s->fd);
    free(s->pages);
    *s = (spill){0};
}
