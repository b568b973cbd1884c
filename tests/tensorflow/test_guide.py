"""docs/quantization.md, followed with TensorFlow's own converter, interpreter and quantizer."""

import contextlib
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
import tensorflow as tf
import tf_keras
from sklearn.datasets import load_digits
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.lite.python.convert import mlir_quantize
from tensorflow.lite.tools import flatbuffer_utils

import keras
import numpy as np
from doc_blocks import blocks, run_shell
from harness import ROOT, json_lines, tenlode
from tenlode import minmax

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning:tensorflow", "ignore::DeprecationWarning:keras"
)

DIGITS = load_digits()
IMAGES, LABELS = (DIGITS.images / 16).astype("f4")[..., np.newaxis], DIGITS.target
TRAINING, HELD_OUT = slice(1200), slice(1200, None)


def trained_cnn():
    keras.backend.clear_session()
    keras.utils.set_random_seed(0)
    layers = [
        keras.Input((8, 8, 1), name="image"),
        keras.layers.Conv2D(16, 3, activation="relu", name="first"),
        keras.layers.MaxPooling2D(name="pool"),
        keras.layers.Conv2D(32, 2, activation="relu", name="second"),
        keras.layers.Flatten(name="flatten"),
        keras.layers.Dense(32, activation="relu", name="hidden"),
        keras.layers.Dense(10, activation="softmax", name="scores"),
    ]
    model = keras.Sequential(layers, name="digits")
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    model.fit(IMAGES[TRAINING], LABELS[TRAINING], epochs=12, verbose=0)
    return model


def predict(model, images):
    """The scores of a .tflite model, as floats."""
    run = tf.lite.Interpreter(str(model)).get_signature_runner()
    ((name, given),) = run.get_input_details().items()
    scale, zero_point = given["quantization"]
    if scale:
        images = (images / scale + zero_point).round().clip(-128, 127).astype("i1")
    scores = np.concatenate([next(iter(run(**{name: each[None]}).values())) for each in images])
    scale, zero_point = next(iter(run.get_output_details().values()))["quantization"]
    return scale * (scores.astype("f4") - zero_point) if scale else scores


def dump_outputs():
    """What the guide leaves to ONE's runners."""
    for model, dump in {"float.tflite": "expected.h5", "int8.tflite": "obtained.h5"}.items():
        np.save("scores.npy", predict(model, IMAGES[:1]).astype("f4"))
        tenlode("dumps", "create", "scores.npy", "-o", dump)


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    """The folder in which every block of the guide has run, in order."""
    folder, names = tmp_path_factory.mktemp("guide"), {}
    with contextlib.chdir(folder):
        trained_cnn().save("model.keras")
        np.save("samples.npy", IMAGES[:300])
        for language, code in blocks("quantization.md"):
            if "obtained.h5" in code:
                dump_outputs()
            if language == "python":
                exec(code, names)
            elif "calib check" in code:  # it warns of the open batch size, as the guide says
                assert "ONE" in run_shell(f"exec 2>&1\n{code}", folder)
            elif language == "sh":
                run_shell(code, folder)
    return folder


def test_the_recipe_in_the_guide_is_the_example():
    recipe = next(code for language, code in blocks("quantization.md") if language == "python")
    assert (ROOT / "examples" / "quantize_keras.py").read_text().endswith(f'"""\n\n{recipe}')


def test_the_int8_model_is_within_a_point_of_the_float_one(guide):
    tensors = tf.lite.Interpreter(str(guide / "int8.tflite")).get_tensor_details()
    assert {each["dtype"] for each in tensors} == {np.int8, np.int32}
    before, after = (
        np.mean(predict(guide / model, IMAGES[HELD_OUT]).argmax(1) == LABELS[HELD_OUT])
        for model in ("float.tflite", "int8.tflite")
    )
    print(f"accuracy: {before:.2%} as float, {after:.2%} as int8")
    assert before > 0.85 and abs(before - after) <= 0.01


def test_what_the_interpreter_gave_is_what_keras_computes(guide):
    model, recorded = (
        keras.saving.load_model(guide / "model.keras"),
        minmax.load(guide / "minmax.h5"),
    )
    values = IMAGES[:300]
    for layer in model.layers:
        values = layer(values).numpy()
        named = [each for each in recorded.values() if f"/{layer.name}_1/" in each.name]
        series = recorded[max(recorded)] if layer is model.layers[-1] else named[-1]
        rows = values.reshape(300, -1)
        np.testing.assert_allclose(series.minima, rows.min(1), atol=1e-4)
        np.testing.assert_allclose(series.maxima, rows.max(1), atol=1e-4)


def test_the_quantizer_takes_our_ranges(guide):
    tensors = tf.lite.Interpreter(str(guide / "int8.tflite")).get_tensor_details()
    scales = {each["name"]: each["quantization"][0] for each in tensors}
    *layers, _softmax = json_lines("minmax", "ranges", guide / "minmax.h5", "--json")
    assert len(layers) == 7
    for line in layers:
        assert scales[line["name"]] == pytest.approx((line["max"] - line["min"]) / 255, rel=1e-4)


