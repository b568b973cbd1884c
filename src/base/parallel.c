#include "base/parallel.h"

#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#include "base/checked.h"
#include "base/error.h"

/* A helper with nothing to do ends after this long, so an idle program has only its own threads. */
#define IDLE_SECONDS 1

typedef struct loop {
    parallel_turn *turn;
    void *context;
    uint64_t count;
    atomic_uint_fast64_t next;
    uint32_t forks; /* when it began */

    /* The pool's lock guards the rest. */
    struct loop *next_open;
    uint32_t seats; /* for further helpers */
    uint32_t joined;
    uint32_t working;
    uint64_t failed_index;
    tenlode_status status;
    tenlode_error *err;
} loop;

typedef struct helper {
    enum { UNUSED, RUNNING, ENDED } state;
    pthread_t thread;
    cpu_set_t allowed; /* empty if it is not known */
} helper;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t loop_opened = PTHREAD_COND_INITIALIZER;
static pthread_cond_t helper_left = PTHREAD_COND_INITIALIZER;

static struct {
    loop *open;     /* the loops that have seats */
    uint32_t seats; /* of all those */
    uint32_t idle;  /* helpers that run, but are in no loop */
    uint32_t stoppers;
    helper helpers[PARALLEL_MAX_THREADS - 1];
} pool;

/* How many lie between the first process and this one. Only a new child, still alone, writes it. */
static uint32_t forks;

/* Whether a turn has forked, and this is the child. The loop's other threads are not in it. */
static bool is_cut_off(const loop *l)
{
    return l->forks != forks;
}

static void take_turns(loop *l, uint32_t worker)
{
    tenlode_error err;
    for (uint64_t index; (index = atomic_fetch_add(&l->next, 1)) < l->count;) {
        const tenlode_status status = l->turn(l->context, index, worker, &err);
        if (is_cut_off(l) && l->joined)
            return;
        if (status == TENLODE_OK)
            continue;
        atomic_store(&l->next, l->count);
        pthread_mutex_lock(&lock);
        if (index < l->failed_index) {
            l->failed_index = index;
            l->status = status;
            if (l->err)
                *l->err = err;
        }
        pthread_mutex_unlock(&lock);
    }
}

static void remove_seats(loop *l, uint32_t seats)
{
    pool.seats -= seats;
    l->seats -= seats;
    loop **link = &pool.open;
    while (*link && *link != l)
        link = &(*link)->next_open;
    if (*link && !l->seats)
        *link = l->next_open;
}

/* NULL when the helper should end. */
static loop *await_loop(void)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += IDLE_SECONDS;
    while (!pool.open && !pool.stoppers && pthread_cond_timedwait(&loop_opened, &lock, &limit) == 0)
        continue;
    return pool.stoppers ? NULL : pool.open;
}

static void *help(void *argument)
{
    helper *self = argument;
    (void)sched_setaffinity(0, sizeof self->allowed, &self->allowed);
    (void)fesetenv(FE_DFL_ENV); // NOLINT(performance-no-int-to-ptr)
    pthread_mutex_lock(&lock);
    for (loop *l; (l = await_loop());) {
        const uint32_t worker = ++l->joined;
        remove_seats(l, 1);
        l->working++;
        pool.idle--;
        pthread_mutex_unlock(&lock);
        take_turns(l, worker);
        if (is_cut_off(l))
            return NULL;
        pthread_mutex_lock(&lock);
        pool.idle++;
        if (--l->working == 0)
            pthread_cond_broadcast(&helper_left);
    }
    pool.idle--;
    self->state = ENDED;
    pthread_cond_broadcast(&helper_left);
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void join_if_ended(helper *h)
{
    if (h->state != ENDED)
        return;
    pthread_join(h->thread, NULL);
    h->state = UNUSED;
}

/*
 * Before a fork, and at the end: no helper may outlive its code, which dlclose() takes away. The
 * lock is not kept across a fork, since another handler may wait for a thread that needs it.
 */
__attribute__((destructor)) static void stop_idle_helpers(void)
{
    pthread_mutex_lock(&lock);
    pool.stoppers++;
    pthread_cond_broadcast(&loop_opened);
    while (pool.idle)
        pthread_cond_wait(&helper_left, &lock);
    pool.stoppers--;
    for (size_t i = 0; i < COUNT_OF(pool.helpers); i++)
        join_if_ended(&pool.helpers[i]);
    pthread_mutex_unlock(&lock);
}

/* The child of a fork has none of the other threads, nor their loops. */
static void reset_pool(void)
{
    forks++;
    memset(&pool, 0, sizeof pool);
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&loop_opened, NULL);
    pthread_cond_init(&helper_left, NULL);
}

