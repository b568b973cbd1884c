/* What all parts of one tenlode_copy() share: the target, the callbacks, and what is where. */
#ifndef TENLODE_API_COPY_COPIER_H
#define TENLODE_API_COPY_COPIER_H

#include "api/change.h"
#include "api/node.h"
#include "base/error.h"

typedef struct object_key {
    tenlode_file *file;
    uint64_t id; /* 0 in a store without links */
} object_key;

typedef struct copier {
    tenlode_file *target;
    tenlode_copy_options options;
    buffer source_base; /* the path of what is being copied */
    buffer target_base;
    tenlode_node source; /* the object or attribute that is being copied */
    buffer path;         /* of that object in the target */
    bool is_partial;     /* a value has been begun in the target, so it cannot be left out */
    uint64_t objects;
    uint64_t bytes;

    map copies; /* from object keys to paths in the target */
    arena paths;
    buffer unindexed; /* the copies that only a reference will ask for, in less memory */
    buffer last_unindexed;
} copier;

static inline const char *text_of(const buffer *text)
{
    return (const char *)text->bytes;
}

static inline bool file_is_hdf5(const tenlode_file *file)
{
    return file->request.options.format == TENLODE_FORMAT_HDF5;
}

/* Whether every path of the source's file is the same in the target. */
static inline bool copier_takes_all(const copier *c)
{
    return c->source_base.size == 1 && c->target_base.size == 1 &&
           !(c->options.exclude && c->options.exclude[0]) &&
           !(c->options.scope & TENLODE_COPY_SHALLOW);
}

/* Whether the names of other files mean the same in the source and the target. */
static inline bool copier_keeps_folder(const copier *c)
{
    const char *from = c->source.file->request.folder;
    const char *to = c->target->request.folder;
    return from && to && strcmp(from, to) == 0;
}

TENLODE_NODISCARD tenlode_status set_text(buffer *text, const char *bytes, tenlode_error *err);

/* Applies a change, at the copier's path unless it has one. An error names the target. */
TENLODE_NODISCARD tenlode_status copier_change(copier *c, change *what, tenlode_error *err);

TENLODE_NODISCARD tenlode_status copier_report_progress(const copier *c, tenlode_error *err);

/* Tells the caller about the current source. `status` is TENLODE_OK unless something is lost. */
PRINTF_LIKE(3) void copier_note(const copier *c, tenlode_status status, const char *format, ...);

/* Gives TENLODE_OK if `status` is that, or if the caller lets what is unsupported be left out. */
TENLODE_NODISCARD tenlode_status copier_offer_skip(const copier *c, tenlode_status status,
                                                   tenlode_error *err);

/* Notes that an object is now at `path`. One that is not `shared` is found only after indexing. */
TENLODE_NODISCARD tenlode_status copier_remember(copier *c, object_key key, const char *path,
                                                 bool is_shared, tenlode_error *err);
TENLODE_NODISCARD tenlode_status copier_index_all(copier *c, tenlode_error *err);

/* Where an object's copy is, or NULL. */
const char *copier_find(const copier *c, object_key key);

void copier_free(copier *c);

#endif
