#include "api/virtual_source.h"

#include "api/externals.h"
#include "base/checked.h"
#include "base/error.h"

/* Mappings may overlap, so a few nested tensors could ask for more visits than there is time for.
 */
static _Thread_local struct {
    uint32_t depth;
    uint64_t visits_left;
} nesting;

void virtual_source_expect(uint64_t count)
{
    if (nesting.depth == 1)
        nesting.visits_left += min_u64(count, UINT32_MAX) * TENLODE_MAX_VIRTUAL_DEPTH;
}

static tenlode_status run_in_file(tenlode_file *from, const char *file, const char *path,
                                  value_runner *run, const value_job *job, bool *is_missing,
                                  tenlode_error *err)
{
    place p;
    tenlode_status status =
        strcmp(file, ".") == 0 ? TENLODE_OK : file_open_external(from, file, &from, err);
    if (status == TENLODE_OK) {
        const tenlode_node root = tenlode_root(from);
        status = place_enter(&p, node_of(&root), path, err);
    }
    *is_missing = status == TENLODE_ERR_NOT_FOUND;
    TRY(status);
    status = run(&p, job, err);
    place_leave(&p);
    return status;
}

tenlode_status virtual_source_run(const place *from, const char *file, const char *path,
                                  value_runner *run, const value_job *job, bool *is_missing,
                                  tenlode_error *err)
{
    *is_missing = false;
    if (nesting.depth == 0)
        nesting.visits_left = TENLODE_MAX_VIRTUAL_VISITS;
    if (nesting.depth == TENLODE_MAX_VIRTUAL_DEPTH)
        return error_set(err, TENLODE_ERR_LIMIT,
                         "virtual tensors form a cycle, or a chain of more than %d",
                         TENLODE_MAX_VIRTUAL_DEPTH);
    if (nesting.visits_left == 0)
        return error_set(err, TENLODE_ERR_LIMIT, "nested virtual tensors overlap too often");
    nesting.visits_left -= nesting.depth > 1;

    nesting.depth++;
    view_loan loan;
    view_lend(&loan, from->file, from->view);
    const tenlode_status status = run_in_file(from->file, file, path, run, job, is_missing, err);
    view_reclaim(&loan);
    nesting.depth--;
    /* A long chain is named by its first source alone. */
    if (nesting.depth && status == TENLODE_ERR_LIMIT)
        return status;
    return error_wrap(err, status, "virtual source %s:%s", file, path);
}
