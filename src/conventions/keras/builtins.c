#include "conventions/keras/builtins.h"

#include <string.h>

#include "base/checked.h"
#include "base/dtype.h"

enum { MOST_VARIABLES = 8, MOST_FORMS = 6 };

enum {
    OPTIONAL = 1 << 0,
    INTEGER = 1 << 1, /* signed. Without this or the next, it is a float */
    UNSIGNED = 1 << 2,
    LEADS = 1 << 3,    /* the only trainable one, which model.weights lists first */
    FLAT = 1 << 4,     /* it has one axis */
    GROUPED = 1 << 5,  /* it has more */
    UNCERTAIN = 1 << 6 /* its place depends on whether the model was built or loaded */
};

typedef struct variable {
    const char *name;
    uint32_t traits;
} variable;

/* One way to save a layer: its variables in the order of their numbers. */
typedef variable form[MOST_VARIABLES];

struct builtin {
    const char *names; /* each with a space before it and after it */
    const variable *forms[MOST_FORMS];
};

// clang-format off
#define BIAS {"bias", OPTIONAL}
#define LEADING_BIAS {"bias", OPTIONAL | LEADS}
#define KERNEL_SCALE {"kernel_scale", 0}
#define GROUPS {"g_idx", 0}
#define GAMMA_BETA {"gamma", OPTIONAL}, {"beta", OPTIONAL}
#define MOVING {"moving_mean", 0}, {"moving_variance", 0}

static const form plain = {{"kernel", 0}, BIAS};
static const form int8 = {{"kernel", INTEGER}, LEADING_BIAS, KERNEL_SCALE};
static const form int4 = {
    {"kernel", INTEGER}, LEADING_BIAS, KERNEL_SCALE, {"kernel_zero", INTEGER}, GROUPS};
static const form float8 = {
    {"kernel", UNCERTAIN}, BIAS, {"inputs_scale", 0}, {"inputs_amax_history", 0}, KERNEL_SCALE,
    {"kernel_amax_history", 0}, {"outputs_grad_scale", 0}, {"outputs_grad_amax_history", 0}};
/* GPTQ, and with its scales AWQ. Keras 3.15 does not save their zero points. */
static const form calibrated = {
    BIAS, {"kernel", UNSIGNED}, KERNEL_SCALE,
    {"kernel_zero", UNSIGNED | OPTIONAL}, {"awq_scales", OPTIONAL}, GROUPS};
static const form calibrated_einsum = {
    BIAS, {"kernel", UNSIGNED}, KERNEL_SCALE,
    {"zero_point", UNSIGNED | OPTIONAL}, {"awq_scales", OPTIONAL}, GROUPS};
static const form separable = {{"depthwise_kernel", 0}, {"pointwise_kernel", 0}, BIAS};
static const form recurrent = {{"kernel", 0}, {"recurrent_kernel", 0}, BIAS};
static const form embedding = {{"embeddings", 0}, {"reverse_embeddings", OPTIONAL}};
static const form embedding_int8 = {
    {"embeddings", INTEGER}, {"embeddings_scale", FLAT},
    {"reverse_embeddings", INTEGER | OPTIONAL}, {"reverse_embeddings_scale", OPTIONAL}};
static const form embedding_int4 = {
    {"embeddings", INTEGER}, {"embeddings_scale", GROUPED}, {"embeddings_zero", INTEGER}, GROUPS,
    {"reverse_embeddings", INTEGER | OPTIONAL}, {"reverse_embeddings_scale", OPTIONAL},
    {"reverse_embeddings_zero", OPTIONAL}};
static const form normalized = {GAMMA_BETA};
static const form batch = {GAMMA_BETA, MOVING};
static const form renormalized = {
    GAMMA_BETA, MOVING, {"moving_stddev", 0}, {"renorm_mean", 0}, {"renorm_stddev", 0}};
static const form adapted = {{"mean", 0}, {"variance", 0}, {"count", INTEGER}};
static const form spectral = {{"kernel", OPTIONAL}, {"vector_u", 0}};
static const form scaled = {{"scale", 0}};
static const form attention = {{"scale", OPTIONAL}, {"concat_score_weight", OPTIONAL}};
static const form slope = {{"alpha", 0}};
static const form fourier = {{"real_kernel", OPTIONAL}, {"imag_kernel", OPTIONAL}};

static const builtin builtins[] = {
    {" dense ", {plain, int8, int4, float8, calibrated}},
    {" einsum_dense ", {plain, int8, int4, float8, calibrated_einsum}},
    {" conv1d conv2d conv3d conv1d_transpose conv2d_transpose conv3d_transpose "
     "depthwise_conv1d depthwise_conv2d ", {plain}},
    {" separable_conv1d separable_conv2d ", {separable}},
    {" simple_rnn_cell lstm_cell gru_cell conv_lstm_cell ", {recurrent}},
    {" embedding reversible_embedding ", {embedding, embedding_int8, embedding_int4}},
    {" layer_normalization group_normalization ", {normalized}},
    {" batch_normalization ", {batch, renormalized}},
    {" normalization ", {adapted}},
    {" spectral_normalization ", {spectral}},
    {" rms_normalization additive_attention ", {scaled}},
    {" attention ", {attention}},
    {" p_re_lu ", {slope}},
    {" stft_spectrogram ", {fourier}},
    {" multi_head_attention grouped_query_attention bidirectional "
     "simple_rnn lstm gru conv_lstm1d conv_lstm2d conv_lstm3d feature ", {NULL}},
};

