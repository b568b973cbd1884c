#include "stores/adios2/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/host.h"
#include "base/io.h"
#include "base/options.h"
#include "stores/adios2/waiting.h"

#define CONTACT_START "#ADIOS2-SST v0\n"
#define CONTACT_SIZE 4096

/* ADIOS2 adds ".sst" to the name that it is given. */
typedef struct stream_names {
    char stem[PATH_MAX];
    char contact[PATH_MAX + 4];
} stream_names;

static tenlode_status name_stream(const char *name, stream_names *names, tenlode_error *err)
{
    size_t size = strlen(name);
    if (size > 4 && ascii_equal(name + size - 4, ".sst"))
        size -= 4;
    if (size >= sizeof names->stem)
        return error_system(err, ENAMETOOLONG, "opening");
    snprintf(names->stem, sizeof names->stem, "%.*s", (int)size, name);
    snprintf(names->contact, sizeof names->contact, "%s.sst", names->stem);
    return TENLODE_OK;
}

/* Gives the content of a contact file, or "" if there is none yet. */
static tenlode_status read_contact(const char *name, char content[CONTACT_SIZE], tenlode_error *err)
{
    content[0] = 0;
    const int fd = io_open_at(AT_FDCWD, name, O_RDONLY | O_NONBLOCK, 0);
    if (fd < 0)
        return errno == ENOENT ? TENLODE_OK : error_system(err, errno, "opening");
    const ssize_t size = read(fd, content, CONTACT_SIZE - 1);
    close(fd);
    content[size > 0 ? size : 0] = 0;
    const size_t start = strlen(CONTACT_START);
    if (size && (strncmp(content, CONTACT_START, start) != 0 || !strchr(content + start, ':')))
        return error_set(err, TENLODE_ERR_FORMAT, "not the contact file of an SST stream");
    return TENLODE_OK;
}

/* ---- The reader ------------------------------------------------------------------------------ */

/*
 * ADIOS2 waits without limit when it opens a stream whose writer is busy or stopped, and when it
 * begins a step after one that was dropped; and its own timed wait can crash if the step arrives
 * as the time runs out. So these calls run on a thread, with no timeout. If the reader gives up on
 * one, then of the thread and the reader, the second to let go closes the engine.
 */
struct stream_call {
    engine engine;
    pthread_t thread;
    atomic_bool is_let_go;
    adios2_step_status status;
    char stem[]; /* to open */
};

/* The least time that ADIOS2 gets to connect, or to begin a step that is there already. */
#define OPEN_GRACE 1.0
#define STEP_GRACE 0.25

#define NO_TIMEOUT (-1.0)

static void *run_call(void *argument)
{
    stream_call *call = argument;
    if (call->engine.handle)
        call->status = engine_begin_reading(&call->engine, NO_TIMEOUT);
    else
        call->engine.handle = adios2_open(call->engine.io, call->stem, adios2_mode_read);
    if (atomic_exchange(&call->is_let_go, true)) {
        engine_close(&call->engine);
        free(call);
    }
    return NULL;
}

static tenlode_status start_call(const engine *e, const char *stem, stream_call **out,
                                 tenlode_error *err)
{
    stream_call *call = calloc(1, sizeof *call + strlen(stem) + 1);
    if (!call)
        return error_memory(err);
    call->engine = *e;
    memcpy(call->stem, stem, strlen(stem));
    const int number = pthread_create(&call->thread, NULL, run_call, call);
    if (number) {
        free(call);
        return error_system(err, number, "starting a thread");
    }
    *out = call;
    return TENLODE_OK;
}

static struct timespec time_after(double seconds)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    const long nanoseconds = until.tv_nsec + (long)(fmin(seconds, LONGEST_WAIT) * 1e9);
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    return until;
}

static bool ends_within(const stream_call *call, double seconds)
{
    const struct timespec until = time_after(seconds);
    return pthread_timedjoin_np(call->thread, NULL, &until) == 0;
}

