/* Counts the complete steps of a BP folder, from the framing of its files. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/io.h"
#include "base/map.h"
#include "stores/adios2/folder.h"

#define BYTE_ORDER_OFFSET 36
#define VERSION_OFFSET 37
#define FORMAT_ID_SIZE 12
#define BP4_RECORD_SIZE 64

/* A file that is missing counts as empty. */
typedef struct part {
    int fd;
    uint64_t size;
} part;

typedef struct inspection {
    int folder;
    uint64_t most_steps;
    folder_state *state;
    part metadata;
    buffer index;
    buffer scratch;
    buffer
        numbers; /* uint64_t. BP5: the size of each writer's data file. BP4: each step's groups */
    uint64_t torn_step; /* BP4: from 1 */
    map formats;
    tenlode_status status; /* a failure of the system, as opposed to damage */
    tenlode_error *err;
} inspection;

PRINTF_LIKE(2) static bool damaged(inspection *in, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(in->state->damage, sizeof in->state->damage, format, arguments);
    va_end(arguments);
    return false;
}

static bool out_of_memory(inspection *in)
{
    in->status = error_memory(in->err);
    return false;
}

static part open_part(inspection *in, const char *name)
{
    part p = {.fd = openat(in->folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    struct stat facts;
    if (p.fd < 0 && errno != ENOENT)
        in->status = error_system(in->err, errno, "opening %s", name);
    else if (p.fd >= 0 && fstat(p.fd, &facts) == 0 && S_ISREG(facts.st_mode))
        p.size = (uint64_t)facts.st_size;
    return p;
}

static part open_data(inspection *in, uint64_t number)
{
    char name[32];
    snprintf(name, sizeof name, "data.%" PRIu64, number);
    return open_part(in, name);
}

static void close_part(part p)
{
    if (p.fd >= 0)
        close(p.fd);
}

static bool holds(uint64_t total, uint64_t offset, uint64_t size)
{
    return size <= total && offset <= total - size;
}

static bool read_part(inspection *in, part p, uint64_t offset, void *dst, size_t size)
{
    if (in->status != TENLODE_OK || !holds(p.size, offset, size))
        return false;
    in->status = size ? io_read(p.fd, offset, dst, size, in->err) : TENLODE_OK;
    return in->status == TENLODE_OK;
}

static bool load_part(inspection *in, part p, uint64_t offset, uint64_t size, buffer *into)
{
    if (!holds(p.size, offset, size))
        return false;
    return buffer_reuse(into, size) ? read_part(in, p, offset, into->bytes, size)
                                    : out_of_memory(in);
}

static uint64_t *numbers_of(const inspection *in)
{
    return (uint64_t *)(void *)in->numbers.bytes;
}

/* ---- BP5 ------------------------------------------------------------------------------------- */

/* mmd.0 is a run of: the sizes of an id and of a format, then the two. */
static void load_formats(inspection *in)
{
    const part file = open_part(in, FORMATS_FILE);
    const bool is_loaded = load_part(in, file, 0, file.size, &in->scratch);
    close_part(file);
    cursor c = cursor_over(in->scratch.bytes, is_loaded ? file.size : 0);
    while (c.left) {
        const uint64_t id_size = cursor_u64(&c);
        const uint64_t format_size = cursor_u64(&c);
        const uint8_t *id = cursor_take(&c, id_size);
        cursor_skip(&c, format_size);
        if (c.overrun || id_size != FORMAT_ID_SIZE) {
            damaged(in, FORMATS_FILE " is cut short");
            return;
        }
        if (!map_insert(&in->formats, id, id_size)) {
            out_of_memory(in);
            return;
        }
        in->state->formats_size = file.size - c.left;
    }
}

/* Counts of writers, aggregators and data files, then the data file of each writer. */
static bool take_writer_map(inspection *in, cursor record, cursor *files)
{
    const uint64_t writers = cursor_u64(&record);
    cursor_skip(&record, 16);
    if (record.overrun || writers == 0 || record.left % 8 || writers != record.left / 8)
        return damaged(in, INDEX_FILE " is damaged");
    if (!buffer_reuse(&in->numbers, record.left))
        return out_of_memory(in);
    *files = record;
    uint64_t last = UINT64_MAX;
    part data = {0};
    for (uint64_t writer = 0; writer < writers; writer++) {
        const uint64_t number = cursor_u64(&record);
        if (number != last) {
            data = open_data(in, last = number);
            close_part(data);
        }
        numbers_of(in)[writer] = data.size;
    }
    return in->status == TENLODE_OK;
}

/*
 * A block of metadata starts with the id of its format and the size of what follows its header.
 * In one that describes variables, the third word after the header is the size of their data.
 */
static bool check_block(inspection *in, uint64_t offset, uint64_t size, uint64_t *data_size)
{
    uint8_t start[48] = {0};
    *data_size = 0;
    if (size == 0)
        return true;
    if (!read_part(in, in->metadata, offset, start, min_u64(size, sizeof start)))
        return false;
    if (!map_find(&in->formats, start, FORMAT_ID_SIZE))
        return damaged(in, FORMATS_FILE " is cut short, or " METADATA_FILE " damaged");
    const uint64_t header_size = (size - load_le(start + FORMAT_ID_SIZE, 4)) / 8 * 8;
    if (header_size == 16 || header_size == 24)
        *data_size = load_le(start + header_size + 16, 8);
    return true;
}

/* A writer's data lies in one piece for each flush, and a last one that holds the rest. */
static bool data_is_whole(cursor *places, uint64_t flushes, uint64_t size, uint64_t file_size)
{
    bool is_whole = true;
    for (uint64_t piece = 0; piece <= flushes; piece++) {
        const uint64_t offset = cursor_u64(places);
        const uint64_t piece_size = piece < flushes ? cursor_u64(places) : size;
        is_whole &= piece_size == 0 || holds(file_size, offset, piece_size);
        size -= min_u64(size, piece_size);
    }
    return is_whole;
}

/* In md.0 a step is its size, two sizes for each writer, and then blocks of those sizes. */
static bool check_bp5_step(inspection *in, cursor record, cursor files)
{
    const uint64_t writers = files.left / 8;
    const uint64_t start = cursor_u64(&record);
    const uint64_t size = cursor_u64(&record);
    const uint64_t flushes = cursor_u64(&record);
    if (record.overrun || writers == 0 || flushes > record.left ||
        record.left / writers != 8 * (2 * flushes + 1))
        return damaged(in, INDEX_FILE " is damaged");
    if (!holds(in->metadata.size, start, size))
        return damaged(in, METADATA_FILE " is cut short");
    uint64_t used = 8 + 16 * writers;
    if (used > size || !load_part(in, in->metadata, start + 8, 16 * writers, &in->scratch))
        return damaged(in, METADATA_FILE " is damaged");
    for (uint64_t block = 0; block < 2 * writers; block++) {
        const uint64_t block_size = load_le(in->scratch.bytes + 8 * block, 8);
        uint64_t data_size = 0;
        if (!holds(size, used, block_size))
            return damaged(in, METADATA_FILE " is damaged");
        if (!check_block(in, start + used, block_size, &data_size))
            return false;
        used += block_size;
        if (block < writers && !data_is_whole(&record, flushes, data_size, numbers_of(in)[block]))
            return damaged(in, "data.%" PRIu64 " is cut short", load_le(files.next + 8 * block, 8));
    }
    in->state->metadata_size = start + size;
    return true;
}

/* After its header, md.idx is a run of: a letter, a size, and a record of that size. */
static void inspect_bp5(inspection *in, cursor index)
{
    load_formats(in);
    cursor files = {0};
    while (index.left && in->status == TENLODE_OK && in->state->steps < in->most_steps) {
        const uint8_t kind = cursor_u8(&index);
        const cursor record = cursor_part(&index, cursor_u64(&index));
        if (index.overrun || (kind != 'w' && kind != 's' && kind != 'm')) {
            damaged(in, INDEX_FILE " is %s", index.overrun ? "cut short" : "damaged");
            return;
        }
        if (kind == 'w' && !take_writer_map(in, record, &files))
            return;
        if (kind == 's' && !check_bp5_step(in, record, files)) {
            in->state->lacks_listed_step = true;
            return;
        }
        if (kind == 's') {
            in->state->steps++;
            in->state->index_size = in->index.size - index.left;
        }
    }
}

/* ---- BP4 ------------------------------------------------------------------------------------- */

/* What a rank that wrote nothing in a step leaves: the end of a group alone. */
#define BARE_END_SIZE 16

/*
 * After its header, a data file is a run of process groups: "[PGI", a size, a header that names the
 * step, the data, and "PGI]". Adds those that are whole to the counts of their steps. (The offsets
 * of groups in md.0 are of no use: they are wrong where ranks share a file.) Gives the size of the
 * file without a torn end.
 */
static uint64_t count_groups(inspection *in, part data, uint64_t *counts, uint64_t steps)
{
    uint64_t offset = INDEX_HEADER_SIZE;
    uint64_t step = 0;
    for (uint8_t start[512]; offset < data.size; step = 0) {
        const size_t known = min_u64(sizeof start, data.size - offset);
        if (!read_part(in, data, offset, start, known))
            return data.size;
        cursor c = cursor_over(start, known);
        const bool is_group = cursor_u32(&c) == load_le("[PGI", 4);
        const uint64_t size = cursor_u64(&c);
        if (!is_group && cursor_u32(&c) == load_le("PGI]", 4)) {
            offset += BARE_END_SIZE;
            continue;
        }
        cursor_skip(&c, 1);
        cursor_skip(&c, cursor_u16(&c) + 4U);
        cursor_skip(&c, cursor_u16(&c));
        step = is_group ? cursor_u32(&c) : 0;
        if (step == 0 || size < 12 || !holds(data.size, offset + 4, size))
            break;
        if (step <= steps)
            counts[step - 1]++;
        offset += 4 + size;
    }
    /* A killed writer's torn group hides those that were appended later. Trust a proper end. */
    char end[4];
    if (offset >= data.size || !read_part(in, data, data.size - 4, end, 4))
        return data.size;
    if (memcmp(end, "PGI]", 4) == 0) {
        memset(counts, 0x7f, steps * sizeof *counts);
        return data.size;
    }
    if (step && step <= steps)
        in->torn_step = step;
    return offset;
}

tenlode_status folder_measure_bp4_data(int folder, uint64_t number, uint64_t *size,
                                       uint64_t *whole_size, tenlode_error *err)
{
    inspection in = {.folder = folder, .err = err};
    const part data = open_data(&in, number);
    *size = data.size;
    *whole_size = count_groups(&in, data, &(uint64_t){0}, 0);
    close_part(data);
    return in.status;
}

/* A record holds the step, a rank, and where in md.0 its three indexes start and the last ends. */
static bool check_bp4_step(inspection *in, cursor record)
{
    const uint64_t step = cursor_u64(&record);
    cursor_skip(&record, 8);
    const uint64_t groups = cursor_u64(&record);
    const uint64_t variables = cursor_u64(&record);
    const uint64_t attributes = cursor_u64(&record);
    const uint64_t end = cursor_u64(&record);
    if (record.overrun)
        return damaged(in, INDEX_FILE " is cut short");
    if (groups >= variables || variables >= attributes || attributes >= end || step == 0)
        return damaged(in, INDEX_FILE " is damaged");
    /* ADIOS2 leaves out a step in which nothing was written, and its reader crashes at the gap. */
    if (step > in->state->steps + 1)
        return damaged(in, INDEX_FILE " lacks step %" PRIu64 ", which may have been left empty",
                       in->state->steps);
    uint8_t group_count[8];
    if (end > in->metadata.size || !read_part(in, in->metadata, groups, group_count, 8))
        return damaged(in, METADATA_FILE " is cut short");
    if (step == in->torn_step || numbers_of(in)[step - 1] < load_le(group_count, 8))
        return damaged(in, "a data file is cut short");
    in->state->metadata_size = end;
    return true;
}

static void inspect_bp4(inspection *in, cursor index)
{
    const uint64_t steps = index.left / BP4_RECORD_SIZE;
    if (!buffer_reuse(&in->numbers, 8 * steps)) {
        out_of_memory(in);
        return;
    }
    memset(in->numbers.bytes, 0, in->numbers.size);
    part data;
    for (uint64_t number = 0; (data = open_data(in, number)).fd >= 0; number++) {
        count_groups(in, data, numbers_of(in), steps);
        close_part(data);
    }
    while (index.left && in->state->steps < in->most_steps &&
           check_bp4_step(in, cursor_part(&index, BP4_RECORD_SIZE))) {
        in->state->steps++;
        in->state->index_size += BP4_RECORD_SIZE;
    }
    in->state->lacks_listed_step = in->state->steps < min_u64(steps, in->most_steps);
}

/* ---- Either ---------------------------------------------------------------------------------- */

/* BP5 has a type for such variables. BP4 marks a block with 11, and its codec's counted name. */
tenlode_status folder_has_codecs(int folder, tenlode_format format, bool *has_codecs,
                                 tenlode_error *err)
{
    static const char *const marks[] = {"MetaArrayOp", "\13\5blosc", "\13\5bzip2", "\13\5mgard",
                                        "\13\3zfp",    "\13\3png",   "\13\2sz",    "\13\3sz3"};
    inspection in = {.folder = folder, .err = err};
    const bool is_bp5 = format == TENLODE_FORMAT_BP5;
    const part file = open_part(&in, is_bp5 ? FORMATS_FILE : METADATA_FILE);
    const bool is_loaded = load_part(&in, file, 0, file.size, &in.scratch);
    *has_codecs = false;
    for (size_t i = !is_bp5; is_loaded && i < (is_bp5 ? 1 : COUNT_OF(marks)); i++)
        *has_codecs |= memmem(in.scratch.bytes, file.size, marks[i], strlen(marks[i])) != NULL;
    close_part(file);
    buffer_free(&in.scratch);
    return in.status;
}

static bool is_locked(int fd)
{
    struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static tenlode_status inspect(inspection *in, part index)
{
    folder_state *state = in->state;
    if (index.fd < 0 && faccessat(in->folder, "data.0", F_OK, 0) != 0)
        return error_set(in->err, TENLODE_ERR_FORMAT,
                         "a folder, but not a BP folder: it has no " INDEX_FILE);
    if (index.size < INDEX_HEADER_SIZE)
        return error_set(in->err, TENLODE_ERR_CORRUPT,
                         "no step is complete: " INDEX_FILE " is %s, as when a writer is stopped "
                         "in its first step",
                         index.fd < 0 ? "missing" : "cut short");
    /* A writer clears its flag before it lets go of the lock, and writes the index last. */
    state->is_held = is_locked(index.fd);
    if (!load_part(in, index, 0, index.size, &in->index))
        return in->status;
    const uint8_t *header = in->index.bytes;
    const unsigned version = header[VERSION_OFFSET];
    if (memcmp(header, "ADIOS-BP", 8) != 0 || (version != 4 && version != 5))
        return error_set(in->err, TENLODE_ERR_FORMAT, INDEX_FILE " is not that of BP4 or BP5");
    if (header[BYTE_ORDER_OFFSET] != 0)
        return error_set(in->err, TENLODE_ERR_UNSUPPORTED, "a big-endian BP folder");
    state->format = version == 4 ? TENLODE_FORMAT_BP4 : TENLODE_FORMAT_BP5;
    state->is_unfinished = header[folder_flag_offset(state->format)] == 1;
    /* It may have added steps, and closed, since we took the size. */
    state->is_unfinished |= lseek(index.fd, 0, SEEK_END) != (off_t)index.size;
    state->is_held &= state->is_unfinished;
    state->index_size = INDEX_HEADER_SIZE;
    state->metadata_size = version == 4 ? INDEX_HEADER_SIZE : 0;

    in->metadata = open_part(in, METADATA_FILE);
    const cursor records = cursor_over(header + INDEX_HEADER_SIZE, index.size - INDEX_HEADER_SIZE);
    if (version == 4)
        inspect_bp4(in, records);
    else
        inspect_bp5(in, records);
    close_part(in->metadata);
    /* What a live writer has half written is no damage. */
    if (state->is_held && !state->lacks_listed_step)
        state->damage[0] = 0;
    return in->status;
}

tenlode_status folder_inspect(int folder, uint64_t most_steps, folder_state *state,
                              tenlode_error *err)
{
    *state = (folder_state){0};
    inspection in = {.folder = folder, .most_steps = most_steps, .state = state, .err = err};
    const part index = open_part(&in, INDEX_FILE);
    const tenlode_status status = in.status == TENLODE_OK ? inspect(&in, index) : in.status;
    close_part(index);
    buffer_free(&in.index);
    buffer_free(&in.scratch);
    buffer_free(&in.numbers);
    map_free(&in.formats);
    return status;
}
