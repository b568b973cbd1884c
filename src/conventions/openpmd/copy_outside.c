#include "conventions/openpmd/copy_outside.h"

#include "tenlode/diff.h"

/* Each file of a series may hold the same, such as its rank table. */
static bool is_copied(const tenlode_entry *entry, tenlode_node root)
{
    tenlode_diff_summary summary;

    return tenlode_diff(entry->node, NULL, root, entry->name, NULL, &summary, NULL) == TENLODE_OK &&
           summary.differences == 0;
}

static tenlode_status copy_beside(pmd_copier *c, const tenlode_entry *entry, bool has_room,
                                  tenlode_error *err)
{
    const tenlode_node root = tenlode_root(c->to->writer.file);

    if (!has_room && is_copied(entry, root))
        return TENLODE_OK;
    if (strcmp(entry->name, "data") == 0 || !has_room)
        return pmd_error(err, TENLODE_ERR_UNSUPPORTED, c->from->about.name, entry->path,
                         "it lies outside the iterations, and the target has that name already");
    if (entry->link == TENLODE_LINK_SOFT)
        return tenlode_link(root, entry->name, entry->target, err);
    return pmd_copy_entry(c, entry, false, root, entry->name, err);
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
static tenlode_status name_strays(pmd_copier *c, bool of_attrs, tenlode_error *err)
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
            status = pmd_excuse(c,
                                pmd_error(err, TENLODE_ERR_UNSUPPORTED, c->from->about.name, base,
                                          "%s%s belongs to no iteration",
                                          of_attrs ? "attribute " : "", entry->name),
                                err);
    }
    tenlode_walk_close(walk);
    return status;
}

tenlode_status pmd_copy_outside(pmd_copier *c, uint64_t source_unit, tenlode_error *err)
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
    if (writer->outside_from != source_unit && c->from->first_step == 0 &&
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
            status = pmd_excuse(c, copy_beside(c, entry, !is_taken, err), err);
    }
    tenlode_walk_close(walk);
    return status;
}
