/* Copies an iteration from one series into another, whatever their layouts. */
#include "base/dtype.h"
#include "base/options.h"
#include "conventions/openpmd/constant.h"
#include "conventions/openpmd/copy_attrs.h"
#include "conventions/openpmd/copy_outside.h"
#include "conventions/openpmd/writer.h"

/* ---- Values ---- */

/* Chunks that are copied as they are stored would bring their damage along. */
static tenlode_status verify_chunks(const pmd_copier *c, const tenlode_entry *entry,
                                    tenlode_error *err)
{
    if (!entry->info.filters || pmd_has_steps(c->to))
        return TENLODE_OK;
    const tenlode_status status = tenlode_verify(entry->node, NULL, err);
    return status == TENLODE_ERR_UNSUPPORTED ? TENLODE_OK : status;
}

/* The draft only learns of the tensor, so that it can fill in its attributes. */
static tenlode_status copy_numbers(pmd_copier *c, const tenlode_entry *entry, tenlode_error *err)
{
    const tenlode_info *info = &entry->info;
    const tenlode_tensor form = {info->dtype, info->rank, info->shape, NULL};
    const char *real = (const char *)c->real.bytes;
    pmd_writer *writer = &c->to->writer;

    c->is_left_out = false;
    if (info->count == 0)
        return tenlode_pmd_define(c->to, (const char *)c->path.bytes, info->dtype, info->rank,
                                  info->shape, &TENLODE_WRITE_OPTIONS(.codec = c->options.codec),
                                  err);
    TRY(pmd_writer_place(c->to, real, pmd_draft_admit(&writer->draft, real, PMD_TENSOR, &form, err),
                         err));
    TRY(verify_chunks(c, entry, err));
    TRY(pmd_copy_entry(c, entry, true, writer->group, real, err));
    if (c->is_left_out)
        return TENLODE_OK;
    return pmd_writer_place(c->to, real,
                            pmd_draft_put(&writer->draft, real, PMD_TENSOR, &form, err), err);
}

static tenlode_status copy_constant(pmd_copier *c, tenlode_node group,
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
static bool follow_paths(pmd_copier *c)
{
    const pmd_paths *paths = &c->from->paths;
    const char *path = (const char *)c->source_path.bytes;
    const char *in_meshes = pmd_path_within(path, paths->meshes);
    const char *in_particles = *path ? pmd_path_in_particles(paths, path) : NULL;

    c->path.size = 0;
    const bool has_memory =
        in_meshes      ? buffer_printf(&c->path, "meshes%s", in_meshes)
        : in_particles ? buffer_printf(&c->path, "particles/%s/%s",
                                       paths->species ? paths->species : "", in_particles)
                       : buffer_printf(&c->path, "%s/%s",
                                       pmd_is_mesh_at_top(paths, path) ? "meshes" : ".", path);
    return has_memory && pmd_real_path(&c->to->writer.paths, (const char *)c->path.bytes, &c->real);
}

static tenlode_status copy_object(pmd_copier *c, const tenlode_entry *entry, tenlode_error *err)
{
    pmd_writer *writer = &c->to->writer;
    tenlode_pmd_component constant = {0};
    bool has_values = entry->info.kind == TENLODE_KIND_TENSOR;
    pmd_object *group = NULL;

    if (!follow_paths(c))
        return pmd_copier_lacks_memory(c, err);
    const char *real = (const char *)c->real.bytes;
    c->objects++;
    if (entry->info.kind == TENLODE_KIND_GROUP) {
        if (pmd_role_of(&writer->paths, real) & PMD_DATA)
            TRY(pmd_describe_constant(c->from, (const char *)c->source_path.bytes, entry->node,
                                      &constant, &has_values, err));
        TRY(has_values
                ? copy_constant(c, entry->node, &constant, err)
                : pmd_writer_place(c->to, real, pmd_draft_object(&writer->draft, real, &group, err),
                                   err));
    } else if (has_values && dtype_is_number(entry->info.dtype) && !entry->info.is_null) {
        TRY(copy_numbers(c, entry, err));
        if (c->is_left_out)
            return TENLODE_OK;
    } else {
        return pmd_copy_entry(c, entry, false, writer->group, real, err);
    }
    return entry->info.attr_count ? pmd_copy_attrs(c, entry->node, real, has_values, err)
                                  : TENLODE_OK;
}

static tenlode_status copy_tree(pmd_copier *c, tenlode_node top, bool is_linked,
                                tenlode_error *err);

/* Not every store has links, so one is replaced by what it leads to. Only one deep: they may loop.
 */
static tenlode_status copy_link(pmd_copier *c, const tenlode_entry *entry, bool is_linked,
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
static tenlode_status copy_tree(pmd_copier *c, tenlode_node top, bool is_linked, tenlode_error *err)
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
            status = pmd_copier_lacks_memory(c, err);
        else if (entry->info.kind == TENLODE_KIND_LINK)
            status = pmd_excuse(c, copy_link(c, entry, is_linked, err), err);
        else
            status = pmd_excuse(c, copy_object(c, entry, err), err);
    }
    tenlode_walk_close(walk);
    return status;
}

