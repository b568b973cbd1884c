#include "stores/libhdf5/references.h"

#include "base/bytes.h"
#include "stores/libhdf5/objects.h"
#include "stores/libhdf5/regions.h"
#include "stores/libhdf5/types.h"

/* libhdf5 tells the address of a target only by opening it. No object has this one. */
#define GONE (UINT64_MAX - 1)

typedef struct resolved {
    store_reference reference;
    tenlode_region region;
    tenlode_status status;
    const char *message; /* of a failure */
} resolved;

static bool is_all_zeros(const uint8_t *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static herr_t note_heap(unsigned index, const H5E_error2_t *step, void *is_in_heap)
{
    (void)index;
    *(bool *)is_in_heap |= step->maj_num == H5E_HEAP;
    return H5_ITER_CONT;
}

/* `object` is what the attempt to open the target gave. */
static tenlode_status identify(h5_store *s, hid_t object, resolved *r, tenlode_error *err)
{
    if (h5_temporary(s, object) >= 0)
        return h5_address(s, object, &r->reference.id, err);
    bool is_in_heap = false;
    (void)H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_heap, &is_in_heap);
    const tenlode_status status = h5_failure(s, err);
    r->reference.id = GONE;
    return is_in_heap || status == TENLODE_ERR_MEMORY ? status : TENLODE_OK;
}

static tenlode_status take_region(h5_store *s, hid_t space, resolved *r, tenlode_error *err)
{
    H5_TRY(h5_temporary(s, space));
    r->reference.region = &r->region;
    return h5_region_of(s, space, &s->lent, &r->region, err);
}

static tenlode_status resolve_region(h5_store *s, const void *held, resolved *r, tenlode_error *err)
{
    TRY(identify(s, H5Rdereference2(s->file, s->object_access, H5R_DATASET_REGION, held), r, err));
    if (r->reference.id == GONE)
        return TENLODE_OK;
    return take_region(s, H5Rget_region(s->file, H5R_DATASET_REGION, held), r, err);
}

#if H5_VERSION_GE(1, 12, 0)
typedef ssize_t name_getter(const H5R_ref_t *reference, char *name, size_t size);

static tenlode_status take_name(h5_store *s, name_getter *get, const H5R_ref_t *reference,
                                const char **out, tenlode_error *err)
{
    const ssize_t size = get(reference, NULL, 0);
    H5_TRY(size);
    char *name = arena_alloc(&s->lent, (uint64_t)size + 1);
    if (!name)
        return error_memory(err);
    H5_TRY(get(reference, name, (size_t)size + 1));
    *out = name;
    return TENLODE_OK;
}

static tenlode_status resolve_any(h5_store *s, const void *held, resolved *r, tenlode_error *err)
{
    H5R_ref_t reference;
    const char *file;
    memcpy(&reference, held, sizeof reference);
    const H5R_type_t kind = H5Rget_type(&reference);
    H5_TRY(kind);
    TRY(take_name(s, H5Rget_file_name, &reference, &file, err));
    if (strcmp(file, s->files.main_name) != 0)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "a reference into the file '%s' is only read by the direct reader", file);
    TRY(identify(s, H5Ropen_object(&reference, H5P_DEFAULT, s->object_access), r, err));
    if (kind == H5R_ATTR)
        return take_name(s, H5Rget_attr_name, &reference, &r->reference.attr, err);
    if (kind == H5R_DATASET_REGION2 && r->reference.id != GONE)
        return take_region(s, H5Ropen_region(&reference, H5P_DEFAULT, s->object_access), r, err);
    return TENLODE_OK;
}

static tenlode_status make_any(h5_store *s, const store_reference *wanted, hid_t space, void *held,
                               tenlode_error *err)
{
    H5R_ref_t made;
    if (!buffer_reserve(&s->references, sizeof made))
        return error_memory(err);
    if (wanted->attr)
        H5_TRY(H5Rcreate_attr(s->file, wanted->path, wanted->attr, s->object_access, &made));
    else if (wanted->region)
        H5_TRY(H5Rcreate_region(s->file, wanted->path, space, s->object_access, &made));
    else
        H5_TRY(H5Rcreate_object(s->file, wanted->path, s->object_access, &made));
    (void)buffer_append(&s->references, &made, sizeof made);
    memcpy(held, &made, sizeof made);
    return TENLODE_OK;
}
#endif

