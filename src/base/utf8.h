/* Characters in text that need not be valid UTF-8. */
#ifndef TENLODE_BASE_UTF8_H
#define TENLODE_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Decodes the character at `text`, and returns its size; 0 if it is not valid UTF-8. */
size_t utf8_decode(const char *text, size_t size, uint32_t *code);

/* Whether a terminal would act on the character rather than show it. */
bool is_control(uint32_t code);

#endif
