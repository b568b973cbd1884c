/* Holds the table of NumPy's functions, through which every other file calls them. */
#define IMPORTS_NUMPY
#include "native.h"

int numpy_import(void)
{
    import_array1(-1);
    return 0;
}
