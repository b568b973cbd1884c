#include "api/node.h"

#include <stdio.h>

#include "base/error.h"

tenlode_node tenlode_root(tenlode_file *file)
{
    tenlode_node root = {.file = file};
    node *n = (node *)&root;
    n->id = file && file->store ? file->store->root_id : 0;
    n->tail[0] = '/';
    n->tail_size = 1;
    return root;
}

/* Siblings share a stem: it ends where the last name starts, if that name fits the tail. */
static size_t stem_size(const char *text, size_t size, size_t room)
{
    for (size_t start = size; start > size - room; start--)
        if (text[start - 1] == '/' || text[start - 1] == 0)
            return start;
    return size;
}

tenlode_status node_make(tenlode_node *out, tenlode_file *file, uint64_t id, const char *text,
                         size_t size, tenlode_error *err)
{
    node *n = (node *)out;
    n->file = file;
    n->id = id;
    n->stem = NULL;
    n->field = 0;
    n->is_attr = n->is_link = false;
    size_t start = 0;
    if (size >= sizeof n->tail) {
        start = stem_size(text, size, sizeof n->tail - 1);
        pthread_mutex_lock(&file->lock);
        n->stem = map_insert(&file->long_paths, text, start);
        pthread_mutex_unlock(&file->lock);
        if (!n->stem)
            return error_memory(err);
    }
    n->tail_size = (uint8_t)(size - start);
    memcpy(n->tail, text + start, size - start);
    n->tail[size - start] = 0;
    return TENLODE_OK;
}

bool node_text(const node *n, buffer *text)
{
    text->size = 0;
    return (!n->stem || buffer_append(text, n->stem->key, n->stem->key_size)) &&
           buffer_append_text(text, n->tail, n->tail_size);
}

size_t tenlode_node_path(tenlode_node public, char *dst, size_t capacity)
{
    const node *n = node_of(&public);
    const char *stem = n->stem ? n->stem->key : "";
    const bool ends_in_stem = n->stem && strlen(stem) < n->stem->key_size;
    return (size_t)snprintf(dst, capacity, "%s%s", stem, ends_in_stem ? "" : n->tail);
}

tenlode_status path_append(buffer *path, const char *name, size_t size, tenlode_error *err)
{
    if (size >= TENLODE_MAX_PATH - path->size)
        return error_set(err, TENLODE_ERR_LIMIT, "the path is longer than %" PRIu64 " bytes",
                         TENLODE_MAX_PATH);
    if (!buffer_reserve(path, size + 1))
        return error_memory(err);
    if (path->size != 1)
        path->bytes[path->size++] = '/';
    memcpy(path->bytes + path->size, name, size);
    path->size += size;
    path->bytes[path->size] = 0;
    return TENLODE_OK;
}

tenlode_status path_absolute(const node *at, const char *path, buffer *absolute, tenlode_error *err)
{
    absolute->size = 0;
    if (path && path[0] == '/' ? !buffer_append_text(absolute, "/", 1) : !node_text(at, absolute))
        return error_memory(err);
    if (at->is_attr)
        absolute->size = strlen((const char *)absolute->bytes);
    const char *name = NULL;
    for (size_t size; path && (size = path_next_name(&path, &name));)
        TRY(path_append(absolute, name, size, err));
    return TENLODE_OK;
}

void node_place_error(const node *at, const char *path, const char *attr, tenlode_error *err)
{
    if (!at->file)
        return;
    buffer own = {0};
    buffer place = {0};
    if (!attr && at->is_attr && node_text(at, &own))
        attr = strchr((const char *)own.bytes, 0) + 1;
    const bool is_known = path_absolute(at, path, &place, NULL) == TENLODE_OK &&
                          (!attr || buffer_printf(&place, ": attribute '%s'", attr));
    error_prefix_place(err, at->file->request.name, is_known ? (const char *)place.bytes : path);
    buffer_free(&own);
    buffer_free(&place);
}
