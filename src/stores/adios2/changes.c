/* A writer's changes: each is checked against what ADIOS2 can hold before anything is touched. */
#include "base/bytes.h"
#include "base/checked.h"
#include "base/dtype.h"
#include "base/slice.h"
#include "stores/adios2/names.h"
#include "stores/adios2/writer.h"

#define LARGEST_HELD_TENSOR 65536

/* Below this a codec gains little, and ADIOS2 fails if it gains nothing. */
#define SMALLEST_COMPRESSED_TENSOR 4096

/* BP4, and the marshalling of streams, count the bytes of a name or a string in 16 bits. */
#define LONGEST_BP4_STRING 65535
#define LONGEST_NAME 32000

#define unsupported(err, ...) error_set(err, TENLODE_ERR_UNSUPPORTED, __VA_ARGS__)

/* ---- Values ---------------------------------------------------------------------------------- */

/* Describes a value in `shape` and `out`. The axes of an array type become plain ones. */
static tenlode_status describe(const store_value *value, uint64_t *shape, bp_value *out,
                               tenlode_error *err)
{
    const tenlode_type *type = value->type;
    if (value->is_null)
        return unsupported(err, "ADIOS2 has no null dataspace");
    if (adios_type_of(type->dtype) == adios2_type_unknown)
        return unsupported(err, "ADIOS2 has no type for %s", tenlode_dtype_name(type->dtype));
    const uint32_t rank = value->rank + type->rank;
    if (rank + (type->dtype == TENLODE_STRING) > TENLODE_MAX_RANK)
        return unsupported(err, "too many axes for ADIOS2");
    for (uint32_t axis = 0; axis < rank; axis++)
        shape[axis] = axis < value->rank ? value->shape[axis] : type->shape[axis - value->rank];
    *out = (bp_value){
        .dtype = type->dtype, .rank = rank, .shape = shape, .count = value->count * type->items};
    return TENLODE_OK;
}

static tenlode_text text_of(const tenlode_type *type, const char *item)
{
    tenlode_text text = {item, type->item_size};
    if (type->padding == TENLODE_VARIABLE_LENGTH)
        memcpy(&text, item, sizeof text);
    else if (type->padding == TENLODE_NULL_TERMINATED)
        text.size = strnlen(item, text.size);
    const char pad = type->padding == TENLODE_SPACE_PADDED ? ' ' : 0;
    while (type->padding >= TENLODE_NULL_PADDED && text.size && item[text.size - 1] == pad)
        text.size--;
    return text;
}

/* Lends `count` items as the host's numbers or as tenlode_text, until the next change. */
static tenlode_status plain_items(writer *w, const tenlode_type *type, const void *stored,
                                  uint64_t count, const void **items, tenlode_error *err)
{
    const char *from = *items = stored;
    const size_t size = tenlode_dtype_size(type->dtype);
    const bool is_string = type->dtype == TENLODE_STRING;
    if (!is_string && type->big_endian == HOST_IS_BIG_ENDIAN)
        return TENLODE_OK;
    char *to = buffer_reuse(&w->scratch, count * size);
    if (!(*items = to))
        return error_memory(err);
    for (uint64_t i = 0; is_string && i < count; i++) {
        const tenlode_text text = text_of(type, from + i * type->item_size);
        if (text.size && memchr(text.bytes, 0, text.size))
            return unsupported(err, "ADIOS2 cannot hold a string with a NUL in it");
        memcpy(to + i * size, &text, size);
    }
    const size_t last = tenlode_dtype_size(dtype_part(type->dtype)) - 1;
    for (uint64_t i = 0; !is_string && i < count * size; i++)
        to[i] = from[i ^ last];
    return TENLODE_OK;
}

