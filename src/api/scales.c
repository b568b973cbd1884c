/* Dimension scales, in the attributes that libhdf5's H5DS calls keep. It uses public calls only. */
#include "tenlode/scales.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/map.h"
#include "base/node_error.h"
#include "tenlode/storage.h"

#define SCALE_CLASS "DIMENSION_SCALE"
#define LABELS_ATTR "DIMENSION_LABELS"

typedef struct tensor {
    tenlode_node node;
    uint64_t id;
    uint32_t rank; /* a scalar counts as having one axis */
} tensor;

static tenlode_status find_tensor(tenlode_node at, const char *path, tensor *out,
                                  tenlode_error *err)
{
    tenlode_storage *storage = NULL;
    tenlode_object *object = NULL;
    TRY(tenlode_find(at, path, &out->node, err));
    TRY(tenlode_describe_storage(out->node, NULL, 0, &storage, err));
    out->rank = storage->rank ? storage->rank : 1;
    tenlode_free(storage);
    TRY(tenlode_describe_object(out->node, NULL, &object, err));
    out->id = object->id;
    tenlode_free(object);
    return TENLODE_OK;
}

static tenlode_status find_axis(tenlode_node at, const char *path, uint32_t axis, tensor *out,
                                tenlode_error *err)
{
    TRY(find_tensor(at, path, out, err));
    return axis < out->rank
               ? TENLODE_OK
               : error_set_at(out->node, err, TENLODE_ERR_SHAPE, "has no axis %u", axis);
}

/* `attr->file` is NULL if there is none. */
static tenlode_status find_attr(tenlode_node object, const char *name, tenlode_node *attr,
                                tenlode_error *err)
{
    tenlode_error own;
    const tenlode_status status = tenlode_find_attr(object, NULL, name, attr, &own);
    if (status != TENLODE_ERR_NOT_FOUND)
        return error_deliver(err, status, &own);
    attr->file = NULL;
    return TENLODE_OK;
}

/* ---- Marks ---- */

/* *out is NULL unless the attribute is one string. */
static tenlode_status read_mark(tenlode_node object, const char *name, char **out,
                                tenlode_error *err)
{
    tenlode_node attr;
    tenlode_info info;
    *out = NULL;
    TRY(find_attr(object, name, &attr, err));
    if (!attr.file)
        return TENLODE_OK;
    TRY(tenlode_describe(attr, NULL, &info, err));
    return info.dtype == TENLODE_STRING && info.count == 1 ? tenlode_read_text(attr, NULL, out, err)
                                                           : TENLODE_OK;
}

static tenlode_status write_mark(tenlode_node object, const char *name, const char *text,
                                 tenlode_error *err)
{
    return tenlode_write_attr_text(
        object, NULL, name, text,
        &TENLODE_WRITE_OPTIONS(.padding = TENLODE_NULL_TERMINATED, .charset = TENLODE_ASCII), err);
}

static tenlode_status is_scale(tenlode_node object, bool *answer, tenlode_error *err)
{
    char *mark = NULL;
    TRY(read_mark(object, "CLASS", &mark, err));
    *answer = mark && strcmp(mark, SCALE_CLASS) == 0;
    tenlode_free(mark);
    return TENLODE_OK;
}

static tenlode_status mark_as_scale(tenlode_node object, tenlode_error *err)
{
    bool is_marked = false;
    tenlode_node attr;
    TRY(is_scale(object, &is_marked, err));
    if (is_marked)
        return TENLODE_OK;
    TRY(find_attr(object, TENLODE_SCALES_ATTR, &attr, err));
    if (attr.file)
        return error_set_at(object, err, TENLODE_ERR_TYPE, "has scales, so it cannot be one");
    TRY(find_attr(object, "CLASS", &attr, err));
    if (attr.file)
        return error_set_at(object, err, TENLODE_ERR_TYPE,
                            "cannot be a scale: its attribute CLASS marks it as something else");
    return write_mark(object, "CLASS", SCALE_CLASS, err);
}

tenlode_status tenlode_scale_make(tenlode_node at, const char *path, const char *name,
                                  tenlode_error *err)
{
    tensor scale;
    TRY(find_tensor(at, path, &scale, err));
    TRY(mark_as_scale(scale.node, err));
    return name ? write_mark(scale.node, "NAME", name, err) : TENLODE_OK;
}

static tenlode_status give_text(const char *text, char **out, tenlode_error *err)
{
    *out = strdup(text);
    return *out ? TENLODE_OK : error_memory(err);
}

tenlode_status tenlode_scale_name(tenlode_node at, const char *path, char **out, tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_scale_name: `out` is NULL");
    *out = NULL;
    tenlode_node object;
    bool is_marked = false;
    TRY(tenlode_find(at, path, &object, err));
    TRY(is_scale(object, &is_marked, err));
    if (!is_marked)
        return TENLODE_OK;
    TRY(read_mark(object, "NAME", out, err));
    return *out ? TENLODE_OK : give_text("", out, err);
}

/* ---- The two lists ---- */

