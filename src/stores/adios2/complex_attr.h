#ifndef TENLODE_STORES_ADIOS2_COMPLEX_ATTR_H
#define TENLODE_STORES_ADIOS2_COMPLEX_ATTR_H

#include <adios2_c.h>
#include <stdbool.h>

/* As adios2_attribute_data() for `count` numbers, but complex ones too. Returns whether it could.
 */
bool attribute_numbers(const adios2_attribute *attribute, void *dst, size_t count);

#endif
