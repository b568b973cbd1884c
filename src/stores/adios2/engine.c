#include "stores/adios2/engine.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/checked.h"
#include "base/dtype.h"

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "shapes pass to ADIOS2 as they are");

/* ---- "Key=Value,Key=Value" ------------------------------------------------------------------- */

typedef tenlode_status pair_visitor(void *context, const char *key, const char *value,
                                    tenlode_error *err);

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t size = strlen(text); size && isspace((unsigned char)text[size - 1]); size--)
        text[size - 1] = 0;
    return text;
}

static tenlode_status visit_pairs(const char *pairs, pair_visitor *visit, void *context,
                                  tenlode_error *err)
{
    char *copy = strdup(pairs ? pairs : "");
    if (!copy)
        return error_memory(err);
    tenlode_status status = TENLODE_OK;
    for (char *rest = copy; rest && status == TENLODE_OK;) {
        char *pair = trim(strsep(&rest, ",\n"));
        char *equals = strchr(pair, '=');
        if (equals && equals != pair && equals[1]) {
            *equals = 0;
            status = visit(context, trim(pair), trim(equals + 1), err);
        } else if (*pair) {
            status = error_set(err, TENLODE_ERR_ARGUMENT,
                               "the parameter \"%s\" is not of the form Key=Value", pair);
        }
    }
    free(copy);
    return status;
}

/* ---- Engine parameters ----------------------------------------------------------------------- */

/* We carry this one out ourselves, since BP4 ignores it. */
#define KEPT_STEPS_KEY "AppendAfterSteps"

static tenlode_status take_kept_steps(void *count, const char *key, const char *value,
                                      tenlode_error *err)
{
    if (strcasecmp(key, KEPT_STEPS_KEY) != 0)
        return TENLODE_OK;
    if (value[strspn(value, "0123456789")] || strlen(value) > 18)
        return error_set(err, TENLODE_ERR_ARGUMENT, "%s=%s is not a number of steps", key, value);
    *(uint64_t *)count = strtoull(value, NULL, 10);
    return TENLODE_OK;
}

tenlode_status engine_kept_steps(const char *given, uint64_t *count, tenlode_error *err)
{
    *count = UINT64_MAX;
    return visit_pairs(given, take_kept_steps, count, err);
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
    if (strcasecmp(key, "SelectSteps") == 0 || strcasecmp(key, "FlattenSteps") == 0)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "the parameter %s would put the steps out of line with their groups", key);
    if (strcasecmp(key, KEPT_STEPS_KEY) == 0)
        return TENLODE_OK;
    for (size_t i = 0; i < p->default_count; i++) {
        if (strcasecmp(key, p->defaults[i].key) == 0)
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
    parameters p = {0};
    const char *type = "SST";
    if (options->format == TENLODE_FORMAT_SST) {
        add_stream_defaults(&p, options, writes);
    } else {
        type = options->format == TENLODE_FORMAT_BP4 ? "BP4" : "BP5";
        add_default(&p, "Profile", "Off");
    }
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

    *e = (engine){.adios = team_start_adios(t)};
    p.io = e->io = e->adios ? adios2_declare_io(e->adios, "tenlode") : NULL;
    if (!e->io || adios2_set_engine(e->io, type) != adios2_error_none)
        return error_adios(err, TENLODE_ERR_IO, "start");
    for (size_t i = 0; i < p.default_count; i++)
        TRY(set_parameter(&p, p.defaults[i].key, p.defaults[i].value, err));
    return visit_pairs(options->parameters, set_parameter, &p, err);
}

adios2_step_status engine_begin_reading(const engine *e, double timeout)
{
    adios2_step_status status = adios2_step_status_other_error;
    const float seconds = (float)(timeout < LONGEST_WAIT ? timeout : LONGEST_WAIT);
    const adios2_error code = adios2_begin_step(e->handle, adios2_step_mode_read, seconds, &status);
    return code == adios2_error_none ? status : adios2_step_status_other_error;
}

bool engine_close(engine *e)
{
    const bool is_closed = !e->handle || adios2_close(e->handle) == adios2_error_none;
    engine_abandon(e);
    return is_closed;
}

void engine_abandon(engine *e)
{
    if (e->adios)
        adios2_finalize(e->adios);
    *e = (engine){0};
}

/* ---- Codecs ---------------------------------------------------------------------------------- */

#define CODEC_NAME_SIZE 32

/* Gives the name in lower case, and returns the parameters. */
static const char *split_codec(const char *codec, char name[CODEC_NAME_SIZE])
{
    size_t size = 0;
    for (; *codec && *codec != ':'; codec++) {
        if (!isspace((unsigned char)*codec) && size + 1 < CODEC_NAME_SIZE)
            name[size++] = (char)tolower((unsigned char)*codec);
    }
    name[size] = 0;
    return *codec ? codec + 1 : "";
}

static tenlode_status set_codec_parameter(void *variable, const char *key, const char *value,
                                          tenlode_error *err)
{
    if (adios2_set_operation_parameter(variable, 0, key, value) != adios2_error_none)
        return error_adios(err, TENLODE_ERR_ARGUMENT, "take the codec's parameters");
    return TENLODE_OK;
}

tenlode_status engine_add_codec(engine *e, adios2_variable *variable, const char *codec,
                                tenlode_error *err)
{
    char type[CODEC_NAME_SIZE];
    const char *pairs = split_codec(codec, type);
    /* Parameters belong to the operator, so variables do not share one. */
    char name[16];
    snprintf(name, sizeof name, "%u", e->codec_count++);
    adios2_operator *op = adios2_define_operator(e->adios, name, type);
    size_t index = 0;
    if (!op || adios2_add_operation(&index, variable, op, "", "") != adios2_error_none)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "this ADIOS2 has no codec \"%s\"", type);
    return visit_pairs(pairs, set_codec_parameter, variable, err);
}

