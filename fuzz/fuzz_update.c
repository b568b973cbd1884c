/*
 * Changes a file in many ways with the direct writer. An update that fails says why and leaves
 * every byte alone. The last byte of the input is no part of the file: it chooses the changes.
 */
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>

#include "memory_file.h"
#include "stores/hdf5/pager/signature.h"
#include "tenlode/storage.h"

#define MOST_OBJECTS 24
#define MOST_ATTRS 12
#define LONGEST_PATH 200

/* A small file may describe tensors of any size, whose writing says nothing new. */
#define MOST_ELEMENTS 4096
#define LARGEST_FILE (64 << 20)

typedef struct object {
    char path[LONGEST_PATH];
    tenlode_info info;
} object;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const int8_t zeros[70000];
static tenlode_error err;
static uint64_t choices;

static unsigned choose(unsigned count)
{
    choices = choices * UINT64_C(6364136223846793005) + 1;
    return (unsigned)(choices >> 33) % count;
}

static bool succeeds(tenlode_status status)
{
    if (status != TENLODE_OK && (err.status != status || !err.message[0]))
        abort();
    return status == TENLODE_OK;
}

static size_t gather(tenlode_node root, const char *path, uint32_t flags, object *found,
                     size_t most)
{
    tenlode_walk *walk = NULL;
    size_t count = 0;

    if (!succeeds(tenlode_walk_open(root, path, flags, &walk, &err)))
        return 0;
    for (size_t tries = 0; count < most && tries < 2 * most; tries++) {
        const tenlode_entry *entry = NULL;
        if (!succeeds(tenlode_walk_next(walk, &entry, &err)))
            continue;
        if (!entry)
            break;
        snprintf(found[count].path, LONGEST_PATH, "%s",
                 flags & TENLODE_WALK_ATTRS ? entry->name : entry->path);
        found[count++].info = entry->info;
    }
    tenlode_walk_close(walk);
    return count;
}

static void set_attr(tenlode_node root, const char *path, const char *name)
{
    static const uint64_t sizes[] = {1, 1, 1, 1, 30, 700, 5000, sizeof zeros};
    const tenlode_tensor value = {TENLODE_I8, 1, &sizes[choose(8)], zeros};

    succeeds(choose(4) ? tenlode_write_attr(root, path, name, &value, NULL, &err)
                       : tenlode_write_attr_text(root, path, name, "text", NULL, &err));
}

static void change_attrs(tenlode_node root, const char *path)
{
    static object attrs[MOST_ATTRS];
    const size_t count = gather(root, path, TENLODE_WALK_ATTRS, attrs, MOST_ATTRS);
    const unsigned way = choose(3);
    char name[16];

    for (size_t i = 0; i < count; i++) {
        if (way == 0 || (way == 1 && choose(2)))
            succeeds(tenlode_remove_attr(root, path, attrs[i].path, &err));
        else
            set_attr(root, path, attrs[i].path);
    }
    for (unsigned left = choose(4) ? 1 : 10; left; left--) {
        snprintf(name, sizeof name, "a%u", choose(100));
        set_attr(root, path, name);
    }
}

static void add_links(tenlode_node root, const char *group)
{
    static const unsigned counts[] = {1, 1, 10, 40};
    const tenlode_tensor scalar = {TENLODE_I8, 0, NULL, zeros};
    char path[LONGEST_PATH + 16];

    for (unsigned left = counts[choose(4)]; left; left--) {
        const unsigned way = choose(40);
        snprintf(path, sizeof path, "%s/%c%u", group, 'A' + choose(58), choose(100));
        succeeds(way == 0  ? tenlode_link_external(root, path, "absent.h5", "/", &err)
                 : way < 3 ? tenlode_link_hard(root, path, root, group, &err)
                 : way < 9 ? tenlode_link(root, path, group, &err)
                           : tenlode_write(root, path, &scalar, NULL, &err));
    }
}

static bool is_small(uint32_t rank, const uint64_t *shape)
{
    uint64_t count = 1;

    for (uint32_t axis = 0; axis < rank && count <= MOST_ELEMENTS; axis++)
        count = shape[axis] > MOST_ELEMENTS ? UINT64_MAX : count * (shape[axis] + !shape[axis]);
    return count <= MOST_ELEMENTS;
}

