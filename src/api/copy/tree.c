/* Copying a tree of objects. References are written last, when all that they lead to is there. */
#include "api/copy/links.h"
#include "api/copy/value.h"
#include "base/glob.h"
#include "base/options.h"

#define KNOWN_SCOPE (2U * TENLODE_COPY_NAN_GAPS - 1)
#define FOLLOWS_LINKS (TENLODE_COPY_FOLLOW_SOFT | TENLODE_COPY_FOLLOW_EXTERNAL)

/* An object whose references are still to be written. */
typedef struct postponed {
    tenlode_node source;
    const char *path;
    bool has_elements;
    uint64_t first_attr; /* those after it wait too, which keeps their order */
} postponed;

#define NO_ATTR UINT64_MAX

typedef struct tree_copy {
    copier copier;
    value_copier values;
    buffer postponed;
    buffer doubtful_links;
    buffer childless;    /* in a target without groups: the last group, until it has a child */
    uint64_t own_id;     /* of the copy's top, which a walk of the same file may come upon */
    bool keeps_no_order; /* what keeps no order does not take that of the target's groups */
    bool has_used_chunk;
    uint32_t links_followed;
} tree_copy;

/* ---- Attributes ---- */

static tenlode_status check_attr_is_new(const copier *c, const char *name, tenlode_error *err)
{
    const tenlode_node root = tenlode_root(c->target);
    tenlode_node old;
    if (!(c->options.scope & TENLODE_COPY_NEW) || c->path.size > 1 ||
        tenlode_find_attr(root, NULL, name, &old, NULL) != TENLODE_OK)
        return TENLODE_OK;
    error_format(err, TENLODE_ERR_EXISTS, "already exists");
    node_place_error(node_of(&root), NULL, name, err);
    return TENLODE_ERR_EXISTS;
}

/* Starts at the attribute *next. If it `may_wait`, it stops at one with references, and says so. */
static tenlode_status copy_attrs(tree_copy *t, tenlode_node source, bool may_wait, uint64_t *next,
                                 tenlode_error *err)
{
    copier *c = &t->copier;
    const uint64_t first = *next;
    tenlode_walk *walk = NULL;
    *next = NO_ATTR;
    tenlode_status status = tenlode_walk_open(
        source, NULL, TENLODE_WALK_ATTRS | TENLODE_WALK_CREATION_ORDER, &walk, err);
    for (uint64_t index = 0; status == TENLODE_OK && *next == NO_ATTR; index++) {
        const tenlode_entry *attr = NULL;
        status = tenlode_walk_next(walk, &attr, err);
        if (!attr)
            break;
        if (index < first || globs_match_name(c->options.exclude_attrs, attr->name)) {
            status = TENLODE_OK;
            continue;
        }
        c->source = attr->node;
        if (status == TENLODE_OK)
            status = check_attr_is_new(c, attr->name, err);
        if (status == TENLODE_OK)
            status = describe_original(&t->values, err);
        if (!status && may_wait && t->values.original.has_references && file_is_hdf5(c->target))
            *next = index;
        else if (status == TENLODE_OK)
            status = copy_attr(&t->values, attr->name, err);
        status = copier_offer_skip(c, status, err);
    }
    tenlode_walk_close(walk);
    c->source = source;
    return status;
}

/* ---- Links ---- */

static tenlode_status copy_tree(tree_copy *t, tenlode_node top, const char *path, uint32_t depth,
                                tenlode_error *err);

static tenlode_status copy_link(tree_copy *t, const tenlode_entry *entry, uint32_t depth,
                                tenlode_error *err)
{
    copier *c = &t->copier;
    const uint32_t flag = entry->link == TENLODE_LINK_SOFT       ? TENLODE_COPY_FOLLOW_SOFT
                          : entry->link == TENLODE_LINK_EXTERNAL ? TENLODE_COPY_FOLLOW_EXTERNAL
                                                                 : 0;
    tenlode_node target;
    /* A group that was met before may have been left out there. */
    if (entry->link == TENLODE_LINK_HARD && c->target->store->capabilities & TENLODE_HAS_LINKS) {
        const char *earlier =
            copier_find(c, (object_key){entry->node.file, node_of(&entry->node)->id});
        return earlier ? links_make_hard(c, earlier, err)
                       : copy_tree(t, entry->node, NULL, depth, err);
    }
    if (c->options.scope & flag) {
        const tenlode_status status = tenlode_find(entry->node, NULL, &target, err);
        if (status != TENLODE_ERR_NOT_FOUND)
            return status ? status : copy_tree(t, target, NULL, depth, err);
    }
    return links_copy(c, entry, &t->values.memory, &t->doubtful_links, err);
}