/* For strings that ADIOS2 gets as such, not as rows of bytes. */
static tenlode_status check_strings(const writer *w, bp_form form, const tenlode_text *texts,
                                    uint64_t count, tenlode_error *err)
{
    if (form.dtype != TENLODE_STRING || w->options.format == TENLODE_FORMAT_BP5)
        return TENLODE_OK;
    for (uint64_t i = 0; i < count; i++) {
        if (texts[i].size > LONGEST_BP4_STRING)
            return unsupported(err, "only BP5 holds a string of more than %d bytes",
                               LONGEST_BP4_STRING);
    }
    return TENLODE_OK;
}

static tenlode_status check_form(bp_form was, bp_form now, bool rank_is_free, tenlode_error *err)
{
    if (was.dtype == TENLODE_NO_DTYPE)
        return TENLODE_OK;
    if (was.dtype != now.dtype)
        return unsupported(err, "ADIOS2 holds it as %s, and cannot change that to %s",
                           tenlode_dtype_name(was.dtype), tenlode_dtype_name(now.dtype));
    if (was.rank != now.rank && !rank_is_free)
        return unsupported(
            err, "ADIOS2 holds it with rank %" PRIu32 ", and cannot change that to %" PRIu32,
            was.rank, now.rank);
    return TENLODE_OK;
}

/* ---- Places ---------------------------------------------------------------------------------- */

static bool is_in_step(const writer *w, const bp_node *node)
{
    return node->stamp == w->tree.stamp && node->kind != TENLODE_KIND_UNKNOWN;
}

static bool is_written(const writer *w, const bp_node *node)
{
    return node->kind == TENLODE_KIND_TENSOR && node->plan->stamp == w->tree.stamp;
}

/* The node for a new object. A tensor of an earlier step may become a group, one of this may not.
 */
static tenlode_status place(writer *w, const char *path, bp_node **node, tenlode_error *err)
{
    if (!(*node = bp_tree_peek(&w->tree, path))) {
        if (strlen(path) > LONGEST_NAME)
            return unsupported(err, "ADIOS2 cannot hold a path of more than %d bytes",
                               LONGEST_NAME);
        TRY(bp_tree_add(&w->tree, w->tree.root, path, strlen(path), node, err));
    }
    for (const bp_node *above = (*node)->parent; above; above = above->parent) {
        if (is_written(w, above))
            return error_set(err, TENLODE_ERR_TYPE, "%s is a tensor, not a group", above->path);
    }
    return TENLODE_OK;
}

static void unset_attr(bp_attr *attr)
{
    attr->has_changed |= attr->stamp != 0;
    attr->stamp = 0;
}

static void forget_below(bp_node *top)
{
    for (bp_node *node = bp_tree_next(top, top); node; node = bp_tree_next(top, node))
        node->kind = TENLODE_KIND_UNKNOWN;
}

tenlode_status writer_make_group(store *s, const char *path, uint32_t order, tenlode_error *err)
{
    (void)order;
    writer *w = (writer *)s;
    bp_node *node = NULL;
    TRY(place(w, path, &node, err));
    if (is_written(w, node))
        return error_set(err, TENLODE_ERR_EXISTS, "is a tensor, not a group");
    TRY(writer_touch(w, node, err));
    node->kind = TENLODE_KIND_GROUP;
    return TENLODE_OK;
}

/* What earlier steps hold stays in them. */
tenlode_status writer_remove(store *s, const char *path, tenlode_error *err)
{
    writer *w = (writer *)s;
    bp_node *top = NULL;
    TRY(bp_tree_find(&w->tree, path, &top, err));
    for (bp_node *node = top; node; node = bp_tree_next(top, node)) {
        if (is_written(w, node) && node->plan->is_put)
            return unsupported(err, "ADIOS2 cannot take back the elements of %s", node->path);
        if (node->kind != TENLODE_KIND_UNKNOWN && !is_in_step(w, node) && node == top)
            return unsupported(err, "it is in an earlier step, and ADIOS2 can only add steps");
    }
    for (bp_node *node = top; node; node = bp_tree_next(top, node)) {
        for (bp_attr *attr = node->first_attr; attr; attr = attr->next)
            unset_attr(attr);
        node->kind = TENLODE_KIND_UNKNOWN;
    }
    return TENLODE_OK;
}

