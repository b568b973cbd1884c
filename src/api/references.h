/* Between the references of a store and those of a caller. No view of the file may be held. */
#ifndef TENLODE_API_REFERENCES_H
#define TENLODE_API_REFERENCES_H

#include "api/file.h"

/* Checks a caller's reference for storing in that form. *out lives in `memory`, or is NULL. */
TENLODE_NODISCARD tenlode_status reference_from_node(tenlode_file *file,
                                                     const tenlode_reference *given,
                                                     tenlode_reference_form form, arena *memory,
                                                     store_reference **out, tenlode_error *err);

/* Where a reference that was read from `file` leads. TENLODE_ERR_NOT_FOUND if that is gone. */
TENLODE_NODISCARD tenlode_status reference_to_node(tenlode_file *file,
                                                   const store_reference *reference,
                                                   tenlode_node *out, tenlode_error *err);

/* Readies a reference for being written where it was read. One that dangles leads nowhere then. */
TENLODE_NODISCARD tenlode_status reference_find_path(tenlode_file *file, store_reference *reference,
                                                     arena *memory, tenlode_error *err);

#endif
