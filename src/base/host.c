#include "base/host.h"

#include <stdatomic.h>
#include <stdint.h>
#include <strings.h>

#ifdef __x86_64__

/* Saving all of the state takes 100 ns here, and reading either set of flags takes 8. */
enum { VECTOR_PLAIN = 0x1f80, VECTOR_FLAGS = 0x3f, X87_PLAIN = 0x37f };

static unsigned x87_flags(void)
{
    uint16_t status = 0;
    __asm__ volatile("fnstsw %0" : "=am"(status));
    return status & (FE_ALL_EXCEPT & ~FE_INEXACT);
}

static bool note_if_plain(host_arithmetic *saved)
{
    uint16_t control = 0;
    __asm__ volatile("fnstcw %0" : "=m"(control));
    saved->vector_state = __builtin_ia32_stmxcsr();
    saved->x87_flags = saved->has_long_doubles ? x87_flags() : 0;
    return (saved->vector_state | VECTOR_FLAGS) == (VECTOR_PLAIN | VECTOR_FLAGS) &&
           control == X87_PLAIN;
}

static void lower_new_flags(const host_arithmetic *saved)
{
    const unsigned raised = saved->has_long_doubles ? x87_flags() & ~saved->x87_flags : 0;
    if (raised)
        (void)feclearexcept((int)raised);
    __builtin_ia32_ldmxcsr(saved->vector_state | FE_INEXACT); /* lowering that one is slow */
}

#else

static bool note_if_plain(host_arithmetic *saved)
{
    (void)saved;
    return false;
}

static void lower_new_flags(const host_arithmetic *saved)
{
    (void)saved;
}

#endif

void host_arithmetic_suspend(host_arithmetic *saved, bool has_long_doubles)
{
    saved->has_long_doubles = has_long_doubles;
    saved->is_plain = note_if_plain(saved);
    if (saved->is_plain)
        return;
    (void)fegetenv(&saved->whole);
    (void)fesetenv(FE_DFL_ENV); // NOLINT(performance-no-int-to-ptr)
}

void host_arithmetic_restore(const host_arithmetic *saved)
{
    if (saved->is_plain)
        lower_new_flags(saved);
    else
        (void)fesetenv(&saved->whole);
}

/* The C libraries of Linux hand out a static object for this one, which cannot fail. */
static locale_t plain_locale(void)
{
    static _Atomic(locale_t) known;
    locale_t plain = atomic_load_explicit(&known, memory_order_acquire);
    if (!plain)
        known = plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain;
}

locale_t host_locale_suspend(void)
{
    return uselocale(plain_locale());
}

void host_locale_restore(const locale_t *saved)
{
    (void)uselocale(*saved);
}

bool ascii_equal(const char *a, const char *b)
{
    return strcasecmp_l(a, b, plain_locale()) == 0;
}

bool ascii_equal_n(const char *a, const char *b, size_t size)
{
    return strncasecmp_l(a, b, size, plain_locale()) == 0;
}
