#include "stores/hdf5/element_writer.h"

#include "stores/hdf5/handles.h"

/* What is read, changed and written at once. It stays in the L2 cache. */
#define WINDOW_BYTES (256 << 10)

/* Elements that lie further apart than this are written one by one. */
#define LARGEST_STRIDE 256

typedef struct run_pass {
    hdf5_store *h;
    const open_tensor *t;
    const chunk_overlap *overlap;
    element_source from;
    uint8_t *chunk;
    uint64_t address;
    buffer window;
} run_pass;

static bool is_fill(const buffer *fill, const uint8_t *element)
{
    return fill->size && memcmp(element, fill->bytes, fill->size) == 0;
}

tenlode_status elements_store(hdf5_store *h, const tenlode_type *given, const tenlode_type *stored,
                              const void *elements, uint64_t count, buffer *out, tenlode_error *err)
{
    if (!buffer_reuse(out, count * stored->size))
        return error_memory(err);
    return handles_store(h, given, elements, stored, out->bytes, count, err);
}

tenlode_status elements_own_fill(hdf5_store *h, const tenlode_type *type, const buffer *fill,
                                 uint8_t *elements, uint64_t count, tenlode_error *err)
{
    for (uint64_t i = 0; fill->size && i < count; i++)
        if (is_fill(fill, elements + i * type->size))
            TRY(handles_duplicate(h, type, elements + i * type->size, 1, err));
    return TENLODE_OK;
}

tenlode_status elements_release(hdf5_store *h, const open_tensor *t, const uint8_t *elements,
                                uint64_t count, tenlode_error *err)
{
    const tenlode_type *type = t->value.type;

    if (t->fill.size == 0)
        return handles_release(h, type, elements, count, err);
    for (uint64_t i = 0; i < count; i++)
        if (!is_fill(&t->fill, elements + i * type->size))
            TRY(handles_release(h, type, elements + i * type->size, 1, err));
    return TENLODE_OK;
}

tenlode_status elements_release_at(hdf5_store *h, const open_tensor *t, uint64_t address,
                                   uint64_t count, tenlode_error *err)
{
    const uint64_t size = t->value.type->size, most = ceil_div(WINDOW_BYTES, size);
    tenlode_status status = TENLODE_OK;
    buffer window = {0};

    for (uint64_t done = 0; done < count && status == TENLODE_OK; done += most) {
        const uint64_t part = min_u64(most, count - done);
        window.size = 0;
        status =
            source_append(&h->source, address + done * size, part * size, "data", &window, err);
        if (status == TENLODE_OK)
            status = elements_release(h, t, window.bytes, part, err);
    }
    buffer_free(&window);
    return status;
}

tenlode_status elements_write_fill(hdf5_store *h, const open_tensor *t, uint64_t address,
                                   uint64_t size, tenlode_error *err)
{
    const size_t pitch = t->fill.size;
    tenlode_status status = TENLODE_OK;
    buffer window = {0};

    if (size == 0)
        return TENLODE_OK;
    if (pitch == 0)
        return source_zero(&h->source, address, size, err);
    if (!buffer_extend(&window, min_u64(size, ceil_div(WINDOW_BYTES, pitch) * pitch)))
        return error_memory(err);
    for (uint64_t done = 0; done < size && status == TENLODE_OK; done += window.size) {
        const size_t part = (size_t)min_u64(window.size, size - done);
        if (done == 0 || t->has_handles)
            fill_value_repeat(&t->fill, window.bytes, part);
        if (t->has_handles)
            status = handles_duplicate(h, t->value.type, window.bytes, part / pitch, err);
        if (status == TENLODE_OK)
            status = source_write(&h->source, address + done, window.bytes, part, err);
    }
    buffer_free(&window);
    return status;
}

tenlode_status contiguous_fill(hdf5_store *h, open_tensor *t, uint64_t end, tenlode_error *err)
{
    const uint64_t size = t->value.type->size, address = t->stored.layout.address;

    if (t->value.layout != TENLODE_LAYOUT_CONTIGUOUS || address == HDF5_UNDEFINED ||
        end <= t->filled)
        return TENLODE_OK;
    TRY(elements_write_fill(h, t, address + t->filled * size, (end - t->filled) * size, err));
    t->filled = end;
    return TENLODE_OK;
}

