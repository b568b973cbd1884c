/* Finds out which kind of Keras file it is, and opens its parts. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/host.h"
#include "base/io.h"
#include "conventions/keras/model.h"
#include "conventions/layout.h"
#include "tenlode/archive.h"

#define WEIGHTS "model.weights.h5"
#define PICKLED_WEIGHTS "model.weights.npz"

/* What is needed only while a model is being opened. */
typedef struct opener {
    tenlode_keras *model;
    const tenlode_open_options *options;
    char *folder; /* the real path of an unpacked .keras, or of where shards lie */
    buffer text;
    json_t *json;
    map shards;
} opener;

/* Python writes NaN and Infinity, which JSON lacks. No number matters here, so they become 0. */
static void blank_non_finite(char *text)
{
    for (bool is_in_string = false; *text; text++) {
        if (is_in_string && *text == '\\' && text[1]) {
            text++;
        } else if (*text == '"') {
            is_in_string = !is_in_string;
        } else if (!is_in_string && strncmp(text, "NaN", 3) == 0) {
            memcpy(text, "0.0", 3);
        } else if (!is_in_string && strncmp(text, "Infinity", 8) == 0) {
            memcpy(text, "0.000000", 8);
        }
    }
}

/* Replaces o->json with what o->text says, and spoils that. */
static tenlode_status parse_json(opener *o, const char *member, tenlode_error *err)
{
    json_error_t why;

    TRY(error_place(err, json_reader_load(err), o->model->name, member));
    blank_non_finite((char *)o->text.bytes);
    json_decref(o->json);
    o->json = json_loadb((const char *)o->text.bytes, o->text.size,
                         JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &why);
    if (o->json)
        return TENLODE_OK;
    if (json_error_code(&why) == json_error_out_of_memory)
        return error_memory(err);
    error_format(err, TENLODE_ERR_CORRUPT, "not JSON: line %d: %s", why.line, why.text);
    error_prefix_place(err, o->model->name, member);
    return TENLODE_ERR_CORRUPT;
}

static tenlode_status keep_file(tenlode_keras *model, tenlode_file *file, tenlode_error *err)
{
    if (buffer_append(&model->files, &file, sizeof(tenlode_file *)))
        return TENLODE_OK;
    tenlode_discard(file);
    return error_memory(err);
}

static tenlode_status find_in_folder(const opener *o, const char *member, char **path,
                                     tenlode_error *err)
{
    const bool allow_outside = o->options && o->options->flags & TENLODE_OPEN_ALLOW_OUTSIDE;
    const tenlode_status status = io_confine(o->folder, member, allow_outside, path, err);
    return error_place(err, status, o->model->name, member);
}

static tenlode_status open_member(opener *o, const char *member, tenlode_error *err)
{
    tenlode_file *file = NULL;
    char *path = NULL;

    if (o->folder)
        TRY(find_in_folder(o, member, &path, err));
    const tenlode_status status =
        path ? tenlode_open(path, TENLODE_READ, o->options, &file, err)
             : tenlode_archive_open(o->model->name, member, o->options, &file, err);
    free(path);
    TRY(status);
    return keep_file(o->model, file, err);
}

/* Replaces o->text. */
static tenlode_status read_member(opener *o, const char *member, tenlode_error *err)
{
    char *own = NULL;
    uint64_t size = 0;
    tenlode_status status;

    if (o->folder) {
        TRY(find_in_folder(o, member, &own, err));
        status = io_load(own, TENLODE_MAX_KERAS_JSON, &o->text, err);
    } else {
        TRY(tenlode_archive_read(o->model->name, member, TENLODE_MAX_KERAS_JSON, &own, &size, err));
        o->text.size = 0;
        status = buffer_append_text(&o->text, own, (size_t)size) ? TENLODE_OK : error_memory(err);
    }
    free(own);
    return error_place(err, status, o->model->name, member);
}

static tenlode_status read_version(opener *o, tenlode_error *err)
{
    const tenlode_status status = read_member(o, "metadata.json", err);

    if (status != TENLODE_OK)
        return status == TENLODE_ERR_NOT_FOUND ? TENLODE_OK : status;
    TRY(parse_json(o, "metadata.json", err));
    const char *version = json_string_value(json_object_get(o->json, "keras_version"));
    if (version)
        o->model->info.version = arena_text(&o->model->memory, version, strlen(version));
    return version && !o->model->info.version ? error_memory(err) : TENLODE_OK;
}

static tenlode_status explain_no_weights(const opener *o, tenlode_error *err)
{
    const char *name = o->model->name;
    char *bytes = NULL;
    uint64_t size = 0;

    const tenlode_status status =
        tenlode_archive_read(name, PICKLED_WEIGHTS, 0, &bytes, &size, NULL);
    tenlode_free(bytes);
    if (status != TENLODE_ERR_LIMIT)
        return layout_error_name(err, name, LAYOUT_KERAS, "it has no " WEIGHTS);
    error_format(err, TENLODE_ERR_UNSUPPORTED,
                 "the weights are pickled Python objects: save with weights_format=\"h5\"");
    error_prefix_place(err, name, PICKLED_WEIGHTS);
    return TENLODE_ERR_UNSUPPORTED;
}

