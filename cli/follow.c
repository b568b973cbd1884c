#include "follow.h"

#include "files.h"
#include "lookup.h"
#include "terminal.h"

#define WAIT_SECONDS 1.0

typedef struct follower {
    const arguments *args;
    tenlode_file *file;
    uint64_t printed;
    bool was_found;
} follower;

static tenlode_status count_rows(const follower *f, uint64_t *rows, tenlode_error *err)
{
    tenlode_node node;
    tenlode_info info;

    TRY(look_up(f->file, f->args->operands[1], arg_text(f->args, "attr"), NULL, &node, err));
    TRY(tenlode_describe(node, NULL, &info, err));
    *rows = info.rank ? info.shape[0] : 0;
    if (info.rank == 0)
        tenlode_error_set(err, TENLODE_ERR_SHAPE, "has no rows to follow");
    else if (*rows < f->printed)
        tenlode_error_set(err, TENLODE_ERR_SHAPE, "has shrunk from %" PRIu64 " rows to %" PRIu64,
                          f->printed, *rows);
    else
        return TENLODE_OK;
    return place_at_node(node, err);
}

/* A tensor that is not there yet may come with a later commit. */
static int print_new_rows(follower *f, row_printer *print, tenlode_error *err)
{
    uint64_t rows = 0;
    const tenlode_status status = count_rows(f, &rows, err);

    if (status == TENLODE_ERR_STALE || (status == TENLODE_ERR_NOT_FOUND && !f->was_found))
        return EXIT_DONE;
    if (status != TENLODE_OK)
        return fail(err);
    const tenlode_range added = {f->printed, rows - f->printed, 1};
    const int result = added.count ? print(f->args, f->file, &added) : EXIT_DONE;
    f->printed = rows;
    f->was_found = true;
    (void)fflush(stdout);
    return output_has_failed() ? EXIT_FAILED : result;
}

static int follow(follower *f, row_printer *print)
{
    tenlode_error missing = {0}, err;

    for (tenlode_refresh_state state = TENLODE_REFRESHED; state != TENLODE_NO_WRITER;) {
        const int result =
            state == TENLODE_REFRESHED ? print_new_rows(f, print, &missing) : EXIT_DONE;
        if (result != EXIT_DONE)
            return result;
        if (tenlode_refresh(f->file, WAIT_SECONDS, &state, &err) != TENLODE_OK)
            return fail(&err);
    }
    return f->was_found ? EXIT_DONE : fail(&missing);
}

int follow_rows(const arguments *args, row_printer *print)
{
    tenlode_open_options options = input_options(args);
    follower f = {.args = args};
    tenlode_error err;

    options.flags |= TENLODE_OPEN_IGNORE_WRITER;
    if (tenlode_open(args->operands[0], TENLODE_READ, &options, &f.file, &err) != TENLODE_OK)
        return fail(&err);
    const int result = follow(&f, print);
    tenlode_discard(f.file);
    return result;
}
