#include "api/copy/copier.h"

#include <stdarg.h>
#include <stdio.h>

tenlode_status set_text(buffer *text, const char *bytes, tenlode_error *err)
{
    text->size = 0;
    return buffer_append_text(text, bytes, strlen(bytes)) ? TENLODE_OK : error_memory(err);
}

tenlode_status copier_change(copier *c, change *what, tenlode_error *err)
{
    if (!what->path)
        what->path = text_of(&c->path);
    const tenlode_status status = file_change(c->target, what, err);
    if (status != TENLODE_OK) {
        const tenlode_node root = tenlode_root(c->target);
        node_place_error(node_of(&root), what->path, what->attr, err);
    }
    return status;
}

tenlode_status copier_report_progress(const copier *c, tenlode_error *err)
{
    if (c->options.progress && c->options.progress(c->options.context, c->objects, c->bytes))
        return error_set(err, TENLODE_ERR_CANCELLED, "the copy was cancelled");
    return TENLODE_OK;
}

void copier_note(const copier *c, tenlode_status status, const char *format, ...)
{
    if (!c->options.note)
        return;
    tenlode_error note = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note.message, sizeof note.message, format, arguments);
    va_end(arguments);
    node_place_error(node_of(&c->source), NULL, NULL, &note);
    c->options.note(c->options.context, &note);
}

tenlode_status copier_offer_skip(const copier *c, tenlode_status status, tenlode_error *err)
{
    if (status == TENLODE_OK)
        return TENLODE_OK;
    node_place_error(node_of(&c->source), NULL, NULL, err);
    const bool is_skipped = status == TENLODE_ERR_UNSUPPORTED && !c->is_partial &&
                            c->options.skip && c->options.skip(c->options.context, err);
    return is_skipped ? TENLODE_OK : status;
}

/* In `unindexed`, before the bytes by which a path differs from the one before it. */
typedef struct unindexed_copy {
    object_key key;
    uint32_t kept;
    uint32_t added;
} unindexed_copy;

tenlode_status copier_remember(copier *c, object_key key, const char *path, bool is_shared,
                               tenlode_error *err)
{
    if (!key.id || !(c->target->store->capabilities & TENLODE_HAS_LINKS))
        return TENLODE_OK;
    if (is_shared) {
        map_entry *known = map_insert(&c->copies, &key, sizeof key);
        return known && (known->value.pointer = arena_text(&c->paths, path, strlen(path)))
                   ? TENLODE_OK
                   : error_memory(err);
    }
    buffer *last = &c->last_unindexed;
    unindexed_copy head = {key, 0, 0};
    while (head.kept < last->size && text_of(last)[head.kept] == path[head.kept])
        head.kept++;
    head.added = (uint32_t)strlen(path + head.kept);
    last->size = head.kept;
    return buffer_append_text(last, path + head.kept, head.added) &&
                   buffer_append(&c->unindexed, &head, sizeof head) &&
                   buffer_append(&c->unindexed, path + head.kept, head.added)
               ? TENLODE_OK
               : error_memory(err);
}

tenlode_status copier_index_all(copier *c, tenlode_error *err)
{
    buffer *path = &c->last_unindexed;
    for (size_t at = 0; at < c->unindexed.size;) {
        unindexed_copy head;
        memcpy(&head, c->unindexed.bytes + at, sizeof head);
        at += sizeof head;
        path->size = head.kept;
        if (!buffer_append_text(path, text_of(&c->unindexed) + at, head.added))
            return error_memory(err);
        at += head.added;
        TRY(copier_remember(c, head.key, text_of(path), true, err));
    }
    buffer_free(&c->unindexed);
    path->size = 0;
    return TENLODE_OK;
}

const char *copier_find(const copier *c, object_key key)
{
    const map_entry *known = c->copies.count ? map_find(&c->copies, &key, sizeof key) : NULL;
    return known ? known->value.pointer : NULL;
}

void copier_free(copier *c)
{
    map_free(&c->copies);
    arena_free(&c->paths);
    buffer_free(&c->source_base);
    buffer_free(&c->target_base);
    buffer_free(&c->path);
    buffer_free(&c->unindexed);
    buffer_free(&c->last_unindexed);
}
