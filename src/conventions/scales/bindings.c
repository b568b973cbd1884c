/* Attaches and detaches dimension scales, in the attributes that libhdf5's H5DS calls keep. */
#include "base/map.h"
#include "base/node_error.h"
#include "conventions/scales/lists.h"
#include "tenlode/storage.h"

/* *id is 0 unless the reference leads to an object in `file`. */
static tenlode_status target_id(const tenlode_reference *reference, const tenlode_file *file,
                                uint64_t *id, tenlode_error *err)
{
    tenlode_object *object = NULL;
    if (reference->node.file == file)
        TRY(tenlode_describe_object(reference->node, NULL, &object, err));
    *id = object ? object->id : 0;
    tenlode_free(object);
    return TENLODE_OK;
}

typedef struct binding {
    scaled_tensor scale;
    bool attaches;
    bool has_changed;
    scale_list users;
    map is_listed; /* for the id and the axis of each user that is given */
    buffer given;  /* those users, and their entries there */
} binding;

typedef struct given_user {
    scale_user user;
    const map_entry *is_listed;
} given_user;

static tenlode_status edit_scales(binding *b, scale_list *l, const scaled_tensor *user,
                                  uint32_t axis, tenlode_error *err)
{
    TRY(scale_list_read_axes(l, user, err));
    tenlode_sequence *all = (tenlode_sequence *)l->elements.bytes;
    const tenlode_reference *old = all[axis].items;
    bool is_listed = false;
    for (uint64_t i = 0; i < all[axis].count; i++) {
        uint64_t id = 0;
        TRY(target_id(&old[i], user->node.file, &id, err));
        is_listed |= id == b->scale.id;
        if (old[i].node.file && id != b->scale.id &&
            !buffer_append(&l->axis_scales, &old[i], sizeof *old))
            return error_memory(err);
    }
    if (is_listed == b->attaches)
        return TENLODE_OK;
    const tenlode_reference added = {.node = b->scale.node};
    if (b->attaches && !buffer_append(&l->axis_scales, &added, sizeof added))
        return error_memory(err);
    all[axis] = (tenlode_sequence){l->axis_scales.bytes, l->axis_scales.size / sizeof added};
    bool has_scales = false;
    for (uint32_t i = 0; i < user->rank; i++)
        has_scales |= all[i].count > 0;
    b->has_changed = true;
    return scale_list_write(l, !has_scales, err);
}

static tenlode_status bind_axis(binding *b, const tenlode_axis *given, tenlode_error *err)
{
    scaled_tensor user;
    bool user_is_scale = false;
    TRY(scaled_find_axis(given->tensor, NULL, given->axis, &user, err));
    if (user.node.file != b->scale.node.file)
        return error_set_at(user.node, err, TENLODE_ERR_ARGUMENT, "the scale is in another file");
    const uint64_t key[] = {user.id, given->axis};
    if (map_find(&b->is_listed, key, sizeof key))
        return TENLODE_OK;
    if (b->attaches) {
        TRY(scale_is_marked(user.node, &user_is_scale, err));
        if (user_is_scale || user.id == b->scale.id)
            return error_set_at(user.node, err, TENLODE_ERR_TYPE, "a scale cannot have scales");
        if (!b->given.size)
            TRY(scale_mark(b->scale.node, err));
    }
    const given_user kept = {{{.node = user.node}, given->axis},
                             map_insert(&b->is_listed, key, sizeof key)};
    if (!kept.is_listed || !buffer_append(&b->given, &kept, sizeof kept))
        return error_memory(err);
    scale_list scales = {0};
    const tenlode_status status = edit_scales(b, &scales, &user, given->axis, err);
    scale_list_free(&scales);
    return status;
}

