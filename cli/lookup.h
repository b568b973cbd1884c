/* Finds what the user named, and suggests the nearest name if it is not there. */
#ifndef TENLODE_CLI_LOOKUP_H
#define TENLODE_CLI_LOOKUP_H

#include "tenlode/tenlode.h"

/* The object at `path`, then its attribute `attr`, then that one's `field`. Each may be NULL. */
TENLODE_NODISCARD tenlode_status look_up(tenlode_file *file, const char *path, const char *attr,
                                         const char *field, tenlode_node *node, tenlode_error *err);

/* Gives `status`, that of a change; if the name was not found, `err` gets the nearest one. */
TENLODE_NODISCARD tenlode_status suggest_name(tenlode_status status, tenlode_file *file,
                                              const char *path, const char *attr,
                                              tenlode_error *err);

/* Puts "FILE: PATH: " of a node before the message, and returns err->status. */
tenlode_status place_at_node(tenlode_node node, tenlode_error *err);

#endif
