/* Reads a .npy file as the tensor /data, and each member a/b.npy of an .npz file as /a/b. */
#include <stdlib.h>

#include "base/cache_budget.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/slice.h"
#include "stores/numpy/elements.h"
#include "stores/numpy/numpy.h"
#include "stores/numpy/tree.h"
#include "stores/numpy/unpacked.h"

/* A member up to this size is read whole, in one pass that also compares its checksum. */
#define SMALL_MEMBER (256 << 10)

typedef struct member {
    uint64_t index;
    const char *name;
    bool is_npy;
    bool is_verified;
    bool stays_deflated; /* there was no room to unpack it */
    int fd;              /* once it is known to lie plain in a file; else -1 */
    uint64_t offset;
} member;

typedef struct reader {
    tree_store tree;
    const store_request *request;
    const archive_services *zip;
    archive *archive;
    arena members;

    member *selected; /* the one that the rest describes, or NULL */
    archive_member facts;
    npy_source source;
    npy_header header;
    arena types;
    buffer bytes;          /* the header, or the whole member */
    uint64_t next_element; /* after the last slice; 0 if it has had none since it was selected */
    npy_band band;
    scratch_file unpacked;
} reader;

static void reader_close(store *s)
{
    reader *r = (reader *)s;

    if (r->archive)
        r->zip->close(r->archive);
    tree_free(&r->tree);
    arena_free(&r->members);
    arena_free(&r->types);
    buffer_free(&r->bytes);
    buffer_free(&r->band.elements);
    scratch_close(&r->unpacked);
    free(r);
}

static tenlode_status load_member(reader *r, tenlode_error *err)
{
    if (!buffer_reuse(&r->bytes, r->facts.size))
        return error_memory(err);
    TRY(npy_source_read(&r->source, 0, r->bytes.bytes, r->bytes.size, err));
    r->source.memory = r->bytes.bytes;
    return TENLODE_OK;
}

static tenlode_status read_header(reader *r, uint64_t file_size, tenlode_error *err)
{
    uint8_t prefix[NPY_PREFIX_SIZE] = {0};
    size_t size = 0;

    TRY(npy_source_read(&r->source, 0, prefix, (size_t)min_u64(file_size, sizeof prefix), err));
    TRY(npy_header_size(prefix, file_size, &size, err));
    if (!r->source.memory) {
        if (!buffer_reuse(&r->bytes, size))
            return error_memory(err);
        memcpy(r->bytes.bytes, prefix, sizeof prefix);
        TRY(npy_source_read(&r->source, sizeof prefix, r->bytes.bytes + sizeof prefix,
                            size - sizeof prefix, err));
    }
    arena_reset(&r->types);
    return npy_header_parse(r->bytes.bytes, size, file_size, &r->types, &r->header, err);
}

/* Makes the current member one that is listed, with `note`, but cannot be read. */
static tenlode_status list_as_other(reader *r, const char *note, tenlode_error *err)
{
    tenlode_type *type = arena_alloc(&r->types, sizeof *type);

    if (!type || !(note = arena_text(&r->types, note, strlen(note))))
        return error_memory(err);
    *type = type_of_unknown(1, note);
    r->header = (npy_header){.value = {.type = type, .count = 1}};
    return TENLODE_OK;
}

static void read_plain_if_known(reader *r, const member *m)
{
    if (m->fd < 0)
        return;
    r->source.archive = NULL;
    r->source.fd = m->fd;
    r->source.offset = m->offset;
}

static tenlode_status read_member_header(reader *r, const member *m, tenlode_error *err)
{
    r->source = (npy_source){.zip = r->zip,
                             .archive = r->archive,
                             .member = m->index,
                             .fd = r->request->fd,
                             .threads = r->request->options.threads};
    TRY(r->zip->describe(r->archive, m->index, &r->facts, err));
    read_plain_if_known(r, m);
    if (r->facts.size <= SMALL_MEMBER)
        TRY(load_member(r, err));
    return read_header(r, r->facts.size, err);
}

