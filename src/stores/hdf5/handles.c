#include "stores/hdf5/handles.h"

tenlode_status hdf5_text(store *s, const void *handle, tenlode_text *text, tenlode_error *err)
{
    hdf5_store *h = hdf5_of(s);
    return global_heap_text(&h->source, &h->strings, handle, text, err);
}
