#include "tenlode/archive.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/value_run.h"
#include "base/error.h"
#include "base/io.h"
#include "base/options.h"
#include "stores/module.h"
#include "stores/zip/archive.h"

typedef struct open_member {
    int fd;
    const archive_services *zip;
    archive *archive;
    uint64_t index;
    archive_member facts;
} open_member;

/* Release `m` with close_member(), whatever the result. */
static tenlode_status find_member(const char *name, const char *member, open_member *m,
                                  tenlode_error *err)
{
    const store_module *module = NULL;
    uint64_t size = 0;

    *m = (open_member){.fd = -1};
    TRY(io_open(name, O_RDONLY, &m->fd, &size, err));
    TRY(module_load(MODULE_ZIP, &module, err));
    m->zip = module->services;
    TRY(m->zip->open(m->fd, 0, size, &m->archive, err));

    /* Of two members with one name the later counts, as it does for Python. */
    for (m->index = m->zip->count(m->archive); m->index-- > 0;) {
        const char *candidate = m->zip->name(m->archive, m->index);
        if (!candidate)
            return error_memory(err);
        if (strcmp(candidate, member) == 0)
            return m->zip->describe(m->archive, m->index, &m->facts, err);
    }
    return error_set(err, TENLODE_ERR_NOT_FOUND, "no such member");
}

static void close_member(open_member *m)
{
    if (m->archive)
        m->zip->close(m->archive);
    if (m->fd >= 0)
        close(m->fd);
}

static tenlode_status inflate_member(const open_member *m, uint64_t limit, buffer *content,
                                     tenlode_error *err)
{
    if (m->facts.size > limit)
        return error_set(err, TENLODE_ERR_LIMIT, "has %" PRIu64 " bytes; the limit is %" PRIu64,
                         m->facts.size, limit);
    if (!buffer_reuse(content, m->facts.size))
        return error_memory(err);
    content->bytes[content->size] = 0;
    return m->zip->read(m->archive, m->index, 0, content->bytes, content->size, err);
}

tenlode_status tenlode_archive_read(const char *name, const char *member, uint64_t limit,
                                    char **bytes, uint64_t *size, tenlode_error *err)
{
    open_member m;
    buffer content = {0};

    if (!name || !member || !bytes || !size)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    tenlode_status status = find_member(name, member, &m, err);
    if (status == TENLODE_OK)
        status = inflate_member(&m, limit, &content, err);
    close_member(&m);
    if (status != TENLODE_OK)
        buffer_free(&content);
    *bytes = (char *)content.bytes;
    *size = content.size;
    return error_place(err, status, name, member);
}

/* Makes `options` say where the member's bytes are. */
static tenlode_status locate(const open_member *m, tenlode_open_options *options, buffer *image,
                             tenlode_error *err)
{
    if (m->facts.size == 0)
        return error_set(err, TENLODE_ERR_FORMAT, "is empty");
    options->size = m->facts.size;
    options->offset = 0;
    options->image = NULL;
    if (m->facts.is_stored)
        return m->zip->verify(m->archive, m->index, &options->offset, err);
    TRY(inflate_member(m, SIZE_MAX, image, err));
    options->image = image->bytes;
    return TENLODE_OK;
}

tenlode_status tenlode_archive_open(const char *name, const char *member,
                                    const tenlode_open_options *options, tenlode_file **out,
                                    tenlode_error *err)
{
    tenlode_open_options own;
    open_member m;
    buffer image = {0};

    if (!name || !member || !out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    *out = NULL;
    TRY(options_copy(&own, sizeof own, options, err));
    own.struct_size = sizeof own;
    tenlode_status status = find_member(name, member, &m, err);
    if (status == TENLODE_OK)
        status = locate(&m, &own, &image, err);
    close_member(&m);
    status = error_place(err, status, name, member);
    if (status == TENLODE_OK)
        status = tenlode_open(name, TENLODE_READ, &own, out, err);
    buffer_free(&image);
    return status;
}

static tenlode_status copy_member_name(value *v, void *context, tenlode_error *err)
{
    char **out = context;
    const char *name = v->type ? v->stored->member_name : NULL;
    return !name || (*out = strdup(name)) ? TENLODE_OK : error_memory(err);
}

tenlode_status tenlode_archive_member(tenlode_node tensor, char **out, tenlode_error *err)
{
    if (!out)
        return error_set(err, TENLODE_ERR_ARGUMENT, "an argument is NULL");
    *out = NULL;
    return value_run(&tensor, NULL, &(value_job){.action = copy_member_name, .context = out}, err);
}
