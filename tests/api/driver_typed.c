/*
 * driver_typed IN OUT READER WRITER: takes every value of a file into memory by the typed reads,
 * and out into a new file by the typed writes. Python then compares the two.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tenlode/storage.h"

static tenlode_error error;
static tenlode_node copy;

static void must(tenlode_status status)
{
    if (status == TENLODE_OK)
        return;
    (void)fprintf(stderr, "%s\n", error.message);
    exit(1);
}

static void redirect(const tenlode_type *type, char *element, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++, element += type->size) {
        if (type->type_class == TENLODE_CLASS_ARRAY) {
            redirect(type->base, element, type->size / type->base->size);
        } else if (type->type_class == TENLODE_CLASS_SEQUENCE) {
            const tenlode_sequence *sequence = (tenlode_sequence *)element;
            redirect(type->base, (char *)sequence->items, sequence->count);
        } else if (type->type_class == TENLODE_CLASS_REFERENCE) {
            tenlode_node *target = &((tenlode_reference *)element)->node;
            char path[4096];
            if (target->file && tenlode_node_path(*target, path, sizeof path))
                must(tenlode_find(copy, path, target, &error));
        } else {
            for (uint32_t k = 0; k < type->field_count; k++)
                redirect(type->fields[k].type, element + type->fields[k].offset, 1);
        }
    }
}

/* Without `has_values`, a tensor is only defined: references need their targets first. */
static void pass_on(const tenlode_entry *entry, int has_values)
{
    tenlode_type *stored = NULL, *held = NULL;
    tenlode_storage *storage = NULL;
    void *memory = NULL;

    must(tenlode_describe_type(entry->node, NULL, &stored, &error));
    must(tenlode_type_for_memory(stored, &held, &error));
    must(tenlode_describe_storage(entry->node, NULL, 0, &storage, &error));
    const uint64_t count = entry->info.count / stored->items;
    char *data = has_values ? calloc(count + 1, held->size) : NULL;
    const tenlode_elements elements = {held, storage->rank, storage->shape, data};
    tenlode_write_options options =
        TENLODE_WRITE_OPTIONS(.stored_type = stored,
                              .flags = entry->info.is_null ? TENLODE_WRITE_NULL : 0);
    if (has_values) {
        must(tenlode_read_typed(entry->node, NULL, held, data, count, NULL, &memory, &error));
        redirect(held, data, count);
    }
    if (entry->info.kind == TENLODE_KIND_ATTR) {
        must(tenlode_write_attr_typed(copy, entry->path, entry->name, &elements, &options, &error));
    } else if (!has_values || count) {
        options.flags |= has_values ? TENLODE_WRITE_IN_PLACE : 0;
        options.chunk = storage->chunk;
        options.max_shape = storage->chunk ? storage->max_shape : NULL;
        must(tenlode_write_typed(copy, entry->path, &elements, &options, &error));
    }
    free(data);
    tenlode_free(memory);
    tenlode_free(storage);
    tenlode_free(held);
    tenlode_free(stored);
}

static void define(const tenlode_entry *entry)
{
    tenlode_type *type = NULL;

    if (entry->info.kind == TENLODE_KIND_GROUP) {
        must(tenlode_make_group(copy, entry->path, NULL, &error));
    } else if (entry->info.kind == TENLODE_KIND_TENSOR) {
        pass_on(entry, 0);
    } else if (entry->info.kind == TENLODE_KIND_TYPE) {
        must(tenlode_describe_type(entry->node, NULL, &type, &error));
        must(tenlode_commit_type(copy, entry->path, type, &error));
        tenlode_free(type);
    }
}

static void each(tenlode_node at, uint32_t flags, void (*visit)(const tenlode_entry *))
{
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;

    must(tenlode_walk_open(at, NULL, flags, &walk, &error));
    while (must(tenlode_walk_next(walk, &entry, &error)), entry)
        if (entry->link == TENLODE_LINK_HARD)
            visit(entry);
    tenlode_walk_close(walk);
}

static void fill(const tenlode_entry *entry)
{
    if (entry->info.kind == TENLODE_KIND_TENSOR || entry->info.kind == TENLODE_KIND_ATTR)
        pass_on(entry, 1);
    if (entry->info.attr_count)
        each(entry->node, TENLODE_WALK_ATTRS, fill);
}

static tenlode_file *open_with(const char *name, tenlode_mode mode, const char *backend)
{
    tenlode_file *file = NULL;
    const int is_direct = strcmp(backend, "direct") == 0;
    must(tenlode_open(name, mode,
                      &TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC,
                                            .backend = is_direct ? TENLODE_BACKEND_DIRECT
                                                                 : TENLODE_BACKEND_LIBHDF5),
                      &file, &error));
    return file;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    tenlode_file *in = open_with(argv[1], TENLODE_READ, argv[3]);
    tenlode_file *out = open_with(argv[2], TENLODE_REPLACE, argv[4]);
    copy = tenlode_root(out);
    each(tenlode_root(in), TENLODE_WALK_RECURSIVE, define);
    each(tenlode_root(in), TENLODE_WALK_RECURSIVE | TENLODE_WALK_SELF, fill);
    must(tenlode_close(out, &error));
    tenlode_discard(in);
    return 0;
}
