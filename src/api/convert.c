/* Carrying a plan out: each step in turn, on as many elements as stay in the CPU's cache. */
#include "api/convert.h"

#include <stdlib.h>

#include "api/convert_step.h"
#include "api/encode.h"
#include "base/bytes.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"
#include "stores/region.h"

#define BLOCK_BYTES (128 << 10)

/* Numbers are gathered, to be cast together, unless an element has this many in a row. */
#define LONG_RUN 32
#define MOST_GATHERED 256

/* Elements that lie a stride apart on each side. */
typedef struct rows {
    const uint8_t *src;
    uint8_t *dst;
    size_t src_stride;
    size_t dst_stride;
    size_t count;
} rows;

typedef struct run {
    converter *c;
    uint64_t index; /* of the element, when it runs alone */
    bool is_named;  /* the error has its field */
    tenlode_error *err;
} run;

static inline void move_each(rows r, size_t size)
{
    for (size_t i = 0; i < r.count; i++)
        memcpy(r.dst + i * r.dst_stride, r.src + i * r.src_stride, size);
}

static void move_rows(rows r, size_t size)
{
    if (r.src_stride == size && r.dst_stride == size)
        memcpy(r.dst, r.src, r.count * size);
    else if (size == 1)
        move_each(r, 1);
    else if (size == 2)
        move_each(r, 2);
    else if (size == 4)
        move_each(r, 4);
    else if (size == 8)
        move_each(r, 8);
    else if (size <= 16)
        for (size_t i = 0; i < r.count; i++)
            copy_short(r.dst + i * r.dst_stride, r.src + i * r.src_stride, size);
    else
        move_each(r, size);
}

static tenlode_status cast_items(run *r, const convert_step *step, const uint8_t *src, uint8_t *dst,
                                 size_t count)
{
    const size_t done = cast_run(&step->cast, src, dst, count);
    return done == count
               ? TENLODE_OK
               : cast_explain(&step->cast, src + done * step->from_size, r->index, r->err);
}

/* Its buffers stay out of the frames of those that recur. */
__attribute__((noinline)) static tenlode_status cast_rows(run *r, const convert_step *step,
                                                          rows all)
{
    const size_t from_size = (size_t)step->count * step->from_size;
    const size_t to_size = (size_t)step->count * step->to_size;

    if (all.src_stride == from_size && all.dst_stride == to_size)
        return cast_items(r, step, all.src, all.dst, all.count * step->count);
    const bool gathers = step->count < LONG_RUN && all.count > 1;
    const size_t most = gathers ? MOST_GATHERED / step->count : 1;
    uint8_t gathered[2][MOST_GATHERED * WIDEST_ODD_NUMBER];
    for (size_t done = 0; done < all.count; done += most) {
        const size_t count = (size_t)min_u64(most, all.count - done);
        const uint8_t *src = all.src + done * all.src_stride;
        uint8_t *dst = all.dst + done * all.dst_stride;
        if (gathers)
            move_rows((rows){src, gathered[0], all.src_stride, from_size, count}, from_size);
        TRY(cast_items(r, step, gathers ? gathered[0] : src, gathers ? gathered[1] : dst,
                       count * step->count));
        if (gathers)
            move_rows((rows){gathered[1], dst, to_size, all.dst_stride, count}, to_size);
    }
    return TENLODE_OK;
}

static uint64_t in_order_of(const tenlode_type *type, uint64_t bits)
{
    return type->big_endian ? __builtin_bswap64(bits) >> (64 - 8 * type->size) : bits;
}

static tenlode_status convert_label(run *r, const convert_step *step, const uint8_t *src,
                                    uint8_t *dst)
{
    const tenlode_type *from = step->from;
    uint64_t bits = in_order_of(from, load_le(src, from->size));

    if (from->dtype == TENLODE_BOOL)
        bits = bits != 0;
    const label_pair *pair =
        bsearch(&bits, step->labels, from->label_count, sizeof *pair, compare_label_pairs);
    if (!pair)
        return error_set(r->err, TENLODE_ERR_RANGE,
                         "element %" PRIu64 " (0x%" PRIx64 ") has no label to be matched by",
                         r->index, bits);
    if (!pair->to)
        return error_set(r->err, TENLODE_ERR_RANGE,
                         "element %" PRIu64 " ('%s') does not fit an enum without that label",
                         r->index, pair->name);
    store_le(dst, in_order_of(step->to, pair->to->bits), step->to->size);
    return TENLODE_OK;
}

static tenlode_status spend(run *r, uint64_t size)
{
    converter *c = r->c;
    c->is_full = size > c->room - c->spent;
    if (c->is_full)
        return error_set(r->err, TENLODE_ERR_LIMIT,
                         "more than %" PRIu64
                         " bytes of strings and sequences in one call: go by slices",
                         c->room);
    c->spent += size;
    return TENLODE_OK;
}

