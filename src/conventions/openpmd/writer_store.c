#include "conventions/openpmd/writer_store.h"

#include <time.h>

#include "base/checked.h"
#include "conventions/openpmd/mandatory.h"

/* ---- The series' attributes ---- */

static tenlode_status set_root_text(pmd_writer *writer, const char *name, const char *text,
                                    tenlode_error *err)
{
    return pmd_draft_set_text(&writer->header, writer->root, name, text, err);
}

static bool root_lacks(const pmd_writer *writer, const char *name)
{
    return !pmd_draft_get(&writer->header, writer->root, name);
}

static tenlode_status set_root_path(tenlode_pmd_series *series, const char *name, const char *path,
                                    tenlode_error *err)
{
    if (!path || !root_lacks(&series->writer, name))
        return TENLODE_OK;
    series->scratch.size = 0;
    if (!buffer_printf(&series->scratch, "%s/", path))
        return error_memory(err);
    return set_root_text(&series->writer, name, (const char *)series->scratch.bytes, err);
}

static tenlode_status set_layout_attrs(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;
    const char *base_path = pmd_is_variable_based(series) ? "/data" : "/data/%T/";
    const char *format = base_path;

    /* That of a file-based series is its name less folder and extension, as openPMD-api has it. */
    if (pmd_is_file_based(series)) {
        const char *dot = strrchr(series->pattern.suffix, '.');
        const char *base = series->pattern.base;
        series->scratch.size = 0;
        if (!buffer_append_text(&series->scratch, base, dot ? (size_t)(dot - base) : strlen(base)))
            return error_memory(err);
        format = (const char *)series->scratch.bytes;
    }
    TRY(set_root_text(writer, "iterationFormat", format, err));
    TRY(set_root_text(writer, "iterationEncoding", pmd_encoding_name(writer->encoding), err));
    return set_root_text(writer, "basePath", base_path, err);
}

static tenlode_status set_provenance(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;
    const time_t now = time(NULL);
    struct tm local;
    char date[32];

    if (root_lacks(writer, "software") && root_lacks(writer, "softwareVersion")) {
        TRY(set_root_text(writer, "software", "tenlode", err));
        TRY(set_root_text(writer, "softwareVersion", TENLODE_VERSION, err));
    }
    /* The ranks of an MPI writer must agree on every attribute, and their clocks would not. */
    if (root_lacks(writer, "date") && !(series->open.flags & TENLODE_OPEN_MPI) &&
        localtime_r(&now, &local) && strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S %z", &local))
        return set_root_text(writer, "date", date, err);
    return TENLODE_OK;
}

static tenlode_status complete_header(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;
    const uint32_t no_extension = 0;

    TRY(set_root_path(series, "meshesPath", writer->paths.meshes, err));
    TRY(set_root_path(series, "particlesPath", writer->paths.particles, err));
    if (!root_lacks(writer, "basePath"))
        return TENLODE_OK;
    if (root_lacks(writer, "openPMD"))
        TRY(set_root_text(writer, "openPMD", "1.1.0", err));
    if (root_lacks(writer, "openPMDextension"))
        TRY(pmd_draft_set(&writer->header, writer->root, "openPMDextension",
                          &(tenlode_tensor){TENLODE_U32, 0, NULL, &no_extension}, err));
    if (!writer->is_copy)
        TRY(set_provenance(series, err));
    return set_layout_attrs(series, err);
}

/* ---- Storing attributes ---- */

/* The standard asks for strings of a fixed length. */
static tenlode_status store_attr(const tenlode_pmd_series *series, tenlode_node object,
                                 const pmd_attr *attr, tenlode_error *err)
{
    const tenlode_tensor *value = &attr->value;
    const tenlode_text *texts = value->data;
    tenlode_charset charset = TENLODE_ASCII;
    uint64_t count = 0;

    if (value->dtype != TENLODE_STRING || pmd_has_steps(series))
        return tenlode_write_attr(object, NULL, attr->name, value, NULL, err);
    (void)checked_count(value->rank, value->shape, &count);
    for (uint64_t i = 0; i < count; i++)
        for (uint64_t k = 0; k < texts[i].size; k++)
            if (texts[i].bytes[k] & 0x80)
                charset = TENLODE_UTF8;
    return tenlode_write_attr(
        object, NULL, attr->name, value,
        &TENLODE_WRITE_OPTIONS(.padding = TENLODE_NULL_TERMINATED, .charset = charset), err);
}

/* With `is_kept`, the object's name comes back in the next step, and its attributes with it. */
static tenlode_status store_attrs(const tenlode_pmd_series *series, const pmd_draft *draft,
                                  const pmd_object *object, tenlode_node node, bool is_kept,
                                  tenlode_error *err)
{
    for (pmd_attr *attr = object->attrs; attr; attr = attr->next) {
        if (attr->round != draft->round) {
            if (attr->is_in_file)
                TRY(pmd_optional(tenlode_remove_attr(node, NULL, attr->name, err), NULL));
            attr->is_in_file = false;
        } else if (attr->is_changed) {
            TRY(store_attr(series, node, attr, err));
            attr->is_changed = false;
            attr->is_in_file = is_kept;
            attr->stored_dtype = is_kept ? attr->value.dtype : TENLODE_NO_DTYPE;
        }
    }
    return TENLODE_OK;
}

tenlode_status pmd_store_header(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;

    TRY(pmd_writer_place(series, "/", complete_header(series, err), err));
    return store_attrs(series, &writer->header, writer->root, tenlode_root(writer->file),
                       pmd_has_steps(series) && !pmd_is_file_based(series), err);
}

/* What openPMD-api finds an ADIOS2 step's iteration by. */
static tenlode_status store_step_markers(const tenlode_pmd_series *series, tenlode_error *err)
{
    const pmd_writer *writer = &series->writer;
    const bool has_variables = writer->attr_layout == TENLODE_ATTRS_VARIABLES;
    const uint8_t yes = 1;

    if (pmd_is_variable_based(series) || (!pmd_is_file_based(series) && !has_variables))
        TRY(tenlode_write_attr(writer->group, "/data", "snapshot",
                               &(tenlode_tensor){TENLODE_U64, 0, NULL, &writer->place.index}, NULL,
                               err));
    if (!has_variables)
        return TENLODE_OK;
    return tenlode_write_attr(writer->group, NULL, "closed",
                              &(tenlode_tensor){TENLODE_U8, 0, NULL, &yes}, NULL, err);
}

tenlode_status pmd_store_objects(tenlode_pmd_series *series, tenlode_error *err)
{
    pmd_writer *writer = &series->writer;
    pmd_object *container = NULL;

    /* Where meshesPath or particlesPath is set, its group must exist. */
    tenlode_status status = pmd_fill_in(&writer->draft, err);
    if (status == TENLODE_OK && writer->paths.meshes)
        status = pmd_draft_object(&writer->draft, writer->paths.meshes, &container, err);
    if (status == TENLODE_OK && writer->paths.particles)
        status = pmd_draft_object(&writer->draft, writer->paths.particles, &container, err);
    TRY(pmd_writer_place(series, "", status, err));
    for (const pmd_object *object = writer->draft.first; object; object = object->next) {
        tenlode_node node;
        TRY(object->form == PMD_TENSOR
                ? tenlode_find(writer->group, object->path, &node, err)
                : tenlode_make_group(writer->group, object->path, &node, err));
        TRY(store_attrs(series, &writer->draft, object, node, pmd_is_variable_based(series), err));
    }
    return pmd_has_steps(series) ? store_step_markers(series, err) : TENLODE_OK;
}
