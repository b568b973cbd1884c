#include "stores/hdf5/format/external_files.h"

#include <limits.h>

#include "stores/hdf5/format/local_heap.h"

tenlode_status external_files_decode(source *s, cursor message, arena *memory,
                                     const tenlode_external **externals, uint64_t *count,
                                     tenlode_error *err)
{
    const unsigned width = s->file.length_size, version = cursor_u8(&message);
    cursor_skip(&message, 5);
    const uint32_t used = cursor_u16(&message);
    const uint64_t heap_address = cursor_address(&message, &s->file);
    if (message.overrun || version != 1 || used > message.left / (3 * width))
        return error_damaged(err, "damaged list of external files");
    tenlode_external *list = arena_alloc(memory, used * sizeof *list);
    uint64_t *names = arena_alloc(memory, used * sizeof *names);
    if (!list || !names)
        return error_memory(err);
    for (uint32_t i = 0; i < used; i++) {
        names[i] = cursor_uint(&message, width);
        list[i].offset = cursor_uint(&message, width);
        list[i].size = cursor_uint(&message, width);
        if (list[i].size == UINT64_MAX >> (64 - 8 * width))
            list[i].size = TENLODE_UNLIMITED;
    }

    local_heap heap;
    TRY(local_heap_open(s, heap_address, &heap, err));
    for (uint32_t i = 0; i < used; i++) {
        tenlode_text name;
        TRY(local_heap_text(s, &heap, names[i], &name, err));
        if (name.size >= PATH_MAX)
            return error_damaged(err, "the name of an external file is too long");
        if (!(list[i].file = arena_text(memory, name.bytes, (size_t)name.size)))
            return error_memory(err);
    }
    *externals = list;
    *count = used;
    return TENLODE_OK;
}
