#include "conventions/openpmd/copy_attrs.h"

#include "base/checked.h"
#include "base/dtype.h"
#include "conventions/openpmd/write_records.h"

/* The numbers of openPMD's attributes are plain ones. */
static void note_flavor(const pmd_copier *c, const tenlode_entry *entry)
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
    (void)pmd_error(&note, TENLODE_OK, c->from->about.name, entry->path,
                    "the copy of attribute %s has plain integers, not %s", entry->name, lost);
    c->options.note(c->options.context, &note);
}

/* Lends all elements of an attribute. Release *texts, which holds strings, with tenlode_free(). */
static tenlode_status load(pmd_copier *c, const tenlode_entry *attr, tenlode_tensor *value,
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
        return pmd_copier_lacks_memory(c, err);
    value->data = c->values.bytes;
    return tenlode_read(attr->node, NULL, info->dtype, c->values.bytes, info->count, NULL, err);
}

static tenlode_status copy_attr(pmd_copier *c, const tenlode_entry *attr, const char *real,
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
    return pmd_excuse(c, status, err);
}

/* The writer sets meshesPath and particlesPath from its own paths. */
static bool is_left_to_writer(pmd_role role, bool has_values, const char *name)
{
    if (role == PMD_SERIES &&
        (strcmp(name, "meshesPath") == 0 || strcmp(name, "particlesPath") == 0))
        return true;
    return pmd_is_marker(role, name) && (has_values || !(role & PMD_DATA));
}

/* In BeamPhysics one group may be the series, the iteration and the species: which is it about? */
static bool is_about(const pmd_source *from, pmd_role role, const char *name)
{
    const bool is_root = !from->base[1] && from->encoding == TENLODE_PMD_VARIABLE_BASED;
    const bool is_species = from->paths.species && pmd_has_particles_at_top(&from->paths);

    if (!(is_root || is_species) || !(role & (PMD_SERIES | PMD_ITERATION | PMD_SPECIES)) ||
        (role == PMD_SERIES && !is_root) || (role == PMD_SPECIES && !is_species))
        return true;
    if (is_root && (pmd_rule_for(PMD_SERIES, name) || is_left_to_writer(PMD_SERIES, false, name) ||
                    strcmp(name, "dataType") == 0))
        return role == PMD_SERIES;
    if (pmd_rule_for(PMD_ITERATION, name) || pmd_is_marker(PMD_ITERATION, name))
        return role == PMD_ITERATION;
    return role == (is_species ? PMD_SPECIES : PMD_SERIES);
}

tenlode_status pmd_copy_attrs(pmd_copier *c, tenlode_node object, const char *real, bool has_values,
                              tenlode_error *err)
{
    const pmd_role role = pmd_role_of(&c->to->writer.paths, real);
    tenlode_walk *walk = NULL;
    const tenlode_entry *attr = NULL;

    tenlode_status status = tenlode_walk_open(object, NULL, TENLODE_WALK_ATTRS, &walk, err);
    while (status == TENLODE_OK && (status = tenlode_walk_next(walk, &attr, err)) == TENLODE_OK &&
           attr)
        if (!is_left_to_writer(role, has_values, attr->name) && is_about(c->from, role, attr->name))
            status = copy_attr(c, attr, real, err);
    tenlode_walk_close(walk);
    return status;
}

tenlode_status pmd_adopt_paths(pmd_copier *c, tenlode_error *err)
{
    pmd_writer *writer = &c->to->writer;
    const pmd_paths *theirs = &c->from->paths;

    if (!writer->has_fixed_paths)
        pmd_paths_free(&writer->paths);
    if (!writer->paths.meshes && theirs->meshes)
        TRY(pmd_paths_set(&writer->paths.meshes,
                          pmd_has_meshes_at_top(theirs) ? "meshes" : theirs->meshes, err));
    if (!writer->paths.particles && theirs->particles)
        TRY(pmd_paths_set(&writer->paths.particles,
                          pmd_has_particles_at_top(theirs) ? "particles" : theirs->particles, err));
    return TENLODE_OK;
}

tenlode_status pmd_adopt_attrs(pmd_copier *c, tenlode_error *err)
{
    pmd_writer *writer = &c->to->writer;

    writer->is_copy = writer->header.is_lenient = true;
    const tenlode_status status = pmd_copy_attrs(c, tenlode_root(c->from->file), "/", false, err);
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
    pmd_copier c = {.from = source, .to = series, .options.skip = stays_in_file};

    tenlode_status status = pmd_writer_place(series, NULL, pmd_adopt_paths(&c, err), err);
    if (status == TENLODE_OK)
        status = pmd_adopt_attrs(&c, err);
    pmd_copier_free(&c);
    return status;
}