/* ---- Objects ---- */

static uint8_t order_for(const tree_copy *t, const original *o)
{
    return !file_is_hdf5(t->copier.target) ? 0
           : o->order                      ? o->order
           : t->keeps_no_order             ? TENLODE_ORDER_NONE
                                           : 0;
}

static tenlode_status copy_group(tree_copy *t, uint8_t order, tenlode_error *err)
{
    copier *c = &t->copier;
    if (c->path.size == 1)
        return TENLODE_OK;
    if (c->target->store->capabilities & TENLODE_HAS_GROUPS)
        return copier_change(c, &(change){.kind = CHANGE_MAKE_GROUP, .order = order}, err);
    return set_text(&t->childless, text_of(&c->path), err);
}

/* `next` is the path that follows the group in the target, or NULL at the end. */
static tenlode_status settle_childless(tree_copy *t, const char *next, tenlode_error *err)
{
    const size_t size = t->childless.size;
    const char *group = text_of(&t->childless);
    t->childless.size = 0;
    if (size == 0 || (next && strncmp(next, group, size) == 0 && next[size] == '/'))
        return TENLODE_OK;
    error_format(err, TENLODE_ERR_UNSUPPORTED, "this kind of file cannot hold an empty group");
    error_prefix_place(err, t->copier.target->request.name, group);
    return copier_offer_skip(&t->copier, TENLODE_ERR_UNSUPPORTED, err);
}

static tenlode_status make_object(tree_copy *t, tenlode_error *err)
{
    const copier *c = &t->copier;
    const original *o = &t->values.original;
    if (o->kind == TENLODE_KIND_GROUP)
        return copy_group(t, order_for(t, o), err);
    if (c->path.size == 1 && c->target->request.options.format != TENLODE_FORMAT_NPY)
        return error_set(err, TENLODE_ERR_EXISTS, "a tensor cannot take the root group's place");
    if (o->kind == TENLODE_KIND_TYPE)
        return copy_committed_type(&t->values, err);
    t->has_used_chunk |= o->value.rank == c->options.chunk_rank;
    const uint8_t order = order_for(t, o);
    return copy_tensor(&t->values, order == TENLODE_ORDER_LINKS ? TENLODE_ORDER_NONE : order, err);
}

static tenlode_status copy_comment(copier *c, const char *comment, tenlode_error *err)
{
    if (file_is_hdf5(c->target))
        return copier_change(c, &(change){.kind = CHANGE_SET_COMMENT, .text = comment}, err);
    copier_note(c, TENLODE_OK, "the copy lacks its comment");
    return TENLODE_OK;
}

/* Where the target has links, a second link to an object stays one: then it is not `is_new`. */
static tenlode_status copy_object(tree_copy *t, const tenlode_entry *entry, bool *is_new,
                                  tenlode_error *err)
{
    copier *c = &t->copier;
    const original *o = &t->values.original;
    bool has_moved = false;
    TRY(describe_original(&t->values, err));
    if (o->kind == TENLODE_KIND_TYPE)
        TRY(shared_types_name(&t->values.types, o->key, &has_moved, err));
    const char *earlier = has_moved ? NULL : copier_find(c, o->key);
    if (earlier)
        return links_make_hard(c, earlier, err);
    if (!has_moved)
        TRY(make_object(t, err));
    *is_new = true;
    const bool is_shared = o->is_shared || o->kind == TENLODE_KIND_TYPE || entry->depth == 0 ||
                           c->options.scope & FOLLOWS_LINKS;
    TRY(copier_remember(c, o->key, text_of(&c->path), is_shared, err));
    if (o->comment)
        TRY(copy_comment(c, o->comment, err));

    postponed rest = {entry->node, NULL, o->has_references, entry->info.attr_count ? 0 : NO_ATTR};
    if (entry->info.attr_count)
        TRY(copy_attrs(t, entry->node, true, &rest.first_attr, err));
    if (!rest.has_elements && rest.first_attr == NO_ATTR)
        return TENLODE_OK;
    rest.path = arena_text(&c->paths, text_of(&c->path), c->path.size);
    return rest.path && buffer_append(&t->postponed, &rest, sizeof rest) ? TENLODE_OK
                                                                         : error_memory(err);
}

/* ---- Walking ---- */

static tenlode_status check_is_new(const copier *c, tenlode_error *err)
{
    const tenlode_node root = tenlode_root(c->target);
    if (!(c->options.scope & TENLODE_COPY_NEW) || c->path.size == 1 ||
        !c->target->store->ops->lookup)
        return TENLODE_OK;
    const tenlode_status status = file_check_free(c->target, text_of(&c->path), err);
    if (status != TENLODE_OK)
        node_place_error(node_of(&root), text_of(&c->path), NULL, err);
    return status;
}

