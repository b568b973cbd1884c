/* Copies an iteration from one series into another, whatever their layouts. */
#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/options.h"
#include "base/slice.h"
#include "conventions/openpmd/series.h"
#include "tenlode/blocks.h"

#define BLOCK_BYTES (UINT64_C(16) << 20)

typedef struct copier {
    const pmd_source *from;
    tenlode_pmd_series *to;
    tenlode_copy_options options;
    buffer source_path; /* of the object at hand, from its iteration */
    buffer path;        /* the same for the target, as a caller would give it */
    buffer real;        /* and as it is stored */
    buffer values;
    uint64_t objects;
    uint64_t bytes;
} copier;

static void copier_free(copier *c)
{
    buffer_free(&c->source_path);
    buffer_free(&c->path);
    buffer_free(&c->real);
    buffer_free(&c->values);
}

static tenlode_status out_of_memory(const copier *c, tenlode_error *err)
{
    return pmd_writer_place(c->to, NULL, error_memory(err), err);
}

/* Success, if the failure is that the target cannot hold something and the caller does without. */
static tenlode_status excuse(const copier *c, tenlode_status status, const tenlode_error *err)
{
    const bool is_excused = status == TENLODE_ERR_UNSUPPORTED && c->options.skip &&
                            c->options.skip(c->options.context, err);
    return is_excused ? TENLODE_OK : status;
}

static tenlode_status report(const copier *c, tenlode_error *err)
{
    if (c->options.progress && c->options.progress(c->options.context, c->objects, c->bytes))
        return pmd_error(err, TENLODE_ERR_CANCELLED, c->to->name, NULL, "the copy was cancelled");
    return TENLODE_OK;
}

/* openPMD's numbers are plain ones. */
static void note_flavor(const copier *c, const tenlode_entry *entry)
{
    const tenlode_flavor flavor = entry->info.flavor;
    const char *lost = flavor == TENLODE_FLAVOR_ENUM       ? "an enum with labels"
                       : flavor == TENLODE_FLAVOR_TIME     ? "times"
                       : flavor == TENLODE_FLAVOR_BITFIELD ? "bitfields"
                       : flavor == TENLODE_FLAVOR_OPAQUE   ? "opaque bytes"
                                                           : NULL;
    if (!lost || !c->options.note || entry->info.dtype == TENLODE_BOOL)
        return;
    tenlode_error note = {0};
    const bool is_attr = entry->info.kind == TENLODE_KIND_ATTR;
    (void)pmd_error(&note, TENLODE_OK, c->from->about.name, entry->path,
                    "the copy%s%s has plain integers, not %s", is_attr ? " of attribute " : "",
                    is_attr ? entry->name : "", lost);
    c->options.note(c->options.context, &note);
}

/* ---- Attributes ---- */

/* Lends all elements of an attribute. Release *texts, which holds strings, with tenlode_free(). */
static tenlode_status load(copier *c, const tenlode_entry *attr, tenlode_tensor *value,
                           tenlode_texts **texts, tenlode_error *err)
{
    const tenlode_info *info = &attr->info;
    uint64_t size = 0;

    *value = (tenlode_tensor){info->dtype, info->rank, info->shape, NULL};
    if (info->is_null || (!dtype_is_number(info->dtype) && info->dtype != TENLODE_STRING))
        return pmd_error(err, TENLODE_ERR_UNSUPPORTED, c->from->about.name, attr->path,
                         "attribute %s: openPMD has only numbers and strings", attr->name);
    if (info->dtype == TENLODE_STRING) {
        TRY(tenlode_read_texts(attr->node, NULL, NULL, texts, err));
        value->data = (*texts)->items;
        return TENLODE_OK;
    }
    if (!checked_mul(info->count, tenlode_dtype_size(info->dtype), &size) ||
        !buffer_reuse(&c->values, size))
        return out_of_memory(c, err);
    value->data = c->values.bytes;
    return tenlode_read(attr->node, NULL, info->dtype, c->values.bytes, info->count, NULL, err);
}