/* ---- Tensors --------------------------------------------------------------------------------- */

tenlode_status writer_plan(writer *w, bp_node *node, tenlode_error *err)
{
    if (node->plan)
        return TENLODE_OK;
    if (!(node->plan = arena_alloc(&w->tree.memory, sizeof *node->plan)))
        return error_memory(err);
    node->plan->older = w->newest_plan;
    w->newest_plan = node->plan;
    return TENLODE_OK;
}

/* Makes room for the elements of a held tensor, and fills those from `first` on. */
static tenlode_status fill_held(bp_node *node, uint64_t first, tenlode_error *err)
{
    bp_value *value = &node->value;
    const size_t size = tenlode_dtype_size(value->dtype);
    TRY(value_reserve(value, value->count * size, err));
    sink_put_strided(&(store_sink){.element_size = size, .direct = value->elements}, first,
                     &node->plan->fill, 0, value->count - first);
    return TENLODE_OK;
}

/* Makes a tensor part of this step, with nothing written yet. */
static tenlode_status start_tensor(writer *w, bp_node *node, bool will_be_covered,
                                   tenlode_error *err)
{
    tensor_plan *plan = node->plan;
    TRY(writer_touch(w, node, err));
    if (plan->is_held)
        TRY(fill_held(node, will_be_covered ? node->value.count : 0, err));
    node->kind = TENLODE_KIND_TENSOR;
    plan->stamp = w->tree.stamp;
    plan->is_put = false;
    box_set_clear(&plan->boxes);
    return TENLODE_OK;
}

static tenlode_status copy_text(arena *memory, const void *from, void *to, tenlode_error *err)
{
    tenlode_text text;
    memcpy(&text, from, sizeof text);
    if (!(text.bytes = arena_text(memory, text.size ? text.bytes : "", text.size)))
        return error_memory(err);
    memcpy(to, &text, sizeof text);
    return TENLODE_OK;
}

static tenlode_status write_held(writer *w, bp_value *value, const tenlode_range *slice,
                                 const char *items, tenlode_error *err)
{
    const size_t size = tenlode_dtype_size(value->dtype);
    const bool is_string = value->dtype == TENLODE_STRING;
    slice_runs runs;
    slice_runs_init(&runs, value->rank, value->shape, slice);
    const uint64_t at_once = runs.stride == 1 && !is_string ? runs.length : 1;
    for (uint64_t run = 0; run < runs.total; run++) {
        char *to = (char *)value->elements + slice_run_start(&runs, run) * size;
        for (uint64_t i = 0; i < runs.length; i += at_once, items += at_once * size) {
            if (is_string)
                TRY(copy_text(&w->tree.step_memory, items, to + i * runs.stride * size, err));
            else
                memcpy(to + i * runs.stride * size, items, at_once * size);
        }
    }
    return TENLODE_OK;
}

static tenlode_status write_block(writer *w, bp_node *node, const tenlode_range *box,
                                  const void *items, bool puts, tenlode_error *err)
{
    bool overlaps = false;
    TRY(box_set_add(&node->plan->boxes, node->value.rank, box, &overlaps, err));
    if (overlaps)
        return unsupported(err, "ADIOS2 cannot write elements twice in one step");
    if (puts)
        TRY(writer_put(w, node, box, items, err));
    node->plan->is_put = true;
    return TENLODE_OK;
}