static tenlode_status open_archive(opener *o, tenlode_error *err)
{
    tenlode_keras *model = o->model;

    model->info.format = TENLODE_KERAS_ARCHIVE;
    const tenlode_status status = open_member(o, WEIGHTS, err);
    if (status != TENLODE_OK)
        return status == TENLODE_ERR_NOT_FOUND ? explain_no_weights(o, err) : status;
    TRY(read_version(o, err));
    TRY(read_member(o, "config.json", err));
    model->info.config = arena_text(&model->memory, (const char *)o->text.bytes, o->text.size);
    if (!model->info.config)
        return error_memory(err);
    TRY(parse_json(o, "config.json", err));
    return keras_read_vars(model, o->json, err);
}

static tenlode_status open_shard(opener *o, const json_t *name, tenlode_error *err)
{
    if (!json_is_string(name))
        return layout_error_name(err, o->model->name, LAYOUT_KERAS,
                                 "its weight_map holds something other than names of files");
    map_entry *shard = map_insert(&o->shards, json_string_value(name), json_string_length(name));
    if (!shard)
        return error_memory(err);
    return shard->value.number++ ? TENLODE_OK : open_member(o, shard->key, err);
}

static tenlode_status open_shards(opener *o, tenlode_error *err)
{
    tenlode_keras *model = o->model;

    const tenlode_status status = io_load(model->name, TENLODE_MAX_KERAS_JSON, &o->text, err);
    TRY(error_place(err, status, model->name, NULL));
    TRY(parse_json(o, NULL, err));
    json_t *shards = json_object_get(o->json, "weight_map");
    if (!json_is_object(shards))
        return layout_error_name(err, model->name, LAYOUT_KERAS, "it is JSON with no weight_map");

    const char *slash = strrchr(model->name, '/');
    const char *folder =
        slash ? arena_text(&model->memory, model->name, (size_t)(slash + 1 - model->name)) : ".";
    if (!folder || !(o->folder = realpath(folder, NULL)))
        return error_system(err, folder ? errno : ENOMEM, "%s: cannot find its folder",
                            model->name);
    for (void *at = json_object_iter(shards); at; at = json_object_iter_next(shards, at)) {
        const json_t *names = json_object_iter_value(at);
        if (!json_is_array(names))
            TRY(open_shard(o, names, err));
        for (size_t i = 0; i < json_array_size(names); i++)
            TRY(open_shard(o, json_array_get(names, i), err));
    }
    return keras_read_vars(model, NULL, err);
}

static tenlode_status open_single(opener *o, tenlode_error *err)
{
    static const char *const marks[] = {"vars", "layers", "_layer_checkpoint_dependencies"};
    tenlode_keras *model = o->model;
    tenlode_file *file = NULL;
    bool is_legacy = false;

    TRY(layout_open(model->name, TENLODE_READ, o->options, LAYOUT_KERAS, &file, err));
    TRY(keep_file(model, file, err));
    TRY(keras_read_legacy(model, &is_legacy, err));
    if (is_legacy)
        return TENLODE_OK;
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        tenlode_node mark;
        const tenlode_status status = tenlode_find(tenlode_root(file), marks[i], &mark, err);
        if (status != TENLODE_ERR_NOT_FOUND)
            return status == TENLODE_OK ? keras_read_vars(model, NULL, err) : status;
    }
    return layout_error(err, file, LAYOUT_KERAS, "it has neither layer_names nor a group /vars");
}

static tenlode_status open_model(opener *o, const char *name, tenlode_error *err)
{
    const char *extension = strrchr(name, '.');
    tenlode_format format = TENLODE_FORMAT_AUTO;
    struct stat facts;

    if (!(o->model->name = arena_text(&o->model->memory, name, strlen(name))))
        return error_memory(err);
    o->model->info.format = TENLODE_KERAS_WEIGHTS;
    if (stat(name, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        o->folder = realpath(name, NULL);
        return o->folder ? open_archive(o, err) : error_system(err, errno, "%s: cannot open", name);
    }
    const tenlode_status status = tenlode_detect(name, &format, err);
    if (status == TENLODE_OK && format == TENLODE_FORMAT_NPZ)
        return open_archive(o, err);
    if (status == TENLODE_ERR_FORMAT && extension && ascii_equal(extension, ".json"))
        return open_shards(o, err);
    return status == TENLODE_OK || status == TENLODE_ERR_FORMAT ? open_single(o, err) : status;
}

tenlode_status tenlode_keras_open(const char *name, const tenlode_open_options *options,
                                  tenlode_keras **out, tenlode_error *err)
{
    tenlode_error why;

    if (!name || !out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    opener o = {.model = *out = calloc(1, sizeof **out), .options = options};
    if (!o.model)
        return error_memory(err);
    const tenlode_status status = open_model(&o, name, &why);
    free(o.folder);
    buffer_free(&o.text);
    json_decref(o.json);
    map_free(&o.shards);
    if (status != TENLODE_OK) {
        tenlode_keras_close(*out);
        *out = NULL;
        if (err)
            *err = why;
    }
    return status;
}

void tenlode_keras_close(tenlode_keras *model)
{
    if (!model)
        return;
    for (size_t i = 0; i < keras_file_count(model); i++)
        tenlode_discard(keras_file(model, i));
    buffer_free(&model->files);
    buffer_free(&model->weights);
    buffer_free(&model->state);
    buffer_free(&model->scratch);
    map_free(&model->keys);
    map_free(&model->repeats);
    arena_free(&model->memory);
    free(model);
}

void tenlode_keras_describe(const tenlode_keras *model, tenlode_keras_info *info)
{
    *info = model->info;
}
