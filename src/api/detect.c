#include "api/detect.h"

#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/io.h"
#include "stores/hdf5/pager/signature.h"

#define BP_INDEX "md.idx"
#define BP_VERSION_OFFSET 37

const char *format_label(tenlode_format format)
{
    static const char *const labels[] = {"unknown", "HDF5", ".npy", ".npz", "BP4", "BP5", "SST"};
    return labels[format];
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

    size_t end = name ? strlen(name) : 0;
    while (end > 0 && name[end - 1] == '/')
        end--;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        const size_t size = strlen(known[i].extension);
        if (end >= size && strncasecmp(name + end - size, known[i].extension, size) == 0)
            return known[i].format;
    }
    return TENLODE_FORMAT_AUTO;
}

tenlode_format detect_adios2(const char *name)
{
    const tenlode_format named = tenlode_format_for_name(name);
    if (named == TENLODE_FORMAT_SST)
        return named;
    const int folder = open(name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return TENLODE_FORMAT_AUTO;

    const int index = openat(folder, BP_INDEX, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const bool is_bp = index >= 0 || faccessat(folder, "data.0", F_OK, 0) == 0;
    uint8_t version = 0;
    if (index >= 0) {
        if (pread(index, &version, 1, BP_VERSION_OFFSET) != 1)
            version = 0;
        close(index);
    }
    close(folder);
    if (version == 4 || version == 5)
        return version == 4 ? TENLODE_FORMAT_BP4 : TENLODE_FORMAT_BP5;
    /* The store says what is wrong with it. */
    return format_is_adios2(named) ? named : is_bp ? TENLODE_FORMAT_BP5 : TENLODE_FORMAT_AUTO;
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
        if (memcmp(start, HDF5_SIGNATURE, sizeof start) != 0)
            TRY(fence_find(m, size, &found, err));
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
