#include "conventions/openpmd/draft.h"

#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

void pmd_draft_start(pmd_draft *draft, bool remember)
{
    if (!remember) {
        map_free(&draft->names);
        arena_reset(&draft->lasting);
    }
    arena_reset(&draft->values);
    draft->round++;
    draft->first = draft->last = NULL;
}

void pmd_draft_free(pmd_draft *draft)
{
    map_free(&draft->names);
    arena_free(&draft->lasting);
    arena_free(&draft->values);
    buffer_free(&draft->key);
}

/* ---- Objects ---- */

static pmd_object *find_part(const pmd_draft *draft, const char *path, size_t size)
{
    const map_entry *entry = map_find(&draft->names, path, size);
    pmd_object *object = entry ? entry->value.pointer : NULL;
    return object && object->round == draft->round ? object : NULL;
}

pmd_object *pmd_draft_find(const pmd_draft *draft, const char *path)
{
    return find_part(draft, path, strlen(path));
}

/* Brings the object at the first `size` bytes of `path` into this round. */
static pmd_object *add_part(pmd_draft *draft, const char *path, size_t size, pmd_object *parent)
{
    map_entry *entry = map_insert(&draft->names, path, size);

    if (entry && !entry->value.pointer)
        entry->value.pointer = arena_alloc(&draft->lasting, sizeof(pmd_object));
    if (!entry || !entry->value.pointer)
        return NULL;
    pmd_object *object = entry->value.pointer;
    if (object->round == draft->round)
        return object;
    const char *slash = strrchr(entry->key, '/');
    *object = (pmd_object){.path = entry->key,
                           .name = slash ? slash + 1 : entry->key,
                           .attrs = object->attrs,
                           .last_attr = object->last_attr,
                           .round = draft->round,
                           .role = pmd_role_of(draft->paths, entry->key),
                           .sibling = parent ? parent->children : NULL,
                           .unit_si = 1};
    if (parent)
        parent->children = object;
    *(draft->last ? &draft->last->next : &draft->first) = object;
    draft->last = object;
    return object;
}

/* Whether an object may be made at `path`, given those above it. */
static tenlode_status check_way(pmd_draft *draft, const char *path, tenlode_error *err)
{
    for (size_t start = 0; path[start];) {
        const size_t size = strcspn(path + start, "/");
        const pmd_object *known = find_part(draft, path, start + size);
        const bool is_last = !path[start + size];
        if (known && !is_last && known->form != PMD_GROUP)
            return error_set(err, TENLODE_ERR_TYPE, "%s has values, so nothing can lie below it",
                             known->path);
        if (!known && !draft->is_lenient) {
            draft->key.size = 0;
            if (!buffer_append_text(&draft->key, path, start + size))
                return error_memory(err);
            const pmd_role role = pmd_role_of(draft->paths, (const char *)draft->key.bytes);
            if ((role & PMD_DATA) && strspn(path + start, WORD_CHARACTERS) != size)
                return error_set(err, TENLODE_ERR_ARGUMENT,
                                 "records and components are named with letters, digits and _");
            if ((role & PMD_COMPONENTS) && !is_last)
                return error_set(err, TENLODE_ERR_ARGUMENT, "nothing can lie below a component");
        } else if (known && (known->role & PMD_COMPONENTS) && !is_last && !draft->is_lenient) {
            return error_set(err, TENLODE_ERR_ARGUMENT, "nothing can lie below a component");
        }
        start += size + !is_last;
    }
    return TENLODE_OK;
}

tenlode_status pmd_draft_object(pmd_draft *draft, const char *path, pmd_object **out,
                                tenlode_error *err)
{
    pmd_object *object = pmd_draft_find(draft, path);

    if (!object && *path == '/') {
        object = add_part(draft, path, 1, NULL);
    } else if (!object) {
        TRY(check_way(draft, path, err));
        object = add_part(draft, path, 0, NULL);
        for (size_t end = 0; object && path[end];) {
            end += 1 + strcspn(path + end + 1, "/");
            object = add_part(draft, path, end, object);
        }
    }
    *out = object;
    return object ? TENLODE_OK : error_memory(err);
}

tenlode_status pmd_draft_admit(pmd_draft *draft, const char *path, pmd_form form,
                               const tenlode_tensor *tensor, tenlode_error *err)
{
    const pmd_object *object = pmd_draft_find(draft, path);
    const pmd_role role = pmd_role_of(draft->paths, path);

    TRY(check_way(draft, path, err));
    if (!(role & (PMD_DATA | PMD_OTHER)) && !(draft->is_lenient && !object))
        return error_set(err, TENLODE_ERR_ARGUMENT, "values belong in a record or a component");
    if (object && object->children)
        return error_set(err, TENLODE_ERR_TYPE, "it has components, so it cannot hold values");
    if (object && object->form != PMD_GROUP && object->form != form)
        return error_set(err, TENLODE_ERR_EXISTS, "it was written as %s already",
                         form == PMD_TENSOR ? "a constant" : "a tensor");
    if (draft->is_lenient || (role == PMD_OTHER && form == PMD_TENSOR))
        return TENLODE_OK;
    if (role == PMD_OTHER)
        return error_set(err, TENLODE_ERR_ARGUMENT, "only a record or a component can be constant");
    if (!dtype_is_number(tensor->dtype))
        return error_set(err, TENLODE_ERR_TYPE, "a component holds numbers");
    if (tensor->rank == 0)
        return error_set(err, TENLODE_ERR_SHAPE, "a component has at least one axis");
    return TENLODE_OK;
}