static tenlode_status copy_attr(copier *c, const tenlode_entry *attr, const char *real,
                                tenlode_error *err)
{
    tenlode_texts *texts = NULL;
    tenlode_tensor value;

    tenlode_status status = load(c, attr, &value, &texts, err);
    if (status == TENLODE_OK)
        status = pmd_writer_set(c->to, real, attr->name, &value, err);
    if (status == TENLODE_OK)
        note_flavor(c, attr);
    tenlode_free(texts);
    return excuse(c, status, err);
}

/* The writer sets meshesPath and particlesPath from its own paths. */
static bool is_left_to_writer(pmd_role role, bool has_values, const char *name)
{
    if (role == PMD_SERIES &&
        (strcmp(name, "meshesPath") == 0 || strcmp(name, "particlesPath") == 0))
        return true;
    return pmd_is_marker(role, name) && (has_values || !(role & PMD_DATA));
}

static tenlode_status copy_attrs(copier *c, tenlode_node object, const char *real, bool has_values,
                                 tenlode_error *err)
{
    const pmd_role role = pmd_role_of(&c->to->writer.paths, real);
    tenlode_walk *walk = NULL;
    const tenlode_entry *attr = NULL;

    tenlode_status status = tenlode_walk_open(object, NULL, TENLODE_WALK_ATTRS, &walk, err);
    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &attr, err)) == TENLODE_OK &&
           attr)
        if (!is_left_to_writer(role, has_values, attr->name))
            status = copy_attr(c, attr, real, err);
    tenlode_walk_close(walk);
    return status;
}

static tenlode_status adopt_paths(copier *c, tenlode_error *err)
{
    pmd_writer *writer = &c->to->writer;
    const pmd_paths *theirs = &c->from->paths;

    if (!writer->has_fixed_paths)
        pmd_paths_free(&writer->paths);
    if (!writer->paths.meshes && theirs->meshes)
        TRY(pmd_paths_set(&writer->paths.meshes,
                          pmd_has_meshes_at_top(theirs) ? "meshes" : theirs->meshes, err));
    if (!writer->paths.particles && theirs->particles)
        TRY(pmd_paths_set(&writer->paths.particles, theirs->particles, err));
    return TENLODE_OK;
}

static tenlode_status adopt_attrs(copier *c, tenlode_error *err)
{
    pmd_writer *writer = &c->to->writer;

    writer->is_copy = writer->header.is_lenient = true;
    const tenlode_status status = copy_attrs(c, tenlode_root(c->from->file), "/", false, err);
    writer->header.is_lenient = false;
    return status;
}

static int32_t stays_in_file(void *context, const tenlode_error *why)
{
    (void)context;
    (void)why;
    return 1;
}

tenlode_status pmd_writer_adopt(tenlode_pmd_series *series, const pmd_source *source,
                                tenlode_error *err)
{
    copier c = {.from = source, .to = series, .options.skip = stays_in_file};

    tenlode_status status = pmd_writer_place(series, NULL, adopt_paths(&c, err), err);
    if (status == TENLODE_OK)
        status = adopt_attrs(&c, err);
    copier_free(&c);
    return status;
}

/* ---- Values ---- */

static tenlode_write_options storage_like(const copier *c, const tenlode_info *info)
{
    const uint32_t filter_flags = TENLODE_WRITE_NO_SHUFFLE | TENLODE_WRITE_FLETCHER32;
    tenlode_write_options options = TENLODE_WRITE_OPTIONS(.codec = c->options.codec);

    if (info->rank == 0 || info->count == 0)
        return options;
    if (c->options.deflate) {
        options.deflate = c->options.deflate;
        options.flags = c->options.flags & filter_flags;
    } else if (!pmd_has_steps(c->to) && (info->filters & TENLODE_FILTER_DEFLATE)) {
        options.deflate = (uint32_t)max_u64(info->deflate_level, 1);
        options.flags = info->filters & TENLODE_FILTER_SHUFFLE ? 0 : TENLODE_WRITE_NO_SHUFFLE;
    }
    return options;
}