/* Not left to the first loop, which might start while another thread is forking. */
__attribute__((constructor)) static void watch_forks(void)
{
    (void)pthread_atfork(stop_idle_helpers, NULL, reset_pool);
}

/* A new thread can wait milliseconds behind its maker while another core idles. */
static void avoid_this_core(helper *h, pthread_attr_t *attributes)
{
    const int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof h->allowed, &h->allowed) != 0)
        return;
    cpu_set_t others = h->allowed;
    CPU_CLR((size_t)here, &others);
    if (CPU_COUNT(&others))
        (void)pthread_attr_setaffinity_np(attributes, sizeof others, &others);
}

/* A helper blocks all signals, so that a program's handlers run on its own threads. */
static bool start_helper(helper *h)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    avoid_this_core(h, &attributes);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* A sandbox may forbid the choice of a core. */
    const bool has_started = pthread_create(&h->thread, &attributes, help, h) == 0 ||
                             pthread_create(&h->thread, NULL, help, h) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    h->state = has_started ? RUNNING : UNUSED;
    pool.idle += has_started;
    return has_started;
}

/* A loop that gets no helper is run by its caller alone. */
static void open_loop(loop *l)
{
    pthread_mutex_lock(&lock);
    l->next_open = pool.open;
    pool.open = l;
    pool.seats += l->seats;
    for (uint32_t i = 0; i < l->seats; i++)
        pthread_cond_signal(&loop_opened);
    for (size_t i = 0; i < COUNT_OF(pool.helpers) && pool.idle < pool.seats && !pool.stoppers;
         i++) {
        join_if_ended(&pool.helpers[i]);
        if (pool.helpers[i].state == UNUSED && !start_helper(&pool.helpers[i]))
            break;
    }
    pthread_mutex_unlock(&lock);
}

static void close_loop(loop *l)
{
    pthread_mutex_lock(&lock);
    remove_seats(l, l->seats);
    while (l->working)
        pthread_cond_wait(&helper_left, &lock);
    pthread_mutex_unlock(&lock);
}

tenlode_status parallel_for(uint64_t count, uint32_t threads, parallel_turn *turn, void *context,
                            tenlode_error *err)
{
    loop l = {.turn = turn,
              .context = context,
              .count = count,
              .forks = forks,
              .failed_index = UINT64_MAX,
              .err = err};
    const uint32_t wanted = (uint32_t)min_u64(min_u64(threads, PARALLEL_MAX_THREADS), count);

    if (wanted > 1) {
        l.seats = wanted - 1;
        open_loop(&l);
    }
    take_turns(&l, 0);
    if (is_cut_off(&l) && l.joined)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "a callback forked, and the call cannot go on without its other threads");
    if (wanted > 1 && !is_cut_off(&l))
        close_loop(&l);
    return l.status; // NOLINT(clang-analyzer-core.StackAddressEscape): a fork empties the pool
}

uint32_t parallel_cores(void)
{
    cpu_set_t allowed;
    /* The system refuses a set that is too small for its processors, of which it then has many. */
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return errno == EINVAL ? PARALLEL_MAX_THREADS : 1;
    return (uint32_t)min_u64((uint64_t)CPU_COUNT(&allowed), PARALLEL_MAX_THREADS);
}
