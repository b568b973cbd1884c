#include "conventions/loaded.h"

#include "base/checked.h"

tenlode_status loaded_read(loaded *l, tenlode_node at, const char *path, tenlode_dtype dtype,
                           tenlode_error *err)
{
    tenlode_node node;
    uint64_t size = 0;

    TRY(tenlode_find(at, path, &node, err));
    TRY(tenlode_describe(node, NULL, &l->info, err));
    if (l->info.kind != TENLODE_KIND_TENSOR || l->info.is_null)
        return error_at(err, node, TENLODE_ERR_TYPE, "is not a tensor with a shape");
    l->tensor = (tenlode_tensor){dtype ? dtype : l->info.dtype, l->info.rank, l->info.shape, NULL};

    if (l->tensor.dtype == TENLODE_STRING) {
        tenlode_free(l->texts);
        l->texts = NULL;
        TRY(tenlode_read_texts(node, NULL, NULL, &l->texts, err));
        l->tensor.data = l->texts->items;
        return TENLODE_OK;
    }
    if (tenlode_dtype_size(l->tensor.dtype) == 0)
        return error_at(err, node, TENLODE_ERR_TYPE, "holds neither numbers nor strings");
    if (!checked_mul(l->info.count, tenlode_dtype_size(l->tensor.dtype), &size) ||
        !(l->tensor.data = buffer_reuse(&l->numbers, size)))
        return error_at(err, node, TENLODE_ERR_MEMORY, "out of memory");
    return tenlode_read(node, NULL, l->tensor.dtype, l->numbers.bytes, l->info.count, NULL, err);
}

void loaded_free(loaded *l)
{
    buffer_free(&l->numbers);
    tenlode_free(l->texts);
    l->texts = NULL;
}