/* In the order in which their owners make them. */
static const struct { const char *key, *implied; } attributes[] = {
    {VARS, NULL}, {"layers", NULL}, {"forward_layer", NULL}, {"backward_layer", NULL},
    {"query_dense", "einsum_dense"}, {"key_dense", "einsum_dense"}, {"gate_dense", "einsum_dense"},
    {"value_dense", "einsum_dense"}, {"output_dense", "einsum_dense"},
    {"cell", "lstm_cell"}, {"preprocessor", "normalization"},
};
// clang-format on

const builtin *builtin_named(const char *name, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        for (const char *word = builtins[i].names + 1; *word; word += strcspn(word, " ") + 1)
            if (strcspn(word, " ") == size && memcmp(word, name, size) == 0)
                return &builtins[i];
    return NULL;
}

uint32_t builtin_attribute(const char *key, const builtin **implied)
{
    *implied = NULL;
    for (uint32_t i = 0; i < COUNT_OF(attributes); i++) {
        if (strcmp(key + (key[0] == '_'), attributes[i].key) != 0)
            continue;
        if (attributes[i].implied)
            *implied = builtin_named(attributes[i].implied, strlen(attributes[i].implied));
        return i;
    }
    return UNPLACED;
}

/* Where the number of variables leaves open which they are, the config may tell. */
static bool config_allows(const json_t *config, const char *name, bool is_present)
{
    const char *mode = json_string_value(json_object_get(config, "mode"));

    if (strcmp(name, "real_kernel") == 0)
        return !mode || is_present == (strcmp(mode, "imag") != 0);
    if (strcmp(name, "gamma") == 0 && json_is_true(json_object_get(config, "rms_scaling")))
        return is_present;
    const json_t *option = strcmp(name, "gamma") == 0   ? json_object_get(config, "scale")
                           : strcmp(name, "scale") == 0 ? json_object_get(config, "use_scale")
                                                        : NULL;
    return !json_is_boolean(option) || is_present == json_is_true(option);
}

typedef struct matching {
    const json_t *config;
    item *tensors[MOST_VARIABLES];
    size_t count;
    const variable *tried[MOST_VARIABLES];
    const variable *agreed[MOST_VARIABLES]; /* by all forms that fit; NULL where they differ */
    bool has_fit;
} matching;

static bool fits(const variable *v, const item *tensor)
{
    return dtype_is_signed(tensor->dtype) == !!(v->traits & INTEGER) &&
           dtype_is_unsigned(tensor->dtype) == !!(v->traits & UNSIGNED) &&
           !(v->traits & (tensor->rank == 1 ? GROUPED : FLAT));
}

/* Tries the rest of a form on the tensors from number `n` on. */
static void match(matching *m, const variable *v, const variable *end, size_t n)
{
    if (v == end || !v->name) {
        for (size_t i = 0; n == m->count && i < n; i++)
            m->agreed[i] = !m->has_fit || m->agreed[i] == m->tried[i] ? m->tried[i] : NULL;
        m->has_fit |= n == m->count;
        return;
    }
    const bool is_optional = v->traits & OPTIONAL;
    if (is_optional && config_allows(m->config, v->name, false))
        match(m, v + 1, end, n);
    if (n == m->count || !m->tensors[n] || !fits(v, m->tensors[n]) ||
        (is_optional && !config_allows(m->config, v->name, true)))
        return;
    m->tried[n] = v;
    match(m, v + 1, end, n + 1);
}

/* A spectral normalization saves the kernel of the layer within it as its own too. */
static void mark_copy(const item *wrapper, item *own)
{
    for (const item *inner = wrapper->first_child; inner; inner = inner->next) {
        if (strcmp(inner->key, "layer") != 0 || !inner->vars)
            continue;
        for (item *it = inner->vars->first_child; it; it = it->next)
            if (it->variable &&
                (strcmp(it->variable, "kernel") == 0 || strcmp(it->variable, "embeddings") == 0)) {
                it->is_copy = true;
                own->variable = it->variable;
                return;
            }
        /* Of a layer that we do not know, the copy stays in the list. */
        own->is_guess = true;
    }
}

void builtin_name_variables(const item *layer)
{
    matching m = {.config = layer->config, .count = layer->vars->child_count};

    if (m.count > MOST_VARIABLES)
        return;
    for (item *it = layer->vars->first_child; it; it = it->next) {
        const size_t number = (size_t)(it->key[0] - '0');
        if (!it->is_tensor || number >= m.count || it->key[1])
            return;
        m.tensors[number] = it;
    }
    for (size_t i = 0; i < MOST_FORMS && layer->builtin->forms[i]; i++)
        match(&m, layer->builtin->forms[i], layer->builtin->forms[i] + MOST_VARIABLES, 0);
    for (size_t i = 0; i < m.count; i++) {
        if (!m.agreed[i])
            continue;
        m.tensors[i]->variable = m.agreed[i]->name;
        m.tensors[i]->place = m.agreed[i]->traits & LEADS ? 0 : UNPLACED;
        layer->vars->is_guess |= !!(m.agreed[i]->traits & UNCERTAIN);
    }
    if (m.agreed[0] == &spectral[0])
        mark_copy(layer, m.tensors[0]);
}