def test_saved_tensors_give_the_same_model_and_flatten_keeps_its_names(guide):
    assert (guide / "embedded.tflite").read_bytes() == (guide / "ranged.tflite").read_bytes()
    saved = set(np.load(guide / "runs" / "0000.npz"))
    (reshape,) = (name for name in saved if name.endswith("/Reshape"))
    assert f"{reshape}/shape" in saved
    tenlode("dumps", "create", guide / "runs" / "0000.npz", "-o", guide / "dump.h5")
    assert {
        line["name"] for line in json_lines("dumps", "list", guide / "dump.h5", "--json")
    } == saved
    assert reshape in tenlode("minmax", "ranges", guide / "recorded.h5").out.split()


def test_the_guides_picture_has_the_labels_of_this_run(guide):
    def labels(picture):
        texts = ET.parse(picture).iterfind(".//{*}text")
        return [each.text for each in texts if each.get("class") in ("title", "note", "", "dim")]

    assert labels(guide / "ranges.svg") == labels(ROOT / "docs" / "quantization.svg")


@pytest.mark.parametrize("resolver", ["AUTO", "BUILTIN_WITHOUT_DEFAULT_DELEGATES"])
def test_an_interpreter_that_keeps_no_tensors_or_runs_another_model_is_refused(
    guide, tmp_path, resolver
):
    kind = tf.lite.experimental.OpResolverType[resolver]
    model = (guide / "float.tflite").read_bytes()
    causes = {model: "preserve_all_tensors", model.replace(b"pool_1", b"mean_1"): "another model"}
    with minmax.Recorder(tmp_path / "m.h5", model=guide / "float.tflite") as recorder:
        for content, cause in causes.items():
            interpreter = tf.lite.Interpreter(
                model_content=content, experimental_op_resolver_type=kind
            )
            interpreter.allocate_tensors()
            interpreter.invoke()
            with pytest.raises(ValueError, match=cause):
                recorder.add_interpreter(interpreter)
    assert minmax.load(tmp_path / "m.h5") == {}


def test_an_old_scale_that_is_warned_of_stops_the_quantizer(guide, tmp_path):
    model = flatbuffer_utils.read_model(str(guide / "float.tflite"))
    (graph,) = model.subgraphs
    quantization = schema.QuantizationParametersT()
    quantization.scale, quantization.zeroPoint = [0.5], [3]
    graph.tensors[graph.operators[0].outputs[0]].quantization = quantization
    flatbuffer_utils.write_model(model, str(tmp_path / "old.tflite"))
    out = tmp_path / "out.tflite"
    done = tenlode("minmax", "embed", tmp_path / "old.tflite", guide / "minmax.h5", "-o", out)
    assert "keeps an old scale" in done.err
    with pytest.raises(RuntimeError):
        mlir_quantize(out.read_bytes(), fully_quantize=True)


def record_lstm(library, **options):
    """Writes lstm.tflite and its lstm.h5."""
    library.utils.set_random_seed(0)
    layers = [library.Input((8, 8), batch_size=1), library.layers.LSTM(4, **options)]
    model = library.Sequential([*layers, library.layers.Dense(10)])
    Path("lstm.tflite").write_bytes(tf.lite.TFLiteConverter.from_keras_model(model).convert())
    plain = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = tf.lite.Interpreter(
        "lstm.tflite", experimental_preserve_all_tensors=True, experimental_op_resolver_type=plain
    )
    interpreter.allocate_tensors()
    with minmax.Recorder("lstm.h5", model="lstm.tflite") as recorder:
        for image in IMAGES[:100]:
            interpreter.set_tensor(
                interpreter.get_input_details()[0]["index"], image.reshape(1, 8, 8)
            )
            interpreter.invoke()
            recorder.add_interpreter(interpreter)


EMBED_LSTM = ("minmax", "embed", "lstm.tflite", "lstm.h5", "-o", "ranged.tflite")


def quantize_lstm():
    quantized = mlir_quantize(Path("ranged.tflite").read_bytes(), fully_quantize=True)
    Path("int8.tflite").write_bytes(quantized)
    return predict("int8.tflite", IMAGES[:100, ..., 0])


def test_a_fused_lstm_is_refused_and_would_not_load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record_lstm(tf_keras)
    with pytest.raises(ValueError, match="no ranges for its state and intermediates"):
        minmax.embed("lstm.tflite", "lstm.h5", "ranged.tflite")
    assert "op_0: this UNIDIRECTIONAL_SEQUENCE_LSTM has no" in tenlode(*EMBED_LSTM, status=1).err
    with pytest.raises(RuntimeError, match="UNIDIRECTIONAL_SEQUENCE_LSTM.* failed to prepare"):
        quantize_lstm()


def test_an_lstm_that_is_a_loop_lacks_the_records_of_its_body(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.warns(UserWarning, match="no values for 1 of the model's tensors"):
        record_lstm(keras)
    lines = json_lines(*EMBED_LSTM, "--json", status=1)
    assert {line["subgraph"] for line in lines if line["outcome"] == "no_record"} >= {1, 2}


@pytest.mark.parametrize("library", [keras, tf_keras], ids=["keras", "tf_keras"])
def test_an_unrolled_lstm_is_quantized(tmp_path, monkeypatch, library):
    monkeypatch.chdir(tmp_path)
    record_lstm(library, unroll=True)
    assert tenlode(*EMBED_LSTM).err == ""
    wanted = predict("lstm.tflite", IMAGES[:100, ..., 0])
    assert np.abs(quantize_lstm() - wanted).mean() < 0.02 * np.ptp(wanted)
