"""`keras export` against `model.weights`, for every layer of Keras that has weights."""

import functools
import inspect
import re
import zipfile
from unittest import mock

import pytest

import keras
import numpy as np
from harness import json_lines, tenlode
from keras import layers, quantizers

pytestmark = pytest.mark.filterwarnings("ignore:__array__", "ignore:You passed `rms_scaling")

VECTOR, SEQUENCE, IMAGE, VOLUME = (8,), (6, 8), (6, 6, 2), (4, 4, 4, 2)
BOTH = (True, False)


def built(layer, *shapes, dtype="float32"):
    """A model of one layer."""
    inputs = [keras.Input(shape, dtype=dtype, batch_size=2) for shape in shapes]
    return keras.Model(inputs, layer(*inputs))


def paired(layer):
    inputs = [keras.Input(SEQUENCE), keras.Input(SEQUENCE)]
    return keras.Model(inputs, layer(inputs))


def einsum(bias, **options):
    return layers.EinsumDense("ab,bc->ac", 4, bias_axes="c" if bias else None, **options)


@mock.patch("gc.collect", lambda: 0)  # Keras calls it for each weight that it deletes
def quantized(model, mode, **options):
    """GPTQ and AWQ are left as their calibration leaves them, without running it."""
    config = {
        "int4": lambda: quantizers.Int4QuantizationConfig(**options),
        "gptq": lambda: quantizers.GPTQConfig(None, None, group_size=4),
        "awq": lambda: quantizers.AWQConfig(None, None, group_size=4),
    }.get(mode, lambda: None)()
    for layer in model._flatten_layers():
        if isinstance(layer, layers.Dense | layers.EinsumDense | layers.Embedding):
            layer.quantize(mode, config=config)
            if mode in ("gptq", "awq"):
                del layer._kernel
                setattr(layer, f"is_{mode}_calibrated", True)
    return model


def convolutions():
    for bias in BOTH:
        for rank, shape in enumerate((SEQUENCE, IMAGE, VOLUME), 1):
            for name in (f"Conv{rank}D", f"Conv{rank}DTranspose", f"SeparableConv{rank}D"):
                if hasattr(layers, name):
                    yield built(getattr(layers, name)(2, 2, use_bias=bias), shape)
            yield built(getattr(layers, f"ConvLSTM{rank}D")(2, 2, use_bias=bias), (3, *shape))
        yield built(layers.DepthwiseConv1D(2, use_bias=bias), SEQUENCE)
        yield built(layers.DepthwiseConv2D(2, use_bias=bias), IMAGE)
        yield built(layers.Conv2D(2, 2, use_bias=bias, lora_rank=1), IMAGE)


def tables():
    for options in ({}, {"lora_rank": 2}):
        yield built(layers.Embedding(5, 8, **options), VECTOR, dtype="int32")
    for tied in BOTH:
        yield built(layers.ReversibleEmbedding(5, 8, tie_weights=tied), VECTOR, dtype="int32")


def projections():
    for bias in BOTH:
        for options in ({}, {"lora_rank": 2}):
            yield built(layers.Dense(4, use_bias=bias, **options), VECTOR)
            yield built(einsum(bias, **options), VECTOR)


def without_lora(models):
    return (model for model in models if not getattr(model.layers[-1], "lora_enabled", False))


def dense_layers():
    yield from (*projections(), *tables())
    yield built(layers.Dense(4, trainable=False), VECTOR)
    yield built(layers.Dense(4, dtype="bfloat16"), VECTOR)
    yield built(layers.PReLU(), VECTOR)


def quantized_layers():
    for mode, options in (("int8", {}), ("int4", {"block_size": -1}), ("int4", {"block_size": 4})):
        yield from (quantized(model, mode, **options) for model in (*projections(), *tables()))
    for mode in ("gptq", "awq"):
        yield from (quantized(model, mode) for model in without_lora(projections()))
    yield quantized(built(layers.MultiHeadAttention(2, 2), SEQUENCE, SEQUENCE), "int8")


