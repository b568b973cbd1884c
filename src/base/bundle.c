#include "base/bundle.h"

#include <stdlib.h>
#include <string.h>

static void *add_unaligned(bundle *b, const void *src, size_t size)
{
    uint8_t *copy = b->bytes ? memcpy(b->bytes + b->size, src, size) : NULL;
    b->size += size;
    return copy;
}

void *bundle_add(bundle *b, const void *src, size_t size)
{
    b->size += -b->size % _Alignof(max_align_t);
    return src ? add_unaligned(b, src, size) : NULL;
}

char *bundle_text(bundle *b, const char *text)
{
    return text ? add_unaligned(b, text, strlen(text) + 1) : NULL;
}

void *bundle_make(void (*lay_out)(bundle *b, const void *context), const void *context)
{
    bundle b = {0};
    lay_out(&b, context);
    b = (bundle){malloc(b.size + 1), 0};
    if (b.bytes)
        lay_out(&b, context);
    return b.bytes;
}
