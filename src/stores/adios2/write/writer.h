/* Opening, steps and commits, and what a writer can be asked about its own objects. */
#ifndef TENLODE_STORES_ADIOS2_WRITE_WRITER_H
#define TENLODE_STORES_ADIOS2_WRITE_WRITER_H

#include "stores/store.h"

store_opener writer_open;

#endif