static tenlode_status select_member(reader *r, member *m, tenlode_error *err)
{
    r->next_element = r->band.count = 0;
    r->selected = NULL;
    arena_reset(&r->types);
    tenlode_status status = m->is_npy ? read_member_header(r, m, err)
                                      : list_as_other(r, "ZIP member that is no .npy file", err);
    if (status == TENLODE_ERR_UNSUPPORTED)
        status = list_as_other(r, err->message, err);
    if (status == TENLODE_ERR_FORMAT)
        status = error_set(err, TENLODE_ERR_CORRUPT, "the ZIP member has no NumPy header");
    TRY(status);
    r->selected = m;
    r->header.value.member_name = m->name;
    r->header.value.member_number = m->index;
    return TENLODE_OK;
}

static tenlode_status reader_select(store *s, store_ref object, const store_object **out,
                                    tenlode_error *err)
{
    reader *r = (reader *)s;
    tree_node *node = NULL;

    TRY(tree_need(&r->tree, object.path, &node, err));
    if (node->tensor && node->tensor != r->selected)
        TRY(select_member(r, node->tensor, err));
    r->tree.current = node->tensor ? (store_object){TENLODE_KIND_TENSOR, .value = r->header.value}
                                   : (store_object){.kind = TENLODE_KIND_GROUP};
    *out = &r->tree.current;
    return TENLODE_OK;
}

/* Whether the stream of a deflated member, which goes only forward, has passed the slice. */
static bool goes_back(reader *r, const tenlode_range *slice)
{
    const store_value *value = &r->header.value;
    slice_runs runs;
    slice_runs_init(&runs, value->rank, value->shape, slice);
    const bool was_left = r->next_element == 0 && r->selected->is_verified;
    const bool is_behind = runs.first < r->next_element;
    r->next_element = slice_run_start(&runs, runs.total - 1) + (runs.length - 1) * runs.stride + 1;
    return slice && (was_left || is_behind);
}

/* No element leaves a member unless its checksum is compared before the read returns. */
static tenlode_status prepare_member(reader *r, const tenlode_range *slice, tenlode_error *err)
{
    member *m = r->selected;
    const npy_header *header = &r->header;
    if (!r->facts.is_stored && (goes_back(r, slice) || header->is_fortran) && !m->stays_deflated) {
        TRY(unpacked_add(&r->unpacked, &r->source, r->facts.size, &m->fd, &m->offset, err));
        m->stays_deflated = m->fd < 0;
    }
    if (m->fd < 0 && !r->facts.is_stored && header->is_fortran)
        return load_member(r, err);
    const bool reaches_end =
        !slice && !r->facts.is_stored &&
        header->size + header->value.count * header->value.type->size == r->facts.size;
    if (m->fd < 0 && !m->is_verified && !reaches_end) {
        TRY(r->zip->verify(r->archive, m->index, &m->offset, err));
        m->is_verified = true;
        m->fd = r->facts.is_stored ? r->request->fd : -1;
    }
    read_plain_if_known(r, m);
    return TENLODE_OK;
}

static tenlode_status reader_read(store *s, const tenlode_range *slice, store_sink *sink,
                                  tenlode_error *err)
{
    reader *r = (reader *)s;

    if (r->header.size == 0)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "%s", r->header.value.type->note);
    if (r->source.archive && !r->source.memory)
        TRY(prepare_member(r, slice, err));
    const uint64_t budget = r->request->options.cache_memory;
    r->band.most_bytes = (budget ? budget : CACHE_BUDGET_DEFAULT) / 2;
    return npy_deliver(&r->source, &r->header, &r->band, slice, sink, err);
}

static tenlode_status reader_tiling(store *s, store_tiling *tiling, tenlode_error *err)
{
    (void)err;
    tiling->is_column_major = ((const reader *)s)->header.is_fortran;
    return TENLODE_OK;
}

static bool has_suffix(const char *name, const char *suffix)
{
    const size_t size = strlen(name);
    return size >= strlen(suffix) && strcmp(name + size - strlen(suffix), suffix) == 0;
}

/*
 * A member takes its name less the suffix, unless that is a group's name too. Of two members with
 * one name the later counts, as it does for NumPy.
 */
