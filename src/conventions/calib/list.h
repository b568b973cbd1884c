/* The files that a calibration set is made from: those of a list, or of a folder. */
#ifndef TENLODE_CONVENTIONS_CALIB_LIST_H
#define TENLODE_CONVENTIONS_CALIB_LIST_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "tenlode/tenlode.h"

typedef struct listed_file {
    const char *name;
    uint64_t line; /* from 1; 0 in a folder */
} listed_file;

/* All zeros is an empty one. Every record has `input_count` files. */
typedef struct file_list {
    buffer files; /* listed_file, record after record */
    uint64_t record_count;
    uint32_t input_count;
    uint64_t left_out; /* entries of a folder that are no inputs */
    const char *first_left_out;
    arena names;
} file_list;

static inline const listed_file *list_record(const file_list *list, uint64_t record)
{
    return (const listed_file *)list->files.bytes + record * list->input_count;
}

/*
 * Parses the text of a list. A line with spaces is one name if `is_file` says so of it, and not of
 * its first word. Errors name the line, not the list.
 */
TENLODE_NODISCARD tenlode_status list_parse(file_list *list, const char *text, size_t size,
                                            bool (*is_file)(const char *name), tenlode_error *err);

/* Reads a list or a folder. Of a folder it takes the files that end in `suffix`, in any case. */
TENLODE_NODISCARD tenlode_status list_read(file_list *list, const char *source, const char *suffix,
                                           tenlode_error *err);

void list_free(file_list *list);

#endif
