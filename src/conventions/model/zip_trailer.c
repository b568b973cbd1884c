/*
 * A .tflite with metadata ends in a ZIP archive of label files, whose offsets count from the start
 * of the model. Only those fields are of interest here, which no ZIP library gives the place of.
 */
#include "conventions/model/model.h"

enum {
    END_SIGNATURE = 0x06054b50,
    END_SIZE = 22,
    LOCATOR_SIGNATURE = 0x07064b50,
    LOCATOR_SIZE = 20,
    END64_SIGNATURE = 0x06064b50,
    END64_SIZE = 56,
    MEMBER_SIGNATURE = 0x02014b50,
    MEMBER_SIZE = 46,
    ZIP64_EXTRA = 1
};

/* The record that ends the archive, whose comment reaches the end of the file; or 0. */
static uint64_t find_end(flat_file *f)
{
    for (uint64_t comment = 0; comment <= UINT16_MAX && comment + END_SIZE < f->size; comment++) {
        const uint64_t end = f->size - END_SIZE - comment;
        if (flat_uint(f, end, 4) == END_SIGNATURE && flat_uint(f, end + 20, 2) == comment)
            return end;
    }
    return 0;
}

/* Four bytes of ones stand for "see the 64-bit field". */
static void add_offset(flat_file *f, buffer *offsets, uint64_t position, uint32_t width)
{
    const file_offset offset = {position, flat_uint(f, position, width), width};
    if ((width == 8 || offset.value != UINT32_MAX) &&
        !buffer_append(offsets, &offset, sizeof offset))
        flat_fail(f, TENLODE_ERR_MEMORY, "out of memory");
}

static void add_member64(flat_file *f, buffer *offsets, uint64_t member, uint64_t extra,
                         uint64_t end)
{
    /* The two sizes come before the offset, each only if its own field overflowed too. */
    const uint64_t skipped = (flat_uint(f, member + 20, 4) == UINT32_MAX ? 8U : 0U) +
                             (flat_uint(f, member + 24, 4) == UINT32_MAX ? 8U : 0U);
    while (extra + 4 <= end && flat_ok(f)) {
        const uint64_t size = flat_uint(f, extra + 2, 2);
        if (flat_uint(f, extra, 2) == ZIP64_EXTRA && skipped + 8 <= size) {
            add_offset(f, offsets, extra + 4 + skipped, 8);
            return;
        }
        extra += 4 + size;
    }
}

static void add_members(flat_file *f, buffer *offsets, uint64_t member, uint64_t end)
{
    while (member < end && flat_ok(f)) {
        if (flat_uint(f, member, 4) != MEMBER_SIGNATURE)
            flat_fail(f, TENLODE_ERR_CORRUPT,
                      "the ZIP archive at its end is damaged at byte %" PRIu64, member);
        const uint64_t extra = member + MEMBER_SIZE + flat_uint(f, member + 28, 2);
        const uint64_t comment = extra + flat_uint(f, member + 30, 2);
        add_offset(f, offsets, member + 42, 4);
        if (flat_uint(f, member + 42, 4) == UINT32_MAX)
            add_member64(f, offsets, member, extra, comment);
        member = comment + flat_uint(f, member + 32, 2);
    }
}

void zip_trailer_offsets(flat_file *f, buffer *offsets)
{
    const uint64_t end = find_end(f);
    if (!end)
        return;
    const uint64_t locator = end - LOCATOR_SIZE;
    const bool is_zip64 =
        end > LOCATOR_SIZE + END64_SIZE && flat_uint(f, locator, 4) == LOCATOR_SIGNATURE;
    const uint64_t last = is_zip64 ? flat_uint(f, locator + 8, 8) : end;
    if (is_zip64 && (last > locator - END64_SIZE || flat_uint(f, last, 4) != END64_SIGNATURE))
        return;
    const uint64_t size = is_zip64 ? flat_uint(f, last + 40, 8) : flat_uint(f, end + 12, 4);
    const uint64_t start = is_zip64 ? flat_uint(f, last + 48, 8) : flat_uint(f, end + 16, 4);

    /* An archive that was merely concatenated counts from its own start, and can be moved. */
    if (start > last || size != last - start)
        return;
    add_members(f, offsets, start, last);
    add_offset(f, offsets, end + 16, 4);
    if (is_zip64) {
        add_offset(f, offsets, last + 48, 8);
        add_offset(f, offsets, locator + 8, 8);
    }
}