/* An element of a scale's list. Those of a tensor's are sequences of references. */
typedef struct scale_user {
    tenlode_reference tensor;
    uint32_t axis;
} scale_user;

/* One of the two attributes. One that exists keeps its stored type, and so its form of reference.
 */
typedef struct list {
    const char *name;
    tenlode_node owner;
    tenlode_node attr;
    tenlode_type *stored;
    tenlode_type *type; /* of `elements` */
    buffer elements;
    void *memory;
    buffer axis_scales; /* the references of the one axis that changes */
} list;

static void list_free(list *l)
{
    tenlode_free(l->stored);
    tenlode_free(l->type);
    tenlode_free(l->memory);
    buffer_free(&l->elements);
    buffer_free(&l->axis_scales);
}

static tenlode_status make_scales_type(const tenlode_type *reference, tenlode_type **out,
                                       tenlode_error *err)
{
    return tenlode_type_make(
        &TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_SEQUENCE, .base = reference), out, err);
}

static tenlode_status make_record(const tenlode_field fields[2], uint32_t size, tenlode_type **out,
                                  tenlode_error *err)
{
    return tenlode_type_make(&TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_RECORD, .size = size,
                                                .fields = fields, .count = 2),
                             out, err);
}

static tenlode_status make_stored_type(list *l, bool of_users, tenlode_error *err)
{
    tenlode_type *reference = NULL;
    TRY(tenlode_type_make(&TENLODE_TYPE_SPEC(.type_class = TENLODE_CLASS_REFERENCE,
                                             .reference_form = TENLODE_REFERENCE_OBJECT),
                          &reference, err));
    const tenlode_field fields[] = {{"dataset", 0, reference},
                                    {"dimension", 8, tenlode_type_of(TENLODE_U32)}};
    const tenlode_status status = of_users ? make_record(fields, 16, &l->stored, err)
                                           : make_scales_type(reference, &l->stored, err);
    tenlode_free(reference);
    return status;
}

static tenlode_status find_list(list *l, tenlode_node owner, bool of_users, tenlode_error *err)
{
    l->name = of_users ? TENLODE_SCALE_USERS_ATTR : TENLODE_SCALES_ATTR;
    l->owner = owner;
    TRY(find_attr(owner, l->name, &l->attr, err));
    TRY(l->attr.file ? tenlode_describe_type(l->attr, NULL, &l->stored, err)
                     : make_stored_type(l, of_users, err));
    const tenlode_type *stored = l->stored;
    const bool is_right =
        of_users ? stored->type_class == TENLODE_CLASS_RECORD && stored->field_count == 2
                 : stored->type_class == TENLODE_CLASS_SEQUENCE;
    if (!is_right)
        return error_set_at(owner, err, TENLODE_ERR_FORMAT, "its attribute %s lists no references",
                            l->name);
    if (!of_users)
        return make_scales_type(tenlode_reference_type(), &l->type, err);
    const tenlode_field fields[] = {
        {stored->fields[0].name, offsetof(scale_user, tensor), tenlode_reference_type()},
        {stored->fields[1].name, offsetof(scale_user, axis), tenlode_type_of(TENLODE_U32)}};
    return make_record(fields, sizeof(scale_user), &l->type, err);
}

static tenlode_status read_list(list *l, tenlode_node owner, bool of_users, tenlode_error *err)
{
    tenlode_info info;
    TRY(find_list(l, owner, of_users, err));
    if (!l->attr.file)
        return TENLODE_OK;
    TRY(tenlode_describe(l->attr, NULL, &info, err));
    if (!buffer_reuse(&l->elements, info.count * l->type->size))
        return error_memory(err);
    return tenlode_read_typed(l->attr, NULL, l->type, l->elements.bytes, info.count, NULL,
                              &l->memory, err);
}

/* Afterwards the list has a sequence for each axis. */
static tenlode_status read_scales(list *l, const tensor *of, tenlode_error *err)
{
    const size_t size = of->rank * sizeof(tenlode_sequence);
    TRY(read_list(l, of->node, false, err));
    if (l->attr.file)
        return l->elements.size == size
                   ? TENLODE_OK
                   : error_set_at(of->node, err, TENLODE_ERR_FORMAT,
                                  "its attribute %s is not of its %u axes", l->name, of->rank);
    if (!buffer_reuse(&l->elements, size))
        return error_memory(err);
    memset(l->elements.bytes, 0, size);
    return TENLODE_OK;
}

static tenlode_status write_list(const list *l, bool is_empty, tenlode_error *err)
{
    if (is_empty)
        return tenlode_remove_attr(l->owner, NULL, l->name, err);
    const uint64_t count = l->elements.size / l->type->size;
    return tenlode_write_attr_typed(l->owner, NULL, l->name,
                                    &(tenlode_elements){l->type, 1, &count, l->elements.bytes},
                                    &TENLODE_WRITE_OPTIONS(.stored_type = l->stored), err);
}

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

/* ---- Attaching and detaching ---- */

typedef struct binding {
    tensor scale;
    bool attaches;
    bool has_changed;
    list users;
    map is_listed; /* for the id and the axis of each user that is given */
    buffer given;  /* those users, and their entries there */
} binding;

