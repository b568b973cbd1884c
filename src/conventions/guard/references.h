/* The references that a tensor or an attribute holds, at any depth of its type. */
#ifndef TENLODE_CONVENTIONS_GUARD_REFERENCES_H
#define TENLODE_CONVENTIONS_GUARD_REFERENCES_H

#include <stdbool.h>

#include "tenlode/types.h"

TENLODE_NODISCARD tenlode_status holds_references(const tenlode_entry *entry, bool *answer,
                                                  tenlode_error *err);

typedef tenlode_status target_visitor(void *context, const tenlode_entry *holder,
                                      tenlode_node target, tenlode_error *err);

/* Visits what they lead to in the same file, in bounded memory. A damaged value holds none. */
TENLODE_NODISCARD tenlode_status visit_targets(const tenlode_entry *entry, target_visitor *visit,
                                               void *context, tenlode_error *err);

#endif
