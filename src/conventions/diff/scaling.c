#include "scaling.h"

#include <stdlib.h>

static void apply_channel(const scaling *s, uint64_t channel, double *values, size_t count)
{
    const double zero_point = s->zero_points ? (double)s->zero_points[channel] : 0;
    const bool is_narrow = s->real == TENLODE_F32;
    const double scale = is_narrow ? (float)s->scales[channel] : s->scales[channel];
    for (size_t i = 0; i < count; i++) {
        const double value = scale * (values[i] - zero_point);
        values[i] = is_narrow ? (float)value : value;
    }
}

void scaling_apply(const scaling *s, const block_pair *block, const uint64_t *shape, batch *part,
                   int side)
{
    if (s->channels == 1) {
        apply_channel(s, 0, part->values[side], part->count);
        return;
    }
    const uint64_t run = block_run_length(block, shape);
    for (size_t at = 0; at < part->count;) {
        const size_t end = at + (size_t)min_u64(run - (part->first + at) % run, part->count - at);
        const uint64_t index = block_index(block, shape, part->first + at);
        uint64_t channel = index / s->stride % s->channels;
        for (uint64_t left = s->stride - index % s->stride; at < end; left = s->stride) {
            const size_t count = (size_t)min_u64(left, end - at);
            apply_channel(s, channel, part->values[side] + at, count);
            channel = channel + 1 < s->channels ? channel + 1 : 0;
            at += count;
        }
    }
}

void scaling_release(scaling *s)
{
    free(s->memory[0]);
    tenlode_free(s->memory[1]);
    *s = (scaling){0};
}
