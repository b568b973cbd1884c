/*
 * For a section of numeric components, such as points%x, gfortran hands a class(*) argument the
 * array of whole structures and calls them numbers. Only its array descriptor, whose layout dates
 * from GCC 8, shows this.
 *
 * The descriptor's span would also show substrings and pointers to components, but it cannot be
 * trusted: after `a = reshape(...)` has allocated `a`, it is not initialized.
 */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct descriptor {
    void *base;
    size_t offset;
    size_t element_size;
    int version;
    signed char rank;
    signed char type;
} descriptor;

enum { TYPE_COMPLEX = 4, TYPE_DERIVED = 5 };

bool h5fortran_is_component_lost_(const descriptor *array, int64_t element_size);

bool h5fortran_is_component_lost_(const descriptor *array, int64_t element_size)
{
    return (array->type == TYPE_COMPLEX || array->type == TYPE_DERIVED) &&
           array->element_size > (size_t)element_size;
}