/* An iteration that is its own species gets a group for that. */
static tenlode_status copy_species_at_top(pmd_copier *c, tenlode_error *err)
{
    const pmd_paths *paths = &c->from->paths;

    if (!paths->species || !pmd_has_particles_at_top(paths))
        return TENLODE_OK;
    c->path.size = 0;
    if (!buffer_printf(&c->path, "particles/%s", paths->species) ||
        !pmd_real_path(&c->to->writer.paths, (const char *)c->path.bytes, &c->real))
        return pmd_copier_lacks_memory(c, err);
    return pmd_copy_attrs(c, c->from->current.node, (const char *)c->real.bytes, false, err);
}

static tenlode_status copy_iteration(pmd_copier *c, uint64_t source_unit, tenlode_error *err)
{
    pmd_writer *writer = &c->to->writer;

    TRY(pmd_writer_begin(c->to, c->from->current.index, err));
    writer->draft.is_lenient = true;
    writer->draft.is_version_2 = c->from->is_version_2;
    tenlode_status status = copy_tree(c, c->from->current.node, false, err);
    if (status == TENLODE_OK)
        status = copy_species_at_top(c, err);
    if (status == TENLODE_OK)
        status = pmd_copy_outside(c, source_unit, err);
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
    pmd_copier c = {.to = to};

    /* The callback hears of errors even if the caller does not. */
    err = err ? err : &own;
    TRY(pmd_expect(from, true, err));
    TRY(pmd_expect(to, false, err));
    c.from = &from->reader.source;
    if (!c.from->base || to->writer.is_open)
        return pmd_error(err, TENLODE_ERR_ARGUMENT, c.from->base ? to->name : from->name, NULL,
                         "%s",
                         c.from->base ? "an iteration is still open" : "no step has come yet");
    if (c.from->is_field_map)
        return pmd_error(
            err, TENLODE_ERR_UNSUPPORTED, from->name, NULL,
            "it is a field map, whose grid is not that of a mesh: `tenlode convert` copies it");
    tenlode_status status = options_copy(&c.options, sizeof c.options, options, err);
    c.options.struct_size = sizeof c.options;
    if (status == TENLODE_OK)
        status = pmd_adopt_paths(&c, err);
    TRY(pmd_writer_place(to, NULL, status, err));

    /* Each file has attributes of its own, such as its date. One file keeps those of the first. */
    const uint64_t source_unit =
        from->reader.files_opened + (from->pattern.mark ? 0 : c.from->step);
    const bool is_new_header =
        to->writer.outside_from != source_unit && (!from->pattern.mark || to->pattern.mark);
    if (!to->writer.is_copy || is_new_header)
        status = pmd_adopt_attrs(&c, err);
    if (status == TENLODE_OK && c.from->has_current)
        status = copy_iteration(&c, source_unit, err);
    pmd_copier_free(&c);
    return status;
}