static tenlode_status edit_users(binding *b, tenlode_error *err)
{
    scale_list *l = &b->users;
    scale_user *users = (scale_user *)l->elements.bytes;
    size_t kept = 0;
    bool has_changed = false;
    for (size_t i = 0; i < l->elements.size / sizeof *users; i++) {
        uint64_t key[] = {0, users[i].axis};
        TRY(target_id(&users[i].tensor, l->owner.file, &key[0], err));
        map_entry *is_listed = map_find(&b->is_listed, key, sizeof key);
        if (is_listed)
            is_listed->value.number = true;
        if (users[i].tensor.node.file && (b->attaches || !is_listed))
            users[kept++] = users[i];
        else
            has_changed |= is_listed || !b->given.size;
    }
    l->elements.size = kept * sizeof *users;
    const given_user *given = (const given_user *)b->given.bytes;
    for (size_t i = 0; b->attaches && i < b->given.size / sizeof *given; i++) {
        if (given[i].is_listed->value.number)
            continue;
        has_changed = true;
        if (!buffer_append(&l->elements, &given[i].user, sizeof given[i].user))
            return error_memory(err);
    }
    b->has_changed |= has_changed;
    return has_changed ? scale_list_write(l, l->elements.size == 0, err) : TENLODE_OK;
}

static tenlode_status rebind(binding *b, tenlode_node scale, const tenlode_axis *axes,
                             uint64_t count, tenlode_error *err)
{
    if (count && !axes)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the list of axes is NULL");
    TRY(scaled_find(scale, NULL, &b->scale, err));
    tenlode_status status = scale_list_read(&b->users, b->scale.node, true, err);
    for (uint64_t i = 0; status == TENLODE_OK && i < count; i++)
        status = bind_axis(b, &axes[i], err);
    if (status == TENLODE_OK)
        status = edit_users(b, err);
    scale_list_free(&b->users);
    map_free(&b->is_listed);
    buffer_free(&b->given);
    return status;
}

tenlode_status tenlode_scale_attach_all(tenlode_node scale, const tenlode_axis *axes,
                                        uint64_t count, tenlode_error *err)
{
    return rebind(&(binding){.attaches = true}, scale, axes, count, err);
}

tenlode_status tenlode_scale_detach_all(tenlode_node scale, const tenlode_axis *axes,
                                        uint64_t count, tenlode_error *err)
{
    return rebind(&(binding){.attaches = false}, scale, axes, count, err);
}

tenlode_status tenlode_scale_attach(tenlode_node at, const char *path, uint32_t axis,
                                    tenlode_node scale, tenlode_error *err)
{
    tenlode_axis one = {.axis = axis};
    TRY(tenlode_find(at, path, &one.tensor, err));
    return tenlode_scale_attach_all(scale, &one, 1, err);
}

tenlode_status tenlode_scale_detach(tenlode_node at, const char *path, uint32_t axis,
                                    tenlode_node scale, tenlode_error *err)
{
    tenlode_axis one = {.axis = axis};
    binding b = {.attaches = false};
    TRY(tenlode_find(at, path, &one.tensor, err));
    TRY(rebind(&b, scale, &one, 1, err));
    return b.has_changed ? TENLODE_OK
                         : error_set_at(one.tensor, err, TENLODE_ERR_NOT_FOUND,
                                        "that scale is not attached to axis %u", axis);
}

static tenlode_status list_axis(scale_list *l, const scaled_tensor *of, uint32_t axis,
                                buffer *nodes, tenlode_error *err)
{
    TRY(scale_list_read_axes(l, of, err));
    const tenlode_sequence *scales = (const tenlode_sequence *)l->elements.bytes + axis;
    for (uint64_t i = 0; i < scales->count; i++) {
        const tenlode_node *scale = &((const tenlode_reference *)scales->items)[i].node;
        if (!scale->file)
            return error_set_at(of->node, err, TENLODE_ERR_NOT_FOUND,
                                "a scale of axis %u has been removed", axis);
        if (!buffer_append(nodes, scale, sizeof *scale))
            return error_memory(err);
    }
    return TENLODE_OK;
}

tenlode_status tenlode_scale_list(tenlode_node at, const char *path, uint32_t axis,
                                  tenlode_node **scales, uint64_t *count, tenlode_error *err)
{
    if (!scales || !count)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_scale_list: an argument is NULL");
    scaled_tensor of;
    scale_list l = {0};
    buffer nodes = {0};
    tenlode_status status = scaled_find_axis(at, path, axis, &of, err);
    if (status == TENLODE_OK)
        status = list_axis(&l, &of, axis, &nodes, err);
    scale_list_free(&l);
    if (status != TENLODE_OK)
        buffer_free(&nodes);
    *scales = (tenlode_node *)nodes.bytes;
    *count = nodes.size / sizeof **scales;
    return status;
}
