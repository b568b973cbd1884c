#include "stores/numpy/text_heap.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"

#define MOST_NEWEST_BYTES (4 << 20)
#define WINDOW_BYTES 8192

/* All zeros is the empty string. Each of the others has a NUL after it. */
typedef struct text_handle {
    uint64_t offset;
    uint64_t size;
} text_handle;

_Static_assert(sizeof(text_handle) == sizeof(tenlode_text), "one takes the other's place");

bool text_heap_keep(text_heap *h, void *item)
{
    tenlode_text text;
    memcpy(&text, item, sizeof text);
    if (h->newest.size >= MOST_NEWEST_BYTES && !h->lacks_room) {
        h->lacks_room = !scratch_append(&h->file, h->newest.bytes, h->newest.size);
        h->newest.size = h->lacks_room ? h->newest.size : 0;
    }
    const text_handle handle = {text.size ? h->file.size + h->newest.size : 0, text.size};
    memcpy(item, &handle, sizeof handle);
    if (text.size && !buffer_append_text(&h->newest, text.bytes, (size_t)text.size))
        return false;
    h->newest.size += text.size > 0;
    return true;
}

static tenlode_status move_window(text_heap *h, text_handle to, tenlode_error *err)
{
    h->window_start = to.offset;
    if (!buffer_reuse(&h->window,
                      min_u64(max_u64(to.size + 1, WINDOW_BYTES), h->file.size - to.offset)))
        return error_memory(err);
    const tenlode_status status =
        io_read(h->file.fd, to.offset, h->window.bytes, h->window.size, err);
    return error_wrap(err, status, "its temporary file");
}

tenlode_text text_heap_get(text_heap *h, const void *handle)
{
    text_handle at;
    memcpy(&at, handle, sizeof at);
    if (at.size == 0 || h->failure.status != TENLODE_OK)
        return (tenlode_text){"", 0};
    if (at.offset >= h->file.size)
        return (tenlode_text){(const char *)h->newest.bytes + (at.offset - h->file.size), at.size};
    if ((at.offset < h->window_start || at.offset + at.size >= h->window_start + h->window.size) &&
        move_window(h, at, &h->failure) != TENLODE_OK)
        return (tenlode_text){"", 0};
    return (tenlode_text){(const char *)h->window.bytes + (at.offset - h->window_start), at.size};
}

tenlode_status text_heap_check(const text_heap *h, tenlode_error *err)
{
    return error_deliver(err, h->failure.status, &h->failure);
}

void text_heap_free(text_heap *h)
{
    scratch_close(&h->file);
    buffer_free(&h->newest);
    buffer_free(&h->window);
}
