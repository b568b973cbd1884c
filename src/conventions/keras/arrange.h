/*
 * Works out the order of model.weights: a layer's own variables, then the layers within it in the
 * order in which it made them. The file records that order only in the config's lists.
 */
#ifndef TENLODE_CONVENTIONS_KERAS_ARRANGE_H
#define TENLODE_CONVENTIONS_KERAS_ARRANGE_H

#include "conventions/keras/items.h"

/* Fills in the second half of every item. `config` may be NULL. */
TENLODE_NODISCARD tenlode_status keras_arrange(item_tree *t, const json_t *config,
                                               tenlode_error *err);

#endif
