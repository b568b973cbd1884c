/*
 * gfortran takes the elements of a class(*) array to be a whole number of elements apart. That is
 * wrong for a section of components or substrings, which would be read and written in the wrong
 * places. Only its array descriptor, unchanged since GCC 8, shows this.
 */
#include <stddef.h>
#include <stdint.h>

typedef struct descriptor {
    void *base;
    size_t offset;
    size_t element_size;
    int version;
    signed char rank;
    signed char type;
    short attribute;
    ptrdiff_t span;
} descriptor;

/* Descriptors of other types are those of polymorphic arrays, whose sizes are not filled in. */
enum { TYPE_INTEGER = 1, TYPE_CHARACTER = 6 };

/* The bytes that one unit of stride stands for, or -1 if the address of the component is lost. */
int64_t h5fortran_element_span_(const descriptor *array, int64_t element_size);

int64_t h5fortran_element_span_(const descriptor *array, int64_t element_size)
{
    if (array->type < TYPE_INTEGER || array->type > TYPE_CHARACTER)
        return element_size;
    if (array->type != TYPE_CHARACTER && array->element_size != (size_t)element_size)
        return -1;
    return array->span > element_size ? array->span : element_size;
}
