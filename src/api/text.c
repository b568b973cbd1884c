#include "tenlode/text.h"

#include "base/slice.h"
#include "base/utf8.h"

const char *tenlode_shape_text(uint32_t rank, const uint64_t *shape,
                               char text[TENLODE_SHAPE_TEXT_SIZE])
{
    return shape_text(rank < TENLODE_MAX_RANK ? rank : TENLODE_MAX_RANK, shape, text);
}

size_t tenlode_character(const char *text, size_t size, uint32_t *code)
{
    *code = 0;
    return size ? utf8_decode(text, size, code) : 0;
}

int32_t tenlode_is_control(uint32_t code)
{
    return is_control(code);
}