typedef struct given_user {
    scale_user user;
    const map_entry *is_listed;
} given_user;

static tenlode_status edit_scales(binding *b, list *l, const tensor *user, uint32_t axis,
                                  tenlode_error *err)
{
    TRY(read_scales(l, user, err));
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
    return write_list(l, !has_scales, err);
}

static tenlode_status bind_axis(binding *b, const tenlode_axis *given, tenlode_error *err)
{
    tensor user;
    bool user_is_scale = false;
    TRY(find_axis(given->tensor, NULL, given->axis, &user, err));
    if (user.node.file != b->scale.node.file)
        return error_set_at(user.node, err, TENLODE_ERR_ARGUMENT, "the scale is in another file");
    const uint64_t key[] = {user.id, given->axis};
    if (map_find(&b->is_listed, key, sizeof key))
        return TENLODE_OK;
    if (b->attaches) {
        TRY(is_scale(user.node, &user_is_scale, err));
        if (user_is_scale || user.id == b->scale.id)
            return error_set_at(user.node, err, TENLODE_ERR_TYPE, "a scale cannot have scales");
        if (!b->given.size)
            TRY(mark_as_scale(b->scale.node, err));
    }
    const given_user kept = {{{.node = user.node}, given->axis},
                             map_insert(&b->is_listed, key, sizeof key)};
    if (!kept.is_listed || !buffer_append(&b->given, &kept, sizeof kept))
        return error_memory(err);
    list scales = {0};
    const tenlode_status status = edit_scales(b, &scales, &user, given->axis, err);
    list_free(&scales);
    return status;
}

static tenlode_status edit_users(binding *b, tenlode_error *err)
{
    list *l = &b->users;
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
    return has_changed ? write_list(l, l->elements.size == 0, err) : TENLODE_OK;
}

static tenlode_status rebind(binding *b, tenlode_node scale, const tenlode_axis *axes,
                             uint64_t count, tenlode_error *err)
{
    if (count && !axes)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the list of axes is NULL");
    TRY(find_tensor(scale, NULL, &b->scale, err));
    tenlode_status status = read_list(&b->users, b->scale.node, true, err);
    for (uint64_t i = 0; status == TENLODE_OK && i < count; i++)
        status = bind_axis(b, &axes[i], err);
    if (status == TENLODE_OK)
        status = edit_users(b, err);
    list_free(&b->users);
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

static tenlode_status list_axis(list *l, const tensor *of, uint32_t axis, buffer *nodes,
                                tenlode_error *err)
{
    TRY(read_scales(l, of, err));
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
    tensor of;
    list l = {0};
    buffer nodes = {0};
    tenlode_status status = find_axis(at, path, axis, &of, err);
    if (status == TENLODE_OK)
        status = list_axis(&l, &of, axis, &nodes, err);
    list_free(&l);
    if (status != TENLODE_OK)
        buffer_free(&nodes);
    *scales = (tenlode_node *)nodes.bytes;
    *count = nodes.size / sizeof **scales;
    return status;
}

/* ---- Labels ---- */

/* `labels` gets one for each axis, which last as long as *memory. */
static tenlode_status read_labels(const tensor *of, tenlode_text *labels, tenlode_texts **memory,
                                  tenlode_error *err)
{
    tenlode_node attr;
    TRY(find_attr(of->node, LABELS_ATTR, &attr, err));
    if (attr.file)
        TRY(tenlode_read_texts(attr, NULL, NULL, memory, err));
    for (uint32_t axis = 0; axis < of->rank; axis++)
        labels[axis] =
            attr.file && axis < (*memory)->count ? (*memory)->items[axis] : (tenlode_text){"", 0};
    return TENLODE_OK;
}

tenlode_status tenlode_axis_label(tenlode_node at, const char *path, uint32_t axis, char **out,
                                  tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_axis_label: `out` is NULL");
    *out = NULL;
    tensor of;
    tenlode_text labels[TENLODE_MAX_RANK];
    tenlode_texts *memory = NULL;
    TRY(find_axis(at, path, axis, &of, err));
    TRY(read_labels(&of, labels, &memory, err));
    const tenlode_status status = give_text(labels[axis].bytes, out, err);
    tenlode_free(memory);
    return status;
}

tenlode_status tenlode_set_axis_label(tenlode_node at, const char *path, uint32_t axis,
                                      const char *label, tenlode_error *err)
{
    tensor of;
    tenlode_text labels[TENLODE_MAX_RANK];
    tenlode_texts *memory = NULL;
    TRY(find_axis(at, path, axis, &of, err));
    TRY(read_labels(&of, labels, &memory, err));
    labels[axis] = (tenlode_text){label ? label : "", label ? strlen(label) : 0};
    const uint64_t count = of.rank;
    const tenlode_status status = tenlode_write_attr(
        of.node, NULL, LABELS_ATTR, &(tenlode_tensor){TENLODE_STRING, 1, &count, labels},
        &TENLODE_WRITE_OPTIONS(.charset = TENLODE_ASCII), err);
    tenlode_free(memory);
    return status;
}