static void change_values(tenlode_node root, const object *tensor)
{
    static const tenlode_text texts[MOST_ELEMENTS] = {{"first", 5}};
    const tenlode_info *info = &tensor->info;
    const bool is_text = info->dtype == TENLODE_STRING;
    uint64_t shape[TENLODE_MAX_RANK];
    const tenlode_tensor values = {is_text ? TENLODE_STRING : TENLODE_I8, info->rank, shape,
                                   is_text ? (const void *)texts : zeros};
    const unsigned way = info->rank ? choose(3) : 0;

    if (!is_small(info->rank, info->shape) || info->string_size > MOST_ELEMENTS ||
        info->dtype == TENLODE_RECORD || info->dtype == TENLODE_OTHER ||
        (info->layout == TENLODE_LAYOUT_CHUNKED && !is_small(info->rank, info->chunk)))
        return;
    memcpy(shape, info->shape, info->rank * sizeof *shape);
    if (way == 2) {
        const unsigned axis = choose(info->rank);
        shape[axis] = choose(2) ? shape[axis] / 2 : shape[axis] + 3;
        succeeds(tenlode_resize(root, tensor->path, info->rank, shape, &err));
        return;
    }
    if (way == 1)
        shape[0] = 1;
    const uint32_t flags = way ? TENLODE_WRITE_APPEND : TENLODE_WRITE_IN_PLACE;
    succeeds(
        tenlode_write(root, tensor->path, &values, &TENLODE_WRITE_OPTIONS(.flags = flags), &err));
}

static void change(tenlode_node root, const object *target)
{
    const char *path = target->path;
    const unsigned way = choose(10);
    char other[16];

    snprintf(other, sizeof other, "/moved%u", choose(100));
    if (way < 3)
        change_attrs(root, path);
    else if (way < 7 && target->info.kind == TENLODE_KIND_GROUP)
        add_links(root, path);
    else if (way < 6 && target->info.kind == TENLODE_KIND_TENSOR)
        change_values(root, target);
    else if (way < 7)
        succeeds(tenlode_write_text(root, path, "replaced", NULL, &err));
    else if (way < 8)
        succeeds(tenlode_move(root, path, other, &err));
    else
        succeeds(tenlode_remove(root, path, &err));
}

static bool update(const char *name)
{
    static object objects[MOST_OBJECTS];
    const tenlode_open_options options =
        TENLODE_OPEN_OPTIONS(.flags = TENLODE_OPEN_NO_SYNC, .threads = 1,
                             .format = TENLODE_FORMAT_HDF5, .backend = TENLODE_BACKEND_DIRECT);
    tenlode_file *file = NULL;

    if (!succeeds(tenlode_open(name, TENLODE_UPDATE, &options, &file, &err)))
        return false;
    const tenlode_node root = tenlode_root(file);
    const size_t count =
        gather(root, NULL, TENLODE_WALK_SELF | TENLODE_WALK_RECURSIVE, objects, MOST_OBJECTS);
    for (unsigned left = 1 + choose(12); count && left; left--)
        change(root, &objects[choose(3) ? choose((unsigned)count) : 0]);
    return succeeds(tenlode_close(file, &err));
}

/* Opening such a file recovers it, which is a change whatever follows. */
static bool may_be_interrupted(const uint8_t *data, size_t size)
{
    for (size_t at = 0; at + 8 < size; at = at ? 2 * at : 512)
        if (memcmp(data + at, HDF5_SIGNATURE, 8) == 0 && data[at + 8] & 0x80)
            return true;
    return false;
}

static void expect_unchanged(int fd, const uint8_t *data, size_t size)
{
    uint8_t *after = malloc(size + 1);
    const ssize_t size_after = after ? pread(fd, after, size + 1, 0) : -1;
    size_t same = 0;

    while (same < size && (ssize_t)same < size_after && after[same] == data[same])
        same++;
    if ((ssize_t)same != size_after || same != size) {
        fprintf(stderr, "%zu bytes became %zd, of which %zu are the same, after: %s\n", size,
                size_after, same, err.message);
        abort();
    }
    free(after);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2 || may_be_interrupted(data, size))
        return 0;
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_FILE, LARGEST_FILE});
    choices = data[--size];
    const memory_file file = memory_file_of(data, size);

    if (update(file.name))
        (void)update(file.name);
    else
        expect_unchanged(file.fd, data, size);
    close(file.fd);
    return 0;
}
