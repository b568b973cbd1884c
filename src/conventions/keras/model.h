/* What the readers of Keras's layouts fill in. */
#ifndef TENLODE_CONVENTIONS_KERAS_MODEL_H
#define TENLODE_CONVENTIONS_KERAS_MODEL_H

#include <stdbool.h>

#include "base/buffer.h"
#include "base/json_reader.h"
#include "base/map.h"
#include "tenlode/keras.h"

struct tenlode_keras {
    const char *name;
    tenlode_keras_info info;
    buffer files;   /* tenlode_file *: one, or the shards */
    buffer weights; /* tenlode_keras_weight *: the model's own */
    buffer state;   /* likewise, of optimizers and metrics */
    map keys;       /* to their weights */
    map repeats;    /* from a key that was wanted more than once, to how often */
    arena memory;
    buffer scratch;
};

static inline size_t keras_file_count(const tenlode_keras *model)
{
    return model->files.size / sizeof(tenlode_file *);
}

static inline tenlode_file *keras_file(const tenlode_keras *model, size_t index)
{
    return ((tenlode_file **)model->files.bytes)[index];
}

/* How a weight is listed. */
typedef struct keras_listing {
    const char *layer;
    const char *name;
    const char *variable; /* or NULL */
    bool is_state;
    bool is_guess;
} keras_listing;

/* Adds the next weight. It copies the strings. */
TENLODE_NODISCARD tenlode_status keras_add_weight(tenlode_keras *model,
                                                  const keras_listing *listing, tenlode_node node,
                                                  tenlode_error *err);

/* A copy of an attribute's text that lasts as long as the model; *out stays if there is none. */
TENLODE_NODISCARD tenlode_status keras_attr_text(tenlode_keras *model, tenlode_node at,
                                                 const char *path, const char *name,
                                                 const char **out, tenlode_error *err);

/* Reads the layouts with name lists, and that of Keras 0. *is_legacy is false if it has neither. */
TENLODE_NODISCARD tenlode_status keras_read_legacy(tenlode_keras *model, bool *is_legacy,
                                                   tenlode_error *err);

/* Reads the layout with `vars` groups from all files. `config` may be NULL. */
TENLODE_NODISCARD tenlode_status keras_read_vars(tenlode_keras *model, const json_t *config,
                                                 tenlode_error *err);

#endif