static tenlode_status write_blocks(copier *c, const tenlode_info *info, tenlode_blocks *reader,
                                   tenlode_error *err)
{
    const char *path = (const char *)c->path.bytes;
    tenlode_write_options options = storage_like(c, info);
    uint64_t shape[TENLODE_MAX_RANK];
    const tenlode_block *block;

    TRY(tenlode_blocks_next(reader, &block, err));
    const bool is_whole = !block->left;
    if (!is_whole)
        TRY(tenlode_pmd_define(c->to, path, info->dtype, info->rank, info->shape, &options, err));
    do {
        for (uint32_t axis = 0; axis < info->rank; axis++)
            shape[axis] = block->box[axis].count;
        if (!is_whole)
            options = TENLODE_WRITE_OPTIONS(.slice = block->box, .slice_rank = info->rank);
        const void *elements = block->count ? block->elements : "";
        TRY(tenlode_pmd_write(c->to, path,
                              &(tenlode_tensor){info->dtype, info->rank, shape, elements}, &options,
                              err));
        c->bytes += block->count * tenlode_dtype_size(info->dtype);
        TRY(report(c, err));
        TRY(tenlode_blocks_next(reader, &block, err));
    } while (block->count);
    return TENLODE_OK;
}

static tenlode_status copy_numbers(copier *c, const tenlode_entry *entry, tenlode_error *err)
{
    const tenlode_info *info = &entry->info;
    const uint64_t least_count = BLOCK_BYTES / tenlode_dtype_size(info->dtype);
    tenlode_blocks *reader;

    TRY(tenlode_blocks_open(entry->node, NULL,
                            &TENLODE_BLOCKS_OPTIONS(.least_count = least_count, .info = info),
                            &reader, err));
    const tenlode_status status = write_blocks(c, info, reader, err);
    tenlode_blocks_close(reader);
    return status;
}

static tenlode_status copy_constant(copier *c, tenlode_node group,
                                    const tenlode_pmd_component *constant, tenlode_error *err)
{
    long double number[2];
    tenlode_texts *texts = NULL;
    tenlode_tensor tensor = {constant->dtype, constant->rank, constant->shape, number};

    if (constant->dtype == TENLODE_STRING) {
        TRY(tenlode_read_attr_texts(group, NULL, "value", NULL, &texts, err));
        tensor.data = texts->items;
    } else {
        TRY(tenlode_read_attr(group, NULL, "value", constant->dtype, number, 1, NULL, err));
    }
    const tenlode_status status =
        tenlode_pmd_write_constant(c->to, (const char *)c->path.bytes, &tensor, err);
    tenlode_free(texts);
    return status;
}

/* ---- Objects ---- */

/* Sets the target's paths from `source_path`. */
static bool follow_paths(copier *c)
{
    const char *path = (const char *)c->source_path.bytes;
    const char *in_meshes = pmd_path_within(path, c->from->paths.meshes);
    const char *in_particles = pmd_path_within(path, c->from->paths.particles);
    const char *elsewhere = pmd_is_mesh_at_top(&c->from->paths, path) ? "meshes/" : "./";
    const char *start = in_meshes ? "meshes" : in_particles ? "particles" : elsewhere;
    const char *rest = in_meshes ? in_meshes : in_particles ? in_particles : path;

    c->path.size = 0;
    return buffer_printf(&c->path, "%s%s", start, rest) &&
           pmd_real_path(&c->to->writer.paths, (const char *)c->path.bytes, &c->real);
}

static tenlode_status copy_object(copier *c, const tenlode_entry *entry, tenlode_error *err)
{
    pmd_writer *writer = &c->to->writer;
    tenlode_pmd_component constant = {0};
    bool has_values = entry->info.kind == TENLODE_KIND_TENSOR;
    pmd_object *group = NULL;

    if (!follow_paths(c))
        return out_of_memory(c, err);
    const char *real = (const char *)c->real.bytes;
    c->objects++;
    if (entry->info.kind == TENLODE_KIND_GROUP) {
        if (pmd_role_of(&writer->paths, real) & PMD_DATA)
            TRY(pmd_describe_constant(entry->node, &constant, &has_values, err));
        TRY(has_values
                ? copy_constant(c, entry->node, &constant, err)
                : pmd_writer_place(c->to, real, pmd_draft_object(&writer->draft, real, &group, err),
                                   err));
    } else if (has_values && dtype_is_number(entry->info.dtype) && !entry->info.is_null) {
        TRY(copy_numbers(c, entry, err));
        note_flavor(c, entry);
    } else {
        return tenlode_copy(entry->node, NULL, writer->group, real, &c->options, err);
    }
    return entry->info.attr_count ? copy_attrs(c, entry->node, real, has_values, err) : TENLODE_OK;
}