static tenlode_status convert_text(run *r, const convert_step *step, const uint8_t *src,
                                   uint8_t *dst)
{
    converter *c = r->c;
    const tenlode_type *to = step->to;
    tenlode_text text = {"", 0};

    if (!type_is_variable_text(step->from))
        text = text_without_padding(step->from, (const char *)src);
    else if (c->store)
        TRY(c->store->ops->text(c->store, src, &text, r->err));
    else
        memcpy(&text, src, sizeof text);

    const bool reads = c->purpose == CONVERT_READ;
    if (reads && to->padding == TENLODE_NULL_TERMINATED && text.size >= to->size)
        return error_set(r->err, TENLODE_ERR_RANGE,
                         "element %" PRIu64 " (%" PRIu64
                         " bytes and a NUL) does not fit a string of %u",
                         r->index, text.size, to->size);
    if (!type_is_variable_text(to))
        return encode_text(text, r->index, to, dst, r->err);
    if (!reads)
        TRY(encode_text(text, r->index, to, NULL, r->err));
    if (c->purpose != CONVERT_WRITE) {
        TRY(spend(r, text.size + 1));
        if (!(text.bytes = arena_text(&c->data, text.bytes, (size_t)text.size)))
            return error_memory(r->err);
    }
    memcpy(dst, &text, sizeof text);
    return TENLODE_OK;
}

static tenlode_status run_steps(run *r, const convert_step *steps, rows all);

/* The store lends them only until it is asked for what the first of them leads to. */
static tenlode_status keep_nested(run *r, tenlode_sequence *items, uint64_t size)
{
    converter *c = r->c;
    buffer *kept = &c->lent[c->depth];

    TRY(nesting_spend(&c->nesting_left, size, r->err));
    kept->size = 0;
    if (!buffer_append(kept, items->items, (size_t)size))
        return error_memory(r->err);
    items->items = kept->bytes;
    return TENLODE_OK;
}

static tenlode_status convert_items(run *r, const convert_step *step, tenlode_sequence *items)
{
    converter *c = r->c;
    const uint32_t from_size = step->from->base->size, to_size = step->to->base->size;
    const bool is_copy = steps_are_a_copy(step->inner, from_size, to_size);
    const uint64_t size = items->count * to_size;

    if (is_copy && !c->store)
        return TENLODE_OK;
    if (step->is_nested && c->store) {
        if (c->depth == 0)
            c->nesting_left = c->nesting_room;
        TRY(keep_nested(r, items, items->count * from_size));
    }
    TRY(spend(r, size + _Alignof(max_align_t)));
    const uint8_t *src = items->items;
    uint8_t *dst = is_copy ? arena_copy(&c->data, src, (size_t)size) : arena_alloc(&c->data, size);
    if (!dst)
        return error_memory(r->err);
    items->items = dst;
    if (is_copy)
        return TENLODE_OK;
    c->depth++;
    const tenlode_status status =
        run_steps(r, step->inner, (rows){src, dst, from_size, to_size, (size_t)items->count});
    c->depth--;
    return status;
}

static tenlode_status convert_sequence(run *r, const convert_step *step, const uint8_t *src,
                                       uint8_t *dst)
{
    converter *c = r->c;
    tenlode_sequence items = {NULL, 0};

    if (c->store)
        TRY(c->store->ops->sequence(c->store, src, step->from->base->size, &items, r->err));
    else
        memcpy(&items, src, sizeof items);
    if (items.count && !items.items)
        return error_set(r->err, TENLODE_ERR_ARGUMENT, "the items of a sequence are NULL");
    if (c->purpose != CONVERT_READ && items.count > TENLODE_MAX_STRING / step->to->base->size)
        return error_set(r->err, TENLODE_ERR_LIMIT, "a sequence has more than %" PRIu64 " bytes",
                         TENLODE_MAX_STRING);
    if (items.count)
        TRY(convert_items(r, step, &items));
    else
        items.items = NULL;
    memcpy(dst, &items, sizeof items);
    return TENLODE_OK;
}

static bool keep_text(const char **text, arena *memory)
{
    return !*text || (*text = arena_text(memory, *text, strlen(*text)));
}

static tenlode_status keep_reference(run *r, const store_reference *lent, store_reference **out)
{
    arena *memory = &r->c->data;

    TRY(spend(r, sizeof *lent + (lent->region ? region_bytes(lent->region) : 0) +
                     (lent->file ? strlen(lent->file) : 0) +
                     (lent->attr ? strlen(lent->attr) : 0)));
    store_reference *kept = *out = arena_copy(memory, lent, sizeof *lent);
    if (!kept || !keep_text(&kept->path, memory) || !keep_text(&kept->file, memory) ||
        !keep_text(&kept->attr, memory))
        return error_memory(r->err);
    if (!lent->region)
        return TENLODE_OK;
    tenlode_region *region = arena_copy(memory, lent->region, sizeof *region);
    kept->region = region;
    return region && region_keep(region, memory) ? TENLODE_OK : error_memory(r->err);
}

