#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/checked.h"
#include "base/error.h"

typedef struct loop {
    parallel_turn *turn;
    void *context;
    uint64_t count;
    atomic_uint_fast64_t next;
    atomic_uint workers;
    cpu_set_t allowed; /* empty if it is not known */
    pthread_mutex_t failure_lock;
    uint64_t failed_index;
    tenlode_status status;
    tenlode_error *err;
} loop;

static void take_turns(loop *l, uint32_t worker)
{
    tenlode_error err;
    for (uint64_t index; (index = atomic_fetch_add(&l->next, 1)) < l->count;) {
        const tenlode_status status = l->turn(l->context, index, worker, &err);
        if (status == TENLODE_OK)
            continue;
        atomic_store(&l->next, l->count);
        pthread_mutex_lock(&l->failure_lock);
        if (index < l->failed_index) {
            l->failed_index = index;
            l->status = status;
            if (l->err)
                *l->err = err;
        }
        pthread_mutex_unlock(&l->failure_lock);
    }
}

static void *help(void *argument)
{
    loop *l = argument;
    (void)sched_setaffinity(0, sizeof l->allowed, &l->allowed);
    take_turns(l, atomic_fetch_add(&l->workers, 1) + 1);
    return NULL;
}

/* A new thread can wait milliseconds behind its maker while another core idles. */
static void avoid_this_core(loop *l, pthread_attr_t *attributes)
{
    const int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof l->allowed, &l->allowed) != 0)
        return;
    cpu_set_t others = l->allowed;
    CPU_CLR((size_t)here, &others);
    if (CPU_COUNT(&others))
        (void)pthread_attr_setaffinity_np(attributes, sizeof others, &others);
}

/* The helpers block all signals, so that a program's handlers run on its own threads. */
static uint32_t start_helpers(loop *l, pthread_t *helpers, uint32_t wanted)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return 0;
    avoid_this_core(l, &attributes);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    uint32_t started = 0;
    while (started < wanted && pthread_create(&helpers[started], &attributes, help, l) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

tenlode_status parallel_for(uint64_t count, uint32_t threads, parallel_turn *turn, void *context,
                            tenlode_error *err)
{
    loop l = {.turn = turn,
              .context = context,
              .count = count,
              .failure_lock = PTHREAD_MUTEX_INITIALIZER,
              .failed_index = UINT64_MAX,
              .err = err};
    pthread_t helpers[PARALLEL_MAX_THREADS];
    const uint32_t wanted = (uint32_t)min_u64(min_u64(threads, PARALLEL_MAX_THREADS), count);
    const uint32_t started = wanted > 1 ? start_helpers(&l, helpers, wanted - 1) : 0;
    take_turns(&l, 0);
    for (uint32_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
    return l.status;
}

uint32_t parallel_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    return (uint32_t)min_u64((uint64_t)CPU_COUNT(&allowed), PARALLEL_MAX_THREADS);
}