static tenlode_status release_spaced(const run_pass *pass, const uint8_t *first, uint64_t count,
                                     tenlode_error *err)
{
    const uint64_t stride = pass->overlap->stride * pass->t->value.type->size;

    if (pass->overlap->stride == 1)
        return elements_release(pass->h, pass->t, first, count, err);
    for (uint64_t i = 0; i < count; i++)
        TRY(elements_release(pass->h, pass->t, first + i * stride, 1, err));
    return TENLODE_OK;
}

static tenlode_status release_run(void *context, uint64_t first, uint64_t index, tenlode_error *err)
{
    const run_pass *pass = context;

    (void)index;
    return release_spaced(pass, pass->chunk + first * pass->t->value.type->size,
                          pass->overlap->length, err);
}

tenlode_status elements_put(hdf5_store *h, const open_tensor *t, const chunk_overlap *overlap,
                            uint8_t *chunk, element_source from, tenlode_error *err)
{
    if (t->has_handles)
        TRY(chunk_overlap_visit(overlap, release_run, &(run_pass){h, t, overlap, .chunk = chunk},
                                err));
    chunk_overlap_put(overlap, chunk, t->value.type->size, from.bytes, from.pitch);
    return TENLODE_OK;
}

/* Replaces `count` elements of a run, by way of a copy of all that lies between them. */
static tenlode_status write_window(run_pass *pass, uint64_t address, const uint8_t *elements,
                                   uint64_t count, tenlode_error *err)
{
    const open_tensor *t = pass->t;
    const size_t size = t->value.type->size, stride = (size_t)pass->overlap->stride * size;
    buffer *window = &pass->window;

    window->size = 0;
    TRY(source_append(&pass->h->source, address, (count - 1) * stride + size, "data", window, err));
    if (t->has_handles)
        TRY(release_spaced(pass, window->bytes, count, err));
    copy_spaced(window->bytes, stride, elements, pass->from.pitch, size, count);
    if (fill_has_handles(t) && pass->from.pitch == 0)
        TRY(elements_own_fill(pass->h, t->value.type, &t->fill, window->bytes, window->size / size,
                              err));
    return source_write(&pass->h->source, address, window->bytes, window->size, err);
}

static tenlode_status write_run(void *context, uint64_t first, uint64_t index, tenlode_error *err)
{
    run_pass *pass = context;
    source *s = &pass->h->source;
    const size_t size = pass->t->value.type->size, pitch = pass->from.pitch;
    const uint64_t length = pass->overlap->length, stride = pass->overlap->stride * size;
    const uint64_t address = pass->address + first * size;
    const uint8_t *elements = pass->from.bytes + index * pitch;
    const bool is_plain = !pass->t->has_handles;

    if (is_plain && stride == pitch)
        return source_write(s, address, elements, (size_t)length * size, err);
    const uint64_t most =
        stride > max_u64(size, LARGEST_STRIDE) ? 1 : ceil_div(WINDOW_BYTES, stride);
    for (uint64_t i = 0; i < length; i += most)
        TRY(is_plain && most == 1
                ? source_write(s, address + i * stride, elements + i * pitch, size, err)
                : write_window(pass, address + i * stride, elements + i * pitch,
                               min_u64(most, length - i), err));
    return TENLODE_OK;
}

tenlode_status elements_write(hdf5_store *h, const open_tensor *t, const chunk_overlap *overlap,
                              uint64_t address, element_source from, tenlode_error *err)
{
    run_pass pass = {h, t, overlap, from, .address = address};
    const tenlode_status status = chunk_overlap_visit(overlap, write_run, &pass, err);

    if (pass.window.bytes)
        buffer_free(&pass.window);
    return status;
}

tenlode_status elements_merge(hdf5_store *h, const open_tensor *t, const chunk_overlap *overlap,
                              uint64_t address, element_source from, tenlode_error *err)
{
    const size_t size = t->value.type->size;
    buffer *copy = &h->chunks->workers->stored;
    chunk_overlap in_copy = *overlap;

    address += overlap->first * size;
    in_copy.first = copy->size = 0;
    TRY(source_append(&h->source, address, (overlap->last - overlap->first + 1) * size, "data",
                      copy, err));
    /* The pager would find that out too, but only by reading them again. */
    if (chunk_overlap_holds(&in_copy, copy->bytes, size, from.bytes))
        return TENLODE_OK;
    chunk_overlap_put(&in_copy, copy->bytes, size, from.bytes, from.pitch);
    return source_write(&h->source, address, copy->bytes, copy->size, err);
}
