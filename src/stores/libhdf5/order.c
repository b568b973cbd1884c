#include "stores/libhdf5/order.h"

static tenlode_status order_in(h5_store *s, hid_t creation, bool is_group, uint8_t *order,
                               tenlode_error *err)
{
    unsigned links = 0;
    unsigned attrs;
    if (is_group)
        H5_TRY(H5Pget_link_creation_order(creation, &links));
    H5_TRY(H5Pget_attr_creation_order(creation, &attrs));
    *order = (links & H5P_CRT_ORDER_TRACKED ? TENLODE_ORDER_LINKS : 0) |
             (attrs & H5P_CRT_ORDER_TRACKED ? TENLODE_ORDER_ATTRS : 0);
    return TENLODE_OK;
}

tenlode_status h5_order_of_group(h5_store *s, hid_t group, uint8_t *order, tenlode_error *err)
{
    const size_t mark = s->temporary_count;
    H5_TEMPORARY(creation, H5Gget_create_plist(group));
    TRY(order_in(s, creation, true, order, err));
    h5_release(s, mark);
    return TENLODE_OK;
}

static tenlode_status find_order(h5_store *s, h5_object *object, tenlode_error *err)
{
    if (object->id_type == H5I_GROUP)
        return h5_order_of_group(s, object->id, &object->order, err);
    if (object->id_type == H5I_DATASET) {
        TRY(h5_need_creation(s, object, err));
        return order_in(s, object->creation, false, &object->order, err);
    }
    H5_TEMPORARY(creation, H5Tget_create_plist(object->id));
    return order_in(s, creation, false, &object->order, err);
}

tenlode_status h5_order_of(h5_store *s, h5_object *object, uint8_t *order, tenlode_error *err)
{
    if (!object->knows_order)
        TRY(find_order(s, object, err));
    object->knows_order = true;
    *order = object->order;
    return TENLODE_OK;
}

tenlode_status h5_set_order(h5_store *s, hid_t creation, uint32_t order, tenlode_error *err)
{
    const unsigned kept = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
    if (order & TENLODE_ORDER_LINKS)
        H5_TRY(H5Pset_link_creation_order(creation, kept));
    if (order & TENLODE_ORDER_ATTRS)
        H5_TRY(H5Pset_attr_creation_order(creation, kept));
    return TENLODE_OK;
}
