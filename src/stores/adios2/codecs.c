#include "stores/adios2/codecs.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/dtype.h"
#include "base/host.h"
#include "stores/adios2/pairs.h"

#define CODEC_NAME_SIZE 32

/* Gives the name in lower case, and returns the parameters. */
static const char *split_codec(const char *codec, char name[CODEC_NAME_SIZE])
{
    WITH_PLAIN_LOCALE;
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
    return pairs_visit(pairs, set_codec_parameter, variable, err);
}

static tenlode_status count_zfp_modes(void *count, const char *key, const char *value,
                                      tenlode_error *err)
{
    if (!ascii_equal(key, "accuracy") && !ascii_equal(key, "rate") &&
        !ascii_equal(key, "precision"))
        return TENLODE_OK;
    ++*(unsigned *)count;
    if (!isdigit((unsigned char)value[*value == '.']))
        return error_set(err, TENLODE_ERR_ARGUMENT, "the codec's %s is not a number: %s", key,
                         value);
    return TENLODE_OK;
}

bool codec_needs_two_elements(const char *codec)
{
    char type[CODEC_NAME_SIZE];
    if (!codec)
        return false;
    split_codec(codec, type);
    return !strstr(type, "bzip2") && !strstr(type, "blosc");
}

tenlode_status engine_check_codec(const char *codec, tenlode_format format, tenlode_dtype dtype,
                                  uint32_t rank, tenlode_error *err)
{
    char type[CODEC_NAME_SIZE];
    unsigned zfp_modes = 0;
    TRY(pairs_visit(split_codec(codec, type), count_zfp_modes, &zfp_modes, err));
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
