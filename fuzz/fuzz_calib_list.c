/* The parser of a calibration set's list file. */
#include <stdlib.h>

#include "conventions/calib/list.h"

/* Some names are files and some are not, without asking the disk. */
static bool is_file(const char *name)
{
    return strlen(name) % 2;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    file_list list = {0};
    tenlode_error err;

    if (list_parse(&list, (const char *)data, size, is_file, &err) == TENLODE_OK) {
        if (list.files.size != list.record_count * list.input_count * sizeof(listed_file))
            abort();
        for (uint64_t record = 0; record < list.record_count; record++) {
            const listed_file *files = list_record(&list, record);
            for (uint32_t i = 0; i < list.input_count; i++)
                if (files[i].line != files[0].line || files[i].line <= record ||
                    !files[i].name[0] || strpbrk(files[i].name, "\r\n"))
                    abort();
        }
    }
    list_free(&list);
    return 0;
}
