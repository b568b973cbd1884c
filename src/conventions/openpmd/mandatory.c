#include "conventions/openpmd/mandatory.h"

#include "base/checked.h"
#include "base/error.h"

#define violation(err, ...) error_set(err, TENLODE_ERR_FORMAT, __VA_ARGS__)

static pmd_object *child_named(const pmd_object *parent, const char *name)
{
    pmd_object *child = parent ? parent->children : NULL;

    while (child && strcmp(child->name, name) != 0)
        child = child->sibling;
    return child;
}

/* These two go through a record's components. A scalar record is its own. */
static const pmd_object *first_component(const pmd_object *record)
{
    return record->children ? record->children : record;
}

static const pmd_object *next_component(const pmd_object *record, const pmd_object *component)
{
    return component == record ? NULL : component->sibling;
}

static bool is_theta_mode(const pmd_draft *draft, const pmd_object *mesh)
{
    const tenlode_tensor *geometry = pmd_draft_get(draft, mesh, "geometry");

    return geometry && geometry->dtype == TENLODE_STRING && geometry->rank == 0 &&
           strcmp(((const tenlode_text *)geometry->data)->bytes, "thetaMode") == 0;
}

/* The first axis of a thetaMode mesh counts modes, and has no label or spacing. */
static uint32_t grid_rank(const pmd_draft *draft, const pmd_object *mesh)
{
    const uint32_t rank = first_component(mesh)->rank;
    return rank > 1 && is_theta_mode(draft, mesh) ? rank - 1 : rank;
}

/* ---- Checking ---- */

static tenlode_status check_length(const pmd_draft *draft, const pmd_object *object,
                                   const char *name, uint32_t least, uint32_t most,
                                   tenlode_error *err)
{
    const tenlode_tensor *value = pmd_draft_get(draft, object, name);

    if (value && (value->shape[0] < least || value->shape[0] > most))
        return violation(err, "%s has %" PRIu64 " elements, but the grid has %" PRIu32 " axes",
                         name, value->shape[0], least);
    return TENLODE_OK;
}

static tenlode_status check_mesh(const pmd_draft *draft, const pmd_object *mesh,
                                 const pmd_object **culprit, tenlode_error *err)
{
    const uint32_t rank = first_component(mesh)->rank;
    const uint32_t axes = grid_rank(draft, mesh);

    if (is_theta_mode(draft, mesh) && rank != 3)
        return violation(err, "a thetaMode mesh has three axes: the modes, r and z");
    if (is_theta_mode(draft, mesh) && !pmd_draft_get(draft, mesh, "geometryParameters"))
        return violation(err, "a thetaMode mesh needs geometryParameters, such as \"m=2;imag=+\"");
    TRY(check_length(draft, mesh, "axisLabels", axes, axes, err));
    TRY(check_length(draft, mesh, "gridSpacing", axes, axes, err));
    TRY(check_length(draft, mesh, "gridGlobalOffset", axes, axes, err));
    for (const pmd_object *part = first_component(mesh); part; part = next_component(mesh, part)) {
        *culprit = part;
        if (part->rank != rank)
            return violation(err, "it has %" PRIu32 " axes, but %s has %" PRIu32, part->rank,
                             first_component(mesh)->name, rank);
        TRY(check_length(draft, part, "position", axes, rank, err));
    }
    return TENLODE_OK;
}

/* The records of `group` all have one entry for each particle, or each patch, as `model` has. */
static tenlode_status check_counts(const pmd_object *group, const pmd_object *model,
                                   const pmd_object **culprit, tenlode_error *err)
{
    for (const pmd_object *record = group->children; record; record = record->sibling) {
        if (record->role == PMD_PATCHES)
            continue;
        for (const pmd_object *part = first_component(record); part;
             part = next_component(record, part)) {
            if (part->shape[0] == model->shape[0])
                continue;
            *culprit = part;
            return violation(err, "it has %" PRIu64 " entries, but %s has %" PRIu64, part->shape[0],
                             model->path, model->shape[0]);
        }
    }
    return TENLODE_OK;
}