static tenlode_status place_member(reader *r, member *m, tenlode_error *err)
{
    const size_t size = strlen(m->name) - (m->is_npy ? strlen(NPY_SUFFIX) : 0);
    const char *stem = arena_text(&r->members, m->name, size);
    tree_node *node = NULL;

    if (!stem)
        return error_memory(err);
    TRY(tree_reach(&r->tree, stem, &node, err));
    const member *rival = node->tensor;
    if (!node->links.parent || node->links.first_child || (rival && rival->is_npy != m->is_npy))
        TRY(tree_reach(&r->tree, m->name, &node, err));
    rival = node->tensor;
    if (!node->links.parent || node->links.first_child ||
        (rival && strcmp(rival->name, m->name) != 0))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "the ZIP member '%s' has the same path as another", m->name);
    tree_set(node, m);
    for (; node->links.parent && (node->tensor || node->links.number > m->index);
         node = (tree_node *)node->links.parent)
        node->links.number = m->index;
    return TENLODE_OK;
}

/* Goes twice through the members, so that every group is known before any tensor takes a name. */
static tenlode_status index_members(reader *r, tenlode_error *err)
{
    const uint64_t count = r->zip->count(r->archive);
    member *members = arena_alloc(&r->members, count * sizeof *members);

    if (!members)
        return error_memory(err);
    for (uint64_t i = 0; i < count; i++) {
        const char *name = r->zip->name(r->archive, i);
        tree_node *node = NULL;
        if (!name)
            return error_memory(err);
        if (has_suffix(name, "/"))
            continue;
        members[i] = (member){i, name, has_suffix(name, NPY_SUFFIX), .fd = -1};
        TRY(tree_reach(&r->tree, name, &node, err));
        for (; node->links.parent && node->links.number != UINT64_MAX;
             node = (tree_node *)node->links.parent)
            node->links.number = UINT64_MAX; /* until a member takes its place below it */
    }
    for (int is_npy = 0; is_npy <= 1; is_npy++)
        for (uint64_t i = 0; i < count; i++)
            if (members[i].name && members[i].is_npy == is_npy)
                TRY(place_member(r, &members[i], err));
    return TENLODE_OK;
}

/*
 * A recorder's header may lag behind its rows, and as in NumPy those are passed over. But people
 * also save one array after another into one file, and the later ones would go unnoticed.
 */
static tenlode_status check_rest(const reader *r, uint64_t file_size, tenlode_error *err)
{
    const uint64_t end = r->header.size + r->header.value.count * r->header.value.type->size;
    char magic[NPY_MAGIC_SIZE] = {0};
    if (file_size - end >= NPY_PREFIX_SIZE)
        TRY(npy_source_read(&r->source, end, magic, sizeof magic, err));
    if (memcmp(magic, NPY_MAGIC, sizeof magic) == 0)
        return error_set(err, TENLODE_ERR_CORRUPT,
                         "%" PRIu64 " bytes follow the array; save several arrays as .npz",
                         file_size - end);
    return TENLODE_OK;
}

static tenlode_status index_file(reader *r, tenlode_error *err)
{
    static member only = {.is_npy = true};
    const store_request *request = r->request;
    tree_node *node = NULL;

    if (r->zip) {
        TRY(r->zip->open(request->fd, request->options.offset, request->options.size, &r->archive,
                         err));
        return index_members(r, err);
    }
    r->source = (npy_source){
        .fd = request->fd, .offset = request->options.offset, .threads = request->options.threads};
    TRY(read_header(r, request->options.size, err));
    TRY(check_rest(r, request->options.size, err));
    TRY(tree_reach(&r->tree, "/data", &node, err));
    tree_set(node, &only);
    r->selected = &only;
    return TENLODE_OK;
}

tenlode_status numpy_reader_open(const store_request *request, const archive_services *zip,
                                 store **out, tenlode_error *err)
{
    static const store_ops ops = {
        .close = reader_close,
        .lookup = tree_lookup,
        .list = tree_list,
        .list_attrs = tree_list_attrs,
        .select = reader_select,
        .select_attr = tree_select_attr,
        .read = reader_read,
        .tiling = reader_tiling,
    };
    reader *r = calloc(1, sizeof *r);

    if (!r)
        return error_memory(err);
    r->tree.base.ops = &ops;
    r->request = request;
    r->zip = zip;
    const tenlode_status status = index_file(r, err);
    if (status != TENLODE_OK) {
        reader_close(&r->tree.base);
        return status;
    }
    *out = &r->tree.base;
    return TENLODE_OK;
}
