/*
 * libhdf5's Fortran constants are variables, all zero until h5open_f() sets them. If they are in
 * the program, this file sets them and translates its type ids. Every reference is weak: a program
 * that does not link libhdf5 does not load it. The names are those that gfortran gives.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tenlode/tenlode.h"

#define WEAK extern __attribute__((weak, visibility("default")))
#define ID(name) WEAK int64_t name __asm__("__h5global_MOD_h5t_" #name)

ID(native_integer);
ID(native_real);
ID(native_double);
ID(native_character);
ID(string);
ID(std_i8le);
ID(std_i8be);
ID(std_i16le);
ID(std_i16be);
ID(std_i32le);
ID(std_i32be);
ID(std_i64le);
ID(std_i64be);
ID(std_u8le);
ID(std_u8be);
ID(std_u16le);
ID(std_u16be);
ID(std_u32le);
ID(std_u32be);
ID(std_u64le);
ID(std_u64be);
ID(ieee_f32le);
ID(ieee_f32be);
ID(ieee_f64le);
ID(ieee_f64be);

WEAK void h5open_f(int *error) __asm__("__h5lib_MOD_h5open_f");
WEAK void h5close_f(int *error) __asm__("__h5lib_MOD_h5close_f");
WEAK int H5close(void);
WEAK int H5Iis_valid(int64_t id);
WEAK int H5Iget_type(int64_t id);
WEAK int H5Tequal(int64_t a, int64_t b);
WEAK int H5Pset_dxpl_mpio(int64_t list, int mode); /* only a parallel libhdf5 has it */

enum { H5I_DATATYPE = 3, VARIABLE_STRING = 100 /* as in constants.f90 */ };

/* A dtype's first row has the id that %dtype gives. */
static const struct type_row {
    int64_t *id;
    int dtype;
    tenlode_byte_order order;
} rows[] = {
    {&native_integer, TENLODE_I32, TENLODE_HOST_ORDER},
    {&native_real, TENLODE_F32, TENLODE_HOST_ORDER},
    {&native_double, TENLODE_F64, TENLODE_HOST_ORDER},
    {&native_character, TENLODE_STRING, TENLODE_HOST_ORDER},
    {&string, VARIABLE_STRING, TENLODE_HOST_ORDER},
#define BOTH_ORDERS(name, dtype)                                                                   \
    {&name##le, dtype, TENLODE_LITTLE_ENDIAN},                                                     \
    {                                                                                              \
        &name##be, dtype, TENLODE_BIG_ENDIAN                                                       \
    }
    BOTH_ORDERS(std_i8, TENLODE_I8),
    BOTH_ORDERS(std_i16, TENLODE_I16),
    BOTH_ORDERS(std_i32, TENLODE_I32),
    BOTH_ORDERS(std_i64, TENLODE_I64),
    BOTH_ORDERS(std_u8, TENLODE_U8),
    BOTH_ORDERS(std_u16, TENLODE_U16),
    BOTH_ORDERS(std_u32, TENLODE_U32),
    BOTH_ORDERS(std_u64, TENLODE_U64),
    BOTH_ORDERS(ieee_f32, TENLODE_F32),
    BOTH_ORDERS(ieee_f64, TENLODE_F64),
};
static const struct type_row *const rows_end = rows + sizeof rows / sizeof *rows;

/* types.f90 gives their contracts. */
bool h5fortran_has_libhdf5(void);
bool h5fortran_start_libhdf5(void);
int64_t h5fortran_libhdf5_id(int dtype);
int h5fortran_dtype_of(int64_t id, tenlode_byte_order *order);

bool h5fortran_has_libhdf5(void)
{
    return &native_double != NULL;
}

static bool is_type(int64_t id)
{
    return H5Iis_valid && H5Iget_type && H5Tequal && H5Iis_valid(id) > 0 &&
           H5Iget_type(id) == H5I_DATATYPE;
}

/*
 * Two names for one type have one id in our own constants, and so they get one here. h5close_f()
 * keeps a list of its own, so it still closes each id once.
 */
static struct synonym {
    int64_t *id;
    const int64_t *native;
    bool is_same_type;
} synonyms[] = {
    {&std_i32le, &native_integer, false},
    {&ieee_f32le, &native_real, false},
    {&ieee_f64le, &native_double, false},
};
static const struct synonym *const synonyms_end = synonyms + sizeof synonyms / sizeof *synonyms;

static void share_ids(void)
{
    for (const struct synonym *s = synonyms; s < synonyms_end; s++)
        if (s->is_same_type && *s->id != *s->native)
            *s->id = *s->native;
}

static void set_constants(void)
{
    int error; /* a failure leaves them zero, which %open reports */
    if (h5open_f && !is_type(native_double))
        h5open_f(&error);
    for (struct synonym *s = synonyms; s < synonyms_end; s++)
        s->is_same_type =
            is_type(*s->id) && is_type(*s->native) && H5Tequal(*s->id, *s->native) > 0;
}

/*
 * A program may copy a constant before it opens a file. A parallel libhdf5 must start after
 * MPI_Init() if it is to end with MPI_Finalize(), so that one stops again; it gives the same ids
 * the next time.
 */
__attribute__((constructor)) static void set_constants_at_load(void)
{
    if (!h5fortran_has_libhdf5() || native_double != 0)
        return;
    set_constants();
    share_ids();
    int error;
    if (H5Pset_dxpl_mpio && h5close_f && H5close) {
        h5close_f(&error);
        (void)H5close();
    }
}

bool h5fortran_start_libhdf5(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!h5fortran_has_libhdf5())
        return true;
    pthread_once(&once, set_constants);
    share_ids();
    return native_double != 0;
}

int64_t h5fortran_libhdf5_id(int dtype)
{
    if (!h5fortran_has_libhdf5())
        return 0;
    share_ids(); /* the program may have called h5open_f() since */
    for (const struct type_row *row = rows; row < rows_end; row++)
        if (row->dtype == dtype)
            return *row->id;
    return 0;
}

int h5fortran_dtype_of(int64_t id, tenlode_byte_order *order)
{
    if (!h5fortran_has_libhdf5() || id <= 0)
        return TENLODE_NO_DTYPE;
    const struct type_row *row = rows;
    while (row < rows_end && *row->id != id)
        row++;
    if (row == rows_end && is_type(id)) {
        row = rows;
        while (row < rows_end && !(is_type(*row->id) && H5Tequal(*row->id, id) > 0))
            row++;
    }
    if (row == rows_end)
        return TENLODE_NO_DTYPE;
    *order = row->order;
    return row->dtype;
}
