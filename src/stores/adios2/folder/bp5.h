/* The framing of a BP5 folder, of format 5.2. */
#ifndef TENLODE_STORES_ADIOS2_FOLDER_BP5_H
#define TENLODE_STORES_ADIOS2_FOLDER_BP5_H

#include "base/cursor.h"
#include "stores/adios2/folder/inspection.h"

/* Counts the complete steps. `index` is what follows the header of md.idx. */
void inspect_bp5(inspection *in, cursor index);

#endif