static tenlode_status copy_tree(copier *c, tenlode_node top, bool is_linked, tenlode_error *err);

/* Not every store has links, so one is replaced by what it leads to. Only one deep: they may loop.
 */
static tenlode_status copy_link(copier *c, const tenlode_entry *entry, bool is_linked,
                                tenlode_error *err)
{
    tenlode_info target;
    bool found = false;

    TRY(pmd_optional(tenlode_describe(entry->node, NULL, &target, err), &found));
    if (found && (!is_linked || target.kind != TENLODE_KIND_GROUP))
        return copy_tree(c, entry->node, true, err);
    return pmd_error(err, TENLODE_ERR_UNSUPPORTED, c->from->about.name, entry->path, "the link %s",
                     found ? "lies behind another one" : "leads nowhere");
}

/* Copies `top` and all below it. Its path is in `source_path`. */
static tenlode_status copy_tree(copier *c, tenlode_node top, bool is_linked, tenlode_error *err)
{
    const size_t top_size = c->source_path.size;
    size_t prefix_size = 0;
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;

    tenlode_status status =
        tenlode_walk_open(top, NULL, TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE, &walk, err);
    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK &&
           entry) {
        if (entry->depth == 0)
            prefix_size = entry->path[1] ? strlen(entry->path) : 0;
        const char *rest = entry->depth ? entry->path + prefix_size + (top_size == 0) : "";
        c->source_path.size = top_size;
        if (!buffer_append_text(&c->source_path, rest, strlen(rest)))
            status = out_of_memory(c, err);
        else if (entry->info.kind == TENLODE_KIND_LINK)
            status = excuse(c, copy_link(c, entry, is_linked, err), err);
        else
            status = excuse(c, copy_object(c, entry, err), err);
    }
    tenlode_walk_close(walk);
    return status;
}

/* ---- What lies beside the iterations ---- */

static tenlode_status copy_beside(copier *c, const tenlode_entry *entry, bool has_room,
                                  tenlode_error *err)
{
    const tenlode_node root = tenlode_root(c->to->writer.file);

    if (strcmp(entry->name, "data") == 0 || !has_room)
        return pmd_error(err, TENLODE_ERR_UNSUPPORTED, c->from->about.name, entry->path,
                         "it lies outside the iterations, and the target has that name already");
    if (entry->link == TENLODE_LINK_SOFT)
        return tenlode_link(root, entry->name, entry->target, err);
    return tenlode_copy(entry->node, NULL, root, entry->name, &c->options, err);
}

static bool belongs_in_base(const tenlode_entry *entry, bool is_attr)
{
    pmd_place place;

    if (is_attr)
        return pmd_is_marker(PMD_ITERATION, entry->name);
    return entry->info.kind != TENLODE_KIND_TENSOR &&
           pmd_place_parse(entry->name, strlen(entry->name), &place);
}

/* Names what the iterations' parent holds besides them. Readers expect nothing else there. */
static tenlode_status name_strays(copier *c, bool of_attrs, tenlode_error *err)
{
    const char *base = c->from->base;
    tenlode_walk *walk = NULL;
    tenlode_status status = TENLODE_OK;

    TRY(tenlode_walk_open(tenlode_root(c->from->file), base,
                          of_attrs ? TENLODE_WALK_ATTRS : TENLODE_WALK_ANY_ORDER, &walk, err));
    while (status == TENLODE_OK) {
        const tenlode_entry *entry = NULL;
        status = tenlode_walk_next(walk, &entry, err);
        /* Damage here belongs to another iteration, and is reported with that. */
        const bool is_damaged =
            status != TENLODE_OK && status != TENLODE_ERR_MEMORY && status != TENLODE_ERR_IO;
        if (is_damaged)
            status = TENLODE_OK;
        if (!entry || status != TENLODE_OK)
            break;
        if (!is_damaged && !belongs_in_base(entry, of_attrs))
            status = excuse(c,
                            pmd_error(err, TENLODE_ERR_UNSUPPORTED, c->from->about.name, base,
                                      "%s%s belongs to no iteration", of_attrs ? "attribute " : "",
                                      entry->name),
                            err);
    }
    tenlode_walk_close(walk);
    return status;
}

