/*
 * The program that we run in may have settings of its own for numbers. Each macro sets some aside,
 * on this thread and to the end of the block. Put it first in a function.
 */
#ifndef TENLODE_BASE_HOST_H
#define TENLODE_BASE_HOST_H

#include <fenv.h>
#include <locale.h>
#include <stdbool.h>
#include <stddef.h>

/*
 * Arithmetic traps on nothing, rounds to the nearest number and keeps tiny ones. Afterwards the
 * host finds no flag raised, except perhaps "inexact". Any use of a NaN from a file needs this,
 * even a comparison. The pool's threads have these settings throughout.
 */
#define WITH_PLAIN_ARITHMETIC SUSPEND_HOST_ARITHMETIC(true)

/* The same at a third of the cost, for code that is called very often and has no long double. */
#define WITH_PLAIN_DOUBLES SUSPEND_HOST_ARITHMETIC(false)

#define SUSPEND_HOST_ARITHMETIC(has_long_doubles)                                                  \
    host_arithmetic hosts_arithmetic __attribute__((cleanup(host_arithmetic_restore)));            \
    host_arithmetic_suspend(&hosts_arithmetic, has_long_doubles)

/*
 * The "C" locale: a point in numbers, and ASCII's letter case. The functions of error.h and
 * buffer_printf() see to it themselves.
 */
#define WITH_PLAIN_LOCALE                                                                          \
    const locale_t hosts_locale __attribute__((cleanup(host_locale_restore), unused)) =            \
        host_locale_suspend()

typedef struct host_arithmetic {
    bool is_plain; /* so only the flags were noted */
    bool has_long_doubles;
    unsigned vector_state;
    unsigned x87_flags;
    fenv_t whole;
} host_arithmetic;

void host_arithmetic_suspend(host_arithmetic *saved, bool has_long_doubles);
void host_arithmetic_restore(const host_arithmetic *saved);
locale_t host_locale_suspend(void);
void host_locale_restore(const locale_t *saved);

/* In place of strcasecmp() and strncasecmp(), to which 'I' is no capital 'i' in Turkish. */
bool ascii_equal(const char *a, const char *b);
bool ascii_equal_n(const char *a, const char *b, size_t size);

#endif
