#include "api/detect.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/host.h"
#include "base/io.h"
#include "stores/hdf5/pager/signature.h"

#define BP_INDEX "md.idx"
#define BP_VERSION_OFFSET 37
#define BP3_FOOTER_SIZE 56

#define SPACES " \t\r\n"
#define TOML_KEY "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

const char *format_label(tenlode_format format)
{
    static const char *const labels[] = {"unknown", "HDF5", ".npy", ".npz", "BP4", "BP5", "SST"};
    return labels[format];
}

/* Case does not count, nor do slashes at the end. */
static bool has_extension(const char *name, const char *extension)
{
    const size_t size = strlen(extension);
    size_t end = name ? strlen(name) : 0;
    while (end > 0 && name[end - 1] == '/')
        end--;
    return end >= size && ascii_equal_n(name + end - size, extension, size);
}

tenlode_format tenlode_format_for_name(const char *name)
{
    static const struct {
        const char *extension;
        tenlode_format format;
    } known[] = {{".h5", TENLODE_FORMAT_HDF5},  {".hdf5", TENLODE_FORMAT_HDF5},
                 {".hdf", TENLODE_FORMAT_HDF5}, {".he5", TENLODE_FORMAT_HDF5},
                 {".npy", TENLODE_FORMAT_NPY},  {".npz", TENLODE_FORMAT_NPZ},
                 {".bp", TENLODE_FORMAT_BP5},   {".bp4", TENLODE_FORMAT_BP4},
                 {".bp5", TENLODE_FORMAT_BP5},  {".sst", TENLODE_FORMAT_SST}};

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (has_extension(name, known[i].extension))
            return known[i].format;
    }
    return TENLODE_FORMAT_AUTO;
}

tenlode_status check_new_name(const char *name, tenlode_error *err)
{
    static const struct {
        char extension[6];
        const char *meaning;
    } foreign[] = {{".json", "JSON"},         {".toml", "TOML"},
                   {".ssc", "an SSC stream"}, {".bp1", "BP1"},
                   {".bp2", "BP2"},           {".bp3", "BP3"},
                   {".yaml", "YAML"},         {".yml", "YAML"},
                   {".xml", "XML"},           {".pmd", "a text file that names an openPMD series"}};

    for (size_t i = 0; i < COUNT_OF(foreign); i++) {
        if (has_extension(name, foreign[i].extension))
            return error_set(
                err, TENLODE_ERR_UNSUPPORTED,
                "%s stands for %s, which tenlode does not write: choose .h5, .bp or another name",
                foreign[i].extension, foreign[i].meaning);
    }
    return TENLODE_OK;
}

tenlode_format detect_adios2(const char *name)
{
    const tenlode_format named = tenlode_format_for_name(name);
    if (named == TENLODE_FORMAT_SST)
        return named;
    const int folder = io_open_at(AT_FDCWD, name, O_PATH | O_DIRECTORY, 0);
    if (folder < 0)
        return TENLODE_FORMAT_AUTO;

    const int index = io_open_at(folder, BP_INDEX, O_RDONLY | O_NONBLOCK, 0);
    const bool is_bp = index >= 0 || faccessat(folder, "data.0", F_OK, 0) == 0;
    uint8_t version = 0;
    if (index >= 0) {
        if (io_read(index, BP_VERSION_OFFSET, &version, 1, NULL) != TENLODE_OK)
            version = 0;
        close(index);
    }
    close(folder);
    if (version == 4 || version == 5)
        return version == 4 ? TENLODE_FORMAT_BP4 : TENLODE_FORMAT_BP5;
    /* The store says what is wrong with it. */
    return format_is_adios2(named) ? named : is_bp ? TENLODE_FORMAT_BP5 : TENLODE_FORMAT_AUTO;
}

/* "JSON" or "TOML" if a text starts as they do; else NULL. */
static const char *text_format(const char *text)
{
    text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    text += strspn(text, SPACES);
    if (*text == '{') {
        text += 1 + strspn(text + 1, SPACES);
        return *text == '"' || *text == '}' ? "JSON" : NULL;
    }
    while (*text == '#') {
        text += strcspn(text, "\n");
        text += strspn(text, SPACES);
    }
    const bool is_table = *text == '[';
    text += strspn(text, "[");
    const size_t key_size = *text >= 'A' ? strspn(text, TOML_KEY) : 0;
    text += key_size + strspn(text + key_size, " \t");
    return key_size && *text == (is_table ? ']' : '=') ? "TOML" : NULL;
}

/* Adds to the error for a file that is none of ours, if it is one that simulations write. */
static tenlode_status name_foreign_content(const medium *m, uint64_t size, tenlode_error *err)
{
    char start[1024] = "";
    char footer[BP3_FOOTER_SIZE] = "";
    TRY(medium_read(m, 0, start, (size_t)min_u64(size, sizeof start - 1), err));
    if (size >= sizeof footer)
        TRY(medium_read(m, size - sizeof footer, footer, sizeof footer, err));
    if (memcmp(footer, "ADIOS-BP", 8) == 0)
        return error_set(err, TENLODE_ERR_FORMAT,
                         "not an HDF5 file but BP3, which tenlode does not read: ADIOS2's "
                         "adios2_reorganize turns it into BP5");
    if (text_format(start))
        return error_set(err, TENLODE_ERR_FORMAT,
                         "not an HDF5 file but %s, which tenlode does not read: openpmd-pipe turns "
                         "an openPMD series into HDF5",
                         text_format(start));
    return TENLODE_OK;
}

tenlode_status detect_content(const medium *m, tenlode_format *format, tenlode_error *err)
{
    char start[HDF5_SIGNATURE_SIZE] = {0};
    uint64_t size = 0;
    TRY(medium_size(m, &size, err));
    TRY(medium_read(m, 0, start, (size_t)min_u64(size, sizeof start), err));
    if (memcmp(start, "\x93NUMPY", 6) == 0) {
        *format = TENLODE_FORMAT_NPY;
    } else if (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "PK\5\6", 4) == 0) {
        *format = TENLODE_FORMAT_NPZ;
    } else {
        fence found;
        const tenlode_status status = memcmp(start, HDF5_SIGNATURE, sizeof start) == 0
                                          ? TENLODE_OK
                                          : fence_find(m, size, &found, err);
        if (status == TENLODE_ERR_FORMAT)
            TRY(name_foreign_content(m, size, err));
        TRY(status);
        *format = TENLODE_FORMAT_HDF5;
    }
    return TENLODE_OK;
}

tenlode_status tenlode_detect(const char *name, tenlode_format *format, tenlode_error *err)
{
    if (!name || !format)
        return error_set(err, TENLODE_ERR_ARGUMENT, "tenlode_detect: an argument is NULL");
    *format = detect_adios2(name);
    if (*format != TENLODE_FORMAT_AUTO)
        return TENLODE_OK;
    int fd = -1;
    tenlode_status status = io_open(name, O_RDONLY, &fd, NULL, err);
    if (status == TENLODE_OK) {
        status = detect_content(&(medium){.fd = fd}, format, err);
        close(fd);
    }
    return error_place(err, status, name, NULL);
}
