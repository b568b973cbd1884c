/* A chunk's slot in the file holds the bytes that it had, and then has room for later writes. */
#include "stores/hdf5/chunk_spill.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/io.h"
#include "stores/hdf5/chunk_deferred.h"

/* Less would not free much more than the chunk's entry goes on taking. */
#define SMALLEST_SPILL 1024

static uint64_t slot_size(const cached_chunk *chunk, const deferred_writes *writes)
{
    return writes->base_size + deferred_most(chunk);
}

static bool put(hdf5_store *h, uint64_t offset, const uint8_t *bytes, uint64_t size)
{
    return io_write(h->spill.fd, offset, bytes, (size_t)size, NULL) == TENLODE_OK;
}

bool chunk_spill(hdf5_store *h, cached_chunk *chunk)
{
    open_tensor *t = tensor_of_chunk(chunk);

    if (chunk->size < SMALLEST_SPILL || t->has_handles ||
        (!chunk->is_deferred && t->value.filter_count == 0))
        return false;
    deferred_writes left = chunk->is_deferred ? *deferred_of(chunk) : DEFERRED_NONE;
    const uint64_t size = left.size - sizeof left;
    const bool has_slot = left.base_size || left.spilled;
    if (left.spilled + size > deferred_most(chunk))
        return false;
    left.slot = has_slot ? left.slot : h->spill.size;
    if (!chunk->is_deferred)
        left.base_size = chunk->size;
    if (!has_slot && !scratch_has_room(&h->spill, slot_size(chunk, &left)))
        return false;

    deferred_writes *head = malloc(sizeof *head);
    if (!head || !(chunk->is_deferred ? put(h, left.slot + left.base_size + left.spilled,
                                            chunk->bytes + sizeof left, size)
                                      : put(h, left.slot, chunk->bytes, chunk->size))) {
        free(head);
        return false;
    }
    h->spill.size += has_slot ? 0 : slot_size(chunk, &left);
    left.spilled += size;
    left.size = sizeof left;
    *head = left;
    chunk_cache_set_bytes(h->chunk_cache, chunk, (uint8_t *)head, sizeof *head);
    chunk->is_deferred = t->may_have_deferred = true;
    return true;
}

tenlode_status chunk_unspill(hdf5_store *h, cached_chunk *chunk, uint8_t *base, size_t *base_size,
                             tenlode_error *err)
{
    deferred_writes all = *deferred_of(chunk);
    const size_t size = (size_t)(all.size + all.spilled);

    *base_size = (size_t)all.base_size;
    if (all.base_size == 0 && all.spilled == 0)
        return TENLODE_OK;
    uint8_t *bytes = malloc(size);
    tenlode_status status =
        bytes ? io_read(h->spill.fd, all.slot, base, *base_size, err) : error_memory(err);
    if (status == TENLODE_OK)
        status = io_read(h->spill.fd, all.slot + all.base_size, bytes + sizeof all,
                         (size_t)all.spilled, err);
    if (status != TENLODE_OK) {
        free(bytes);
        return error_wrap(err, status, "cannot read back the changes past cache_memory");
    }
    (void)!fallocate(h->spill.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)all.slot,
                     (off_t)slot_size(chunk, &all));
    memcpy(bytes + sizeof all + all.spilled, chunk->bytes + sizeof all,
           (size_t)all.size - sizeof all);
    all.size = size;
    all.base_size = all.spilled = 0;
    memcpy(bytes, &all, sizeof all);
    chunk_cache_set_bytes(h->chunk_cache, chunk, bytes, size);
    chunk->is_deferred = true;
    return TENLODE_OK;
}
