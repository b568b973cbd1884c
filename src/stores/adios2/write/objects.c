#include "stores/adios2/write/objects.h"

#include "stores/adios2/write/step.h"

tenlode_status writer_place(writer *w, const char *path, bp_node **node, tenlode_error *err)
{
    if (!(*node = bp_tree_peek(&w->tree, path))) {
        if (strlen(path) > LONGEST_NAME)
            return unsupported(err, "ADIOS2 cannot hold a path of more than %d bytes",
                               LONGEST_NAME);
        TRY(bp_tree_add(&w->tree, w->tree.root, path, strlen(path), node, err));
    }
    for (const bp_node *above = node_parent(*node); above; above = node_parent(above)) {
        if (writer_has_written(w, above))
            return error_set(err, TENLODE_ERR_TYPE, "%s is a tensor, not a group", above->path);
    }
    return TENLODE_OK;
}

void writer_unset_attr(bp_attr *attr)
{
    attr->has_changed |= attr->stamp != 0;
    attr->stamp = 0;
}

void writer_forget_below(bp_node *top)
{
    for (bp_node *node = bp_tree_next(top, top); node; node = bp_tree_next(top, node))
        node->kind = TENLODE_KIND_UNKNOWN;
}

tenlode_status writer_make_group(store *s, const char *path, uint32_t order, tenlode_error *err)
{
    (void)order;
    writer *w = (writer *)s;
    bp_node *node = NULL;
    TRY(writer_place(w, path, &node, err));
    if (writer_has_written(w, node))
        return error_set(err, TENLODE_ERR_EXISTS, "is a tensor, not a group");
    TRY(writer_touch(w, node, err));
    node->kind = TENLODE_KIND_GROUP;
    return TENLODE_OK;
}

/* What earlier steps hold stays in them. */
tenlode_status writer_remove(store *s, const char *path, tenlode_error *err)
{
    writer *w = (writer *)s;
    bp_node *top = NULL;
    TRY(bp_tree_find(&w->tree, path, &top, err));
    for (bp_node *node = top; node; node = bp_tree_next(top, node)) {
        if (writer_has_written(w, node) && node->plan->is_put)
            return unsupported(err, "ADIOS2 cannot take back the elements of %s", node->path);
        if (node->kind != TENLODE_KIND_UNKNOWN && !writer_has_in_step(w, node) && node == top)
            return unsupported(err, "it is in an earlier step, and ADIOS2 can only add steps");
    }
    for (bp_node *node = top; node; node = bp_tree_next(top, node)) {
        for (bp_attr *attr = node->first_attr; attr; attr = attr->next)
            writer_unset_attr(attr);
        node->kind = TENLODE_KIND_UNKNOWN;
    }
    return TENLODE_OK;
}
