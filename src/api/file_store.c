#include "api/file_store.h"

#include <stdlib.h>

#include "api/node.h"
#include "base/error.h"

void views_set_store(tenlode_file *file, store *s)
{
    for (uint32_t i = 1; i < PARALLEL_MAX_THREADS && file->views[i]; i++) {
        view *v = atomic_exchange(&file->views[i], NULL);
        v->store->ops->close(v->store);
        buffer_free(&v->path);
        free(v);
    }
    if (file->store)
        file->store->ops->close(file->store);
    file->store = file->first_view.store = s;
    if (s && s->root_id != node_of(&file->root)->id)
        node_set_root(file, s->root_id);
    file->views[0] = &file->first_view;
    file->has_clones = s && s->ops->clone && file->mode == TENLODE_READ;
}

void file_break(tenlode_file *file, const tenlode_error *why)
{
    if (file->is_broken)
        return;
    file->is_broken = true;
    error_format(&file->breakage, why->status,
                 "nothing since the last commit can be kept, because a write failed: %s",
                 why->message + why->cause);
}

void file_close_store(tenlode_file *file)
{
    if (file->fallback)
        file->fallback->ops->close(file->fallback);
    file->fallback = NULL;
    views_set_store(file, NULL);
}