void stream_give_up(engine *e, stream_call *call)
{
    const pthread_t thread = call->thread;
    *e = (engine){0};
    if (!atomic_exchange(&call->is_let_go, true)) {
        pthread_detach(thread);
        return;
    }
    pthread_join(thread, NULL);
    engine_close(&call->engine);
    free(call);
}

tenlode_status stream_begin_step(engine *e, stream_call **pending, double timeout,
                                 adios2_step_status *status, tenlode_error *err)
{
    const bool is_fresh = !*pending;
    if (is_fresh)
        TRY(start_call(e, "", pending, err));
    *status = adios2_step_status_not_ready;
    if (ends_within(*pending, fmax(timeout, is_fresh ? STEP_GRACE : 0))) {
        *status = (*pending)->status;
        free(*pending);
        *pending = NULL;
    }
    return TENLODE_OK;
}

/* Leaves `handle` NULL if the writer is gone. */
static tenlode_status open_in_time(engine *e, const char *stem, double deadline, tenlode_error *err)
{
    stream_call *call = NULL;
    TRY(start_call(e, stem, &call, err));
    if (!ends_within(call, fmax(deadline - monotonic_seconds(), OPEN_GRACE))) {
        stream_give_up(e, call);
        return error_set(err, TENLODE_ERR_TIMEOUT, "the stream's writer did not answer in time");
    }
    *e = call->engine;
    free(call);
    return TENLODE_OK;
}

/* Waits until the contact file holds something other than `tried`, and puts that there. */
static tenlode_status await_contact(const char *name, char tried[CONTACT_SIZE], double deadline,
                                    double timeout, tenlode_error *err)
{
    do {
        char content[CONTACT_SIZE];
        TRY(read_contact(name, content, err));
        if (content[0] && strcmp(content, tried) != 0) {
            memcpy(tried, content, CONTACT_SIZE);
            return TENLODE_OK;
        }
    } while (pause_until(deadline));
    return error_set(err, TENLODE_ERR_TIMEOUT, "no writer opened the stream within %g s%s", timeout,
                     tried[0] ? ": the contact file is left from one that is gone" : "");
}

tenlode_status stream_connect(engine *e, const team *t, const store_request *request,
                              tenlode_error *err)
{
    stream_names names;
    TRY(name_stream(request->name, &names, err));
    const double timeout = request->options.timeout;
    const double deadline = monotonic_seconds() + timeout;
    char tried[CONTACT_SIZE] = "";
    while (!e->handle) {
        engine_abandon(e);
        tenlode_status status = engine_prepare(e, t, &request->options, false, err);
        if (status == TENLODE_OK && t->is_leader)
            status = await_contact(names.contact, tried, deadline, timeout, err);
        TRY(team_agree(t, status, err));
        /* MPI may not allow calls from another thread. */
        if (t->is_parallel)
            e->handle = adios2_open(e->io, names.stem, adios2_mode_read);
        else
            TRY(open_in_time(e, names.stem, deadline, err));
    }
    return TENLODE_OK;
}

/* ---- The writer ------------------------------------------------------------------------------ */

