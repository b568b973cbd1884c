#include "stores/hdf5/plain_removal.h"

#include "stores/hdf5/describe.h"
#include "stores/hdf5/format/header_blocks.h"
#include "stores/hdf5/tensor_read.h"

static bool take_twin(plain_removal *r, source *s, uint64_t address)
{
    const uint8_t *own = header_view_twin(s, address, &r->header, r->own_part);

    if (!own)
        return false;
    if (r->address != HDF5_UNDEFINED) {
        cursor field = cursor_over(own, s->file.offset_size);
        r->address = cursor_address(&field, &s->file);
        if (r->size > s->file.size || r->address > s->file.size - r->size)
            return false;
    }
    r->header.address = address;
    return true;
}

static bool load(plain_removal *r, hdf5_store *h, uint64_t address)
{
    const object_header *header = &r->header;
    stored_tensor stored = {0};
    tenlode_error unused;
    store_value value;

    if (header_load(&h->source, address, &r->header, &unused) != TENLODE_OK ||
        header->hard_links != 1 || header_kind(header) != TENLODE_KIND_TENSOR ||
        header_has_attrs(header) || header_has(header, HDF5_MESSAGE_PIPELINE))
        return false;
    memset(&value, 0, offsetof(store_value, shape));
    if (tensor_decode(h, header, &value, &stored, &unused) != TENLODE_OK ||
        header->first[HDF5_MESSAGE_DATATYPE].flags & HDF5_MESSAGE_IS_SHARED ||
        !tensor_is_plain(&value))
        return false;
    r->own_part = stored.layout.own_part;
    r->size = value.count * value.type->size;
    r->address = value.layout == TENLODE_LAYOUT_COMPACT ? HDF5_UNDEFINED : stored.layout.address;
    return true;
}

bool plain_removal_prepare(plain_removal *r, hdf5_store *h, uint64_t address)
{
    if (address && r->header.address == address)
        return r->is_plain;
    r->is_plain = (r->is_plain && r->own_part.left && take_twin(r, &h->source, address)) ||
                  load(r, h, address);
    return r->is_plain;
}

tenlode_status plain_removal_finish(plain_removal *r, hdf5_store *h, tenlode_error *err)
{
    TRY(source_release(&h->source, r->address, r->size, err));
    TRY(header_release(&h->source, &r->header, err));
    hdf5_forget_header(h, r->header.address);
    plain_removal_cancel(r);
    return TENLODE_OK;
}
