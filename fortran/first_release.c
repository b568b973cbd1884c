/*
 * The type hdf5_file of release 0.1.0, for programs that were compiled against its module.
 *
 * Such a program finds a type-bound procedure by its place in gfortran's table for the type. That
 * order is not the source's, and changes with unrelated edits. So today's type has another name in
 * the library, and the old table is written out here. Both types have the same components. The
 * procedures below must keep their arguments.
 */
#include <stddef.h>
#include <stdint.h>

#define SYMBOL(module, name) __asm__("__h5fortran_" #module "_MOD_" #name)
#define EXPORTED __attribute__((visibility("default")))

/* clang-format off */
#define BINDINGS(X) \
    X(handle, filesize) X(handle, is_open) X(handle, flush_file) \
    X(handle, open_file) X(handle, close_file) X(inquiry, chunks) \
    X(inquiry, deflate) X(inquiry, get_class) X(inquiry, exist) \
    X(inquiry, exist_attr) X(inquiry, get_strpad) X(inquiry, is_chunked) \
    X(inquiry, get_dtype) X(inquiry, is_compact) X(inquiry, is_group) \
    X(inquiry, layout) X(inquiry, list_attr) X(inquiry, ndim) \
    X(inquiry, ndim) X(inquiry, string_length) X(inquiry, get_shape) \
    X(inquiry, list) X(inquiry, is_contig) X(file, alloc_i16) \
    X(file, alloc_c64) X(file, alloc_c32) X(file, alloc_i64) \
    X(file, alloc_i8) X(file, alloc_i32) X(file, alloc_r32) \
    X(file, alloc_text) X(file, append) X(file, create_group) \
    X(file, create) X(file, delete_attr) X(file, delete) \
    X(file, alloc_r64) X(file, alloc_logical) X(file, readattr) \
    X(file, write_dataset) X(file, softlink) X(file, write_with_compact_third) \
    X(file, writeattr) X(file, create_group) X(file, read_dataset)
/* clang-format on */

#define DECLARE(module, name) void module##_##name(void) SYMBOL(module, name);
#define ADDRESS(module, name) module##_##name,
BINDINGS(DECLARE)

extern const char parent_table[] SYMBOL(inquiry, __vtab_h5fortran_inquiry_File_inquiry);
void finalize(void) SYMBOL(handle, __final_h5fortran_handle_File_handle);
void copy_handle(const void *from, void *to) SYMBOL(handle, __copy_h5fortran_handle_File_handle);

EXPORTED const uint64_t initial_file[10] SYMBOL(file, __def_init_h5fortran_file_Hdf5_file) = {0};

EXPORTED void copy_file(const void *from, void *to) SYMBOL(file, __copy_h5fortran_file_Hdf5_file);
void copy_file(const void *from, void *to)
{
    copy_handle(from, to);
}

EXPORTED const struct {
    int32_t hash;
    size_t size;
    const void *parent, *initial;
    void (*copy)(const void *, void *);
    void (*finalize)(void), (*deallocate)(void), (*bindings[45])(void);
} table SYMBOL(file, __vtab_h5fortran_file_Hdf5_file) = {
    .hash = 0x04b20dc5,
    .size = sizeof initial_file,
    .parent = parent_table,
    .initial = initial_file,
    .copy = copy_file,
    .finalize = finalize,
    .bindings = {BINDINGS(ADDRESS)},
};