/* ADIOS2 crashes if it cannot write the contact file, so we try that first. */
static tenlode_status clear_the_way(const char *contact, bool replace, tenlode_error *err)
{
    char content[CONTACT_SIZE];
    if (replace && read_contact(contact, content, err) == TENLODE_OK)
        unlink(contact);
    const int fd = io_open_at(AT_FDCWD, contact, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (fd < 0 && errno == EEXIST)
        return error_set(err, TENLODE_ERR_EXISTS, "exists%s",
                         replace ? ", and is not the contact file of a stream"
                                 : " already: another writer has the stream, or was killed");
    if (fd < 0)
        return error_system(err, errno, "creating");
    close(fd);
    unlink(contact);
    return TENLODE_OK;
}

/*
 * Nothing but a reader ends a writer's wait in ADIOS2. So when the time is up, a thread of the
 * leader's plays one, as often as it takes, and the writer then closes the stream in order.
 */
typedef struct watch {
    const store_request *request;
    pthread_t thread;
    sem_t is_open;
    tenlode_error failure; /* its status is TENLODE_OK until the wait is given up */
} watch;

static bool opens_within(watch *w, double seconds)
{
    const struct timespec until = time_after(seconds);
    int result;
    while ((result = sem_timedwait(&w->is_open, &until)) != 0 && errno == EINTR)
        continue;
    return result == 0;
}

static tenlode_status await_reader(watch *w, tenlode_error *err)
{
    const tenlode_open_options *options = &w->request->options;
    const double deadline = monotonic_seconds() + options->timeout;
    for (double left; (left = deadline - monotonic_seconds()) > 0;) {
        if (opens_within(w, fmin(left, STEP_GRACE)))
            return TENLODE_OK;
        TRY(options_ask_cancel(options, err));
    }
    return error_set(err, TENLODE_ERR_TIMEOUT, "no reader came within %g s", options->timeout);
}

static void *keep_watch(void *argument)
{
    watch *w = argument;
    if (await_reader(w, &w->failure) == TENLODE_OK)
        return NULL;
    store_request reading = *w->request;
    reading.options.timeout = OPEN_GRACE;
    do {
        engine stand_in = {0};
        tenlode_error ignored;
        (void)!stream_connect(&stand_in, &(team){.is_leader = true}, &reading, &ignored);
        engine_close(&stand_in);
    } while (!opens_within(w, STEP_GRACE));
    return NULL;
}

static tenlode_status start_watch(watch *w, tenlode_error *err)
{
    sem_init(&w->is_open, 0, 0);
    const int number = pthread_create(&w->thread, NULL, keep_watch, w);
    return number ? error_system(err, number, "starting a thread") : TENLODE_OK;
}

static tenlode_status end_watch(watch *w, tenlode_error *err)
{
    sem_post(&w->is_open);
    pthread_join(w->thread, NULL);
    sem_destroy(&w->is_open);
    if (w->failure.status != TENLODE_OK)
        *err = w->failure;
    return w->failure.status;
}

/* ADIOS2 takes over SIGINT, to remove the contact file. A program with a handler gets that back. */
static void open_writer(engine *e, const char *stem)
{
    struct sigaction before;
    sigaction(SIGINT, NULL, &before);
    e->handle = adios2_open(e->io, stem, adios2_mode_write);
    if (before.sa_handler != SIG_DFL)
        sigaction(SIGINT, &before, NULL);
}

tenlode_status stream_offer(engine *e, const team *t, const store_request *request,
                            tenlode_error *err)
{
    stream_names names;
    TRY(name_stream(request->name, &names, err));
    tenlode_status status = engine_prepare(e, t, &request->options, true, err);
    if (status == TENLODE_OK && t->is_leader)
        status = clear_the_way(names.contact, request->mode != TENLODE_CREATE, err);
    TRY(team_agree(t, status, err));
    const uint32_t flags = request->options.flags;
    const bool is_watched =
        t->is_leader && flags & TENLODE_OPEN_TIMED_WAIT && !(flags & TENLODE_OPEN_NO_WAIT);
    watch w = {.request = request};
    TRY(team_agree(t, is_watched ? start_watch(&w, err) : TENLODE_OK, err));
    open_writer(e, names.stem);
    status = team_agree(t, is_watched ? end_watch(&w, err) : TENLODE_OK, err);
    if (status != TENLODE_OK)
        engine_close(e);
    return status || e->handle ? status : error_adios(err, TENLODE_ERR_IO, "open the stream");
}

void stream_withdraw(const char *name)
{
    stream_names names;
    tenlode_error ignored;
    if (name_stream(name, &names, &ignored) == TENLODE_OK)
        unlink(names.contact);
}
