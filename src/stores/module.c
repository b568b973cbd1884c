#include "stores/module.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/host.h"

#define ROOM_FOR_LIBRARIES ((size_t)256 << 20)

#ifdef TENLODE_LINKED_MODULES
extern const store_module tenlode_module_libhdf5, tenlode_module_adios2, tenlode_module_zip,
    tenlode_module_jansson, tenlode_module_bitshuffle, tenlode_module_blosc, tenlode_module_bzip2,
    tenlode_module_lz4, tenlode_module_lzf, tenlode_module_szip, tenlode_module_zstd;
#define BUILT(name) .is_built = true, .linked = &tenlode_module_##name
#else
#define BUILT(name) .is_built = true
#endif

static const struct module_facts {
    const char *name;
    const char *library;
    bool is_built;
    const store_module *linked;
} modules[MODULE_COUNT] = {
    [MODULE_LIBHDF5] = {.name = "libhdf5",
                        .library = "libhdf5",
#ifdef HAVE_MODULE_LIBHDF5
                        BUILT(libhdf5)
#endif
    },
    [MODULE_ADIOS2] = {.name = "adios2",
                       .library = "ADIOS2",
#ifdef HAVE_MODULE_ADIOS2
                       BUILT(adios2)
#endif
    },
    [MODULE_ZIP] = {.name = "zip",
                    .library = "libzip",
#ifdef HAVE_MODULE_ZIP
                    BUILT(zip)
#endif
    },
#ifndef TENLODE_MINIMAL
    [MODULE_JANSSON] = {"jansson", "Jansson", BUILT(jansson)},
    [MODULE_BITSHUFFLE] = {"bitshuffle", "liblz4 and libzstd", BUILT(bitshuffle)},
    [MODULE_BLOSC] = {"blosc", "libblosc", BUILT(blosc)},
    [MODULE_BZIP2] = {"bzip2", "libbz2", BUILT(bzip2)},
    [MODULE_LZ4] = {"lz4", "liblz4", BUILT(lz4)},
    [MODULE_LZF] = {"lzf", "liblzf", BUILT(lzf)},
    [MODULE_SZIP] = {"szip", "libaec", BUILT(szip)},
    [MODULE_ZSTD] = {"zstd", "libzstd", BUILT(zstd)},
#endif
};

/* The folder of the shared library, or else the program, that this code is part of. */
static bool own_folder(char folder[PATH_MAX])
{
    Dl_info info;
    struct link_map *object = NULL;
    if (!dladdr1(modules, &info, (void **)&object, RTLD_DL_LINKMAP) ||
        !realpath(object->l_name[0] ? object->l_name : "/proc/self/exe", folder))
        return false;
    *strrchr(folder, '/') = 0;
    return true;
}

static bool find_module(const char *name, char *path, size_t capacity)
{
    /* The last is for a module that loads another. */
    static const char *const places[] = {"tenlode", MODULES_FROM_PROGRAM, "../lib/tenlode",
                                         "../tenlode"};
    char folder[PATH_MAX];
    const bool has_folder = own_folder(folder);
    for (size_t i = 0; has_folder && i < COUNT_OF(places); i++) {
        (void)snprintf(path, capacity, "%s/%s/%s.so", folder, places[i], name);
        if (access(path, F_OK) == 0)
            return true;
    }
    (void)snprintf(path, capacity, MODULES_INSTALLED "/%s.so", name);
    return access(path, F_OK) == 0;
}

/* A lack of descriptors or memory must not pass for a feature that this build lacks. */
static tenlode_status explain_load_failure(const char *library, tenlode_error *err)
{
    const char *why = dlerror();
    why = why ? why : "it has no entry";
    if (strstr(why, strerror(EMFILE)) || strstr(why, strerror(ENFILE)))
        return error_set(err, TENLODE_ERR_IO, "cannot load %s: %s", library, why);

    /* The loader words a mount that forbids programs and a lack of addresses alike. */
    void *room = mmap(NULL, ROOM_FOR_LIBRARIES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room != MAP_FAILED)
        munmap(room, ROOM_FOR_LIBRARIES);
    if (strstr(why, strerror(ENOMEM)) || (room == MAP_FAILED && strstr(why, " map ")))
        return error_set(err, TENLODE_ERR_MEMORY, "cannot load %s: out of memory", library);
    return error_set(err, TENLODE_ERR_UNSUPPORTED, "this needs %s, which does not load: %s",
                     library, why);
}

static tenlode_status load(const struct module_facts *facts, const store_module **out,
                           tenlode_error *err)
{
    WITH_PLAIN_ARITHMETIC;
    WITH_PLAIN_LOCALE;
    char path[PATH_MAX + 256];
    if (!find_module(facts->name, path, sizeof path))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "this needs %s, but %s is missing",
                         facts->library, path);
    char symbol[64];
    (void)snprintf(symbol, sizeof symbol, "tenlode_module_%s", facts->name);
    void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const store_module *module = handle ? dlsym(handle, symbol) : NULL;
    if (!module)
        return explain_load_failure(facts->library, err);
    if (module->interface != MODULE_INTERFACE)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "%s belongs to another version of tenlode",
                         path);
    *out = module;
    return TENLODE_OK;
}

tenlode_status module_load(module_id id, const store_module **out, tenlode_error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const store_module *loaded[MODULE_COUNT];

    const struct module_facts *facts = &modules[id];
    *out = facts->linked;
    if (!facts->is_built)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "this needs %s, and tenlode was built without it", facts->library);
    if (facts->linked)
        return TENLODE_OK;
    pthread_mutex_lock(&lock);
    const tenlode_status status = loaded[id] ? TENLODE_OK : load(facts, &loaded[id], err);
    *out = loaded[id];
    pthread_mutex_unlock(&lock);
    return status;
}
