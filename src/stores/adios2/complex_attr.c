/*
 * ADIOS2's C API defines complex attributes, but adios2_attribute_data() reports success on them
 * and copies nothing. openPMD files hold such attributes, so we copy them out of ADIOS2's object
 * ourselves. Where in it they lie is not assumed: we define attributes of known values and look.
 */
#include "stores/adios2/complex_attr.h"

#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#define PROBE_COUNT 7

/* Offsets in the object: of a scalar, and of the pointers to the start and end of an array. */
typedef struct places {
    size_t scalar;
    size_t array;
} places;

static places float_places;
static places double_places;

/* The elements, if `offset` holds two pointers that lie `size` bytes apart. */
static const char *array_at(const adios2_attribute *object, size_t offset, size_t size)
{
    const char *ends[2];
    memcpy(ends, (const char *)object + offset, sizeof ends);
    return ends[0] && (uintptr_t)ends[1] - (uintptr_t)ends[0] == size ? ends[0] : NULL;
}

static places probe(adios2_io *io, adios2_type type, const void *values, size_t size)
{
    places found = {0};
    adios2_remove_all_attributes(io);
    adios2_attribute *scalar = adios2_define_attribute(io, "scalar", type, values);
    adios2_attribute *array = adios2_define_attribute_array(io, "array", type, values, PROBE_COUNT);
    const char *hit =
        scalar && array ? memmem(scalar, malloc_usable_size(scalar), values, size) : NULL;
    if (!hit)
        return found;
    /* The array comes just before the scalar: start, end and capacity. */
    const size_t offset = (size_t)(hit - (const char *)scalar);
    if (offset <= 3 * sizeof(void *))
        return found;
    const char *elements = array_at(array, offset - 3 * sizeof(void *), PROBE_COUNT * size);
    if (elements && memcmp(elements, values, PROBE_COUNT * size) == 0)
        found = (places){offset, offset - 3 * sizeof(void *)};
    return found;
}

static void find_places(void)
{
    static const float floats[2 * PROBE_COUNT] = {1.2345678F, -8.7654321F, 3};
    static const double doubles[2 * PROBE_COUNT] = {1.2345678, -8.7654321, 3};
    adios2_adios *adios = adios2_init_serial();
    adios2_io *io = adios ? adios2_declare_io(adios, "probe") : NULL;
    if (io) {
        float_places = probe(io, adios2_type_float_complex, floats, 2 * sizeof(float));
        double_places = probe(io, adios2_type_double_complex, doubles, 2 * sizeof(double));
    }
    if (adios)
        adios2_finalize(adios);
}

bool attribute_numbers(const adios2_attribute *attribute, void *dst, size_t count)
{
    size_t copied = 0;
    if (adios2_attribute_data(dst, &copied, attribute) != adios2_error_none)
        return false;
    if (copied == count)
        return true;
    adios2_type type = adios2_type_unknown;
    adios2_bool is_scalar = adios2_false;
    adios2_attribute_type(&type, attribute);
    adios2_attribute_is_value(&is_scalar, attribute);
    if (type != adios2_type_float_complex && type != adios2_type_double_complex)
        return false;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_places);
    const bool is_float = type == adios2_type_float_complex;
    const places at = is_float ? float_places : double_places;
    const size_t size = count * 2 * (is_float ? sizeof(float) : sizeof(double));
    if (at.scalar == 0)
        return false;
    const char *from =
        is_scalar ? (const char *)attribute + at.scalar : array_at(attribute, at.array, size);
    if (from)
        memcpy(dst, from, size);
    return from != NULL;
}
