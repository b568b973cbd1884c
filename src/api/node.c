#include "api/node.h"

#include "base/bytes.h"
#include "base/checked.h"
#include "base/error.h"

/*
 * A stem is a chain of pieces, so that the paths below one group share its bytes. A piece is the
 * key of a map entry, whose value is the size of the stem up to its end.
 */
typedef struct piece {
    const map_entry *before;
    char text[256];
} piece;

tenlode_node tenlode_root(tenlode_file *file)
{
    return file ? file->root : (tenlode_node){0};
}

void node_set_root(tenlode_file *file, uint64_t id)
{
    *(node *)&file->root = (node){.file = file, .id = id, .tail_size = 1, .tail = "/"};
}

/* Siblings share a stem: it ends where the last name starts, if that name fits the tail. */
static size_t stem_size(const char *text, size_t size, size_t room)
{
    for (size_t start = size; start > size - room; start--)
        if (text[start - 1] == '/' || text[start - 1] == 0)
            return start;
    return size;
}

/* NULL when memory runs out. */
static const map_entry *keep_stem(tenlode_file *file, const char *text, size_t size)
{
    piece key;
    map_entry *last = NULL;
    size_t done = 0;
    pthread_mutex_lock(&file->lock);
    do {
        const size_t part = (size_t)min_u64(size - done, sizeof key.text);
        key.before = last;
        memcpy(key.text, text + done, part);
        done += part;
        last = map_insert(&file->long_paths, &key, offsetof(piece, text) + part);
        if (last && !last->value.number)
            last->value.number = done;
    } while (last && done < size);
    pthread_mutex_unlock(&file->lock);
    return last;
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
        n->stem = keep_stem(file, text, start);
        if (!n->stem)
            return error_memory(err);
    }
    n->tail_size = (uint8_t)(size - start);
    memcpy(n->tail, text + start, size - start);
    n->tail[size - start] = 0;
    return TENLODE_OK;
}

/* Where the bytes of a node's text from `first` on go, `room` of them at most. */
typedef struct window {
    char *dst;
    size_t first;
    size_t room;
} window;

static void copy_part(window w, size_t start, const char *bytes, size_t size)
{
    const size_t from = (size_t)max_u64(start, w.first);
    if (from < start + size && from - w.first < w.room)
        memcpy(w.dst + (from - w.first), bytes + (from - start),
               (size_t)min_u64(start + size - from, w.room - (from - w.first)));
}

static size_t stored_stem_size(const node *n)
{
    return n->stem ? (size_t)n->stem->value.number : 0;
}

/* Writes the node's text, and gives the size of the path in it. */
static size_t spell(const node *n, window w)
{
    size_t start = stored_stem_size(n);
    size_t path_size = start + strlen(n->tail);
    copy_part(w, start, n->tail, n->tail_size);
    for (const map_entry *entry = n->stem; entry;) {
        const char *text = entry->key + offsetof(piece, text);
        const size_t size = entry->key_size - offsetof(piece, text);
        start -= size;
        copy_part(w, start, text, size);
        if (strlen(text) < size)
            path_size = start + strlen(text);
        memcpy(&entry, entry->key, offsetof(piece, text));
    }
    return path_size;
}

bool node_text(const node *n, buffer *text)
{
    text->size = 0;
    if (!n->stem)
        return buffer_append_text(text, n->tail, n->tail_size);
    char *dst = buffer_extend(text, stored_stem_size(n) + n->tail_size);
    if (!dst)
        return false;
    (void)spell(n, (window){dst, 0, text->size});
    dst[text->size] = 0;
    return true;
}

size_t tenlode_node_path(tenlode_node public, char *dst, size_t capacity)
{
    const size_t size = spell(node_of(&public), (window){dst, 0, capacity});
    if (capacity)
        dst[min_u64(size, capacity - 1)] = 0;
    return size;
}

size_t tenlode_node_attr(tenlode_node public, char *dst, size_t capacity)
{
    const node *n = node_of(&public);
    const size_t end = stored_stem_size(n) + n->tail_size;
    const size_t first = n->is_attr ? spell(n, (window){0}) + 1 : end;
    (void)spell(n, (window){dst, first, capacity});
    if (capacity)
        dst[min_u64(end - first, capacity - 1)] = 0;
    return end - first;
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
    copy_short(path->bytes + path->size, name, size);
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