static tenlode_status count_zfp_modes(void *count, const char *key, const char *value,
                                      tenlode_error *err)
{
    if (strcasecmp(key, "accuracy") != 0 && strcasecmp(key, "rate") != 0 &&
        strcasecmp(key, "precision") != 0)
        return TENLODE_OK;
    ++*(unsigned *)count;
    if (!isdigit((unsigned char)value[*value == '.']))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the codec's %s is not a number: %s", key,
                         value);
    return TENLODE_OK;
}

bool codec_needs_two_elements(const char *codec)
{
    return codec && !strcasestr(codec, "bzip2") && !strcasestr(codec, "blosc");
}

tenlode_status engine_check_codec(const char *codec, tenlode_format format, tenlode_dtype dtype,
                                  uint32_t rank, tenlode_error *err)
{
    char type[CODEC_NAME_SIZE];
    unsigned zfp_modes = 0;
    TRY(visit_pairs(split_codec(codec, type), count_zfp_modes, &zfp_modes, err));
    /* Only BP5 reports a codec's failure. The others end the process. */
    if (strcmp(type, "bzip2") == 0 && format != TENLODE_FORMAT_BP5)
        return error_set(err, TENLODE_ERR_UNSUPPORTED,
                         "bzip2 needs BP5: elsewhere ADIOS2 crashes on data that does not shrink");
    if (strcmp(type, "zfp") == 0 && zfp_modes != 1)
        return error_set(err, TENLODE_ERR_ARGUMENT,
                         "zfp needs one of accuracy, rate and precision, as in zfp:accuracy=0.001");
    if (strcmp(type, "zfp") == 0 &&
        (rank > 3 || (dtype != TENLODE_F32 && dtype != TENLODE_F64 && dtype != TENLODE_I32 &&
                      dtype != TENLODE_I64 && !dtype_is_complex(dtype))))
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "zfp does not take %s with %" PRIu32 " axes",
                         tenlode_dtype_name(dtype), rank);
    adios2_adios *scratch = adios2_init_serial();
    const bool exists = scratch && adios2_define_operator(scratch, "codec", type);
    if (scratch)
        adios2_finalize(scratch);
    if (!exists)
        return error_set(err, TENLODE_ERR_UNSUPPORTED, "this ADIOS2 has no codec \"%s\"", type);
    return TENLODE_OK;
}

/* ---- Types and boxes ------------------------------------------------------------------------- */

static const tenlode_dtype dtypes[] = {
    [adios2_type_string] = TENLODE_STRING,       [adios2_type_float] = TENLODE_F32,
    [adios2_type_double] = TENLODE_F64,          [adios2_type_float_complex] = TENLODE_C64,
    [adios2_type_double_complex] = TENLODE_C128, [adios2_type_int8_t] = TENLODE_I8,
    [adios2_type_int16_t] = TENLODE_I16,         [adios2_type_int32_t] = TENLODE_I32,
    [adios2_type_int64_t] = TENLODE_I64,         [adios2_type_uint8_t] = TENLODE_U8,
    [adios2_type_uint16_t] = TENLODE_U16,        [adios2_type_uint32_t] = TENLODE_U32,
    [adios2_type_uint64_t] = TENLODE_U64,        [adios2_type_long_double] = TENLODE_LONG_DOUBLE,
};

adios2_type adios_type_of(tenlode_dtype dtype)
{
    for (size_t type = 0; type < COUNT_OF(dtypes); type++) {
        if (dtypes[type] == dtype)
            return (adios2_type)type;
    }
    return dtype == TENLODE_BOOL ? adios2_type_uint8_t : adios2_type_unknown;
}

/* The C API knows `char` only by its name. */
static tenlode_dtype dtype_of_unknown(const adios2_variable *variable,
                                      const adios2_attribute *attribute)
{
    char name[64] = "";
    size_t size = 0;
    if (variable)
        adios2_variable_type_string(name, &size, variable);
    else
        adios2_attribute_type_string(name, &size, attribute);
    return strcmp(name, "char") == 0 ? TENLODE_I8 : TENLODE_OTHER;
}

tenlode_dtype dtype_of_variable(const adios2_variable *variable)
{
    adios2_type type = adios2_type_unknown;
    adios2_variable_type(&type, variable);
    return (size_t)type < COUNT_OF(dtypes) ? dtypes[type] : dtype_of_unknown(variable, NULL);
}

tenlode_dtype dtype_of_attribute(const adios2_attribute *attribute)
{
    adios2_type type = adios2_type_unknown;
    adios2_attribute_type(&type, attribute);
    return (size_t)type < COUNT_OF(dtypes) ? dtypes[type] : dtype_of_unknown(NULL, attribute);
}

bool select_box(adios2_variable *variable, uint32_t rank, const uint64_t *shape,
                const tenlode_range *box)
{
    size_t start[TENLODE_MAX_RANK + 1];
    size_t count[TENLODE_MAX_RANK + 1];
    for (uint32_t axis = 0; axis < rank; axis++) {
        start[axis] = box ? box[axis].start : 0;
        count[axis] = box ? box[axis].count : shape[axis];
    }
    return rank == 0 || adios2_set_selection(variable, rank, start, count) == adios2_error_none;
}

/* ---- Waiting --------------------------------------------------------------------------------- */

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool pause_until(double deadline)
{
    const double left = deadline - monotonic_seconds();
    if (!(left > 0))
        return false;
    nanosleep(&(struct timespec){.tv_nsec = (long)((left < 0.02 ? left : 0.02) * 1e9)}, NULL);
    return true;
}
