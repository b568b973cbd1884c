#include "stores/hdf5/pager/pager.h"

#include <stdlib.h>

#include "base/error.h"
#include "stores/hdf5/pager/transaction.h"

struct pager {
    transaction changes;
    bool is_staged;
};

tenlode_status pager_open(const pager_options *options, pager **out, tenlode_error *err)
{
    pager *p = *out = calloc(1, sizeof *p);
    if (!p)
        return error_memory(err);
    p->changes = (transaction){.fd = options->fd,
                               .base = options->offset,
                               .folder = options->folder,
                               .memory_cap = options->memory_cap,
                               .sync = options->sync,
                               .is_detached = !options->is_writer};
    p->is_staged = options->is_staged;
    transaction_begin(&p->changes, options->size, p->is_staged);
    return TENLODE_OK;
}

void pager_close(pager *p)
{
    if (p)
        transaction_end(&p->changes);
    free(p);
}

uint64_t pager_size(const pager *p)
{
    return p->changes.size;
}

tenlode_status pager_read(pager *p, uint64_t offset, void *dst, size_t size, tenlode_error *err)
{
    return transaction_read(&p->changes, offset, dst, size, err);
}

static tenlode_status read_for_others(void *context, uint64_t offset, void *dst, size_t size,
                                      tenlode_error *err)
{
    return pager_read(context, offset, dst, size, err);
}

io_reader pager_reader(pager *p)
{
    return (io_reader){read_for_others, p};
}

tenlode_status pager_write(pager *p, uint64_t offset, const void *src, size_t size,
                           tenlode_error *err)
{
    transaction_write(&p->changes, offset, src, size, true);
    return transaction_status(&p->changes, err);
}

tenlode_status pager_zero(pager *p, uint64_t offset, uint64_t size, tenlode_error *err)
{
    transaction_clear(&p->changes, offset, size);
    return transaction_status(&p->changes, err);
}

tenlode_status pager_allocate(pager *p, uint64_t size, uint64_t *offset, tenlode_error *err)
{
    if (size > (uint64_t)INT64_MAX - p->changes.size)
        return error_set(err, TENLODE_ERR_LIMIT, "the file would have more than 2^63 bytes");
    *offset = p->changes.size;
    p->changes.size += size;
    return TENLODE_OK;
}

tenlode_status pager_extend(pager *p, uint64_t end, uint64_t more, bool *is_extended,
                            tenlode_error *err)
{
    *is_extended = end == p->changes.size;
    return *is_extended ? pager_allocate(p, more, &end, err) : TENLODE_OK;
}

tenlode_status pager_release(pager *p, uint64_t offset, uint64_t size, tenlode_error *err)
{
    if (offset + size == p->changes.size)
        p->changes.size = offset;
    return transaction_status(&p->changes, err);
}

tenlode_status pager_commit(pager *p, tenlode_error *err)
{
    TRY(transaction_commit(&p->changes, p->is_staged, err));
    p->is_staged = false;
    return TENLODE_OK;
}