tenlode_status pmd_draft_put(pmd_draft *draft, const char *path, pmd_form form,
                             const tenlode_tensor *tensor, tenlode_error *err)
{
    const uint64_t rank = tensor->rank;
    pmd_object *object = NULL;
    const uint64_t *shape =
        rank ? arena_copy(&draft->values, tensor->shape, rank * sizeof *shape) : NULL;

    if (rank && !shape)
        return error_memory(err);
    TRY(pmd_draft_object(draft, path, &object, err));
    if (form == PMD_CONSTANT) {
        TRY(pmd_draft_set(draft, object, "value",
                          &(tenlode_tensor){tensor->dtype, 0, NULL, tensor->data}, err));
        TRY(pmd_draft_set(draft, object, "shape", &(tenlode_tensor){TENLODE_U64, 1, &rank, shape},
                          err));
    }
    object->form = form;
    object->dtype = tensor->dtype;
    object->rank = tensor->rank;
    object->shape = shape;
    return TENLODE_OK;
}

/* ---- Attributes ---- */

/* The key is a NUL, which no path has, then the object's address and the name. */
static pmd_attr *attr_slot(pmd_draft *draft, pmd_object *object, const char *name)
{
    const uintptr_t owner = (uintptr_t)object;
    const size_t before = 1 + sizeof owner;
    const size_t size = strlen(name);
    uint8_t *key = buffer_reuse(&draft->key, before + size);

    if (!key)
        return NULL;
    key[0] = 0;
    memcpy(key + 1, &owner, sizeof owner);
    memcpy(key + before, name, size);
    map_entry *entry = map_insert(&draft->names, key, before + size);
    if (!entry || entry->value.pointer)
        return entry ? entry->value.pointer : NULL;
    pmd_attr *attr = arena_alloc(&draft->lasting, sizeof *attr);
    if (!attr)
        return NULL;
    attr->name = entry->key + before;
    *(object->last_attr ? &object->last_attr->next : &object->attrs) = attr;
    object->last_attr = attr;
    entry->value.pointer = attr;
    return attr;
}

/* Copies `count` elements as `dtype`, which is the value's own unless both are numbers. */
static tenlode_status copy_value(pmd_draft *draft, const tenlode_tensor *value, uint64_t count,
                                 tenlode_dtype dtype, tenlode_tensor *copy, tenlode_error *err)
{
    const uint64_t shape_size = (value->rank + (value->rank & 1)) * sizeof(uint64_t);
    uint64_t size = 0;

    if (!checked_mul(count, tenlode_dtype_size(dtype), &size) || size > TENLODE_MAX_TEXTS)
        return error_set(err, TENLODE_ERR_LIMIT, "%" PRIu64 " elements are too many", count);
    if (size && !value->data)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the value's data is NULL");
    uint8_t *room = arena_alloc(&draft->values, shape_size + size + 1);
    if (!room)
        return error_memory(err);
    if (value->rank)
        memcpy(room, value->shape, value->rank * sizeof(uint64_t));
    *copy = (tenlode_tensor){dtype, value->rank, (const uint64_t *)room, room + shape_size};
    if (dtype != value->dtype)
        return tenlode_cast(value->dtype, value->data, dtype, room + shape_size, count,
                            TENLODE_CAST_DEFAULT, err);
    if (size)
        memcpy(room + shape_size, value->data, size);
    tenlode_text *texts = (tenlode_text *)(room + shape_size);
    for (uint64_t i = 0; dtype == TENLODE_STRING && i < count; i++) {
        if (texts[i].size > TENLODE_MAX_STRING || (!texts[i].bytes && texts[i].size))
            return error_set(err, TENLODE_ERR_ARGUMENT, "string %" PRIu64 " is NULL or too long",
                             i);
        texts[i].bytes =
            arena_text(&draft->values, texts[i].size ? texts[i].bytes : "", texts[i].size);
        if (!texts[i].bytes)
            return error_memory(err);
    }
    return TENLODE_OK;
}

