#include "stores/adios2/pairs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/host.h"

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t size = strlen(text); size && isspace((unsigned char)text[size - 1]); size--)
        text[size - 1] = 0;
    return text;
}

tenlode_status pairs_visit(const char *pairs, pair_visitor *visit, void *context,
                           tenlode_error *err)
{
    WITH_PLAIN_LOCALE;
    char *copy = strdup(pairs ? pairs : "");
    if (!copy)
        return error_memory(err);
    tenlode_status status = TENLODE_OK;
    for (char *rest = copy; rest && status == TENLODE_OK;) {
        char *pair = trim(strsep(&rest, ",\n"));
        char *equals = strchr(pair, '=');
        if (equals && equals != pair && equals[1]) {
            *equals = 0;
            status = visit(context, trim(pair), trim(equals + 1), err);
        } else if (*pair) {
            status = error_set(err, TENLODE_ERR_ARGUMENT,
                               "the parameter \"%s\" is not of the form Key=Value", pair);
        }
    }
    free(copy);
    return status;
}
