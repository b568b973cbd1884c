/* Ways around the faults on fresh memory, which can cost more than the work that fills it. */
#ifndef TENLODE_BASE_PAGES_H
#define TENLODE_BASE_PAGES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)

/* Linux 5.14 has them. An older one refuses them. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

/* Advises the system about the whole units within these bytes. */
static inline void pages_advise(void *bytes, size_t size, size_t unit, int advice)
{
    const size_t skipped = -(uintptr_t)bytes % unit;

    if (size >= skipped + unit)
        (void)madvise((char *)bytes + skipped, (size - skipped) / unit * unit, advice);
}

/* Only for memory of our own. */
static inline void pages_make_huge(void *bytes, size_t size)
{
    pages_advise(bytes, size, HUGE_PAGE, MADV_HUGEPAGE);
}

/* Takes all the faults of bytes that are about to be written in one call. Their content stays. */
static inline void pages_populate(void *bytes, size_t size)
{
    if (size >= 32 << 10)
        pages_advise(bytes, size, (size_t)sysconf(_SC_PAGESIZE), MADV_POPULATE_WRITE);
}

#endif
