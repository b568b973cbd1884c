/* A hash table from addresses other than 0 to indices, which unlike a map lets entries go again. */
#ifndef TENLODE_STORES_HDF5_ADDRESS_TABLE_H
#define TENLODE_STORES_HDF5_ADDRESS_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty one. */
typedef struct address_table {
    struct address_slot *slots;
    size_t capacity;
    size_t count;
} address_table;

/* 0 if there is none. */
uint32_t address_table_get(const address_table *t, uint64_t address);

/* The address must not be there yet. Returns false when memory runs out. */
bool address_table_put(address_table *t, uint64_t address, uint32_t index);

/* The address must be there. */
void address_table_remove(address_table *t, uint64_t address);

/* Leaves an empty one. */
void address_table_free(address_table *t);

#endif
