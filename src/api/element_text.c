#include "api/lent_buffer.h"
#include "base/checked.h"
#include "base/column.h"
#include "base/node_error.h"
#include "base/reference_text.h"
#include "tenlode/text.h"

typedef struct writer {
    buffer *text;
    size_t limit;
    const tenlode_file *home;
    bool ran_out;
    const char *unreadable; /* a type that no C type holds */
} writer;

static void write_typed(writer *w, const tenlode_type *type, const uint8_t *element);

static inline __attribute__((always_inline)) void put(writer *w, const char *text)
{
    w->ran_out |= !buffer_append_text(w->text, text, strlen(text));
}

/* Starts part number `index` of a list; false if there is no room for it. */
static bool begin_part(writer *w, uint64_t index)
{
    const bool has_room = w->text->size < w->limit;
    if (index)
        put(w, ", ");
    if (!has_room)
        put(w, "...");
    return has_room && !w->ran_out;
}

static void write_string(writer *w, tenlode_text string)
{
    size_t size = string.size ? strnlen(string.bytes, (size_t)min_u64(string.size, w->limit)) : 0;
    while (size && size < string.size && ((uint8_t)string.bytes[size] & 0xC0) == 0x80)
        size--;
    put(w, "\"");
    w->ran_out |= !buffer_append_text(w->text, string.bytes, size);
    put(w, size < string.size ? "...\"" : "\"");
}

static void write_number(writer *w, tenlode_dtype dtype, const void *element)
{
    char text[TENLODE_NUMBER_TEXT_SIZE];
    max_align_t aligned;
    const size_t size =
        tenlode_number_text(dtype, memcpy(&aligned, element, tenlode_dtype_size(dtype)), text);
    w->ran_out |= !buffer_append_text(w->text, text, size);
}

static void write_items(writer *w, const tenlode_type *type, const uint8_t *items, uint64_t count)
{
    for (uint64_t i = 0; i < count && begin_part(w, i); i++)
        write_typed(w, type, items + i * type->size);
}

static void write_list(writer *w, const tenlode_type *type, const uint8_t *items, uint64_t count)
{
    put(w, "[");
    write_items(w, type, items, count);
    put(w, "]");
}

static void write_typed(writer *w, const tenlode_type *type, const uint8_t *element)
{
    if (type->type_class == TENLODE_CLASS_ARRAY) {
        write_list(w, type->base, element, type->size / type->base->size);
    } else if (type->type_class == TENLODE_CLASS_SEQUENCE) {
        tenlode_sequence sequence;
        memcpy(&sequence, element, sizeof sequence);
        write_list(w, type->base, sequence.items, sequence.count);
    } else if (type->type_class == TENLODE_CLASS_REFERENCE) {
        tenlode_reference reference;
        memcpy(&reference, element, sizeof reference);
        w->ran_out |= !append_reference(w->text, &reference, w->home);
    } else if (type->dtype == TENLODE_OTHER) {
        w->unreadable = type->note;
        put(w, "?");
    } else if (type->type_class == TENLODE_CLASS_OPAQUE) {
        write_list(w, tenlode_type_of(TENLODE_U8), element, type->size);
    } else if (type->dtype == TENLODE_RECORD) {
        put(w, "(");
        for (uint32_t i = 0; i < type->field_count && begin_part(w, i); i++)
            write_typed(w, type->fields[i].type, element + type->fields[i].offset);
        put(w, ")");
    } else if (type->dtype == TENLODE_STRING) {
        write_string(w, text_of_item(type, element));
    } else {
        write_number(w, type->dtype, element);
    }
}

tenlode_status tenlode_elements_text(tenlode_node source, const tenlode_type *type,
                                     const void *elements, uint64_t count, size_t limit,
                                     tenlode_buffer *out, tenlode_error *err)
{
    if (!source.file || !type || !out || (count && !elements))
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    buffer text = buffer_borrow(out);
    writer w = {.text = &text, .limit = limit ? limit : SIZE_MAX, .home = source.file};
    put(&w, "");
    write_items(&w, type, elements, count);
    buffer_give_back(&text, out);
    if (w.ran_out)
        return error_at_node(err, error_memory(err), source);
    if (w.unreadable && !limit)
        return error_set_at(source, err, TENLODE_ERR_UNSUPPORTED, "cannot read this type: %s",
                            w.unreadable);
    return TENLODE_OK;
}