def normalizations():
    for center in BOTH:
        for scale in BOTH:
            options = {"center": center, "scale": scale}
            yield built(layers.BatchNormalization(**options), VECTOR)
            yield built(layers.BatchNormalization(renorm=True, **options), VECTOR)
            yield built(layers.LayerNormalization(**options), VECTOR)
            yield built(layers.LayerNormalization(rms_scaling=True, **options), VECTOR)
            yield built(layers.GroupNormalization(2, **options), VECTOR)
    yield built(layers.BatchNormalization(trainable=False), VECTOR)
    yield built(layers.RMSNormalization(), VECTOR)
    yield built(layers.SpectralNormalization(layers.Dense(4)), VECTOR)
    yield built(layers.SpectralNormalization(layers.Dense(4, lora_rank=2)), VECTOR)
    yield built(layers.SpectralNormalization(layers.Conv2D(2, 2, use_bias=False)), IMAGE)
    yield built(layers.SpectralNormalization(layers.Embedding(5, 8)), VECTOR, dtype="int32")


def attentions():
    for first in BOTH:
        yield paired(layers.AdditiveAttention(use_scale=first))
        for second in BOTH:
            mode = "concat" if second else "dot"
            options = {"use_bias": first, "use_gate": second, "dropout": 0.1}
            yield paired(layers.Attention(use_scale=first, score_mode=mode, dropout=0.1))
            yield built(layers.MultiHeadAttention(2, 2, **options), SEQUENCE, SEQUENCE)
            yield built(layers.GroupQueryAttention(2, 2, 1, **options), SEQUENCE, SEQUENCE)


def recurrences():
    for bias in BOTH:
        for name in ("SimpleRNN", "GRU", "LSTM"):
            yield built(getattr(layers, name)(2, use_bias=bias, stateful=bias), SEQUENCE)
            cell = getattr(layers, f"{name}Cell")(2, use_bias=bias, dropout=0.1)
            yield built(layers.RNN(cell), SEQUENCE)
    yield built(layers.GRU(2, reset_after=False), SEQUENCE)
    cells = [layers.LSTMCell(2), layers.GRUCell(3), layers.LSTMCell(4)]
    yield built(layers.RNN(layers.StackedRNNCells(cells)), SEQUENCE)
    yield built(layers.Bidirectional(layers.LSTM(2)), SEQUENCE)
    backward = layers.SimpleRNN(2, go_backwards=True)
    yield built(layers.Bidirectional(layers.GRU(2), backward_layer=backward), SEQUENCE)


def preprocessing():
    yield built(layers.Normalization(), VECTOR)
    yield built(layers.Normalization(mean=0.0, variance=1.0), VECTOR)
    for mode in ("log", "real", "imag"):
        yield built(layers.STFTSpectrogram(mode, 4, 2, 4), (8, 1))
    steps = [layers.Normalization(), layers.Rescaling(2.0), layers.Dense(2), layers.Normalization()]
    yield built(layers.Pipeline(steps), VECTOR)


def nested():
    shared = layers.Dense(8, name="shared")
    inner = keras.Sequential([layers.LayerNormalization(), shared, layers.Dense(8), shared])
    x = inputs = keras.Input(SEQUENCE)
    x = layers.TimeDistributed(inner)(layers.PReLU()(x))
    x = layers.GroupQueryAttention(2, 2, 1)(x, x) + layers.Add()([x, shared(x)])
    x = layers.TimeDistributed(layers.Dense(2, name="step"))(layers.Dropout(0.1)(x))
    yield keras.Model(inputs, layers.BatchNormalization()(x))


FAMILIES = [
    convolutions,
    dense_layers,
    quantized_layers,
    normalizations,
    attentions,
    recurrences,
    preprocessing,
    nested,
]


def scramble(model):
    """No two weights are equal, so one in the wrong place shows."""
    random = np.random.default_rng(0)
    for weight in model.weights:
        if weight.name == "g_idx":
            continue
        if weight.name == "count" or "int" not in weight.dtype:
            weight.assign(random.uniform(1, 99, weight.shape))
        else:
            weight.assign(random.integers(0, 7, weight.shape))
    return model


