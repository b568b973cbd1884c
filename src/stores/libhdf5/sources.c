#include "stores/libhdf5/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/io.h"
#include "stores/libhdf5/filters.h"
#include "stores/libhdf5/objects.h"

/* Virtual tensors that are sources of one another. A cycle ends here too. */
#define MOST_NESTING 16

typedef struct checker {
    h5_store *store;
    arena names;
    map checked; /* "file, NUL, path" of the sources whose own sources are in order */
    uint32_t depth;
} checker;

/* A file that libhdf5 has open, and the name that it has it under. */
typedef struct place {
    hid_t file;
    const char *name;
} place;

static tenlode_status check_tensor(checker *c, place at, hid_t tensor, hid_t creation,
                                   tenlode_error *err);

/* *joined is `name` as seen from the file `from`. */
static tenlode_status locate(checker *c, const char *from, const char *name, const char **joined,
                             struct stat *about, tenlode_error *err)
{
    const store_request *request = c->store->request;
    if (!request->folder || c->store->is_parallel)
        return error_set(err, request->folder ? TENLODE_ERR_UNSUPPORTED : TENLODE_ERR_OUTSIDE,
                         "a file that is open %s cannot refer to '%s'",
                         request->folder ? "with MPI" : "in memory", name);
    const size_t prefix = name[0] == '/' ? 0 : (size_t)(strrchr(from, '/') + 1 - from);
    char *path = arena_alloc(&c->names, prefix + strlen(name) + 1);
    if (!path)
        return error_memory(err);
    memcpy(path, from, prefix);
    memcpy(path + prefix, name, strlen(name) + 1);
    *joined = path;

    char *real;
    TRY(io_confine(request->folder, path, request->options.flags & TENLODE_OPEN_ALLOW_OUTSIDE,
                   &real, err));
    const int number = stat(real, about) == 0 ? 0 : errno;
    free(real);
    if (number)
        return error_system(err, number, "cannot open '%s'", name);
    if (!S_ISREG(about->st_mode))
        return error_set(err, TENLODE_ERR_FORMAT, "'%s' is not a regular file", name);
    return TENLODE_OK;
}

static tenlode_status check_external(checker *c, place at, hid_t tensor, hid_t creation, int count,
                                     tenlode_error *err)
{
    h5_store *s = c->store;
    const char *prefix = getenv("HDF5_EXTFILE_PREFIX");
    if (prefix && prefix[0] && strcmp(prefix, "${ORIGIN}") != 0)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "external storage is only read from beside the file: "
                         "unset HDF5_EXTFILE_PREFIX");
    H5_TEMPORARY(space, H5Dget_space(tensor));
    H5_TEMPORARY(type, H5Dget_type(tensor));
    uint64_t left = (uint64_t)H5Sget_simple_extent_npoints(space) * H5Tget_size(type);
    for (unsigned i = 0; i < (unsigned)count && left; i++) {
        char name[PATH_MAX + 1] = {0};
#if H5_VERSION_GE(2, 0, 0)
        HDoff_t offset;
#else
        off_t offset;
#endif
        hsize_t size;
        H5_TRY(H5Pget_external(creation, i, sizeof name - 1, name, &offset, &size));
        const char *joined;
        struct stat about;
        const tenlode_status status = locate(c, at.name, name, &joined, &about, err);
        TRY(error_wrap(err, status, "external storage"));
        size = min_u64(size, left);
        if (offset < 0 || offset > about.st_size || size > (uint64_t)(about.st_size - offset))
            return error_set(err, TENLODE_ERR_CORRUPT, "external storage: '%s' is cut short", name);
        left -= size;
    }
    return TENLODE_OK;
}

static tenlode_status check_admission(h5_store *s, int fd, uint64_t size,
                                      const struct stat *located, tenlode_error *err)
{
    const bool ignore_writer = s->request->options.flags & TENLODE_OPEN_IGNORE_WRITER;
    struct stat about;
    if (fstat(fd, &about) != 0 || about.st_dev != located->st_dev ||
        about.st_ino != located->st_ino)
        return error_set(err, TENLODE_ERR_BUSY, "it was replaced while being opened");
    if (!ignore_writer)
        TRY(io_lock(fd, false, err));
    return driver_check_superblock(fd, 0, size, ignore_writer, err);
}

/* libhdf5 opens sources in the mode of the main file, so their views are detached from the disk. */
static tenlode_status admit(h5_store *s, const char *name, const struct stat *about,
                            tenlode_error *err)
{
    if (driver_find(&s->files, about))
        return TENLODE_OK;
    int fd;
    uint64_t size;
    TRY(io_open(name, O_RDONLY, &fd, &size, err));
    driver_file *file = calloc(1, sizeof *file);
    tenlode_status status = check_admission(s, fd, size, about, err);
    if (status == TENLODE_OK && !file)
        status = error_memory(err);
    if (status != TENLODE_OK) {
        free(file);
        close(fd);
        return status;
    }
    file->device = about->st_dev;
    file->inode = about->st_ino;
    file->view.fd = fd;
    file->view.is_detached = true;
    transaction_begin(&file->view, size, false);
    file->next = s->files.main.next;
    s->files.main.next = file;
    return TENLODE_OK;
}

