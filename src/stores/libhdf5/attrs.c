#include "stores/libhdf5/elements.h"
#include "stores/libhdf5/handles.h"
#include "stores/libhdf5/mpi_file.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/operations.h"
#include "stores/libhdf5/order.h"
#include "stores/libhdf5/types.h"

/* A message in an object header holds 64 KiB; this leaves room for the dataspace. */
#define SURELY_FITS_BYTES 64000

typedef struct lister {
    store_listing *listing;
    bool has_order;
    tenlode_status status;
    tenlode_error *err;
} lister;

static herr_t add_name(hid_t object, const char *name, const H5A_info_t *info, void *context)
{
    (void)object;
    lister *l = context;
    l->status = listing_add_name(l->listing, name, strlen(name), 0, l->err);
    if (l->status == TENLODE_OK && l->has_order)
        l->status = listing_set_order(l->listing, info->corder, l->err);
    return l->status == TENLODE_OK ? H5_ITER_CONT : H5_ITER_STOP;
}

tenlode_status h5_list_attrs(h5_store *s, const char *path, store_listing *listing,
                             tenlode_error *err)
{
    h5_object *object;
    TRY(h5_open(s, path, &object, err));
    uint8_t order = 0;
    if (listing->wants_order)
        TRY(h5_order_of(s, object, &order, err));
    lister l = {.listing = listing, .has_order = order & TENLODE_ORDER_ATTRS, .err = err};
    H5_TRY(H5Aiterate2(object->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_name, &l));
    return l.status;
}

/* An attribute that is open would outlive its removal, and stand in for its successor. */
static tenlode_status open_owner(h5_store *s, const char *path, const char *name, hid_t *owner,
                                 bool *exists, tenlode_error *err)
{
    h5_object *object;
    (void)h5_close_id(&s->attr.id);
    TRY(h5_open(s, path, &object, err));
    const htri_t found = name[0] ? H5Aexists(object->id, name) : false;
    H5_TRY(found);
    *owner = object->id;
    *exists = found;
    return TENLODE_OK;
}

/* Finds out, under another name, whether the owner can take a large attribute. */
static tenlode_status try_large(h5_store *s, hid_t owner, const char *name, hid_t type, hid_t space,
                                tenlode_error *err)
{
    const size_t size = strlen(name);
    char *trial = arena_alloc(&s->scratch, size + 2);
    if (!trial)
        return error_memory(err);
    memcpy(trial, name, size);
    trial[size] = '\1';
    while (trial[size] < '\x7f' && H5Aexists(owner, trial) > 0)
        trial[size]++;

    hid_t attr = H5Acreate2(owner, trial, type, space, H5P_DEFAULT, H5P_DEFAULT);
    if (attr < 0) {
        const tenlode_status status = h5_failure(s, err);
        if (status != TENLODE_ERR_CORRUPT)
            return status;
        error_prefix(err, "an object in HDF5's oldest format cannot hold an attribute over 64 KB; "
                          "`tenlode convert` rewrites the file in a newer one");
        return err->status = TENLODE_ERR_UNSUPPORTED;
    }
    h5_begin_change(s);
    H5_TRY(h5_close_id(&attr));
    H5_TRY(H5Adelete(owner, trial));
    return TENLODE_OK;
}

/* Gives the attribute if it can take the new value as it is, which saves space; else 0. */
static tenlode_status open_if_alike(h5_store *s, hid_t owner, const char *name, const h5_type *type,
                                    hid_t space, hid_t *out, tenlode_error *err)
{
    const size_t mark = s->temporary_count;
    H5_TEMPORARY(attr, H5Aopen(owner, name, H5P_DEFAULT));
    H5_TEMPORARY(old_type, H5Aget_type(attr));
    H5_TEMPORARY(old_space, H5Aget_space(attr));
    /* H5Tequal() overlooks sharing, and the character set of a variable-length string. */
    const bool is_alike =
        H5Tequal(old_type, type->id) > 0 && H5Sextent_equal(old_space, space) > 0 &&
        H5Tcommitted(old_type) == 0 && H5Tcommitted(type->id) == 0 &&
        (H5Tget_class(old_type) == H5T_STRING ? H5Tget_cset(old_type) == H5Tget_cset(type->id)
                                              : !type_has_handles(type->stored));
    *out = is_alike ? attr : 0;
    if (!is_alike)
        h5_release(s, mark);
    return TENLODE_OK;
}

static tenlode_status create_attr(h5_store *s, hid_t owner, const char *name, bool exists,
                                  hid_t type, hid_t space, uint64_t value_size, hid_t *out,
                                  tenlode_error *err)
{
    size_t type_size = 0;
    H5_TRY(H5Tencode(type, NULL, &type_size));
    if (value_size + type_size + strlen(name) > SURELY_FITS_BYTES)
        TRY(try_large(s, owner, name, type, space, err));
    H5_TEMPORARY(creation, H5Pcreate(H5P_ATTRIBUTE_CREATE));
    H5_TRY(H5Pset_char_encoding(creation, h5_charset_of(name)));
    h5_begin_change(s);
    if (exists)
        H5_TRY(H5Adelete(owner, name));
    *out = h5_temporary(s, H5Acreate2(owner, name, type, space, creation, H5P_DEFAULT));
    H5_TRY(*out);
    return TENLODE_OK;
}

tenlode_status h5_set_attr(h5_store *s, const char *path, const char *name,
                           const store_value *value, const void *elements, tenlode_error *err)
{
    if (!name[0] || strlen(name) > SURELY_FITS_BYTES)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an attribute's name needs 1 to %d bytes",
                         SURELY_FITS_BYTES);
    store_value settled = *value;
    settled.layout = TENLODE_LAYOUT_COMPACT;
    if (s->is_parallel && settled.type->type_class == TENLODE_CLASS_STRING && !settled.type_path &&
        type_has_handles(settled.type))
        TRY(h5_mpi_fix_strings(s, &settled, &elements, err));
    /* Any rank may be the one that writes its metadata. */
    if (s->is_parallel && elements && settled.count && !type_has_handles(settled.type))
        TRY(h5_mpi_share(s, &elements, settled.count * settled.type->size, err));

    hid_t owner;
    h5_type type;
    hid_t space;
    bool exists;
    TRY(h5_new_type(s, settled.type, settled.type_path, &type, err));
    TRY(h5_export(s, &type, elements, settled.count, &elements, err));
    TRY(h5_new_space(s, &settled, &space, err));
    TRY(open_owner(s, path, name, &owner, &exists, err));

    hid_t attr = 0;
    if (exists && elements)
        TRY(open_if_alike(s, owner, name, &type, space, &attr, err));
    if (!attr)
        TRY(create_attr(s, owner, name, exists, type.id, space, settled.count * settled.type->size,
                        &attr, err));
    h5_begin_change(s);
    s->has_freed |= exists;
    if (elements && settled.count)
        H5_TRY(H5Awrite(attr, type.id, elements));
    return TENLODE_OK;
}

tenlode_status h5_remove_attr(h5_store *s, const char *path, const char *name, tenlode_error *err)
{
    hid_t owner;
    bool exists;
    TRY(open_owner(s, path, name, &owner, &exists, err));
    if (!exists)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no attribute '%s'", name);
    h5_begin_change(s);
    s->has_freed = true;
    H5_TRY(H5Adelete(owner, name));
    return TENLODE_OK;
}