def saved_weights(model):
    """Keras merges LoRA's matrices into the kernel when it saves, and loses some zero points."""
    merged, lost = {}, set()
    for layer in model._flatten_layers():
        store = {}
        layer.save_own_variables(store)
        if layer.quantization_mode in ("gptq", "awq") and len(store) < len(layer.weights):
            lost.add(id(layer.kernel_zero))
        if getattr(layer, "lora_enabled", False):
            own = [w for w in layer.weights if not w.name.startswith("lora_")]
            spec = getattr(layer, "variable_serialization_spec", {None: ["kernel", "bias"]})
            own.sort(key=lambda w: spec[layer.quantization_mode].index(w.name))  # noqa: B023
            merged |= dict(zip(map(id, own), store.values(), strict=True))
    return [
        (w.name, np.array(keras.ops.convert_to_tensor(merged.get(id(w), w))))
        for w in model.weights
        if not w.name.startswith("lora_") and id(w) not in lost
    ]


def listed(path):
    """The lines of the summary, and the arrays of an export."""
    lines = json_lines("keras", "summary", path, "--json")
    out = path.with_name("out.npz")
    done = tenlode("keras", "export", path, "-o", out, "--force", "--no-sync")
    assert ("is a guess" in done.err) == any(line["order_is_guess"] for line in lines)
    with np.load(out) as arrays:
        assert list(arrays) == [line["key"] for line in lines]
        return lines, list(arrays.values())


def assert_same(arrays, want):
    assert [a.shape for a in arrays] == [array.shape for _, array in want]
    assert all(np.array_equal(a, b.astype(a.dtype)) for a, (_, b) in zip(arrays, want, strict=True))


@functools.cache
def joined(family):
    """A family is one model, so that the order among its layers counts too."""
    models = list(family())
    inputs = [x for model in models for x in model.inputs]
    return scramble(keras.Model(inputs, [y for model in models for y in model.outputs]))


@pytest.mark.parametrize("family", FAMILIES)
def test_an_archive_has_the_order_and_the_names_of_model_weights(tmp_path, family):
    model, path = joined(family), tmp_path / "m.keras"
    model.save(path)
    want = saved_weights(model)
    lines, arrays = listed(path)
    assert [line["variable"] for line in lines] == [name for name, _ in want]
    assert_same(arrays, want)
    assert not any(line["order_is_guess"] for line in lines)

    # Without the config, a name is right or missing, and the order is right or a guess.
    with zipfile.ZipFile(path) as archive:
        (tmp_path / "m.weights.h5").write_bytes(archive.read("model.weights.h5"))
    alone = listed(tmp_path / "m.weights.h5")[0]
    names = {line["path"]: line["variable"] for line in lines}
    assert sorted(line["path"] for line in alone) == sorted(names)
    for line, right in zip(alone, lines, strict=True):
        assert line["order_is_guess"] or line["path"] == right["path"]
        is_open = re.search("gamma|beta|scale|concat_score|real_|imag_", names[line["path"]])
        assert line["variable"] == names[line["path"]] or (
            line["variable"] is None and (is_open or "time_dist" in line["path"])
        )


# They hold the variables of another library's model, so they are as a custom layer is.
FOREIGN = {"JaxLayer", "FlaxLayer", "TorchModuleWrapper", "TFSMLayer"}
ABSTRACT = {"Layer", "Wrapper"}


def may_have_weights(kind):
    """Whether its source makes a weight, makes a layer that may have some, or takes any layer."""
    own = [base for base in kind.__mro__[:-1] if base not in layers.Layer.__mro__]
    source = "".join(re.sub('(?s)""".*?"""', "", inspect.getsource(base)) for base in own)
    takes = {"layer", "layers", "cell", "cells"} & set(inspect.signature(kind.__init__).parameters)
    inner = r"(Dense|Cell|Normalization|Embedding|Conv\dD)\(\s*[^\sA-Z]"
    makes = rf"add_weight\(|add_variable\(|{inner}"
    return bool(takes or re.search(makes, source))


