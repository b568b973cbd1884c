/* Code that needs a library which is slow to load lives in a module, loaded on first use. */
#ifndef TENLODE_STORES_MODULE_H
#define TENLODE_STORES_MODULE_H

#include "stores/store.h"

/* Raised whenever store.h, or a struct that it reaches, changes after a release. */
#define MODULE_INTERFACE 2

/* A module exports one symbol: `TENLODE_MODULE(name) = {MODULE_INTERFACE, ...};`. */
typedef struct store_module {
    uint32_t interface;
    store_opener *open;
    void (*library_version)(uint32_t version[3]);
    const void *services; /* what else it offers, as its own header describes */
} store_module;

#ifdef TENLODE_LINKED_MODULES
#define TENLODE_MODULE(name) const store_module tenlode_module_##name
#else
#define TENLODE_MODULE(name) TENLODE_API const store_module tenlode_module_##name
#endif

typedef enum module_id {
    MODULE_LIBHDF5,
    MODULE_ADIOS2,
    MODULE_ZIP,
    MODULE_JANSSON,
    MODULE_BITSHUFFLE,
    MODULE_BLOSC,
    MODULE_BZIP2,
    MODULE_LZ4,
    MODULE_LZF,
    MODULE_SZIP,
    MODULE_ZSTD,
    MODULE_COUNT
} module_id;

/* Thread-safe. TENLODE_ERR_UNSUPPORTED says that the build lacks it, or why it does not load. */
TENLODE_NODISCARD tenlode_status module_load(module_id id, const store_module **out,
                                             tenlode_error *err);

#endif
