#include "base/reference_text.h"

#include <inttypes.h>

#include "base/slice.h"

static bool append_name(buffer *text, tenlode_node node,
                        size_t (*write)(tenlode_node, char *, size_t))
{
    const size_t size = write(node, NULL, 0);
    char *end = buffer_extend(text, size);
    if (end)
        write(node, end, size + 1);
    return end != NULL;
}

bool append_node_path(buffer *text, tenlode_node node)
{
    return append_name(text, node, tenlode_node_path);
}

bool append_node_attr(buffer *text, tenlode_node node)
{
    return append_name(text, node, tenlode_node_attr);
}

static bool append_span(buffer *text, const tenlode_span *span)
{
    if (span->count <= 1 || span->stride == span->block)
        return buffer_printf(text, "%" PRIu64 ":%" PRIu64, span->start,
                             span->start + span->count * span->block);
    return buffer_printf(text, "%" PRIu64 ":%" PRIu64 ":%" PRIu64, span->start,
                         span->start + (span->count - 1) * span->stride + span->block,
                         span->stride) &&
           (span->block == 1 || buffer_printf(text, " in blocks of %" PRIu64, span->block));
}

static bool append_region(buffer *text, const tenlode_region *region)
{
    if (region->kind == TENLODE_REGION_ALL)
        return buffer_printf(text, "[...]");
    bool fits = buffer_printf(text, "[");
    for (uint64_t i = 0; fits && region->kind == TENLODE_REGION_POINTS && i < region->count; i++) {
        char point[SHAPE_TEXT_SIZE];
        fits = buffer_printf(text, "%s%s", i ? ", " : "",
                             shape_text(region->rank, region->points + i * region->rank, point));
    }
    for (uint64_t i = 0;
         fits && region->kind == TENLODE_REGION_SLABS && i < region->count * region->rank; i++)
        fits = (i == 0 || buffer_printf(text, "%s", i % region->rank ? ", " : "; ")) &&
               append_span(text, &region->spans[i]);
    return fits && buffer_printf(text, "]");
}

bool append_reference(buffer *text, const tenlode_reference *reference, const tenlode_file *home)
{
    const tenlode_node node = reference->node;
    if (!node.file)
        return buffer_printf(text, "null");
    if (node.file != home) {
        tenlode_file_info file;
        tenlode_describe_file(node.file, &file);
        const char *slash = strrchr(file.name, '/');
        if (!buffer_printf(text, "%s:", slash ? slash + 1 : file.name))
            return false;
    }
    if (!append_node_path(text, node))
        return false;
    if (tenlode_node_attr(node, NULL, 0))
        return buffer_printf(text, " @") && append_node_attr(text, node);
    return !reference->region || append_region(text, reference->region);
}