void h5_close_sources(h5_store *s)
{
    while (s->files.main.next) {
        driver_file *file = s->files.main.next;
        s->files.main.next = file->next;
        transaction_end(&file->view);
        close(file->view.fd);
        free(file);
    }
}

/* As libhdf5 does, it looks beside `from` for a file whose absolute name leads nowhere. */
static tenlode_status open_source_file(checker *c, place from, const char *name, place *out,
                                       tenlode_error *err)
{
    h5_store *s = c->store;
    *out = from;
    if (strcmp(name, ".") == 0)
        return TENLODE_OK;
    struct stat about;
    tenlode_error ignored;
    const tenlode_status status = locate(c, from.name, name, &out->name, &about, err);
    if (status != TENLODE_OK &&
        (name[0] != '/' || status == TENLODE_ERR_MEMORY ||
         locate(c, from.name, strrchr(name, '/') + 1, &out->name, &about, &ignored) != TENLODE_OK))
        return status;
    TRY(admit(s, out->name, &about, err));
    const unsigned mode = s->request->mode == TENLODE_READ ? H5F_ACC_RDONLY : H5F_ACC_RDWR;
    out->file = h5_temporary(s, H5Fopen(out->name, mode, s->file_access));
    H5_TRY(out->file);
    return TENLODE_OK;
}

static bool is_endless(hid_t space)
{
    hsize_t count[H5S_MAX_RANK];
    hsize_t block[H5S_MAX_RANK];
    if (H5Sget_select_type(space) != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(space) <= 0 ||
        H5Sget_regular_hyperslab(space, NULL, NULL, count, block) < 0)
        return false;
    for (int axis = H5Sget_simple_extent_ndims(space); axis-- > 0;)
        if (count[axis] == H5S_UNLIMITED || block[axis] == H5S_UNLIMITED)
            return true;
    return false;
}

bool h5_has_sources(const h5_object *object)
{
    const tenlode_layout layout = object->about.value.layout;
    return layout == TENLODE_LAYOUT_VIRTUAL ||
           (layout == TENLODE_LAYOUT_CONTIGUOUS && H5Pget_external_count(object->creation) != 0);
}

bool h5_shape_needs_sources(h5_store *s, hid_t creation)
{
    const size_t mark = s->temporary_count;
    size_t count = 0;
    bool found = H5Pget_virtual_count(creation, &count) < 0;
    for (size_t i = 0; i < count && !found; i++) {
        const hid_t space = h5_temporary(s, H5Pget_virtual_vspace(creation, i));
        found = space < 0 || is_endless(space);
        h5_release(s, mark);
    }
    return found;
}

static tenlode_status check_extent(h5_store *s, hid_t source, hid_t selection, tenlode_error *err)
{
    if (H5Sget_select_type(selection) != H5S_SEL_HYPERSLABS || is_endless(selection))
        return TENLODE_OK;
    hsize_t shape[H5S_MAX_RANK];
    hsize_t first[H5S_MAX_RANK];
    hsize_t last[H5S_MAX_RANK];
    H5_TEMPORARY(space, H5Dget_space(source));
    const int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    H5_TRY(rank);
    H5_TRY(H5Sget_select_bounds(selection, first, last));
    bool fits = rank == H5Sget_simple_extent_ndims(selection);
    for (int axis = 0; fits && axis < rank; axis++)
        fits = last[axis] < shape[axis];
    if (!fits)
        return error_set(err, TENLODE_ERR_CORRUPT, "it lacks the part that is mapped");
    return TENLODE_OK;
}

static tenlode_status check_source_once(checker *c, place at, const char *path, hid_t source,
                                        tenlode_error *err)
{
    h5_store *s = c->store;
    const size_t name_size = strlen(at.name) + 1;
    const size_t size = name_size + strlen(path);
    char *key = arena_alloc(&c->names, size);
    if (!key)
        return error_memory(err);
    memcpy(key, at.name, name_size);
    memcpy(key + name_size, path, size - name_size);
    if (map_find(&c->checked, key, size))
        return TENLODE_OK;
    H5_TEMPORARY(creation, H5Dget_create_plist(source));
    store_value value;
    TRY(h5_describe_filters(s, creation, &c->names, &value, err));
    TRY(h5_check_filters(&value, err));
    TRY(check_tensor(c, at, source, creation, err));
    if (!map_insert(&c->checked, key, size))
        return error_memory(err);
    return TENLODE_OK;
}