static bool same_codec(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

/* BP5 reads all steps of a variable as compressed, or none. Its first step decides. */
static tenlode_status choose_codec(const writer *w, const bp_node *node, const bp_value *value,
                                   const char **codec, tenlode_error *err)
{
    const bool is_published = node->form.dtype != TENLODE_NO_DTYPE;
    const uint64_t size = value->count * tenlode_dtype_size(value->dtype);
    const bool is_plain = is_published ? !node->plan->codec && !node->plan->was_compressed
                                       : size && size < SMALLEST_COMPRESSED_TENSOR;
    if (!*codec || !**codec || is_plain || value->rank == 0 || value->dtype == TENLODE_STRING)
        *codec = NULL;
    if (is_published && !is_plain &&
        (!*codec || (node->plan->codec && !same_codec(*codec, node->plan->codec))))
        return unsupported(err, "its earlier steps have a codec, and ADIOS2 cannot change that");
    if (!*codec || (is_published && node->plan->codec))
        return TENLODE_OK;
    return engine_check_codec(*codec, w->options.format, value->dtype, value->rank, err);
}

static tenlode_status check_definition(const writer *w, const bp_node *node, const bp_value *value,
                                       bool must_be_new, tenlode_error *err)
{
    if (node->kind == TENLODE_KIND_GROUP && (is_in_step(w, node) || !node->parent))
        return error_set(err, TENLODE_ERR_EXISTS, "is a group, which a tensor does not replace");
    if (is_written(w, node) && must_be_new)
        return error_set(err, TENLODE_ERR_EXISTS, "exists already");
    if (is_written(w, node) && node->plan->is_put)
        return unsupported(err, "ADIOS2 cannot write elements twice in one step");
    if (value->dtype == TENLODE_STRING && value->count > TENLODE_MAX_TEXTS / sizeof(tenlode_text))
        return error_set(err, TENLODE_ERR_LIMIT, "%" PRIu64 " strings are too many for one step",
                         value->count);
    return check_form(node->form, form_of_tensor(value->dtype, value->rank), false, err);
}

static tenlode_status set_fill(writer *w, tensor_plan *plan, const tenlode_type *type,
                               const void *fill, tenlode_error *err)
{
    static const char zeros[sizeof plan->fill];
    memset(&plan->fill, 0, sizeof plan->fill);
    if (fill)
        TRY(plain_items(w, type, fill, 1, &fill, err));
    if (fill && type->dtype == TENLODE_STRING)
        TRY(copy_text(&w->tree.memory, fill, &plan->fill, err));
    else if (fill)
        memcpy(&plan->fill, fill, tenlode_dtype_size(type->dtype));
    plan->has_fill = memcmp((const char *)&plan->fill, zeros, sizeof zeros) != 0;
    return TENLODE_OK;
}

static tenlode_status check_fill(writer *w, const tenlode_type *type, bp_form form,
                                 const void *fill, tenlode_error *err)
{
    if (fill &&
        memcmp(fill, (const char *)fill + type->item_size, type->size - type->item_size) != 0)
        return unsupported(err, "ADIOS2 cannot hold an array as a fill value");
    if (fill)
        TRY(plain_items(w, type, fill, 1, &fill, err));
    return check_strings(w, form, fill, fill != NULL, err);
}

tenlode_status writer_define(store *s, const char *path, const store_definition *definition,
                             const void *elements, tenlode_error *err)
{
    writer *w = (writer *)s;
    const tenlode_type *type = definition->value.type;
    uint64_t shape[TENLODE_MAX_RANK] = {0};
    bp_value value;
    bp_node *node = NULL;
    TRY(describe(&definition->value, shape, &value, err));
    const bool is_always_held = value.rank == 0 || value.dtype == TENLODE_STRING;
    const char *codec = definition->codec;
    const bp_form form = form_of_tensor(value.dtype, value.rank);
    const void *items = NULL;
    TRY(place(w, path, &node, err));
    TRY(check_definition(w, node, &value, definition->must_be_new, err));
    TRY(choose_codec(w, node, &value, &codec, err));
    TRY(check_fill(w, type, form, definition->fill, err));
    if (elements) {
        TRY(plain_items(w, type, elements, value.count, &items, err));
        TRY(check_strings(w, form, items, value.count, err));
    }

    TRY(writer_plan(w, node, err));
    tensor_plan *plan = node->plan;
    if (!same_codec(codec, plan->codec) &&
        !(plan->codec = codec ? arena_text(&w->tree.memory, codec, strlen(codec)) : NULL) && codec)
        return error_memory(err);
    if (is_written(w, node)) {
        for (bp_attr *attr = node->first_attr; attr; attr = attr->next)
            unset_attr(attr);
    }
    forget_below(node);
    TRY(set_fill(w, plan, type, definition->fill, err));
    if (elements && definition->fill)
        TRY(plain_items(w, type, elements, value.count, &items, err));
    TRY(bp_value_describe(&w->tree, &node->value, value.dtype, value.rank, shape, err));
    plan->is_growable = definition->value.rank && !codec_needs_two_elements(codec) &&
                        value_takes_rows(&definition->value);
    plan->is_held =
        is_always_held || (!w->team.is_parallel && !plan->is_growable &&
                           value.count <= LARGEST_HELD_TENSOR / tenlode_dtype_size(value.dtype));
    TRY(start_tensor(w, node, elements != NULL, err));
    if (!elements || value.count == 0)
        return TENLODE_OK;
    if (plan->is_held)
        return write_held(w, &node->value, NULL, items, err);
    tenlode_range all[TENLODE_MAX_RANK];
    slice_of_all(value.rank, shape, all);
    return write_block(w, node, all, items, w->team.is_leader, err);
}

static tenlode_status find_tensor(writer *w, const char *path, bp_node **node, tenlode_error *err)
{
    TRY(bp_tree_find(&w->tree, path, node, err));
    if ((*node)->kind != TENLODE_KIND_TENSOR)
        return error_set(err, TENLODE_ERR_TYPE, "is a group, not a tensor");
    return TENLODE_OK;
}

tenlode_status writer_write(store *s, const char *path, const tenlode_type *type,
                            const tenlode_range *slice, const void *elements, tenlode_error *err)
{
    writer *w = (writer *)s;
    bp_node *node = NULL;
    TRY(find_tensor(w, path, &node, err));
    const bp_value *value = &node->value;
    const bp_form form = form_of_tensor(value->dtype, value->rank);
    TRY(check_form(node->form, form, false, err));
    if (node->plan->was_compressed && !node->plan->codec)
        return unsupported(err, "its earlier steps have a codec: define it again, with one");
    if (w->team.is_parallel && value->rank && node->plan->is_held)
        return unsupported(err, "ranks cannot each write a part of a tensor of strings");
    tenlode_range box[TENLODE_MAX_RANK];
    slice_of_all(value->rank, value->shape, box);
    for (uint32_t axis = 0; slice && axis + type->rank < value->rank; axis++) {
        box[axis] = slice[axis];
        if (box[axis].step > 1 && box[axis].count > 1 && !node->plan->is_held)
            return unsupported(err, "ADIOS2 cannot write a slice with a stride");
    }
    const uint64_t count = slice_count(value->rank, box);
    if (count == 1 && value->count > 1 && !node->plan->is_held &&
        codec_needs_two_elements(node->plan->codec))
        return unsupported(err, "its codec cannot take a slice of one element");
    const void *items = NULL;
    TRY(plain_items(w, type, elements, count, &items, err));
    TRY(check_strings(w, form, items, count, err));
    if (!is_written(w, node))
        TRY(start_tensor(w, node, false, err));
    if (count == 0)
        return TENLODE_OK;
    return node->plan->is_held ? write_held(w, &node->value, box, items, err)
                               : write_block(w, node, box, items, true, err);
}

tenlode_status writer_grow(store *s, const char *path, const uint64_t *grown, tenlode_error *err)
{
    const uint64_t rows = grown[0];
    writer *w = (writer *)s;
    bp_node *node = NULL;
    TRY(find_tensor(w, path, &node, err));
    bp_value *value = &node->value;
    if (!is_written(w, node) && value->count)
        return unsupported(err, "its rows are in an earlier step, and ADIOS2 can only add steps");
    if (!is_written(w, node))
        TRY(start_tensor(w, node, false, err));
    const uint64_t old_count = value->count;
    uint64_t shape[TENLODE_MAX_RANK];
    memcpy(shape, value->shape, value->rank * sizeof *shape);
    shape[0] = rows;
    TRY(bp_value_describe(&w->tree, value, value->dtype, value->rank, shape, err));
    return node->plan->is_held ? fill_held(node, old_count, err) : TENLODE_OK;
}

/* ---- Attributes ------------------------------------------------------------------------------ */

static bool is_same_value(const bp_value *a, const bp_value *b)
{
    if (a->dtype != b->dtype || a->rank != b->rank ||
        (a->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) != 0))
        return false;
    if (a->dtype != TENLODE_STRING)
        return !a->count ||
               !memcmp(a->elements, b->elements, a->count * tenlode_dtype_size(a->dtype));
    const tenlode_text *left = a->elements;
    const tenlode_text *right = b->elements;
    for (uint64_t i = 0; i < a->count; i++) {
        if (left[i].size != right[i].size ||
            (left[i].size && memcmp(left[i].bytes, right[i].bytes, left[i].size) != 0))
            return false;
    }
    return true;
}

