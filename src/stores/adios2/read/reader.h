/* Opening a reader, and its store operations. */
#ifndef TENLODE_STORES_ADIOS2_READ_READER_H
#define TENLODE_STORES_ADIOS2_READ_READER_H

#include "stores/store.h"

store_opener reader_open;

#endif
