#include "stores/libhdf5/mpi_define.h"

#include "base/options.h"
#include "stores/libhdf5/elements.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/order.h"
#include "stores/libhdf5/types.h"

static bool is_plain(const char *name, const store_definition *definition)
{
    const store_value *value = &definition->value;
    return *name && h5_charset_of(name) == H5T_CSET_ASCII &&
           value->type->type_class <= TENLODE_CLASS_FLOAT && !value->type->is_odd &&
           !value->type_path && value->count && !value->has_max_shape &&
           (value->layout == TENLODE_LAYOUT_AUTO || value->layout == TENLODE_LAYOUT_CONTIGUOUS) &&
           !definition->fill && definition->fill_time == TENLODE_FILL_IF_SET;
}

/* Sets s->plain_type_id, which is kept from one tensor to the next. */
static tenlode_status need_type(h5_store *s, const tenlode_type *type, tenlode_error *err)
{
    if (s->plain_type_id > 0 && s->plain_type.dtype == type->dtype &&
        s->plain_type.big_endian == type->big_endian)
        return TENLODE_OK;
    h5_type made;
    (void)h5_close_id(&s->plain_type_id);
    TRY(h5_new_type(s, type, NULL, &made, err));
    H5_TRY(H5Iinc_ref(made.id));
    s->plain_type_id = made.id;
    s->plain_type = *type;
    return TENLODE_OK;
}

static tenlode_status describe(h5_store *s, h5_object *tensor, const store_value *value,
                               tenlode_error *err)
{
    arena_reset(&tensor->memory);
    tenlode_type *type = arena_alloc(&tensor->memory, sizeof *type);
    if (!type)
        return error_memory(err);
    *type = *value->type;
    H5_TRY(H5Iinc_ref(s->plain_type_id));
    tensor->type = (h5_type){s->plain_type_id, type, type};
    tensor->creation = s->tensor_creation;
    tensor->about = (store_object){.kind = TENLODE_KIND_TENSOR,
                                   .value = {.type = type,
                                             .rank = value->rank,
                                             .count = value->count,
                                             .layout = TENLODE_LAYOUT_CONTIGUOUS}};
    memcpy(tensor->about.value.shape, value->shape, value->rank * sizeof *value->shape);
    memcpy(tensor->about.value.max_shape, value->shape, value->rank * sizeof *value->shape);
    tensor->hard_links = 1;
    tensor->order = 0;
    tensor->knows_order = tensor->is_described = true;
    tensor->described_at = s->changes;
    return TENLODE_OK;
}

/* Sets s->plain_space, likewise. */
static tenlode_status need_space(h5_store *s, const store_value *value, tenlode_error *err)
{
    const size_t size = value->rank * sizeof *value->shape;
    if (s->plain_space > 0 && s->plain_rank == value->rank &&
        memcmp(s->plain_shape, value->shape, size) == 0)
        return TENLODE_OK;
    hid_t made;
    (void)h5_close_id(&s->plain_space);
    TRY(h5_new_space(s, value, &made, err));
    H5_TRY(H5Iinc_ref(made));
    s->plain_space = made;
    s->plain_rank = value->rank;
    memcpy(s->plain_shape, value->shape, size);
    return TENLODE_OK;
}

/* H5Dcreate2() refuses a name that is taken, but would first follow a soft or external link. */
static bool may_have_links(const h5_store *s)
{
    const tenlode_mode mode = s->request->mode;
    return s->has_made_link || !mode_makes_new(mode);
}

/* Or NULL. All ranks must take the same way, whatever each has open. */
static h5_object *open_parent(h5_store *s, const char *path, const char *name)
{
    const size_t size = name == path + 1 ? 1 : (size_t)(name - 1 - path);
    h5_object *group = h5_find_open(s, path, size);
    const char *own_path = group ? NULL : arena_text(&s->scratch, path, size);
    tenlode_error ignored;
    return own_path && h5_open(s, own_path, &group, &ignored) != TENLODE_OK ? NULL : group;
}

tenlode_status h5_mpi_define_plain(h5_store *s, const char *path,
                                   const store_definition *definition, h5_object **out,
                                   tenlode_error *err)
{
    const char *name = strrchr(path, '/') + 1;
    *out = NULL;
    if (!is_plain(name, definition))
        return TENLODE_OK;
    h5_object *group = open_parent(s, path, name);
    if (!group || group->id_type != H5I_GROUP ||
        (may_have_links(s) && H5Lexists(group->id, name, H5P_DEFAULT) != 0))
        return TENLODE_OK;
    uint8_t order = (uint8_t)definition->order;
    if (!order)
        TRY(h5_order_of(s, group, &order, err));
    if (order & TENLODE_ORDER_ATTRS)
        return TENLODE_OK;
    TRY(need_type(s, definition->value.type, err));
    TRY(need_space(s, &definition->value, err));
    const hid_t id = H5Dcreate2(group->id, name, s->plain_type_id, s->plain_space, H5P_DEFAULT,
                                s->tensor_creation, H5P_DEFAULT);
    if (id < 0)
        return TENLODE_OK; /* the general way replaces what is there, or says what is wrong */
    h5_begin_change(s);
    TRY(h5_keep_open(s, path, strlen(path), id, out, err));
    return describe(s, *out, &definition->value, err);
}
