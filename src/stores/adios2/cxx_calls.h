/* What only ADIOS2's C++ API can do. Each call tells whether it succeeded, and none throws. */
#ifndef TENLODE_STORES_ADIOS2_CXX_CALLS_H
#define TENLODE_STORES_ADIOS2_CXX_CALLS_H

#include <adios2_c.h>
#include <stdbool.h>

/* The one IO of each ADIOS2 instance. */
#define IO_NAME "tenlode"

#ifdef __cplusplus
extern "C" {
#endif

/* The C API reports success on a complex attribute, and copies nothing. */
bool cxx_get_complex_attribute(adios2_adios *adios, const adios2_attribute *attribute, void *dst,
                               size_t count);

/* The C API has no name for the type `char`. */
bool cxx_define_char_variable(adios2_adios *adios, const char *name, size_t rank,
                              const size_t *shape, bool is_local);
bool cxx_define_char_attribute(adios2_adios *adios, const char *name, const char *values,
                               size_t count, bool is_scalar);

#ifdef __cplusplus
}
#endif

#endif