static tenlode_status check_like_position(const pmd_object *group, const char *name,
                                          const pmd_object *position, tenlode_error *err)
{
    const pmd_object *record = child_named(group, name);

    for (const pmd_object *axis = position->children; axis; axis = axis->sibling)
        if (!child_named(record, axis->name))
            return violation(err, "it needs %s/%s, as position has that component", name,
                             axis->name);
    for (const pmd_object *axis = record->children; axis; axis = axis->sibling)
        if (!child_named(position, axis->name))
            return violation(err, "it has %s/%s, but position has no such component", name,
                             axis->name);
    return TENLODE_OK;
}

static tenlode_status check_counter(const pmd_object *group, const char *name, tenlode_error *err)
{
    const pmd_object *record = child_named(group, name);

    if (!record || record->dtype != TENLODE_U64)
        return violation(err, "it needs %s as a scalar record of uint64", name);
    return TENLODE_OK;
}

static tenlode_status check_species(const pmd_object *species, const pmd_object **culprit,
                                    tenlode_error *err)
{
    const pmd_object *position = child_named(species, "position");
    const pmd_object *patches = child_named(species, "particlePatches");

    if (!position || !position->children)
        return violation(err, "a species needs the record position, with components such as x");
    if (child_named(species, "positionOffset"))
        TRY(check_like_position(species, "positionOffset", position, err));
    if (child_named(species, "id"))
        TRY(check_counter(species, "id", err));
    TRY(check_counts(species, position->children, culprit, err));
    if (!patches)
        return TENLODE_OK;
    *culprit = patches;
    TRY(check_counter(patches, "numParticles", err));
    TRY(check_counter(patches, "numParticlesOffset", err));
    TRY(check_like_position(patches, "offset", position, err));
    TRY(check_like_position(patches, "extent", position, err));
    return check_counts(patches, child_named(patches, "numParticles"), culprit, err);
}

tenlode_status pmd_check_iteration(const pmd_draft *draft, const pmd_object **culprit,
                                   tenlode_error *err)
{
    for (const pmd_object *object = draft->first; object; object = object->next) {
        *culprit = object;
        if ((object->role & PMD_DATA) && object->form == PMD_GROUP && !object->children)
            return violation(err, "it has attributes or a unit, but no values were written");
    }
    for (const pmd_object *object = draft->first; object; object = object->next) {
        *culprit = object;
        if (object->role == PMD_MESH)
            TRY(check_mesh(draft, object, culprit, err));
        if (object->role == PMD_SPECIES)
            TRY(check_species(object, culprit, err));
    }
    return TENLODE_OK;
}

/* ---- Filling in ---- */

static tenlode_status fill(pmd_draft *draft, pmd_object *object, const char *name,
                           const tenlode_tensor *value, tenlode_error *err)
{
    return pmd_draft_get(draft, object, name) ? TENLODE_OK
                                              : pmd_draft_set(draft, object, name, value, err);
}

/* A scalar if `count` is 0. */
static tenlode_status fill_numbers(pmd_draft *draft, pmd_object *object, const char *name,
                                   uint64_t count, double value, tenlode_error *err)
{
    double values[TENLODE_MAX_RANK];

    for (uint64_t i = 0; i < max_u64(count, 1); i++)
        values[i] = value;
    return fill(draft, object, name, &(tenlode_tensor){TENLODE_F64, count != 0, &count, values},
                err);
}

static tenlode_status fill_text(pmd_draft *draft, pmd_object *object, const char *name,
                                const char *text, tenlode_error *err)
{
    return pmd_draft_get(draft, object, name) ? TENLODE_OK
                                              : pmd_draft_set_text(draft, object, name, text, err);
}

