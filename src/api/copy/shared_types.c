#include "api/copy/shared_types.h"

static bool is_being_copied(const copier *c, const char *path)
{
    const size_t base = c->source_base.size;
    return base == 1 || (strncmp(path, text_of(&c->source_base), base) == 0 && path[base] == '/');
}

/* Within one file, a type that is not copied is shared with the original. */
static tenlode_status find_original(const copier *c, uint64_t id, buffer *path, tenlode_error *err)
{
    tenlode_node type;
    if (c->source.file != c->target || tenlode_find_id(c->target, id, &type, NULL) != TENLODE_OK)
        return TENLODE_OK;
    if (!node_text(node_of(&type), path))
        return error_memory(err);
    if (is_being_copied(c, text_of(path)))
        path->size = 0;
    return TENLODE_OK;
}

static tenlode_status make_spare(shared_types *s, object_key key, const tenlode_type *type,
                                 buffer *path, tenlode_error *err)
{
    tenlode_status status = TENLODE_ERR_EXISTS;
    while (status == TENLODE_ERR_EXISTS) {
        path->size = 0;
        if (!buffer_printf(path, "%s/.type-%" PRIu64, s->spare_group[1] ? s->spare_group : "",
                           s->names_tried++))
            return error_memory(err);
        status = file_check_free(s->copier->target, text_of(path), err);
    }
    TRY(status);
    TRY(copier_change(
        s->copier, &(change){.kind = CHANGE_MAKE_TYPE, .path = text_of(path), .type = type}, err));
    map_entry *known = map_insert(&s->is_spare, &key, sizeof key);
    if (!known || !buffer_append(&s->spares, &key, sizeof key))
        return error_memory(err);
    known->value.number = true;
    return TENLODE_OK;
}

tenlode_status shared_types_find(shared_types *s, uint64_t id, const tenlode_type *type,
                                 const char **path, tenlode_error *err)
{
    copier *c = s->copier;
    const object_key key = {c->source.file, id};
    if ((*path = copier_find(c, key)))
        return TENLODE_OK;
    buffer name = {0};
    tenlode_status status = find_original(c, id, &name, err);
    if (status == TENLODE_OK && name.size == 0)
        status = make_spare(s, key, type, &name, err);
    if (status == TENLODE_OK)
        status = copier_remember(c, key, text_of(&name), true, err);
    buffer_free(&name);
    *path = copier_find(c, key);
    return status;
}

static bool take_spare(shared_types *s, object_key key)
{
    map_entry *known = s->is_spare.count ? map_find(&s->is_spare, &key, sizeof key) : NULL;
    if (!known || !known->value.number)
        return false;
    known->value.number = false;
    return true;
}

tenlode_status shared_types_name(shared_types *s, object_key key, bool *has_moved,
                                 tenlode_error *err)
{
    copier *c = s->copier;
    if (!(*has_moved = take_spare(s, key)))
        return TENLODE_OK;
    TRY(file_check_free(c->target, text_of(&c->path), err));
    change move = {.kind = CHANGE_MOVE, .path = copier_find(c, key), .text = text_of(&c->path)};
    return copier_change(c, &move, err);
}

tenlode_status shared_types_finish(shared_types *s, tenlode_error *err)
{
    const object_key *keys = (const object_key *)s->spares.bytes;
    for (size_t i = 0; i < s->spares.size / sizeof *keys; i++) {
        change removal = {.kind = CHANGE_REMOVE, .path = copier_find(s->copier, keys[i])};
        if (take_spare(s, keys[i]))
            TRY(copier_change(s->copier, &removal, err));
    }
    return TENLODE_OK;
}

void shared_types_free(shared_types *s)
{
    buffer_free(&s->spares);
    map_free(&s->is_spare);
}
