#include "stores/hdf5/pager/interrupted.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/error.h"
#include "stores/hdf5/pager/recovery.h"

static tenlode_status note_record(void *context, const log_record *record, tenlode_error *err)
{
    return buffer_append(context, record, sizeof *record) ? TENLODE_OK : error_memory(err);
}

static int compare_records(const void *left, const void *right)
{
    const uint64_t a = ((const log_record *)left)->offset, b = ((const log_record *)right)->offset;
    return (a > b) - (a < b);
}

tenlode_status interrupted_load(interrupted *undone, const medium *m, const fence *f,
                                uint64_t *size, tenlode_error *err)
{
    undo_log log;
    bool needs_log = false;
    TRY(recovery_judge(m, *size, f, &log, &needs_log, err));
    if (!needs_log)
        return TENLODE_OK;

    buffer scratch = {0};
    const tenlode_status status = log_visit(m, &log, &scratch, note_record, &undone->records, err);
    buffer_free(&scratch);
    TRY(status);
    log_record *records = (log_record *)undone->records.bytes;
    const size_t count = undone->records.size / sizeof *records;
    if (count)
        qsort(records, count, sizeof *records, compare_records);
    for (size_t i = 1; i < count; i++)
        if (records[i].offset < records[i - 1].offset + records[i - 1].size)
            return error_set(err, TENLODE_ERR_RECOVER,
                             "a commit was interrupted: `tenlode recover` rolls it back");
    *size = log.old_size;
    return TENLODE_OK;
}

tenlode_status interrupted_apply(const interrupted *undone, const medium *m, uint64_t offset,
                                 uint8_t *dst, size_t size, tenlode_error *err)
{
    const log_record *records = (const log_record *)undone->records.bytes;
    const size_t count = undone->records.size / sizeof *records;
    size_t first = 0;

    for (size_t end = count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (records[middle].offset + records[middle].size <= offset)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; i < count && records[i].offset < offset + size; i++) {
        const uint64_t from = max_u64(records[i].offset, offset);
        const uint64_t to = min_u64(records[i].offset + records[i].size, offset + size);
        TRY(medium_read(m, records[i].position + (from - records[i].offset), dst + (from - offset),
                        (size_t)(to - from), err));
    }
    return TENLODE_OK;
}

void interrupted_free(interrupted *undone)
{
    buffer_free(&undone->records);
}