/*
 * Objects outside basePath go along once for each file or step of the source, and once for each
 * file of the target. `source_unit` tells the former apart.
 */
static tenlode_status copy_outside(copier *c, uint64_t source_unit, tenlode_error *err)
{
    pmd_writer *writer = &c->to->writer;
    const bool is_new_file = writer->outside_to != writer->files_opened;
    const char *base = c->from->base;
    tenlode_walk *walk = NULL;
    const tenlode_entry *entry = NULL;
    tenlode_node taken;

    if ((!is_new_file && writer->outside_from == source_unit) || !base[1])
        return TENLODE_OK;
    /* Later steps show the same again. */
    if (writer->outside_from != source_unit && c->from->step == 0 &&
        c->from->encoding != TENLODE_PMD_VARIABLE_BASED) {
        TRY(name_strays(c, true, err));
        TRY(name_strays(c, false, err));
    }
    tenlode_status status = tenlode_walk_open(tenlode_root(c->from->file), NULL, 0, &walk, err);
    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &entry, err)) == TENLODE_OK &&
           entry) {
        if (pmd_path_within(base, entry->path))
            continue;
        bool is_taken = false;
        if (!pmd_has_steps(c->to))
            status = pmd_optional(tenlode_find(writer->group, entry->path, &taken, err), &is_taken);
        if (status == TENLODE_OK)
            status = excuse(c, copy_beside(c, entry, !is_taken, err), err);
    }
    tenlode_walk_close(walk);
    return status;
}

static tenlode_status copy_iteration(copier *c, uint64_t source_unit, tenlode_error *err)
{
    pmd_writer *writer = &c->to->writer;

    TRY(pmd_writer_begin(c->to, c->from->current.index, err));
    writer->draft.is_lenient = true;
    tenlode_status status = copy_tree(c, c->from->current.node, false, err);
    if (status == TENLODE_OK)
        status = copy_outside(c, source_unit, err);
    if (status == TENLODE_OK)
        status = tenlode_pmd_end(c->to, err);
    if (writer->is_open)
        pmd_writer_abandon(c->to);
    if (status == TENLODE_OK) {
        writer->outside_from = source_unit;
        writer->outside_to = writer->files_opened;
    }
    return status;
}

tenlode_status tenlode_pmd_copy(tenlode_pmd_series *from, tenlode_pmd_series *to,
                                const tenlode_copy_options *options, tenlode_error *err)
{
    tenlode_error own;
    copier c = {.to = to};

    /* The callback hears of errors even if the caller does not. */
    err = err ? err : &own;
    TRY(pmd_expect(from, true, err));
    TRY(pmd_expect(to, false, err));
    c.from = &from->reader.source;
    if (!c.from->base || to->writer.is_open)
        return pmd_error(err, TENLODE_ERR_ARGUMENT, c.from->base ? to->name : from->name, NULL,
                         "%s",
                         c.from->base ? "an iteration is still open" : "no step has come yet");
    tenlode_status status = options_copy(&c.options, sizeof c.options, options, err);
    c.options.struct_size = sizeof c.options;
    if (status == TENLODE_OK)
        status = adopt_paths(&c, err);
    TRY(pmd_writer_place(to, NULL, status, err));

    /* Each file has attributes of its own, such as its date. One file keeps those of the first. */
    const uint64_t source_unit =
        from->reader.files_opened + (from->pattern.mark ? 0 : c.from->step);
    const bool is_new_header =
        to->writer.outside_from != source_unit && (!from->pattern.mark || to->pattern.mark);
    if (!to->writer.is_copy || is_new_header)
        status = adopt_attrs(&c, err);
    if (status == TENLODE_OK && c.from->has_current)
        status = copy_iteration(&c, source_unit, err);
    copier_free(&c);
    return status;
}
