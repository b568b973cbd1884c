#include "api/blocks/spool.h"

#include <stdalign.h>

#include "base/error.h"
#include "base/io.h"
#include "stores/type.h"

/* In a parcel, a pointer is the offset of its target from the first element. NULL stays 0. */
typedef struct parcel_header {
    uint64_t count;
    uint64_t size;
} parcel_header;

/* Going through the pointers of a parcel, to make them offsets or to make them pointers again. */
typedef struct pointer_walk {
    buffer *parcel;
    bool is_packing;
    bool ran_out;
} pointer_walk;

element_form element_form_of(const tenlode_type *type)
{
    return (element_form){type->size, type_has_handles(type) ? type : NULL};
}

/* Turns the pointer at `at`, which leads to `size` bytes, and returns the offset of those. */
static size_t turn_pointer(pointer_walk *w, size_t at, uint64_t size, size_t alignment)
{
    buffer *parcel = w->parcel;
    const uint8_t *target;
    uintptr_t offset;
    if (!w->is_packing) {
        memcpy(&offset, parcel->bytes + at, sizeof offset);
        target = offset ? parcel->bytes + offset : NULL;
        memcpy(parcel->bytes + at, (const void *)&target, sizeof target);
        return offset;
    }
    memcpy((void *)&target, parcel->bytes + at, sizeof target);
    if (!target)
        return 0;
    const size_t padding = -parcel->size % alignment;
    uint8_t *room = buffer_extend(parcel, padding + size + 1);
    w->ran_out |= !room;
    if (!room)
        return 0;
    memset(room, 0, padding);
    memcpy(room + padding, target, (size_t)size);
    room[padding + size] = 0;
    offset = (uintptr_t)(room + padding - parcel->bytes);
    memcpy(parcel->bytes + at, &offset, sizeof offset);
    return offset;
}

static void turn_region(pointer_walk *w, size_t reference)
{
    tenlode_region region;
    const size_t at = turn_pointer(w, reference + offsetof(tenlode_reference, region),
                                   sizeof region, alignof(tenlode_region));
    if (!at)
        return;
    memcpy(&region, w->parcel->bytes + at, sizeof region);
    const uint64_t count = region.count * region.rank;
    turn_pointer(w, at + offsetof(tenlode_region, points),
                 region.kind == TENLODE_REGION_POINTS ? count * sizeof(uint64_t) : 0,
                 alignof(uint64_t));
    turn_pointer(w, at + offsetof(tenlode_region, spans),
                 region.kind == TENLODE_REGION_SLABS ? count * sizeof(tenlode_span) : 0,
                 alignof(tenlode_span));
}

static void turn_pointers(pointer_walk *w, const tenlode_type *type, size_t at, uint64_t count)
{
    if (!type_has_handles(type))
        return;
    const tenlode_type *item = type_item(type);
    for (count *= type->size / item->size; count > 0; count--, at += item->size) {
        tenlode_text text;
        tenlode_sequence sequence;
        if (item->type_class == TENLODE_CLASS_STRING) {
            memcpy(&text, w->parcel->bytes + at, sizeof text);
            turn_pointer(w, at + offsetof(tenlode_text, bytes), text.size, 1);
        } else if (item->type_class == TENLODE_CLASS_SEQUENCE) {
            memcpy(&sequence, w->parcel->bytes + at, sizeof sequence);
            const size_t items =
                turn_pointer(w, at + offsetof(tenlode_sequence, items),
                             sequence.count * item->base->size, alignof(max_align_t));
            turn_pointers(w, item->base, items, items ? sequence.count : 0);
        } else if (item->type_class == TENLODE_CLASS_REFERENCE) {
            turn_region(w, at);
        }
        for (uint32_t i = 0; i < item->field_count; i++)
            turn_pointers(w, item->fields[i].type, at + item->fields[i].offset, 1);
    }
}

bool spool_begin_piece(spool *s)
{
    return buffer_append(&s->places, &s->file.size, sizeof s->file.size);
}

bool spool_add(spool *s, element_form form, const void *elements, uint64_t count)
{
    parcel_header header = {count, count * form.size};
    if (form.type) {
        pointer_walk w = {&s->parcel, .is_packing = true};
        s->parcel.size = 0;
        if (!buffer_append(&s->parcel, elements, (size_t)header.size))
            return false;
        turn_pointers(&w, form.type, 0, count);
        if (w.ran_out)
            return false;
        elements = s->parcel.bytes;
        header.size = s->parcel.size;
    }
    return scratch_append(&s->file, &header, sizeof header) &&
           scratch_append(&s->file, elements, (size_t)header.size);
}

static uint64_t *place_of(const spool *s, size_t piece)
{
    return (uint64_t *)(void *)s->places.bytes + piece;
}

static tenlode_status read_scratch(const spool *s, uint64_t offset, void *dst, size_t size,
                                   tenlode_error *err)
{
    return error_wrap(err, io_read(s->file.fd, offset, dst, size, err), "its temporary file");
}

tenlode_status spool_read(const spool *s, size_t piece, element_form form, buffer *into,
                          uint64_t *count, tenlode_error *err)
{
    parcel_header header;
    const uint64_t place = *place_of(s, piece);
    TRY(read_scratch(s, place, &header, sizeof header, err));
    if (!buffer_reuse(into, header.size))
        return error_memory(err);
    TRY(read_scratch(s, place + sizeof header, into->bytes, into->size, err));
    if (form.type)
        turn_pointers(&(pointer_walk){.parcel = into}, form.type, 0, header.count);
    *count = header.count;
    return TENLODE_OK;
}

tenlode_status spool_advance(spool *s, size_t piece, tenlode_error *err)
{
    parcel_header header;
    TRY(read_scratch(s, *place_of(s, piece), &header, sizeof header, err));
    *place_of(s, piece) += sizeof header + header.size;
    return TENLODE_OK;
}

void spool_clear(spool *s)
{
    s->file.size = s->places.size = 0;
}

void spool_free(spool *s)
{
    scratch_close(&s->file);
    buffer_free(&s->places);
    buffer_free(&s->parcel);
}