static tenlode_status note_own_id(tree_copy *t, tenlode_error *err)
{
    tenlode_object *top = NULL;
    TRY(tenlode_describe_object(tenlode_root(t->copier.target), text_of(&t->copier.path), &top,
                                err));
    t->own_id = top->id;
    tenlode_free(top);
    return TENLODE_OK;
}

/* `depth` counts from the top of the whole copy. */
static tenlode_status copy_entry(tree_copy *t, const tenlode_entry *entry, uint32_t depth,
                                 bool *enters, tenlode_error *err)
{
    copier *c = &t->copier;
    TRY(settle_childless(t, text_of(&c->path), err));
    c->source = entry->node;
    if (depth <= (c->target_base.size == 1))
        TRY(check_is_new(c, err));
    if (entry->info.kind == TENLODE_KIND_LINK)
        return copy_link(t, entry, depth, err);
    if (entry->info.kind == TENLODE_KIND_ATTR || node_of(&entry->node)->field)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an attribute or a field is not copied alone");
    if (depth == 0) {
        TRY(set_text(&c->source_base, entry->path, err));
        t->values.types.spare_group =
            entry->info.kind == TENLODE_KIND_GROUP ? text_of(&c->target_base) : "/";
    }
    TRY(copy_object(t, entry, enters, err));
    *enters &= depth == 0 || !(c->options.scope & TENLODE_COPY_SHALLOW);
    return depth == 0 && entry->node.file == c->target && c->path.size > 1 ? note_own_id(t, err)
                                                                           : TENLODE_OK;
}

static bool is_left_out(const tree_copy *t, const tenlode_entry *entry)
{
    const copier *c = &t->copier;
    if (entry->node.file == c->target && entry->link == TENLODE_LINK_HARD && t->own_id &&
        node_of(&entry->node)->id == t->own_id)
        return true;
    return c->options.exclude && globs_match_path(c->options.exclude, entry->path);
}

static tenlode_status copy_entries(tree_copy *t, tenlode_walk *walk, uint32_t depth,
                                   tenlode_error *err)
{
    copier *c = &t->copier;
    const size_t target_base = c->path.size;
    size_t source_base = 0;
    for (;;) {
        const tenlode_entry *entry = NULL;
        bool enters = false;
        tenlode_status status = tenlode_walk_next(walk, &entry, err);
        if (!entry)
            return status;
        if (entry->depth == 0)
            source_base = strlen(entry->path);
        if (is_left_out(t, entry)) {
            status = TENLODE_OK;
        } else if (status == TENLODE_OK) {
            const char *rest = entry->path + source_base + (entry->path[source_base] == '/');
            c->path.bytes[c->path.size = target_base] = 0;
            if (rest[0])
                TRY(path_append(&c->path, rest, strlen(rest), err));
            status = copy_entry(t, entry, depth + entry->depth, &enters, err);
        }
        TRY(copier_offer_skip(c, status, err));
        if (!enters)
            tenlode_walk_skip(walk);
        c->objects++;
        TRY(copier_report_progress(c, err));
    }
}

/* Copies to the copier's path. */
static tenlode_status copy_tree(tree_copy *t, tenlode_node top, const char *path, uint32_t depth,
                                tenlode_error *err)
{
    if (t->links_followed > TENLODE_MAX_DEPTH)
        return error_set(err, TENLODE_ERR_LIMIT, "links lead more than %d deep", TENLODE_MAX_DEPTH);
    tenlode_walk *walk = NULL;
    TRY(tenlode_walk_open(top, path,
                          TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE | TENLODE_WALK_CREATION_ORDER,
                          &walk, err));
    t->links_followed++;
    const tenlode_status status = copy_entries(t, walk, depth, err);
    t->links_followed--;
    tenlode_walk_close(walk);
    return status;
}

static tenlode_status copy_postponed(tree_copy *t, tenlode_error *err)
{
    copier *c = &t->copier;
    postponed *all = (postponed *)t->postponed.bytes;
    const size_t count = t->postponed.size / sizeof *all;
    if (count)
        TRY(copier_index_all(c, err));
    for (size_t i = 0; i < count; i++) {
        c->source = all[i].source;
        TRY(set_text(&c->path, all[i].path, err));
        if (all[i].has_elements) {
            TRY(describe_original(&t->values, err));
            TRY(copy_tensor_references(&t->values, err));
        }
        if (all[i].first_attr != NO_ATTR)
            TRY(copy_attrs(t, c->source, false, &all[i].first_attr, err));
    }
    for (size_t i = 0; t->values.references.must_attach_scales && i < count; i++) {
        c->source = all[i].source;
        TRY(set_text(&c->path, all[i].path, err));
        TRY(references_gather_scales(&t->values.references, err));
    }
    return scale_batch_apply(&t->values.references.scales, true, err);
}

