#include "conventions/openpmd/write_records.h"

#include <math.h>

#include "base/checked.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "conventions/openpmd/writer.h"

#define BLANKS " \t\r\n"

static tenlode_status check_path(const pmd_writer *writer, const char *real, tenlode_error *err)
{
    if (*real == '/')
        return real[1] ? error_set(err, TENLODE_ERR_ARGUMENT,
                                   "a path starts at the iteration, without a slash")
                       : TENLODE_OK;
    if (!writer->is_open)
        return error_set(err, TENLODE_ERR_ARGUMENT, "no iteration is open: begin one first");
    if (writer->draft.is_lenient)
        return TENLODE_OK;
    if (!writer->paths.meshes && pmd_path_within(real, "meshes"))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the series has no meshesPath");
    if (!writer->paths.particles && pmd_path_within(real, "particles"))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the series has no particlesPath");
    return TENLODE_OK;
}

/* Lends the real path, in `scratch`. */
static tenlode_status resolve(tenlode_pmd_series *series, const char *path, const char **real,
                              tenlode_error *err)
{
    TRY(pmd_expect(series, false, err));
    pmd_writer *writer = &series->writer;
    /* A series that is updated gets a path that it lacks with its first mesh or species. */
    if (writer->may_add_paths && path) {
        if (!writer->paths.meshes && pmd_path_within(path, "meshes"))
            TRY(pmd_writer_place(series, NULL, pmd_paths_set(&writer->paths.meshes, "meshes", err),
                                 err));
        if (!writer->paths.particles && pmd_path_within(path, "particles"))
            TRY(pmd_writer_place(series, NULL,
                                 pmd_paths_set(&writer->paths.particles, "particles", err), err));
    }
    *real = pmd_real_path(&writer->paths, path, &series->scratch);
    if (!*real)
        return pmd_writer_place(series, NULL, error_memory(err), err);
    return pmd_writer_place(series, writer->is_open ? *real : NULL, check_path(writer, *real, err),
                            err);
}

static tenlode_status check_shape(const tenlode_tensor *tensor, uint64_t *count, tenlode_error *err)
{
    if (!tensor || (tensor->rank && !tensor->shape))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the tensor or its shape is NULL");
    if (!dtype_is_number(tensor->dtype) && tensor->dtype != TENLODE_STRING)
        return error_set(err, TENLODE_ERR_TYPE, "only numbers and strings can be written");
    if (tensor->rank > TENLODE_MAX_RANK || !checked_count(tensor->rank, tensor->shape, count))
        return error_set(err, TENLODE_ERR_LIMIT, "its shape is too large");
    return TENLODE_OK;
}

tenlode_status tenlode_pmd_begin(tenlode_pmd_series *series, uint64_t index, double time, double dt,
                                 tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    TRY(pmd_expect(series, false, err));
    if (!isfinite(time) || !isfinite(dt))
        return pmd_error(err, TENLODE_ERR_RANGE, series->name, NULL, "time and dt must be finite");
    TRY(pmd_writer_begin(series, index, err));
    tenlode_status status = tenlode_pmd_write_attr_double(series, "", "time", time, err);
    if (status == TENLODE_OK)
        status = tenlode_pmd_write_attr_double(series, "", "dt", dt, err);
    if (status != TENLODE_OK)
        pmd_writer_abandon(series);
    return status;
}

/* ---- Components ---- */

static tenlode_status put_constant(tenlode_pmd_series *series, const char *real,
                                   const tenlode_tensor *tensor, tenlode_error *err)
{
    uint64_t count = 0;

    TRY(check_shape(tensor, &count, err));
    if (!tensor->data)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the value is NULL");
    TRY(pmd_draft_admit(&series->writer.draft, real, PMD_CONSTANT, tensor, err));
    return pmd_draft_put(&series->writer.draft, real, PMD_CONSTANT, tensor, err);
}

tenlode_status tenlode_pmd_write_constant(tenlode_pmd_series *series, const char *path,
                                          const tenlode_tensor *tensor, tenlode_error *err)
{
    const char *real = NULL;

    TRY(resolve(series, path, &real, err));
    return pmd_writer_place(series, real, put_constant(series, real, tensor, err), err);
}

static tenlode_status check_values(const tenlode_tensor *tensor, const tenlode_write_options *given,
                                   tenlode_write_options *options, uint64_t *count,
                                   tenlode_error *err)
{
    TRY(options_copy(options, sizeof *options, given, err));
    if (options->flags & (TENLODE_WRITE_APPEND | TENLODE_WRITE_NULL))
        return error_set(err, TENLODE_ERR_ARGUMENT, "a component has one shape in an iteration");
    return check_shape(tensor, count, err);
}

static tenlode_status write_slice(tenlode_pmd_series *series, const char *real,
                                  const tenlode_tensor *tensor, uint64_t count,
                                  const tenlode_write_options *options, tenlode_error *err)
{
    const pmd_object *object = pmd_draft_find(&series->writer.draft, real);

    if (object && object->form == PMD_TENSOR)
        return tenlode_write(series->writer.group, real, tensor, options, err);
    if (object && object->form == PMD_CONSTANT && count == 0)
        return TENLODE_OK;
    return pmd_writer_place(
        series, real,
        object && object->form == PMD_CONSTANT
            ? error_set(err, TENLODE_ERR_SHAPE, "it is constant or empty, and takes no slice")
            : error_set(err, TENLODE_ERR_NOT_FOUND, "define it in this iteration before a slice"),
        err);
}

