/*
 * Copying one tensor, attribute or committed type. The source is read under its view and the
 * target is written after that, so that both may be one file.
 */
#ifndef TENLODE_API_COPY_VALUE_H
#define TENLODE_API_COPY_VALUE_H

#include "api/copy/value_copier.h"

void value_copier_init(value_copier *vc, copier *c);
void value_copier_free(value_copier *vc);

TENLODE_NODISCARD tenlode_status describe_original(value_copier *vc, tenlode_error *err);

/* The rest copy what was described last. A tensor with references is only defined by the first. */
TENLODE_NODISCARD tenlode_status copy_tensor(value_copier *vc, uint8_t order, tenlode_error *err);
TENLODE_NODISCARD tenlode_status copy_tensor_references(value_copier *vc, tenlode_error *err);
TENLODE_NODISCARD tenlode_status copy_attr(value_copier *vc, const char *name, tenlode_error *err);
TENLODE_NODISCARD tenlode_status copy_committed_type(value_copier *vc, tenlode_error *err);

#endif