/* ---- The whole ---- */

static uint32_t root_order(tenlode_file *file)
{
    tenlode_object *root = NULL;
    const bool is_known = file_is_hdf5(file) && tenlode_describe_object(tenlode_root(file), NULL,
                                                                        &root, NULL) == TENLODE_OK;
    const uint32_t order = is_known ? root->order : 0;
    tenlode_free(root);
    return order;
}

/* A file gets its user block and its root's order when it is opened. */
static tenlode_status note_file_changes(copier *c, tenlode_file *source, tenlode_error *err)
{
    c->source = tenlode_root(source);
    if (!c->options.note || c->source_base.size != 1 || c->target_base.size != 1)
        return TENLODE_OK;
    int32_t continues = 0;
    TRY(tenlode_step_continues(source, &continues, err));
    if (continues)
        copier_note(c, TENLODE_OK,
                    "this step goes on with the one before, which the copy does not say: "
                    "`tenlode pmd convert` joins them");
    if (!file_is_hdf5(source))
        return TENLODE_OK;
    if (file_is_hdf5(c->target) && root_order(source) & ~root_order(c->target))
        copier_note(c, TENLODE_OK, "the copy's root keeps no creation order");
    void *bytes[2] = {NULL, NULL};
    uint64_t sizes[2] = {0, 0};
    tenlode_status status = tenlode_read_user_block(source, &bytes[0], &sizes[0], err);
    if (status == TENLODE_OK && sizes[0] && file_is_hdf5(c->target))
        status = tenlode_read_user_block(c->target, &bytes[1], &sizes[1], err);
    if (status == TENLODE_OK && sizes[0] &&
        (sizes[0] != sizes[1] || memcmp(bytes[0], bytes[1], (size_t)sizes[0]) != 0))
        copier_note(c, TENLODE_OK, "the copy lacks the user block of %" PRIu64 " bytes", sizes[0]);
    tenlode_free(bytes[0]);
    tenlode_free(bytes[1]);
    return status;
}

static tenlode_status copy(tree_copy *t, tenlode_node from, const char *from_path, tenlode_node to,
                           const char *to_path, tenlode_error *err)
{
    copier *c = &t->copier;
    if (c->options.scope & ~KNOWN_SCOPE)
        return error_set(err, TENLODE_ERR_ARGUMENT, "a flag is set that does not exist");
    if (from.file == to.file && !file_is_hdf5(to.file))
        return error_set(err, TENLODE_ERR_ARGUMENT, "only an HDF5 file can be copied within");
    c->options.flags &= TENLODE_WRITE_NO_SHUFFLE | TENLODE_WRITE_FLETCHER32;
    c->options.scope |= from.file == to.file ? TENLODE_COPY_NEW : 0;
    c->source = from;
    TRY(file_check_writable(to.file, err));
    t->keeps_no_order = file_is_hdf5(from.file) && (!root_order(to.file) || root_order(from.file));
    TRY(path_absolute(node_of(&to), to_path, &c->target_base, err));
    TRY(set_text(&c->path, text_of(&c->target_base), err));
    TRY(copy_tree(t, from, from_path, 0, err));
    TRY(settle_childless(t, NULL, err));
    TRY(copy_postponed(t, err));
    TRY(shared_types_finish(&t->values.types, err));
    links_note_broken(c, &t->doubtful_links);
    TRY(note_file_changes(c, from.file, err));
    if (c->options.chunk && !t->has_used_chunk)
        copier_note(c, TENLODE_OK, "no tensor has the %u axes of the new chunk shape",
                    c->options.chunk_rank);
    return TENLODE_OK;
}

tenlode_status tenlode_copy(tenlode_node from, const char *from_path, tenlode_node to,
                            const char *to_path, const tenlode_copy_options *options,
                            tenlode_error *err)
{
    tenlode_error own;
    if (!from.file || !to.file)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_copy: a node belongs to no file");
    tree_copy t = {.copier.target = to.file};
    value_copier_init(&t.values, &t.copier);
    tenlode_status status = options_copy(&t.copier.options, sizeof t.copier.options, options, &own);
    if (status == TENLODE_OK)
        status = copy(&t, from, from_path, to, to_path, &own);
    value_copier_free(&t.values);
    copier_free(&t.copier);
    buffer_free(&t.postponed);
    buffer_free(&t.doubtful_links);
    buffer_free(&t.childless);
    return error_deliver(err, error_place(&own, status, to.file->request.name, NULL), &own);
}