static tenlode_status check_attr_name(const writer *w, const char *name, tenlode_error *err)
{
    if (strchr(name, '/'))
        return unsupported(err, "ADIOS2 would take the slash in an attribute's name for a group");
    if (strlen(name) > LONGEST_NAME)
        return unsupported(err, "ADIOS2 cannot hold a name of more than %d bytes", LONGEST_NAME);
    if (writer_uses_variables(w) && strcmp(name, DATA_NAME) == 0)
        return unsupported(err, "the variables layout keeps this name for tensors");
    return TENLODE_OK;
}

tenlode_status writer_set_attr(store *s, const char *path, const char *name,
                               const store_value *value, const void *elements, tenlode_error *err)
{
    writer *w = (writer *)s;
    uint64_t shape[TENLODE_MAX_RANK];
    bp_value given;
    bp_node *node = NULL;
    bp_attr *attr = NULL;
    const void *items = NULL;
    TRY(bp_tree_find(&w->tree, path, &node, err));
    TRY(check_attr_name(w, name, err));
    TRY(describe(value, shape, &given, err));
    if (given.count == 0 && !writer_uses_variables(w))
        return unsupported(err, "the native layout of ADIOS2 has no attributes without elements");
    const bp_form form = form_of_attr(w, given.dtype, given.rank);
    TRY(plain_items(w, value->type, elements, given.count, &items, err));
    TRY(check_strings(w, form, items, given.count, err));
    given.elements = (void *)items;
    TRY(bp_tree_attr(&w->tree, node, name, true, &attr, err));
    TRY(check_form(attr->form, form, !writer_uses_variables(w), err));
    TRY(writer_touch(w, node, err));
    if (attr->stamp && is_same_value(&attr->value, &given))
        return TENLODE_OK;
    TRY(value_copy(&w->tree, &attr->value, &given, err));
    attr->stamp = 1;
    attr->has_changed = true;
    return TENLODE_OK;
}

tenlode_status writer_remove_attr(store *s, const char *path, const char *name, tenlode_error *err)
{
    writer *w = (writer *)s;
    bp_node *node = NULL;
    bp_attr *attr = NULL;
    TRY(bp_tree_find(&w->tree, path, &node, err));
    TRY(bp_tree_attr(&w->tree, node, name, false, &attr, err));
    if (!attr || !attr->stamp)
        return error_set(err, TENLODE_ERR_NOT_FOUND, "no such attribute");
    TRY(writer_touch(w, node, err));
    unset_attr(attr);
    return TENLODE_OK;
}
