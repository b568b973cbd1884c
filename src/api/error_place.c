#include "base/node_error.h"

void tenlode_error_place_at(tenlode_error *err, tenlode_node at)
{
    (void)error_at_node(err, TENLODE_ERR_ARGUMENT, at);
}
