#include "api/blocks/regroup.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/slice.h"
#include "stores/sink.h"

/* Small blocks are put together in the cache. But the more of them, the smaller the parcels. */
#define USUAL_BAND_BLOCKS 256

/* ---- Planning ---- */

static uint64_t count_in(const block_demands *d, const uint64_t *grain)
{
    return blocks_grain_count(d->rank, d->slice, grain);
}

/* The smallest box of whole grains of both kinds, give or take those that its borders cut. */
static void join_grains(const block_demands *d, uint64_t *joint)
{
    bool is_whole = false;
    for (uint32_t axis = 0; axis < d->rank; axis++) {
        const uint64_t taken = d->taker ? d->taker[axis] : 1;
        joint[axis] = max_u64(d->source ? d->source[axis] : 1, taken);
        if (d->is_taker_strict)
            joint[axis] = ceil_div(joint[axis], taken) * taken;
        if (is_whole)
            joint[axis] = UINT64_MAX;
        is_whole |= d->is_row_major && blocks_grain_count(1, &d->slice[axis], &joint[axis]) > 1;
    }
}

void regroup_plan(regrouper *r, const block_demands *d)
{
    uint64_t joint[TENLODE_MAX_RANK];
    join_grains(d, joint);
    const uint64_t most = max_u64(d->most, max_u64(count_in(d, d->source), count_in(d, d->taker)));
    r->uses_spool = count_in(d, joint) > most;
    r->piece_count = d->part;
    r->block_count = max_u64(max_u64(d->part / 8, max_u64(d->least, 1)),
                             min_u64(count_in(d, joint) / USUAL_BAND_BLOCKS, d->part));
    r->has_taker = d->taker != NULL;
    r->parts.is_done = true;
    if (d->source)
        memcpy(r->source, d->source, d->rank * sizeof *r->source);
    if (d->taker)
        memcpy(r->taker, d->taker, d->rank * sizeof *r->taker);
    blocks_by_chunk(&r->bands, d->rank, d->slice, joint, r->uses_spool ? 1 : d->usual);
}

uint64_t regroup_next(regrouper *r, tenlode_range *box)
{
    if (!r->uses_spool)
        return blocks_next(&r->bands, box);
    if (r->parts.is_done && blocks_next(&r->bands, box)) {
        blocks_by_chunk(&r->parts, r->bands.rank, box, r->has_taker ? r->taker : NULL,
                        r->block_count);
        r->is_spooled = false;
    }
    return blocks_next(&r->parts, box);
}

void regroup_rewind(regrouper *r)
{
    blocks_rewind(&r->bands);
    r->parts.is_done = true;
}

/* ---- Parcels: what a piece of the source and a block have in common ---- */

/* Where the elements that `box` shares with `other` lie among its own. False if there are none. */
static bool find_overlap(uint32_t rank, const tenlode_range *box, const tenlode_range *other,
                         slice_runs *runs)
{
    uint64_t shape[TENLODE_MAX_RANK];
    tenlode_range shared[TENLODE_MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++) {
        const uint64_t own = box[axis].start / box[axis].step;
        const uint64_t theirs = other[axis].start / box[axis].step;
        const uint64_t first = max_u64(own, theirs);
        const uint64_t end = min_u64(own + box[axis].count, theirs + other[axis].count);
        if (first >= end)
            return false;
        shape[axis] = box[axis].count;
        shared[axis] = (tenlode_range){first - own, end - first, 1};
    }
    slice_runs_init(runs, rank, shape, shared);
    return true;
}

static bool spool_piece(regrouper *r, const tenlode_range *piece, const uint8_t *elements,
                        element_form form)
{
    blocks takers = r->parts;
    tenlode_range box[TENLODE_MAX_RANK];
    slice_runs runs;
    bool has_room = spool_begin_piece(&r->spool);
    for (blocks_rewind(&takers); has_room && blocks_next(&takers, box);) {
        if (!find_overlap(takers.rank, piece, box, &runs))
            continue;
        const uint64_t count = runs.total * runs.length;
        const uint8_t *parcel = elements + runs.first * form.size;
        if (runs.total > 1 || runs.stride > 1) {
            if (!buffer_reuse(&r->block, count * form.size))
                return false;
            sink_put_runs(&(store_sink){.element_size = form.size, .direct = r->block.bytes},
                          elements, &runs);
            parcel = r->block.bytes;
        }
        has_room = spool_add(&r->spool, form, parcel, count);
    }
    return has_room;
}

static void cut_into_pieces(const regrouper *r, blocks *pieces)
{
    blocks_by_chunk(pieces, r->parts.rank, r->parts.whole, r->source, r->piece_count);
}

static tenlode_status spool_band(regrouper *r, element_form form, box_reader *read, void *context,
                                 tenlode_error *err)
{
    blocks pieces;
    tenlode_range piece[TENLODE_MAX_RANK];
    uint64_t size;
    spool_clear(&r->spool);
    r->lacks_room = !checked_mul(slice_count(r->parts.rank, r->parts.whole), form.size, &size) ||
                    !scratch_has_room(&r->spool.file, size);
    cut_into_pieces(r, &pieces);
    for (uint64_t count; !r->lacks_room && (count = blocks_next(&pieces, piece));) {
        const void *elements;
        TRY(read(context, piece, count, &elements, err));
        r->lacks_room = !spool_piece(r, piece, elements, form);
    }
    if (r->lacks_room)
        spool_free(&r->spool);
    r->is_spooled = !r->lacks_room;
    return TENLODE_OK;
}

static void drop_parcels(regrouper *r)
{
    for (size_t at = 0; at < r->parcels.size; at += sizeof(buffer))
        buffer_free((buffer *)(void *)(r->parcels.bytes + at));
    r->parcels.size = 0;
}

static tenlode_status assemble_block(regrouper *r, const tenlode_range *box, element_form form,
                                     tenlode_error *err)
{
    blocks pieces;
    tenlode_range piece[TENLODE_MAX_RANK];
    slice_runs runs;
    drop_parcels(r);
    cut_into_pieces(r, &pieces);
    if (!buffer_reuse(&r->block, slice_count(pieces.rank, box) * form.size))
        return error_memory(err);
    for (size_t number = 0; blocks_next(&pieces, piece); number++) {
        if (!find_overlap(pieces.rank, box, piece, &runs))
            continue;
        if ((form.type || !r->parcels.size) &&
            !buffer_append(&r->parcels, &(buffer){0}, sizeof(buffer)))
            return error_memory(err);
        buffer *parcel = (buffer *)(void *)(r->parcels.bytes + r->parcels.size) - 1;
        uint64_t count;
        TRY(spool_read(&r->spool, number, form, parcel, &count, err));
        TRY(spool_advance(&r->spool, number, err));
        slice_scatter(&runs, form.size, parcel->bytes, r->block.bytes);
    }
    return TENLODE_OK;
}

tenlode_status regroup_read(regrouper *r, const tenlode_range *box, element_form form,
                            box_reader *read, void *context, const void **elements,
                            tenlode_error *err)
{
    if (!r->is_spooled && !r->lacks_room)
        TRY(spool_band(r, form, read, context, err));
    if (r->lacks_room)
        return read(context, box, slice_count(r->bands.rank, box), elements, err);
    TRY(assemble_block(r, box, form, err));
    *elements = r->block.bytes;
    return TENLODE_OK;
}

void regroup_free(regrouper *r)
{
    drop_parcels(r);
    buffer_free(&r->parcels);
    buffer_free(&r->block);
    spool_free(&r->spool);
}
