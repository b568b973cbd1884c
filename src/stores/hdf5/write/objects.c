/* Which headers are in memory, and when they go to the file. */
#include <stdlib.h>

#include "stores/hdf5/write/tensor.h"

static void free_held(held_object *held)
{
    if (!held)
        return;
    tensor_free(held->tensor);
    buffer_free(&held->header.messages.data);
    free(held);
}

tenlode_status object_write(writer *w, uint32_t index, header_block *block, tenlode_error *err)
{
    const name_node *n = names_at(&w->tree, index);
    const header *h = &n->held->header;
    const bool is_group = n->kind == TENLODE_KIND_GROUP;
    *block = (header_block){0};
    if (is_group && h->attr_count == 0)
        return TENLODE_OK;
    if (n->held->tensor) {
        header_reset(&w->draft);
        TRY(tensor_describe(w, n->held->tensor, &w->draft, err));
        header_add_messages(&w->draft, h);
        h = &w->draft;
    }
    return header_write(h, is_group, &w->out, &w->scratch, block, err);
}

static tenlode_status release(writer *w, uint32_t index, tenlode_error *err)
{
    header_block block;
    TRY(object_write(w, index, &block, err));
    name_node *n = names_at(&w->tree, index);
    free_held(w->spare);
    w->spare = n->held;
    n->is_held = false;
    n->attr_count = (uint16_t)w->spare->header.attr_count;
    n->address = block.address;
    n->block_size = block.size;
    return TENLODE_OK;
}

tenlode_status object_hold(writer *w, uint32_t index, held_object **held, tenlode_error *err)
{
    name_node *n = names_at(&w->tree, index);
    if (n->is_held) {
        *held = n->held;
        return TENLODE_OK;
    }
    if (w->latest != TREE_ABSENT) {
        const held_object *latest = names_at(&w->tree, w->latest)->held;
        if (!latest->stays && !latest->tensor)
            TRY(release(w, w->latest, err));
        w->latest = TREE_ABSENT;
    }

    if (!w->spare && !(w->spare = calloc(1, sizeof *w->spare)))
        return error_memory(err);
    held_object *taken = w->spare;
    tensor_free(taken->tensor);
    taken->tensor = NULL;
    taken->stays = n->address != 0;
    header_reset(&taken->header);
    if (taken->stays)
        TRY(header_read_back(&taken->header, &w->out, (header_block){n->address, n->block_size},
                             err));
    w->spare = NULL;
    w->latest = index;
    n->is_held = true;
    *held = n->held = taken;
    return TENLODE_OK;
}

tenlode_status objects_release(writer *w, tenlode_error *err)
{
    w->latest = TREE_ABSENT;
    for (uint32_t index = 0; index < w->tree.count; index++)
        if (names_at(&w->tree, index)->is_held)
            TRY(release(w, index, err));
    return TENLODE_OK;
}

void objects_free(writer *w)
{
    for (uint32_t index = 0; index < w->tree.count; index++)
        if (names_at(&w->tree, index)->is_held)
            free_held(names_at(&w->tree, index)->held);
    free_held(w->spare);
}
