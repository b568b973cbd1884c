#include "stores/adios2/types.h"

#include <string.h>

#include "base/checked.h"
#include "base/dtype.h"

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "shapes pass to ADIOS2 as they are");

static const tenlode_dtype dtypes[] = {
    [adios2_type_string] = TENLODE_STRING,       [adios2_type_float] = TENLODE_F32,
    [adios2_type_double] = TENLODE_F64,          [adios2_type_float_complex] = TENLODE_C64,
    [adios2_type_double_complex] = TENLODE_C128, [adios2_type_int8_t] = TENLODE_I8,
    [adios2_type_int16_t] = TENLODE_I16,         [adios2_type_int32_t] = TENLODE_I32,
    [adios2_type_int64_t] = TENLODE_I64,         [adios2_type_uint8_t] = TENLODE_U8,
    [adios2_type_uint16_t] = TENLODE_U16,        [adios2_type_uint32_t] = TENLODE_U32,
    [adios2_type_uint64_t] = TENLODE_U64,        [adios2_type_long_double] = TENLODE_LONG_DOUBLE,
};

adios2_type adios_type_of(tenlode_dtype dtype)
{
    for (size_t type = 0; type < COUNT_OF(dtypes); type++) {
        if (dtypes[type] == dtype)
            return (adios2_type)type;
    }
    return dtype == TENLODE_BOOL ? adios2_type_uint8_t : adios2_type_unknown;
}

/* The C API knows `char` only by its name. */
bool variable_is_char(const adios2_variable *variable)
{
    char name[64] = "";
    adios2_variable_type_string(name, &(size_t){0}, variable);
    return strcmp(name, "char") == 0;
}

bool attribute_is_char(const adios2_attribute *attribute)
{
    char name[64] = "";
    adios2_attribute_type_string(name, &(size_t){0}, attribute);
    return strcmp(name, "char") == 0;
}

tenlode_dtype dtype_of_variable(const adios2_variable *variable)
{
    adios2_type type = adios2_type_unknown;
    adios2_variable_type(&type, variable);
    if ((size_t)type < COUNT_OF(dtypes))
        return dtypes[type];
    return variable_is_char(variable) ? TENLODE_I8 : TENLODE_OTHER;
}

tenlode_dtype dtype_of_attribute(const adios2_attribute *attribute)
{
    adios2_type type = adios2_type_unknown;
    adios2_attribute_type(&type, attribute);
    if ((size_t)type < COUNT_OF(dtypes))
        return dtypes[type];
    return attribute_is_char(attribute) ? TENLODE_I8 : TENLODE_OTHER;
}

bool select_box(adios2_variable *variable, uint32_t rank, const uint64_t *shape,
                const tenlode_range *box)
{
    size_t start[TENLODE_MAX_RANK + 1];
    size_t count[TENLODE_MAX_RANK + 1];
    for (uint32_t axis = 0; axis < rank; axis++) {
        start[axis] = box ? box[axis].start : 0;
        count[axis] = box ? box[axis].count : shape[axis];
    }
    return rank == 0 || adios2_set_selection(variable, rank, start, count) == adios2_error_none;
}
