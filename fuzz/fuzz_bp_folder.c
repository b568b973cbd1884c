/*
 * The check of a BP folder's framing. An input is the sizes of md.idx, md.0 and mmd.0 in two bytes
 * each, then those files, then data.0.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/cursor.h"
#include "base/io.h"
#include "stores/adios2/folder/inspect.h"

static const char *const names[] = {INDEX_FILE, METADATA_FILE, FORMATS_FILE, "data.0"};
static char folder_name[] = "/tmp/tenlode-fuzz-XXXXXX";
static int folder = -1;

static void remove_folder(void)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        unlinkat(folder, names[i], 0);
    rmdir(folder_name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int files[COUNT_OF(names)];
    if (folder < 0) {
        if (!mkdtemp(folder_name) || (folder = open(folder_name, O_RDONLY)) < 0)
            abort();
        atexit(remove_folder);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            files[i] = openat(folder, names[i], O_WRONLY | O_CREAT, 0600);
    }
    cursor c = cursor_over(data, size);
    cursor header = cursor_part(&c, 6);
    uint64_t sizes[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        sizes[i] = header.left ? min_u64(cursor_u16(&header), c.left) : c.left;
        if (io_write(files[i], 0, cursor_take(&c, sizes[i]), sizes[i], NULL) != TENLODE_OK ||
            io_truncate(files[i], sizes[i], NULL) != TENLODE_OK)
            abort();
    }
    folder_state state;
    tenlode_error err;
    if (folder_inspect(folder, UINT64_MAX, &state, &err) == TENLODE_OK && state.steps &&
        (state.index_size > sizes[0] || state.metadata_size > sizes[1] ||
         state.formats_size > sizes[2]))
        abort();
    return 0;
}
