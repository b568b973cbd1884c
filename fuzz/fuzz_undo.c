/*
 * A recovery that is refused leaves every byte alone. One that succeeds lowers the fence, and
 * leaves what a reader saw through the log before it.
 */
#include <string.h>

#include "memory_file.h"
#include "stores/hdf5/pager/pager.h"
#include "stores/hdf5/pager/signature.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_all(medium m, pager_mode mode, buffer *content)
{
    tenlode_error err;
    pager *p = NULL;
    const pager_options options = {.medium = m, .mode = mode, .memory_cap = 1 << 20};
    if (pager_open(&options, &p, &err) != TENLODE_OK)
        return false;
    if (!buffer_reuse(content, pager_size(p)) ||
        pager_read(p, 0, content->bytes, content->size, &err) != TENLODE_OK)
        abort();
    pager_close(p);
    return true;
}

static bool is_same(const buffer *a, const uint8_t *bytes, size_t size)
{
    return a->size == size && (size == 0 || memcmp(a->bytes, bytes, size) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const memory_file file = memory_file_of(data, size);
    const medium m = {.fd = file.fd};
    buffer seen = {0}, seen_live = {0}, recovered = {0}, after = {0};
    tenlode_error err;
    fence found;

    const bool was_read = read_all(m, PAGER_READ, &seen);
    if (read_all(m, PAGER_READ_LIVE, &seen_live) != was_read ||
        !is_same(&seen, seen_live.bytes, seen_live.size))
        abort();
    const bool was_recovered = read_all(m, PAGER_UPDATE, &recovered);
    if (io_load(file.name, size, &after, &err) != TENLODE_OK ||
        (was_read && !(was_recovered && is_same(&after, seen.bytes, seen.size))) ||
        (!was_recovered && !is_same(&after, data, size)))
        abort();
    if (was_recovered &&
        fence_find(&(medium){.fd = -1, .image = data, .size = size}, size, &found, &err) ==
            TENLODE_OK &&
        found.state != FENCE_DOWN && after.bytes[found.offset] != found.version)
        abort();

    buffer_free(&seen);
    buffer_free(&seen_live);
    buffer_free(&recovered);
    buffer_free(&after);
    close(file.fd);
    return 0;
}