/* `earlier` is the dtype that the attribute has in the file, which a step cannot change. */
static tenlode_status conform(pmd_draft *draft, const pmd_rule *rule, const tenlode_tensor *value,
                              uint64_t count, tenlode_dtype earlier, tenlode_tensor *copy,
                              tenlode_error *err)
{
    const bool is_text = rule->dtype == TENLODE_STRING;
    const bool is_real = dtype_is_integer(value->dtype) || dtype_is_float(value->dtype);
    const bool is_wide_float = value->dtype >= TENLODE_F32 && value->dtype <= TENLODE_LONG_DOUBLE;
    const tenlode_dtype any_float = earlier ? earlier : is_wide_float ? value->dtype : TENLODE_F64;
    const tenlode_tensor shaped = {value->dtype, rule->is_vector, &count, value->data};

    if (is_text ? value->dtype != TENLODE_STRING : !is_real)
        return error_set(err, TENLODE_ERR_TYPE, "the standard asks for %s, not %s",
                         is_text ? "text" : "real numbers", tenlode_dtype_name(value->dtype));
    if (rule->is_vector ? value->rank > 1 : count != 1)
        return error_set(err, TENLODE_ERR_SHAPE, "the standard asks for %s",
                         rule->is_vector ? "a vector" : "one value");
    /* A float that is wider than the earlier ones is not rounded to fit them. */
    const bool would_round = !rule->dtype && is_wide_float && any_float < value->dtype;
    TRY(copy_value(draft, &shaped, count, rule->dtype ? rule->dtype : any_float, copy, err));
    if (would_round && tenlode_cast(value->dtype, value->data, any_float, (void *)copy->data, count,
                                    TENLODE_CAST_EXACT, NULL) != TENLODE_OK)
        TRY(copy_value(draft, &shaped, count, value->dtype, copy, err));
    return draft->is_lenient ? TENLODE_OK : pmd_rule_check(rule, copy, err);
}

static bool is_same(const tenlode_tensor *a, const tenlode_tensor *b, uint64_t count)
{
    if (a->dtype != b->dtype || a->rank != b->rank ||
        (a->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) != 0))
        return false;
    if (a->dtype != TENLODE_STRING)
        return !count || memcmp(a->data, b->data, count * tenlode_dtype_size(a->dtype)) == 0;
    const tenlode_text *left = a->data;
    const tenlode_text *right = b->data;
    for (uint64_t i = 0; i < count; i++)
        if (left[i].size != right[i].size ||
            (left[i].size &&
             (!right[i].bytes || memcmp(left[i].bytes, right[i].bytes, left[i].size) != 0)))
            return false;
    return true;
}

static tenlode_status set_attr(pmd_draft *draft, pmd_object *object, const char *name,
                               const tenlode_tensor *value, tenlode_error *err)
{
    /* Version 2, which only a copy brings, has a gridUnitSI for each axis. */
    const bool is_as_given = draft->is_version_2 && value->rank && strcmp(name, "gridUnitSI") == 0;
    const pmd_rule *rule = is_as_given ? NULL : pmd_rule_for(object->role, name);
    pmd_attr *attr = attr_slot(draft, object, name);
    tenlode_tensor copy;
    uint64_t count = 0;

    if (!attr)
        return error_memory(err);
    if (!checked_count(value->rank, value->shape, &count))
        return error_set(err, TENLODE_ERR_LIMIT, "it has too many elements");
    if (attr->round == draft->round && is_same(&attr->value, value, count))
        return TENLODE_OK;
    tenlode_status status =
        rule ? conform(draft, rule, value, count, attr->stored_dtype, &copy, err) : TENLODE_OK;
    if (!rule || (status != TENLODE_OK && status != TENLODE_ERR_MEMORY && draft->is_lenient))
        status = copy_value(draft, value, count, value->dtype, &copy, err);
    TRY(status);
    if (attr->stored_dtype && attr->stored_dtype != copy.dtype)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "it is %s, but %s in an earlier step, and ADIOS2 cannot change a type",
                         tenlode_dtype_name(copy.dtype), tenlode_dtype_name(attr->stored_dtype));
    attr->value = copy;
    attr->round = draft->round;
    attr->is_changed = true;
    return TENLODE_OK;
}

tenlode_status pmd_draft_set(pmd_draft *draft, pmd_object *object, const char *name,
                             const tenlode_tensor *value, tenlode_error *err)
{
    const tenlode_status status = set_attr(draft, object, name, value, err);
    return error_wrap(err, status, "attribute %s", name);
}

tenlode_status pmd_draft_set_text(pmd_draft *draft, pmd_object *object, const char *name,
                                  const char *text, tenlode_error *err)
{
    const tenlode_text item = {text, strlen(text)};
    return pmd_draft_set(draft, object, name, &(tenlode_tensor){TENLODE_STRING, 0, NULL, &item},
                         err);
}

const tenlode_tensor *pmd_draft_get(const pmd_draft *draft, const pmd_object *object,
                                    const char *name)
{
    for (const pmd_attr *attr = object->attrs; attr; attr = attr->next)
        if (attr->round == draft->round && *attr->name == *name && strcmp(attr->name, name) == 0)
            return &attr->value;
    return NULL;
}
