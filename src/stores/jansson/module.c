#include "stores/module.h"
#include "stores/jansson/calls.h"

#define ENTRY(result, name, parameters, arguments) name,

static const jansson_calls calls = {JANSSON_CALLS(ENTRY) json_delete};

TENLODE_MODULE(jansson) = {MODULE_INTERFACE, .services = &calls};