def test_no_layer_with_weights_is_left_out():
    covered = {
        type(layer)
        for model in map(joined, FAMILIES)
        for layer in model._flatten_layers()
        if layer.weights
    }
    kinds = {
        kind
        for name, kind in vars(layers).items()
        if inspect.isclass(kind)
        and issubclass(kind, layers.Layer)
        and name not in FOREIGN | ABSTRACT
    }
    wanted = set(filter(may_have_weights, kinds))
    assert wanted == covered & kinds
    assert len(wanted) > 30


def test_a_feature_space(tmp_path):
    space = keras.utils.FeatureSpace(dict.fromkeys("zam", "float_normalized"))
    for preprocessor in space.preprocessors.values():
        preprocessor.build((None, 1))
    space.built = True
    scramble(space).save(tmp_path / "m.keras")
    lines, arrays = listed(tmp_path / "m.keras")
    assert [line["variable"] for line in lines] == ["mean", "variance", "count"] * 3
    assert_same(arrays, saved_weights(space))


def test_float8_has_names_and_an_order_that_loading_changes(tmp_path):
    for model in without_lora(projections()):
        scramble(quantized(model, "float8")).save(tmp_path / "m.keras")
        lines, arrays = listed(tmp_path / "m.keras")
        assert_same(arrays, saved_weights(model))
        assert [line["variable"] for line in lines] == [w.name for w in model.weights]
        assert all(line["order_is_guess"] for line in lines)
    loaded = keras.saving.load_model(tmp_path / "m.keras")
    assert [w.name for w in loaded.weights] != [w.name for w in model.weights]


def test_what_is_saved_beside_the_weights_comes_last(tmp_path):
    lookup = layers.IntegerLookup(vocabulary=[4, 5], idf_weights=[1.0, 2.0], output_mode="tf_idf")
    model = built(keras.Sequential([lookup, layers.Dense(2)]), VECTOR, dtype="int64")
    model.compile("adam", "mse", metrics=["mae"])
    model.optimizer.build(model.trainable_weights)
    model.compute_metrics(None, np.ones((2, 2)), np.ones((2, 2)))
    model.save(tmp_path / "m.keras")
    lines = listed(tmp_path / "m.keras")[0]
    assert [line["variable"] for line in lines] == ["kernel", "bias", "idf_weights"]
    assert not any(line["order_is_guess"] for line in lines)


class Adapter(layers.Layer):
    def __init__(self, names=(None, None), **options):
        super().__init__(**options)
        self.up, self.down = layers.Dense(9, name=names[0]), layers.Dense(8, name=names[1])

    def call(self, x):
        return self.down(self.up(x))


class Dense(layers.Layer):
    """Only its name is that of a built-in layer."""

    def build(self, shape):
        self.shift = self.add_weight(shape[-1:], trainable=False)
        self.gain = self.add_weight(shape[-1:])

    def call(self, x):
        return x * self.gain + self.shift


@pytest.mark.filterwarnings("ignore:.*build")
def test_the_order_within_a_custom_layer_is_a_guess(tmp_path):
    steps = [keras.Input(VECTOR), Adapter(), Dense(), layers.Dense(8), Adapter(("up", "down"))]
    model = scramble(keras.Sequential(steps))
    model.save(tmp_path / "m.keras")
    lines, arrays = listed(tmp_path / "m.keras")
    assert_same(arrays[:8], saved_weights(model)[:8])
    assert [line["order_is_guess"] for line in lines] == [True] * 4 + [False] * 4 + [True] * 4
    assert [line["variable"] for line in lines[2:8]] == [
        "kernel",
        "bias",
        None,
        None,
        "kernel",
        "bias",
    ]
    assert "it is a guess" in tenlode("keras", "summary", tmp_path / "m.keras").out
