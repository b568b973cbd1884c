#include "stores/adios2/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/host.h"
#include "stores/adios2/cxx_calls.h"
#include "stores/adios2/pairs.h"

/* We carry this one out ourselves, since BP4 ignores it. */
#define KEPT_STEPS_KEY "AppendAfterSteps"

/* By now ADIOS2 may have closed the index, the metadata and a file of data again. */
static bool lacks_descriptors(void)
{
    int fds[6];
    size_t count = 0;
    while (count < sizeof fds / sizeof *fds && (fds[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    const bool lacks = count < sizeof fds / sizeof *fds && (errno == EMFILE || errno == ENFILE);
    while (count)
        close(fds[--count]);
    return lacks;
}

tenlode_status error_adios(tenlode_error *err, tenlode_status status, const char *what)
{
    if (status != TENLODE_ERR_ARGUMENT && lacks_descriptors())
        return error_system(err, EMFILE, "ADIOS2 could not %s", what);
    return error_set(err, status, "ADIOS2 could not %s (its own message is on stderr)", what);
}

static tenlode_status take_kept_steps(void *count, const char *key, const char *value,
                                      tenlode_error *err)
{
    if (!ascii_equal(key, KEPT_STEPS_KEY))
        return TENLODE_OK;
    if (value[strspn(value, "0123456789")] || strlen(value) > 18)
        return error_set(err, TENLODE_ERR_ARGUMENT, "%s=%s is not a number of steps", key, value);
    *(uint64_t *)count = strtoull(value, NULL, 10);
    return TENLODE_OK;
}

tenlode_status engine_kept_steps(const char *given, uint64_t *count, tenlode_error *err)
{
    *count = UINT64_MAX;
    return pairs_visit(given, take_kept_steps, count, err);
}

static tenlode_status take_ignore_flatten(void *is_on, const char *key, const char *value,
                                          tenlode_error *err)
{
    (void)err;
    if (ascii_equal(key, "IgnoreFlattenSteps"))
        *(bool *)is_on = ascii_equal(value, "on") || ascii_equal(value, "true");
    return TENLODE_OK;
}

tenlode_status engine_ignores_flattening(const char *given, bool *is_on, tenlode_error *err)
{
    *is_on = false;
    return pairs_visit(given, take_ignore_flatten, is_on, err);
}

typedef struct parameters {
    adios2_io *io;
    size_t default_count;
    struct {
        const char *key;
        const char *value;
    } defaults[12];
} parameters;

static void add_default(parameters *p, const char *key, const char *value)
{
    p->defaults[p->default_count].key = key;
    p->defaults[p->default_count++].value = value;
}

/* ADIOS2 ignores the case of keys, but would keep two spellings and choose between them itself. */
static tenlode_status set_parameter(void *context, const char *key, const char *value,
                                    tenlode_error *err)
{
    const parameters *p = context;
    if (ascii_equal(key, "SelectSteps") || ascii_equal(key, "FlattenSteps"))
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "the parameter %s would put the steps out of line with their groups", key);
    if (ascii_equal(key, KEPT_STEPS_KEY))
        return TENLODE_OK;
    for (size_t i = 0; i < p->default_count; i++) {
        if (ascii_equal(key, p->defaults[i].key))
            key = p->defaults[i].key;
    }
    if (adios2_set_parameter(p->io, key, value) != adios2_error_none)
        return error_adios(err, TENLODE_ERR_ARGUMENT, "take the parameters");
    return TENLODE_OK;
}

static bool environment_names_network;

/* Otherwise SST's libraries report to a host at Georgia Tech. Only the environment stops them. */
static void keep_servers_local(void)
{
    environment_names_network =
        getenv("ADIOS2_IP") || getenv("ADIOS2_INTERFACE") || getenv("ADIOS2_HOSTNAME");
    setenv("ATOM_SERVER_HOST", "127.0.0.1", 0);
    setenv("FORMAT_SERVER_HOST", "127.0.0.1", 0);
}

/* Otherwise they ask a name server what this machine is called. */
static void keep_address_local(void)
{
    setenv("ADIOS2_IP", "127.0.0.1", 0);
}

static void add_stream_defaults(parameters *p, const tenlode_open_options *options, bool writes)
{
    static pthread_once_t servers = PTHREAD_ONCE_INIT;
    static pthread_once_t address = PTHREAD_ONCE_INIT;
    pthread_once(&servers, keep_servers_local);
    if (!environment_names_network &&
        !(options->parameters && strcasestr(options->parameters, "Interface"))) {
        pthread_once(&address, keep_address_local);
        add_default(p, "NetworkInterface", "lo");
        add_default(p, "DataTransport", "WAN");
        add_default(p, "ControlTransport", "sockets");
    }
    if (!writes)
        return;
    /* The default marshalling turns a list of strings into one empty string. */
    add_default(p, "MarshalMethod", "BP");
    add_default(p, "QueueLimit", "2");
    add_default(p, "QueueFullPolicy",
                options->flags & TENLODE_OPEN_DROP_STEPS ? "Discard" : "Block");
    add_default(p, "RendezvousReaderCount", options->flags & TENLODE_OPEN_NO_WAIT ? "0" : "1");
}

tenlode_status engine_prepare(engine *e, const team *t, const tenlode_open_options *options,
                              bool writes, tenlode_error *err)
{
    WITH_PLAIN_LOCALE;
    parameters p = {0};
    const char *type = "SST";
    if (options->format == TENLODE_FORMAT_SST) {
        add_stream_defaults(&p, options, writes);
    } else {
        type = options->format == TENLODE_FORMAT_BP4 ? "BP4" : "BP5";
        add_default(&p, "Profile", "Off");
    }
    /* Each step frees its buffers. malloc() keeps ones of this size, and maps larger ones anew. */
    if (writes && options->format == TENLODE_FORMAT_BP5)
        add_default(&p, "BufferChunkSize", "16Mb");
    /* We wait for files ourselves, and open them when they are there. */
    if (!writes)
        add_default(&p, "OpenTimeoutSecs", "1");
    /* Without it, BP4 shows the last value of an attribute in every step. */
    if (!writes && options->format == TENLODE_FORMAT_BP4)
        add_default(&p, "StreamReader", "On");
    /* Or it starts a thread for each step. */
    if (!writes && options->format == TENLODE_FORMAT_BP5)
        add_default(&p, "MetadataThreads", "1");
    char threads[16];
    snprintf(threads, sizeof threads, "%" PRIu32, options->threads);
    if (!writes && options->format == TENLODE_FORMAT_BP5 && !t->is_parallel)
        add_default(&p, "Threads", threads);

    *e = (engine){.adios = team_start_adios(t),
                  .leaves_profile =
                      !writes && options->format == TENLODE_FORMAT_BP5 && t->is_leader};
    p.io = e->io = e->adios ? adios2_declare_io(e->adios, IO_NAME) : NULL;
    if (!e->io || adios2_set_engine(e->io, type) != adios2_error_none)
        return error_adios(err, TENLODE_ERR_IO, "start");
    for (size_t i = 0; i < p.default_count; i++)
        TRY(set_parameter(&p, p.defaults[i].key, p.defaults[i].value, err));
    return pairs_visit(options->parameters, set_parameter, &p, err);
}

adios2_step_status engine_begin_reading(const engine *e, double timeout)
{
    adios2_step_status status = adios2_step_status_other_error;
    const float seconds = (float)(timeout < LONGEST_WAIT ? timeout : LONGEST_WAIT);
    const adios2_error code = adios2_begin_step(e->handle, adios2_step_mode_read, seconds, &status);
    return code == adios2_error_none ? status : adios2_step_status_other_error;
}

/*
 * Whatever `Profile` says, closing a BP5 reader writes a report into /tmp, named after the last
 * part of the folder's name. That is always ".": see folder_alias().
 */
static void remove_profile(void)
{
    char name[64];
    snprintf(name, sizeof name, "/tmp/._%x_profiling.json", (unsigned)getpid());
    (void)unlink(name);
}

bool engine_close(engine *e)
{
    const bool is_closed = !e->handle || adios2_close(e->handle) == adios2_error_none;
    if (e->handle && e->leaves_profile)
        remove_profile();
    engine_abandon(e);
    return is_closed;
}

void engine_abandon(engine *e)
{
    if (e->adios)
        adios2_finalize(e->adios);
    *e = (engine){0};
}
