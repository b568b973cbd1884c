/*
 * A view is a temporary folder that ADIOS2 reads in place of one that it would read wrongly. It has
 * a corrected index of the complete steps, and links to the rest.
 */
#ifndef TENLODE_STORES_ADIOS2_FOLDER_VIEW_H
#define TENLODE_STORES_ADIOS2_FOLDER_VIEW_H

#include "stores/adios2/folder/folder.h"

typedef struct folder_view {
    char *name; /* NULL: there is none */
    int fd;
} folder_view;

static inline bool folder_needs_view(const folder_state *state)
{
    return state->damage[0] || state->has_uneven_index;
}

/* The links hold only while `folder` is open. Follow it with folder_view_remove(), come what may.
 */
TENLODE_NODISCARD tenlode_status folder_view_make(folder_view *view, int folder,
                                                  const folder_state *state, tenlode_error *err);
void folder_view_remove(folder_view *view);

#endif