static tenlode_status put_tensor(tenlode_pmd_series *series, const char *path,
                                 const tenlode_tensor *tensor, bool has_values,
                                 const tenlode_write_options *given, tenlode_error *err)
{
    static const long double zero[2];
    tenlode_write_options options;
    const char *real = NULL;
    uint64_t count = 0;

    TRY(resolve(series, path, &real, err));
    pmd_writer *writer = &series->writer;
    TRY(pmd_writer_place(series, real, check_values(tensor, given, &options, &count, err), err));
    if (has_values && (options.slice_rank || (options.flags & TENLODE_WRITE_IN_PLACE)))
        return write_slice(series, real, tensor, count, given, err);

    const tenlode_tensor stored = {options.stored_dtype ? options.stored_dtype : tensor->dtype,
                                   tensor->rank, tensor->shape, zero};
    /* ADIOS2 has no variable without elements, so openPMD-api makes such a component constant. */
    if (count == 0 && pmd_has_steps(series) && (pmd_role_of(&writer->paths, real) & PMD_DATA))
        return pmd_writer_place(series, real, put_constant(series, real, &stored, err), err);
    TRY(pmd_writer_place(series, real,
                         pmd_draft_admit(&writer->draft, real, PMD_TENSOR, &stored, err), err));
    TRY(has_values ? tenlode_write(writer->group, real, tensor, given, err)
                   : tenlode_define(writer->group, real, tensor->dtype, tensor->rank, tensor->shape,
                                    given, err));
    const tenlode_status status = pmd_writer_place(
        series, real, pmd_draft_put(&writer->draft, real, PMD_TENSOR, &stored, err), err);
    /* A tensor that the draft does not know would be stored without its attributes. */
    if (status != TENLODE_OK)
        pmd_writer_abandon(series);
    return status;
}

tenlode_status tenlode_pmd_write(tenlode_pmd_series *series, const char *path,
                                 const tenlode_tensor *tensor, const tenlode_write_options *options,
                                 tenlode_error *err)
{
    return put_tensor(series, path, tensor, true, options, err);
}

tenlode_status tenlode_pmd_define(tenlode_pmd_series *series, const char *path, tenlode_dtype dtype,
                                  uint32_t rank, const uint64_t *shape,
                                  const tenlode_write_options *options, tenlode_error *err)
{
    return put_tensor(series, path, &(tenlode_tensor){dtype, rank, shape, NULL}, false, options,
                      err);
}

/* ---- Attributes ---- */

/* Refuses now what the store would refuse when the iteration ends, too late to go on without it. */
static tenlode_status check_attr(const tenlode_pmd_series *series, const char *name,
                                 const tenlode_tensor *value, tenlode_error *err)
{
    uint64_t count = 0;

    TRY(check_shape(value, &count, err));
    if (count && !value->data)
        return error_set(err, TENLODE_ERR_ARGUMENT, "its data is NULL");
    if (!pmd_has_steps(series))
        return TENLODE_OK;
    if (strchr(name, '/'))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "ADIOS2 takes no slash in its name");
    if (count == 0 || value->rank > 1 || value->dtype == TENLODE_F16 ||
        value->dtype == TENLODE_BF16)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "ADIOS2 has no attribute %s",
                         count == 0        ? "without elements"
                         : value->rank > 1 ? "with more than one axis"
                                           : "of 16-bit floats");
    return TENLODE_OK;
}

static tenlode_status set_attr(tenlode_pmd_series *series, const char *path, const char *name,
                               const tenlode_tensor *value, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;
    pmd_draft *draft = *path == '/' ? &writer->header : &writer->draft;
    pmd_object *object = NULL;

    const tenlode_status status = check_attr(series, name, value, err);
    TRY(error_wrap(err, status, "attribute %s", name));
    TRY(pmd_draft_object(draft, path, &object, err));
    return pmd_draft_set(draft, object, name, value, err);
}

tenlode_status pmd_writer_set(tenlode_pmd_series *series, const char *path, const char *name,
                              const tenlode_tensor *value, tenlode_error *err)
{
    return pmd_writer_place(series, path, set_attr(series, path, name, value, err), err);
}

static tenlode_status check_name(const pmd_writer *writer, const char *real, const char *name,
                                 tenlode_error *err)
{
    const pmd_role role = pmd_role_of(&writer->paths, real);

    if (!name || !*name)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an attribute needs a name");
    if (pmd_is_marker(role, name) || (role == PMD_SERIES && (strcmp(name, "meshesPath") == 0 ||
                                                             strcmp(name, "particlesPath") == 0)))
        return error_set(err, TENLODE_ERR_ARGUMENT, "attribute %s is the writer's own to set",
                         name);
    return TENLODE_OK;
}