tenlode_status h5_import_reference(h5_store *s, tenlode_reference_form form, const void *held,
                                   void *handle, tenlode_error *err)
{
    size_t size = sizeof(hdset_reg_ref_t);
    tenlode_status (*resolve)(h5_store *, const void *, resolved *, tenlode_error *) =
        resolve_region;
    if (form == TENLODE_REFERENCE_OBJECT) {
        memcpy(handle, held, sizeof(hobj_ref_t));
        return TENLODE_OK;
    }
#if H5_VERSION_GE(1, 12, 0)
    if (form == TENLODE_REFERENCE_ANY) {
        size = sizeof(H5R_ref_t);
        resolve = resolve_any;
    }
#endif
    if (is_all_zeros(held, size))
        return TENLODE_OK;
    resolved *r = arena_alloc(&s->lent, sizeof *r);
    if (!r)
        return error_memory(err);
    const size_t mark = s->temporary_count;
    r->status = resolve(s, held, r, err);
    h5_release(s, mark);
    if (r->status != TENLODE_OK &&
        !(r->message = arena_text(&s->lent, err->message, strlen(err->message))))
        return error_memory(err);
    memcpy(handle, &r, sizeof(void *));
    return TENLODE_OK;
}

tenlode_status h5_reference(store *s, const void *handle, const tenlode_type *type,
                            store_reference *reference, tenlode_error *err)
{
    (void)s;
    *reference = (store_reference){0};
    if (type->reference_form == TENLODE_REFERENCE_OBJECT) {
        const uint64_t address = load_le(handle, sizeof(hobj_ref_t));
        reference->id = address == HADDR_UNDEF ? 0 : address;
        return TENLODE_OK;
    }
    const resolved *r;
    memcpy(&r, handle, sizeof(void *));
    if (r && r->status != TENLODE_OK)
        return error_set(err, r->status, "%s", r->message);
    if (r)
        *reference = r->reference;
    return TENLODE_OK;
}

static tenlode_status make(h5_store *s, tenlode_reference_form form, const store_reference *wanted,
                           void *held, tenlode_error *err)
{
    static const tenlode_region all = {.kind = TENLODE_REGION_ALL};
    hid_t id;
    TRY(h5_open_id(s, s->file, wanted->path, &id, err));
    H5_TEMPORARY(target, id);
    if (form == TENLODE_REFERENCE_OBJECT) {
        uint64_t address;
        TRY(h5_address(s, target, &address, err));
        store_le(held, address, sizeof(hobj_ref_t));
        return TENLODE_OK;
    }
    hid_t space = H5I_INVALID_HID;
    if (wanted->region || form == TENLODE_REFERENCE_REGION) {
        if (H5Iget_type(target) != H5I_DATASET)
            return error_set(err, TENLODE_ERR_TYPE, "%s has no regions: it is not a tensor",
                             wanted->path);
        H5_TRY(space = h5_temporary(s, H5Dget_space(target)));
        TRY(h5_select_region(s, space, wanted->region ? wanted->region : &all, err));
    }
#if H5_VERSION_GE(1, 12, 0)
    if (form == TENLODE_REFERENCE_ANY)
        return make_any(s, wanted, space, held, err);
#endif
    H5_TRY(H5Rcreate(held, s->file, wanted->path, H5R_DATASET_REGION, space));
    return TENLODE_OK;
}

tenlode_status h5_export_reference(h5_store *s, tenlode_reference_form form,
                                   const store_reference *reference, void *held, tenlode_error *err)
{
    if (!reference || (!reference->path && !reference->file))
        return TENLODE_OK;
    if (reference->file)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "libhdf5 is not given references into other files");
    if (form != TENLODE_REFERENCE_ANY &&
        (reference->attr || (reference->region && form == TENLODE_REFERENCE_OBJECT)))
        return error_set(err, TENLODE_ERR_TYPE, "this form of reference cannot lead to %s",
                         reference->attr ? "an attribute" : "a region");
    const size_t mark = s->temporary_count;
    TRY(make(s, form, reference, held, err));
    h5_release(s, mark);
    return TENLODE_OK;
}
