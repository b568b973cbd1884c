#include "stores/libhdf5/mpi_write.h"

#include "base/checked.h"
#include "base/map.h"
#include "base/slice.h"
#include "stores/libhdf5/mpi_file.h"
#include "stores/libhdf5/mpi_pending.h"

/* More ranks leave it to MPI-IO, and so to a site's own hints, whether to gather their slices. */
#define MOST_INDEPENDENT_RANKS 32

/* What is summed over the ranks' slices. */
enum { ARGUMENTS, ELEMENTS, WEIGHT, SCATTERED, FACTS };

/*
 * Gives each element a random weight, and sums those of a slice, or of all. So slices add up to the
 * whole only if they cover it, where mere counts also would for slices that overlap.
 */
static uint64_t weigh(const store_value *value, const tenlode_range *slice)
{
    uint64_t weight = 1;
    for (uint32_t axis = 0; axis < value->rank; axis++) {
        const tenlode_range side = slice ? slice[axis] : (tenlode_range){0, value->shape[axis], 1};
        const uint64_t end = side.start + side.count;
        if (side.count > 1 && side.step > 1)
            return 0;
        weight *= hash_bytes(&end, sizeof end, axis) - hash_bytes(&side.start, sizeof end, axis);
    }
    return weight;
}

/* Puts the tensor on each rank's own shelf. Each rank sends its slice, with zeros around it. */
static void gather(h5_store *s, const h5_pending *blank, const slice_runs *runs, size_t size,
                   const void *elements)
{
    const size_t words = (size_t)ceil_div(blank->size, sizeof(uint64_t));
    uint64_t *room = memset(h5_mpi_next_room(s), 0, words * sizeof *room);
    slice_scatter(runs, size, elements, room);
    h5_mpi_combine(s, H5_ANY_BIT, room, words);
}

static tenlode_status read_words(h5_store *s, const h5_target *target, size_t words, uint64_t **out,
                                 tenlode_error *err)
{
    if (!(*out = arena_alloc(&s->scratch, words * sizeof **out)))
        return error_memory(err);
    H5_TRY(H5Dread(target->tensor, target->memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, *out));
    return TENLODE_OK;
}

/* Each rank has its own copy of a compact tensor, so each must flip the bits that any one does. */
static tenlode_status write_compact(h5_store *s, const h5_target *target, const slice_runs *runs,
                                    const void *elements, tenlode_error *err)
{
    const size_t size = target->value->type->size;
    const size_t words = (size_t)ceil_div(target->value->count * size, sizeof(uint64_t));
    uint64_t *tensor = NULL;
    TRY(h5_mpi_agree(s, read_words(s, target, 2 * words, &tensor, err), err));
    uint64_t *flips = memcpy(tensor + words, tensor, words * sizeof *tensor);
    slice_scatter(runs, size, elements, flips);
    for (size_t i = 0; i < words; i++)
        flips[i] ^= tensor[i];
    h5_mpi_combine(s, H5_ANY_BIT, flips, words);
    for (size_t i = 0; i < words; i++)
        tensor[i] ^= flips[i];
    H5_TRY(H5Dwrite(target->tensor, target->memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, tensor));
    return TENLODE_OK;
}

tenlode_status h5_mpi_write_slices(h5_store *s, const h5_target *target, const tenlode_range *slice,
                                   const void *elements, bool *is_done, tenlode_error *err)
{
    const store_value *value = target->value;
    const uint64_t count = value->rank ? slice_count(value->rank, slice) : h5_mpi_is_first(s);
    slice_runs runs = {0};
    if (count)
        slice_runs_init(&runs, value->rank, value->shape, slice);
    const size_t size = value->type->size;
    const haddr_t offset = value->layout == TENLODE_LAYOUT_CONTIGUOUS
                               ? h5_mpi_offset_of(s, target->tensor)
                               : HADDR_UNDEF;
    h5_pending *pending = h5_mpi_find_pending(s, offset);
    const bool may_hold = pending && h5_mpi_can_hold(pending);

    /* On a shared shelf the slice goes ahead, so that one message does for all. */
    const bool goes_ahead = may_hold && s->shelf.is_shared;
    if (goes_ahead) {
        slice_scatter(&runs, size, elements, h5_mpi_next_room(s));
        h5_shelf_sync(&s->shelf);
    }
    uint64_t facts[FACTS] = {s->arguments, count, count ? weigh(value, slice) : 0,
                             runs.total > 1 || runs.stride > 1};
    h5_mpi_combine(s, H5_SUM, facts, FACTS);
    if (facts[ARGUMENTS] != s->arguments * (uint64_t)s->ranks)
        return h5_mpi_refuse_difference(err);
    s->arguments = 0;
    h5_begin_change(s);
    *is_done = value->layout == TENLODE_LAYOUT_COMPACT && value->count;
    if (*is_done)
        return write_compact(s, target, &runs, elements, err);

    const bool is_covered = facts[ELEMENTS] == value->count && facts[WEIGHT] == weigh(value, NULL);
    *is_done = s->has_agreed = may_hold && is_covered;
    if (*is_done) {
        if (goes_ahead)
            h5_shelf_sync(&s->shelf);
        else
            gather(s, pending, &runs, size, elements);
        return h5_mpi_hold(s, pending, err);
    }
    if (pending)
        TRY(h5_mpi_settle(s, pending, is_covered, err));
    /* Where each slice is one run of bytes, there is nothing to gain by exchanging them. */
    *is_done = !facts[SCATTERED] && s->ranks <= MOST_INDEPENDENT_RANKS && offset != HADDR_UNDEF;
    if (!*is_done || !count)
        return TENLODE_OK;
    return h5_mpi_write_bytes(s, offset + runs.first * size, elements, count * size, err);
}

bool h5_mpi_enclose(const h5_store *s, uint32_t rank, const tenlode_range *slice,
                    tenlode_range *box)
{
    uint64_t bounds[2 * TENLODE_MAX_RANK] = {0};
    uint64_t *ends = bounds, *inverted_starts = bounds + rank;
    for (uint32_t axis = slice_count(rank, slice) ? rank : 0; axis-- > 0;) {
        ends[axis] = slice[axis].start + (slice[axis].count - 1) * slice[axis].step + 1;
        inverted_starts[axis] = INT64_MAX - slice[axis].start;
    }
    h5_mpi_combine(s, H5_LARGEST, bounds, 2 * (size_t)rank);
    for (uint32_t axis = 0; axis < rank; axis++) {
        const uint64_t start = INT64_MAX - inverted_starts[axis];
        box[axis] = (tenlode_range){start, ends[axis] - start, 1};
    }
    return ends[0] > 0;
}