/* *is_there tells a source that is missing from one that lacks sources of its own. */
static tenlode_status check_source(checker *c, place from, const char *file, const char *path,
                                   hid_t selection, bool *is_there, tenlode_error *err)
{
    h5_store *s = c->store;
    place at;
    hid_t id;
    *is_there = false;
    TRY(open_source_file(c, from, file, &at, err));
    TRY(h5_open_id(s, at.file, path, &id, err));
    H5_TEMPORARY(source, id);
    *is_there = true;
    if (H5Iget_type(source) != H5I_DATASET)
        return error_set(err, TENLODE_ERR_CORRUPT, "it is not a tensor");
    TRY(check_source_once(c, at, path, source, err));
    return check_extent(s, source, selection, err);
}

typedef ssize_t name_getter(hid_t creation, size_t index, char *name, size_t size);

/* A mapping's name for block number `block`: "%b" stands for that, and "%%" for '%'. */
static tenlode_status expand_name(checker *c, name_getter *get, hid_t creation, size_t index,
                                  uint64_t block, const char **out, bool *is_numbered,
                                  tenlode_error *err)
{
    h5_store *s = c->store;
    const ssize_t size = get(creation, index, NULL, 0);
    H5_TRY(size);
    char *pattern = arena_alloc(&c->names, (uint64_t)size + 1);
    if (!pattern)
        return error_memory(err);
    H5_TRY(get(creation, index, pattern, (size_t)size + 1));

    buffer name = {0};
    bool fits = buffer_append_text(&name, "", 0);
    for (const char *next = pattern; fits && *next; next++) {
        const bool is_number = next[0] == '%' && next[1] == 'b';
        next += next[0] == '%' && next[1];
        *is_numbered |= is_number;
        fits = is_number ? buffer_printf(&name, "%" PRIu64, block)
                         : buffer_append_text(&name, next, 1);
    }
    *out = fits ? arena_text(&c->names, (const char *)name.bytes, name.size) : NULL;
    buffer_free(&name);
    if (!*out)
        return error_memory(err);
    return TENLODE_OK;
}

/* A numbered series of sources ends at the first one that is missing. */
static tenlode_status check_mapping(checker *c, place at, hid_t creation, size_t index,
                                    tenlode_error *err)
{
    h5_store *s = c->store;
    H5_TEMPORARY(selection, H5Pget_virtual_srcspace(creation, index));
    const size_t mark = s->temporary_count;
    bool is_numbered = false;
    for (uint64_t block = 0; block == 0 || is_numbered; block++) {
        const char *file;
        const char *path;
        bool is_there;
        TRY(expand_name(c, H5Pget_virtual_filename, creation, index, block, &file, &is_numbered,
                        err));
        TRY(expand_name(c, H5Pget_virtual_dsetname, creation, index, block, &path, &is_numbered,
                        err));
        const tenlode_status status = check_source(c, at, file, path, selection, &is_there, err);
        h5_release(s, mark);
        if (status == TENLODE_ERR_NOT_FOUND && !is_there && is_numbered)
            break;
        if (status != TENLODE_OK && c->depth > 1)
            return status;
        TRY(error_wrap(err, status, "virtual source %s:%s", file, path));
    }
    return TENLODE_OK;
}

static tenlode_status check_tensor(checker *c, place at, hid_t tensor, hid_t creation,
                                   tenlode_error *err)
{
    h5_store *s = c->store;
    const int external = H5Pget_external_count(creation);
    H5_TRY(external);
    /* libhdf5 would look for it in the working folder, whatever it is told. */
    if (external && c->depth)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "a source with external storage is not read");
    if (external)
        return check_external(c, at, tensor, creation, external, err);
    if (H5Pget_layout(creation) != H5D_VIRTUAL)
        return TENLODE_OK;
    if (++c->depth > MOST_NESTING)
        return error_set(err, TENLODE_ERR_LIMIT,
                         "virtual tensors form a cycle, or a chain of more than %d", MOST_NESTING);
    size_t count;
    H5_TRY(H5Pget_virtual_count(creation, &count));
    for (size_t i = 0, mark = s->temporary_count; i < count; i++, h5_release(s, mark))
        TRY(check_mapping(c, at, creation, i, err));
    c->depth--;
    return TENLODE_OK;
}

tenlode_status h5_check_sources(h5_store *s, h5_object *tensor, tenlode_error *err)
{
    if (tensor->are_sources_checked)
        return TENLODE_OK;
    TRY(h5_need_creation(s, tensor, err));
    checker c = {.store = s};
    const tenlode_status status =
        check_tensor(&c, (place){s->file, s->files.main_name}, tensor->id, tensor->creation, err);
    arena_free(&c.names);
    map_free(&c.checked);
    tensor->are_sources_checked = status == TENLODE_OK;
    return status;
}