static tenlode_status convert_reference(run *r, const convert_step *step, const uint8_t *src,
                                        uint8_t *dst)
{
    converter *c = r->c;
    store_reference *kept = NULL;

    if (c->purpose == CONVERT_WRITE) {
        tenlode_reference given;
        memcpy(&given, src, sizeof given);
        TRY(c->make_reference(c->file, &given, step->to->reference_form, &c->data, &kept, r->err));
    } else if (c->store) {
        store_reference lent = {0};
        TRY(c->store->ops->reference(c->store, src, step->from, &lent, r->err));
        if (lent.id || lent.path)
            TRY(keep_reference(r, &lent, &kept));
        if (kept && c->map_reference)
            TRY(c->map_reference(c->context, kept, r->err));
    }
    memcpy(dst, (const void *)&kept, sizeof(void *));
    return TENLODE_OK;
}

typedef tenlode_status item_converter(run *r, const convert_step *step, const uint8_t *src,
                                      uint8_t *dst);

static inline tenlode_status each_item(run *r, const convert_step *step, rows all,
                                       item_converter *convert)
{
    for (size_t row = 0; row < all.count; row++)
        for (size_t i = 0; i < step->count; i++)
            TRY(convert(r, step, all.src + row * all.src_stride + i * step->from_size,
                        all.dst + row * all.dst_stride + i * step->to_size));
    return TENLODE_OK;
}

static tenlode_status run_step(run *r, const convert_step *step, rows all)
{
    all.src += step->from_offset;
    all.dst += step->to_offset;
    switch (step->kind) {
    case STEP_BYTES:
        move_rows(all, step->count);
        return TENLODE_OK;
    case STEP_NUMBERS:
        return cast_rows(r, step, all);
    case STEP_LABELS:
        return each_item(r, step, all, convert_label);
    case STEP_TEXTS:
        return each_item(r, step, all, convert_text);
    case STEP_SEQUENCES:
        return each_item(r, step, all, convert_sequence);
    case STEP_REFERENCES:
        return each_item(r, step, all, convert_reference);
    default:
        for (size_t row = 0; row < all.count; row++)
            TRY(run_steps(r, step->inner,
                          (rows){all.src + row * all.src_stride, all.dst + row * all.dst_stride,
                                 step->from_size, step->to_size, step->count}));
        return TENLODE_OK;
    }
}

static tenlode_status run_steps(run *r, const convert_step *steps, rows all)
{
    for (const convert_step *step = steps; step; step = step->next) {
        const tenlode_status status = run_step(r, step, all);
        if (status != TENLODE_OK) {
            const bool was_named = r->is_named;
            r->is_named = true;
            return was_named ? status : trail_wrap(step->trail, status, r->err);
        }
    }
    return TENLODE_OK;
}

/* Steps go over many elements at once, so only a second run tells which was the first to fail. */
static tenlode_status find_misfit(converter *c, rows block, uint64_t first_index, size_t *misfit,
                                  tenlode_error *err)
{
    const size_t count = block.count;

    block.count = 1;
    for (size_t i = 0; i < count; i++, ++*misfit) {
        TRY(run_steps(&(run){.c = c, .index = first_index + i, .err = err}, c->steps, block));
        block.src += block.src_stride;
        block.dst += block.dst_stride;
    }
    return TENLODE_OK;
}

tenlode_status convert_run(converter *c, const void *src, void *dst, size_t count,
                           uint64_t first_index, size_t *misfit, tenlode_error *err)
{
    const size_t from_size = c->from->size, to_size = c->to->size;
    const size_t most = BLOCK_BYTES / (from_size + to_size) + 1;

    for (size_t done = 0; done < count; done += most) {
        const rows block = {(const uint8_t *)src + done * from_size,
                            (uint8_t *)dst + done * to_size, from_size, to_size,
                            (size_t)min_u64(most, count - done)};
        tenlode_status status = run_steps(&(run){.c = c, .err = err}, c->steps, block);
        *misfit = done;
        if (status == TENLODE_ERR_RANGE)
            status = find_misfit(c, block, first_index + done, misfit, err);
        TRY(status);
    }
    return TENLODE_OK;
}

void convert_reset(converter *c)
{
    arena_reset(&c->data);
    c->spent = 0;
    c->is_full = false;
}

void convert_free(converter *c)
{
    arena_free(&c->plan);
    arena_free(&c->data);
    for (size_t depth = 0; depth < COUNT_OF(c->lent); depth++)
        if (c->lent[depth].bytes)
            buffer_free(&c->lent[depth]);
}

tenlode_status convert_plan_reading(converter *c, const value *v, const tenlode_type *from,
                                    const tenlode_type *to, tenlode_cast_rule rule,
                                    tenlode_error *err)
{
    c->purpose = CONVERT_READ;
    c->rule = rule;
    c->store = v->store;
    c->file = v->place->file;
    c->room = TENLODE_MAX_TEXTS;
    c->nesting_room = value_nesting_room(v);
    convert_reset(c);
    return convert_plan(c, from, to, err);
}
