#include "api/copy/links.h"

#include "api/place.h"

typedef struct doubtful_link {
    tenlode_node source;
    const char *path;
} doubtful_link;

static tenlode_status make_link(copier *c, const store_link *link, tenlode_error *err)
{
    return copier_change(c, &(change){.kind = CHANGE_MAKE_LINK, .link = link}, err);
}

tenlode_status links_make_hard(copier *c, const char *target, tenlode_error *err)
{
    return make_link(c, &(store_link){.kind = TENLODE_LINK_HARD, .target = text_from(target)}, err);
}

typedef struct custom_link {
    store_link link;
    arena *memory;
} custom_link;

static tenlode_status keep_custom_link(const place *group, const store_link *link, void *context,
                                       tenlode_error *err)
{
    (void)group;
    custom_link *kept = context;
    kept->link.custom_class = link->custom_class;
    kept->link.target.size = link->target.size;
    kept->link.target.bytes =
        arena_text(kept->memory, link->target.bytes, (size_t)link->target.size);
    return kept->link.target.bytes ? TENLODE_OK : error_memory(err);
}

tenlode_status links_copy(copier *c, const tenlode_entry *entry, arena *memory, buffer *doubtful,
                          tenlode_error *err)
{
    custom_link kept = {{.kind = entry->link,
                         .target = text_from(entry->target),
                         .target_file = text_from(entry->target_file)},
                        memory};
    const tenlode_node root = tenlode_root(entry->node.file);
    if (entry->link == TENLODE_LINK_CUSTOM)
        TRY(place_visit_link(node_of(&root), entry->path, keep_custom_link, &kept, err));
    TRY(make_link(c, &kept.link, err));

    const bool is_doubtful = entry->link == TENLODE_LINK_SOFT
                                 ? !copier_takes_all(c)
                                 : entry->link == TENLODE_LINK_EXTERNAL && !copier_keeps_folder(c);
    if (!is_doubtful || !c->options.note)
        return TENLODE_OK;
    const doubtful_link link = {entry->node,
                                arena_text(&c->paths, text_of(&c->path), c->path.size)};
    return link.path && buffer_append(doubtful, &link, sizeof link) ? TENLODE_OK
                                                                    : error_memory(err);
}

void links_note_broken(copier *c, const buffer *doubtful)
{
    const doubtful_link *all = (const doubtful_link *)doubtful->bytes;
    for (size_t i = 0; i < doubtful->size / sizeof *all; i++) {
        tenlode_node found;
        c->source = all[i].source;
        if (tenlode_find(tenlode_root(c->target), all[i].path, &found, NULL) ==
                TENLODE_ERR_NOT_FOUND &&
            tenlode_find(c->source, NULL, &found, NULL) == TENLODE_OK)
            copier_note(c, TENLODE_OK, "in the copy, this link leads nowhere");
    }
}