tenlode_status tenlode_pmd_write_attr(tenlode_pmd_series *series, const char *path,
                                      const char *name, const tenlode_tensor *tensor,
                                      tenlode_error *err)
{
    const char *real = NULL;

    TRY(resolve(series, path, &real, err));
    pmd_writer *writer = &series->writer;
    TRY(pmd_writer_place(series, real, check_name(writer, real, name, err), err));
    if (*real != '/')
        return pmd_writer_set(series, real, name, tensor, err);
    /* Setting the value that it has keeps the copy. */
    const tenlode_tensor *old = pmd_draft_get(&writer->header, writer->root, name);
    const void *old_data = old ? old->data : NULL;
    TRY(pmd_writer_set(series, real, name, tensor, err));
    writer->has_news |= !old || old->data != old_data;
    return TENLODE_OK;
}

tenlode_status tenlode_pmd_write_attr_text(tenlode_pmd_series *series, const char *path,
                                           const char *name, const char *text, tenlode_error *err)
{
    const tenlode_text item = {text, text ? strlen(text) : 0};

    return tenlode_pmd_write_attr(
        series, path, name, &(tenlode_tensor){TENLODE_STRING, 0, NULL, text ? &item : NULL}, err);
}

tenlode_status tenlode_pmd_write_attr_double(tenlode_pmd_series *series, const char *path,
                                             const char *name, double value, tenlode_error *err)
{
    return tenlode_pmd_write_attr(series, path, name,
                                  &(tenlode_tensor){TENLODE_F64, 0, NULL, &value}, err);
}

/* Lends the real path of a record that has one of the `roles`. */
static tenlode_status resolve_record(tenlode_pmd_series *series, const char *path, unsigned roles,
                                     const char **real, tenlode_error *err)
{
    TRY(resolve(series, path, real, err));
    if (pmd_role_of(&series->writer.paths, *real) & roles)
        return TENLODE_OK;
    return pmd_writer_place(series, *real,
                            error_set(err, TENLODE_ERR_ARGUMENT, "it is not the path of a %s",
                                      roles == PMD_MESH ? "mesh" : "record"),
                            err);
}

tenlode_status tenlode_pmd_set_unit(tenlode_pmd_series *series, const char *path, double unit_si,
                                    const double dimension[TENLODE_PMD_DIMENSIONS],
                                    tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    static const double none[TENLODE_PMD_DIMENSIONS];
    const uint64_t count = TENLODE_PMD_DIMENSIONS;
    const char *real = NULL;

    TRY(resolve_record(series, path, PMD_RECORDS, &real, err));
    if (!isfinite(unit_si))
        return pmd_writer_place(series, real,
                                error_set(err, TENLODE_ERR_RANGE, "unitSI must be finite"), err);
    TRY(pmd_writer_set(series, real, "unitDimension",
                       &(tenlode_tensor){TENLODE_F64, 1, &count, dimension ? dimension : none},
                       err));
    pmd_draft_find(&series->writer.draft, real)->unit_si = unit_si;
    return TENLODE_OK;
}

static tenlode_status split_labels(const char *list, tenlode_text *labels, uint64_t *count,
                                   tenlode_error *err)
{
    if (!list)
        return error_set(err, TENLODE_ERR_ARGUMENT, "the labels are NULL");
    for (const char *next = list;; next++) {
        next += strspn(next, BLANKS);
        const char *end = next + strcspn(next, ",");
        size_t size = (size_t)(end - next);
        while (size && strchr(BLANKS, next[size - 1]))
            size--;
        if (size == 0 || *count == TENLODE_MAX_RANK || strcspn(next, BLANKS) < size)
            return error_set(err, TENLODE_ERR_ARGUMENT, "\"%s\" is not a list like \"z,y,x\"",
                             list);
        labels[(*count)++] = (tenlode_text){next, size};
        if (!*(next = end))
            return TENLODE_OK;
    }
}

tenlode_status tenlode_pmd_set_grid(tenlode_pmd_series *series, const char *path,
                                    const char *labels, const double *spacing, const double *offset,
                                    double unit_si, tenlode_error *err)
{
    static const double origin[TENLODE_MAX_RANK];
    tenlode_text items[TENLODE_MAX_RANK];
    const char *real = NULL;
    uint64_t axes = 0;

    TRY(resolve_record(series, path, PMD_MESH, &real, err));
    TRY(pmd_writer_place(series, real, split_labels(labels, items, &axes, err), err));
    TRY(pmd_writer_set(series, real, "gridSpacing",
                       &(tenlode_tensor){TENLODE_F64, 1, &axes, spacing}, err));
    TRY(pmd_writer_set(series, real, "gridGlobalOffset",
                       &(tenlode_tensor){TENLODE_F64, 1, &axes, offset ? offset : origin}, err));
    TRY(pmd_writer_set(series, real, "gridUnitSI",
                       &(tenlode_tensor){TENLODE_F64, 0, NULL, &unit_si}, err));
    return pmd_writer_set(series, real, "axisLabels",
                          &(tenlode_tensor){TENLODE_STRING, 1, &axes, items}, err);
}
