/* What Keras's own layers save, and the order in which model.weights lists that. */
#ifndef TENLODE_CONVENTIONS_KERAS_BUILTINS_H
#define TENLODE_CONVENTIONS_KERAS_BUILTINS_H

#include "conventions/keras/items.h"

typedef struct builtin builtin;

/* The class that is called so in snake case, or NULL. */
const builtin *builtin_named(const char *name, size_t size);

/*
 * The place of an attribute among those of a built-in layer, or UNPLACED. *implied becomes the
 * class that it usually has, or NULL.
 */
uint32_t builtin_attribute(const char *key, const builtin **implied);

/* Names and places the tensors of the layer's `vars`, if they are what its class saves. */
void builtin_name_variables(const item *layer);

#endif
