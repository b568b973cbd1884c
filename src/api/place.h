/* From a node and a path to an object, following links. */
#ifndef TENLODE_API_PLACE_H
#define TENLODE_API_PLACE_H

#include "api/node.h"

/* An object or attribute, and the view in which its path lasts. */
typedef struct place {
    tenlode_file *file; /* not the node's, after an external link */
    view *view;
    store_ref ref;
    const char *attr;
    uint32_t field;
} place;

/* On success, call place_leave(). Errors give the cause alone. */
TENLODE_NODISCARD tenlode_status place_enter(place *p, const node *at, const char *path,
                                             tenlode_error *err);

static inline void place_leave(place *p)
{
    view_return(p->file, p->view);
}

typedef tenlode_status link_visitor(const place *group, const store_link *link, void *context,
                                    tenlode_error *err);

/* Visits the last link of a path, which is not followed. The root counts as a hard one. */
TENLODE_NODISCARD tenlode_status place_visit_link(const node *at, const char *path,
                                                  link_visitor *visit, void *context,
                                                  tenlode_error *err);

/* A node for the place. */
TENLODE_NODISCARD tenlode_status place_node(const place *p, tenlode_node *out, tenlode_error *err);

#endif
