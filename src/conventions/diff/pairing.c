#include "pairing.h"

tenlode_status pairing_open(pairing *p, comparison *c, const place *at, const value_side sides[2],
                            uint32_t flags)
{
    *p = (pairing){.comparison = c,
                   .at = at,
                   .is_of_attributes = flags & TENLODE_WALK_ATTRS,
                   .is_taken = {true, true}};
    for (int side = 0; side < 2; side++) {
        const tenlode_status status =
            tenlode_walk_open(*sides[side].node, NULL, flags, &p->walks[side], c->err);
        if (status != TENLODE_OK) {
            p->walks[side] = NULL;
            p->is_taken[0] = p->is_taken[1] = false;
            return diff_report_failure(c, at, status);
        }
    }
    return TENLODE_OK;
}

static tenlode_status advance(pairing *p, int side)
{
    for (;;) {
        const tenlode_status status =
            tenlode_walk_next(p->walks[side], &p->ahead[side], p->comparison->err);
        if (status == TENLODE_OK)
            return TENLODE_OK;
        const tenlode_entry *entry = p->ahead[side];
        const place at = {entry ? entry->path : p->at->path,
                          entry && p->is_of_attributes ? entry->name : NULL, NULL};
        if (!diff_excludes(p->comparison, &at))
            TRY(diff_report_failure(p->comparison, &at, status));
        if (entry)
            return TENLODE_OK;
    }
}

/* Which comes first. Both have matching parents, so a deeper entry is in a group that the other
 * left. */
static int order(const tenlode_entry *a, const tenlode_entry *b)
{
    if (!a || !b)
        return (b != NULL) - (a != NULL);
    if (a->depth != b->depth)
        return a->depth > b->depth ? -1 : 1;
    return strcmp(a->name, b->name);
}

tenlode_status pairing_next(pairing *p)
{
    const bool is_first = !p->ahead[0] && !p->ahead[1];
    for (int side = 0; side < 2; side++)
        if (p->is_taken[side])
            TRY(advance(p, side));
    /* The two tops belong together whatever their names. */
    const int first = is_first && !p->is_of_attributes ? 0 : order(p->ahead[0], p->ahead[1]);
    for (int side = 0; side < 2; side++) {
        p->is_taken[side] = p->ahead[side] && (side ? first >= 0 : first <= 0);
        p->entries[side] = p->is_taken[side] ? p->ahead[side] : NULL;
    }
    return TENLODE_OK;
}

void pairing_skip(pairing *p)
{
    for (int side = 0; side < 2; side++)
        if (p->entries[side] && p->entries[side]->info.kind == TENLODE_KIND_GROUP)
            tenlode_walk_skip(p->walks[side]);
}

void pairing_close(pairing *p)
{
    for (int side = 0; side < 2; side++)
        if (p->walks[side])
            tenlode_walk_close(p->walks[side]);
}
