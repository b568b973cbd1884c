#include "stores/adios2/folder/inspect.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/checked.h"
#include "stores/adios2/folder/bp4.h"
#include "stores/adios2/folder/bp5.h"

/* In the header of md.idx. The last three are BP5's. */
#define WRITER_VERSION_OFFSET 32
#define BYTE_ORDER_OFFSET 36
#define VERSION_OFFSET 37
#define MINOR_VERSION_OFFSET 38
#define COLUMN_MAJOR_OFFSET 40
#define FLATTENED_OFFSET 41

#define BP5_MINOR_VERSION 2

/* BP5 has a type for such variables. BP4 marks a block with 11, and its codec's counted name. */
tenlode_status folder_has_codecs(int folder, tenlode_format format, bool *has_codecs,
                                 tenlode_error *err)
{
    static const char *const marks[] = {"MetaArrayOp", "\13\5blosc", "\13\5bzip2", "\13\5mgard",
                                        "\13\3zfp",    "\13\3png",   "\13\2sz",    "\13\3sz3"};
    inspection in = {.folder = folder, .err = err};
    const bool is_bp5 = format == TENLODE_FORMAT_BP5;
    const part file = part_open(&in, is_bp5 ? FORMATS_FILE : METADATA_FILE);
    const bool is_loaded = part_load(&in, file, 0, file.size, &in.scratch);
    *has_codecs = false;
    for (size_t i = !is_bp5; is_loaded && i < (is_bp5 ? 1 : COUNT_OF(marks)); i++)
        *has_codecs |= memmem(in.scratch.bytes, file.size, marks[i], strlen(marks[i])) != NULL;
    part_close(file);
    buffer_free(&in.scratch);
    return in.status;
}

static bool is_locked(int fd)
{
    struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static tenlode_status take_header(folder_state *state, const uint8_t *header, tenlode_error *err)
{
    const unsigned version = header[VERSION_OFFSET];
    if (memcmp(header, "ADIOS-BP", 8) != 0)
        return error_set(err, TENLODE_ERR_FORMAT, INDEX_FILE " is not that of BP4 or BP5");
    if (version != 4 && version != 5)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "its format is BP%u, and tenlode knows only BP4 and BP5", version);
    if (version == 5 && header[MINOR_VERSION_OFFSET] != BP5_MINOR_VERSION)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "its format is BP5.%u, and tenlode knows only BP5.%d",
                         header[MINOR_VERSION_OFFSET], BP5_MINOR_VERSION);
    if (header[BYTE_ORDER_OFFSET] != 0)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "a big-endian BP folder");
    state->format = version == 4 ? TENLODE_FORMAT_BP4 : TENLODE_FORMAT_BP5;
    for (int i = 0; i < 2; i++)
        state->writer_version[i] = (uint8_t)(header[WRITER_VERSION_OFFSET + i] - '0');
    state->is_unfinished = header[folder_flag_offset(state->format)] == 1;
    state->is_column_major = version == 5 && header[COLUMN_MAJOR_OFFSET] == 'y';
    state->is_flattened = version == 5 && header[FLATTENED_OFFSET];
    return TENLODE_OK;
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
    if (!part_load(in, index, 0, index.size, &in->index))
        return in->status;
    const uint8_t *header = in->index.bytes;
    TRY(take_header(state, header, in->err));
    /* It may have added steps, and closed, since we took the size. */
    state->is_unfinished |= lseek(index.fd, 0, SEEK_END) != (off_t)index.size;
    state->is_held &= state->is_unfinished;
    state->index_size = INDEX_HEADER_SIZE;
    state->metadata_size = state->format == TENLODE_FORMAT_BP4 ? INDEX_HEADER_SIZE : 0;

    in->metadata = part_open(in, METADATA_FILE);
    const cursor records = cursor_over(header + INDEX_HEADER_SIZE, index.size - INDEX_HEADER_SIZE);
    if (state->format == TENLODE_FORMAT_BP4)
        inspect_bp4(in, records);
    else
        inspect_bp5(in, records);
    part_close(in->metadata);
    state->steps = state->is_flattened ? state->stored_steps > 0 : state->stored_steps;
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
    const part index = part_open(&in, INDEX_FILE);
    const tenlode_status status = in.status == TENLODE_OK ? inspect(&in, index) : in.status;
    part_close(index);
    buffer_free(&in.index);
    buffer_free(&in.scratch);
    buffer_free(&in.numbers);
    map_free(&in.formats);
    return status;
}