static tenlode_status fill_grid(pmd_draft *draft, pmd_object *mesh, tenlode_error *err)
{
    /* The labels end in z, y, x, with other letters before them for a grid of more axes. */
    static const char letters[TENLODE_MAX_RANK + 1] = "ABCDEFabcdefghijklmnopqrstuvwzyx";
    const uint64_t axes = grid_rank(draft, mesh);
    const char *first =
        axes == 2 && is_theta_mode(draft, mesh) ? "rz" : letters + TENLODE_MAX_RANK - axes;
    tenlode_text labels[TENLODE_MAX_RANK];

    if (axes == 0)
        return TENLODE_OK;
    for (uint64_t axis = 0; axis < axes; axis++)
        labels[axis] = (tenlode_text){first + axis, 1};
    TRY(fill_text(draft, mesh, "geometry", "cartesian", err));
    TRY(fill_text(draft, mesh, "dataOrder", "C", err));
    TRY(fill(draft, mesh, "axisLabels", &(tenlode_tensor){TENLODE_STRING, 1, &axes, labels}, err));
    TRY(fill_numbers(draft, mesh, "gridSpacing", axes, 1, err));
    TRY(fill_numbers(draft, mesh, "gridGlobalOffset", axes, 0, err));
    return fill_numbers(draft, mesh, "gridUnitSI", 0, 1, err);
}

static tenlode_status fill_component(pmd_draft *draft, const pmd_object *record, pmd_object *part,
                                     tenlode_error *err)
{
    const uint32_t axes = record->role == PMD_MESH ? grid_rank(draft, record) : 0;

    if (part->form == PMD_GROUP)
        return TENLODE_OK;
    TRY(fill_numbers(draft, part, "unitSI", 0, record->unit_si, err));
    return axes ? fill_numbers(draft, part, "position", axes, 0, err) : TENLODE_OK;
}

static bool is_length(const pmd_object *record)
{
    if (record->role == PMD_PATCH_RECORD)
        return strcmp(record->name, "offset") == 0 || strcmp(record->name, "extent") == 0;
    return record->role == PMD_RECORD &&
           (strcmp(record->name, "position") == 0 || strcmp(record->name, "positionOffset") == 0);
}

static tenlode_status fill_record(pmd_draft *draft, pmd_object *record, tenlode_error *err)
{
    const double powers[TENLODE_PMD_DIMENSIONS] = {is_length(record)};
    const uint64_t count = TENLODE_PMD_DIMENSIONS;

    if (record->role == PMD_MESH)
        TRY(fill_grid(draft, record, err));
    /* BeamPhysics may have it on each component. */
    const tenlode_tensor *own = pmd_draft_get(draft, first_component(record), "unitDimension");
    if (own && draft->is_version_2)
        TRY(fill(draft, record, "unitDimension", own, err));
    if (record->role != PMD_PATCH_RECORD || record->children)
        TRY(fill(draft, record, "unitDimension", &(tenlode_tensor){TENLODE_F64, 1, &count, powers},
                 err));
    if (record->role != PMD_PATCH_RECORD)
        TRY(fill_numbers(draft, record, "timeOffset", 0, 0, err));
    for (pmd_object *part = record->children; part; part = part->sibling)
        TRY(fill_component(draft, record, part, err));
    return fill_component(draft, record, record, err);
}

static tenlode_status fill_position_offset(pmd_draft *draft, const pmd_object *species,
                                           tenlode_error *err)
{
    const double zero = 0;
    buffer path = {0};
    tenlode_status status = TENLODE_OK;

    if (child_named(species, "positionOffset"))
        return TENLODE_OK;
    for (const pmd_object *axis = child_named(species, "position")->children;
         axis && status == TENLODE_OK; axis = axis->sibling) {
        path.size = 0;
        if (buffer_printf(&path, "%s/positionOffset/%s", species->path, axis->name))
            status =
                pmd_draft_put(draft, (const char *)path.bytes, PMD_CONSTANT,
                              &(tenlode_tensor){TENLODE_F64, axis->rank, axis->shape, &zero}, err);
        else
            status = error_memory(err);
    }
    buffer_free(&path);
    return status;
}

tenlode_status pmd_fill_in(pmd_draft *draft, tenlode_error *err)
{
    for (pmd_object *object = draft->first; object; object = object->next) {
        if (object->role == PMD_ITERATION) {
            TRY(fill_numbers(draft, object, "time", 0, 0, err));
            TRY(fill_numbers(draft, object, "dt", 0, 1, err));
            TRY(fill_numbers(draft, object, "timeUnitSI", 0, 1, err));
        } else if (object->role == PMD_SPECIES && !draft->is_lenient) {
            TRY(fill_position_offset(draft, object, err));
        } else if (object->role & PMD_RECORDS) {
            TRY(fill_record(draft, object, err));
        }
    }
    return TENLODE_OK;
}
