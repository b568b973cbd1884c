#include "conventions/openpmd/copier.h"

void pmd_copier_free(pmd_copier *c)
{
    buffer_free(&c->source_path);
    buffer_free(&c->path);
    buffer_free(&c->real);
    buffer_free(&c->values);
}

tenlode_status pmd_excuse(const pmd_copier *c, tenlode_status status, const tenlode_error *err)
{
    const bool is_excused = status == TENLODE_ERR_UNSUPPORTED && c->options.skip &&
                            c->options.skip(c->options.context, err);
    return is_excused ? TENLODE_OK : status;
}

static int32_t relay_skip(void *context, const tenlode_error *why)
{
    pmd_copier *c = context;
    return c->is_left_out = pmd_excuse(c, TENLODE_ERR_UNSUPPORTED, why) == TENLODE_OK;
}

static int32_t relay_progress(void *context, uint64_t objects, uint64_t bytes)
{
    pmd_copier *c = context;
    (void)objects;
    c->tensor_bytes = bytes;
    return c->options.progress &&
           c->options.progress(c->options.context, c->objects, c->bytes + bytes);
}

static void relay_note(void *context, const tenlode_error *what)
{
    const pmd_copier *c = context;
    c->options.note(c->options.context, what);
}

tenlode_status pmd_copy_entry(pmd_copier *c, const tenlode_entry *entry, bool bare, tenlode_node to,
                              const char *path, tenlode_error *err)
{
    static const char *const all[] = {"*", NULL};
    tenlode_copy_options options = c->options;

    options.context = c;
    options.skip = relay_skip;
    options.progress = relay_progress;
    options.note = options.note ? relay_note : NULL;
    options.scope |= TENLODE_COPY_NAN_GAPS;
    if (bare) {
        options.exclude = NULL;
        options.exclude_attrs = all;
        options.chunk = options.chunk_rank == entry->info.rank ? options.chunk : NULL;
    }
    /* A series holds its own values. Naming the filters has a virtual tensor resolved. */
    if (bare && entry->info.layout == TENLODE_LAYOUT_VIRTUAL && !options.deflate && !options.filter)
        options.filter = "none";
    c->tensor_bytes = 0;
    c->is_left_out = false;
    const tenlode_status status = tenlode_copy(entry->node, NULL, to, path, &options, err);
    c->bytes += c->tensor_bytes;
    return status;
}
