/* Functions with Jansson's names, hidden from other programs, that pass each call to its module. */
#include <stdatomic.h>

#include "base/error.h"
#include "base/json_reader.h"
#include "stores/jansson/calls.h"
#include "stores/module.h"

static _Atomic(const jansson_calls *) loaded;

tenlode_status json_reader_load(tenlode_error *err)
{
    const store_module *module = NULL;
    TRY(module_load(MODULE_JANSSON, &module, err));
    atomic_store(&loaded, module->services);
    return TENLODE_OK;
}

#ifndef TENLODE_LINKED_MODULES
// NOLINTBEGIN(bugprone-macro-parentheses): these are parts of a definition
#define STAND_IN(result, name, parameters, arguments)                                              \
    result name parameters                                                                         \
    {                                                                                              \
        const jansson_calls *calls = atomic_load(&loaded);                                         \
        return calls ? calls->name arguments : (result)0;                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* Before it is loaded there is no JSON value but NULL, for which Jansson gives 0 too. */
JANSSON_CALLS(STAND_IN)

void json_delete(json_t *json)
{
    atomic_load(&loaded)->json_delete(json);
}
#endif
