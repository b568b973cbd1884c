#include "stores/libhdf5/mpi_pending.h"

#include "base/checked.h"
#include "stores/libhdf5/mpi_file.h"

/* Each write searches them. */
#define MOST_PENDING 1024

/* What a rank writes before it is the next one's turn. Small writes would contend for the file. */
#define PIECE_BYTES ((size_t)1 << 20)

#define LARGEST_HELD_TENSOR ((size_t)64 << 10)

static h5_pending *first_of(const h5_store *s)
{
    return (h5_pending *)(void *)s->pending.bytes;
}

static size_t count_of(const h5_store *s)
{
    return s->pending.size / sizeof(h5_pending);
}

haddr_t h5_mpi_offset_of(const h5_store *s, hid_t tensor)
{
    const h5_pending *last = s->pending.size ? &first_of(s)[count_of(s) - 1] : NULL;
    return last && last->defined_as == tensor ? last->offset : H5Dget_offset(tensor);
}

h5_pending *h5_mpi_find_pending(const h5_store *s, haddr_t offset)
{
    for (size_t i = count_of(s); i-- > 0;)
        if (first_of(s)[i].offset == offset)
            return &first_of(s)[i];
    return NULL;
}

static tenlode_status write_piece(h5_store *s, const h5_pending *p, uint64_t at, tenlode_error *err)
{
    const uint64_t size = min_u64(p->size - at, PIECE_BYTES);
    if (p->held)
        return h5_mpi_write_bytes(s, p->offset + at, p->held + at, size, err);
    uint8_t *zeros = buffer_reuse(&s->zeros, size);
    if (!zeros)
        return error_memory(err);
    memset(zeros, 0, size);
    return h5_mpi_write_bytes(s, p->offset + at, zeros, size, err);
}

static bool continues(const h5_pending *run, const h5_pending *next)
{
    return next->offset == run->offset + run->size &&
           next->held == (run->held ? run->held + run->size : NULL);
}

static tenlode_status write_own_turns(h5_store *s, const h5_pending *list, size_t count,
                                      bool with_blanks, tenlode_error *err)
{
    uint64_t done = 0;
    for (size_t i = 0; i < count;) {
        h5_pending run = list[i++];
        while (i < count && continues(&run, &list[i]))
            run.size += list[i++].size;
        if (!run.held && !with_blanks)
            continue;
        for (uint64_t at = 0; at < run.size; at += PIECE_BYTES)
            if ((done + at) / PIECE_BYTES % (uint64_t)s->ranks == (uint64_t)s->rank)
                TRY(write_piece(s, &run, at, err));
        done += run.size;
    }
    return TENLODE_OK;
}

static tenlode_status write_together(h5_store *s, const h5_pending *list, size_t count,
                                     bool with_blanks, tenlode_error *err)
{
    const tenlode_status status =
        h5_mpi_agree(s, write_own_turns(s, list, count, with_blanks, err), err);
    s->is_changing |= status != TENLODE_OK;
    return status;
}

void h5_mpi_settle_quietly(h5_store *s)
{
    tenlode_error ignored;
    (void)!write_own_turns(s, first_of(s), count_of(s), true, &ignored);
}

tenlode_status h5_mpi_settle_all(h5_store *s, tenlode_error *err)
{
    const size_t count = count_of(s);
    s->pending.size = s->shelf.used = 0;
    return count ? write_together(s, first_of(s), count, true, err) : TENLODE_OK;
}

static tenlode_status settle_held(h5_store *s, tenlode_error *err)
{
    h5_pending *list = first_of(s);
    const size_t count = count_of(s);
    const tenlode_status status = write_together(s, list, count, false, err);
    size_t blanks = 0;
    for (size_t i = 0; i < count; i++)
        if (!list[i].held)
            list[blanks++] = list[i];
    s->pending.size = blanks * sizeof *list;
    s->shelf.used = 0;
    /* It takes a millisecond, which only a run of small tensors is worth. */
    h5_shelf_share(&s->shelf, s->communicator);
    return status;
}

tenlode_status h5_mpi_settle(h5_store *s, h5_pending *pending, bool is_covered, tenlode_error *err)
{
    const h5_pending taken = *pending;
    *pending = first_of(s)[count_of(s) - 1];
    s->pending.size -= sizeof taken;
    return is_covered ? TENLODE_OK : write_together(s, &taken, 1, true, err);
}

tenlode_status h5_mpi_note_blank(h5_store *s, hid_t tensor, uint64_t size, tenlode_error *err)
{
    if (count_of(s) == MOST_PENDING)
        TRY(h5_mpi_settle_all(s, err));
    /* With MPI, libhdf5 gives a tensor its space at once. */
    const h5_pending added = {H5Dget_offset(tensor), size, NULL, tensor};
    if (added.offset == HADDR_UNDEF)
        return h5_failure(s, err);
    /* Now, so that holding it cannot fail on one rank. */
    return h5_shelf_reserve(&s->shelf) && buffer_append(&s->pending, &added, sizeof added)
               ? TENLODE_OK
               : error_memory(err);
}

bool h5_mpi_can_hold(const h5_pending *pending)
{
    return !pending->held && pending->size <= LARGEST_HELD_TENSOR;
}

tenlode_status h5_mpi_hold(h5_store *s, h5_pending *blank, tenlode_error *err)
{
    blank->held = h5_mpi_next_room(s);
    s->shelf.used += (size_t)ceil_div(blank->size, sizeof(uint64_t)) * sizeof(uint64_t);
    return s->shelf.used + LARGEST_HELD_TENSOR > H5_SHELF_BYTES ? settle_held(s, err) : TENLODE_OK;
}

/* It stays pending, so that all ranks keep the same list. No write begins until this rank joins. */
tenlode_status h5_mpi_begin_read(h5_store *s, hid_t tensor, tenlode_error *err)
{
    const h5_pending *p = s->pending.size ? h5_mpi_find_pending(s, H5Dget_offset(tensor)) : NULL;
    for (uint64_t at = 0; p && at < p->size; at += PIECE_BYTES)
        TRY(write_piece(s, p, at, err));
    return TENLODE_OK;
}
