/* Builds SVG in memory. Coordinates are whole pixels, so that no locale changes them. */
#ifndef TENLODE_MINMAX_SVG_H
#define TENLODE_MINMAX_SVG_H

#include "base/buffer.h"
#include "base/error.h"

/* All zeros is an empty one. Running out of memory sticks. */
typedef struct drawing {
    buffer text;
    bool is_out_of_memory;
} drawing;

/* Adds markup. */
PRINTF_LIKE(2) void svg_add(drawing *d, const char *format, ...);

/* Adds any bytes as text; of more than `most` characters, the end. */
void svg_add_text(drawing *d, const char *text, size_t most);

void svg_rect(drawing *d, const char *style, int x, int y, int width, int height);

/* A text element with `text` as above. `style` is a list of classes. */
void svg_label(drawing *d, const char *style, int x, int y, const char *text, size_t most);

/* Likewise for a tensor's name. Of a long one of fused ops, "a;b;c", it shows the first. */
void svg_name(drawing *d, const char *style, int x, int y, const char *name, size_t most);

/* One with a number of three or four digits. */
void svg_number(drawing *d, const char *style, int x, int y, double number);

#endif
