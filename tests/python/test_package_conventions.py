"""The conventions, judged by h5py, NumPy and flatc."""

import pickle

import h5py
import pytest

import flat_models
import minmax_files
import numpy as np
import tenlode
from diff_judge import expected_metrics
from doc_blocks import blocks
from tenlode import calib, keras, minmax
from test_keras import KEYS, LAYERS, write_legacy

SAMPLES = np.random.default_rng(0).normal(size=(40, 1, 4)).astype("f4")


@pytest.fixture
def model(tmp_path):
    return flat_models.build(tmp_path / "m.circle", flat_models.chain(["in", "out"]))


def test_ranges_are_recorded_and_embedded(tmp_path, path, model):
    assert minmax.tensors(model) == {minmax.Key("input", 0): "in", minmax.Key("op", 0): "out"}
    with minmax.Recorder(path, sync=False) as recorder:
        for sample in SAMPLES:
            recorder.add_run(dict(zip(minmax.tensors(model), (sample, 2 * sample), strict=True)))
    minima, maxima = SAMPLES.min((1, 2)), SAMPLES.max((1, 2))
    runs = minmax_files.read_hdf5(path)
    assert [run[minmax_files.input_(0)] for run in runs] == list(zip(minima, maxima, strict=True))
    assert np.array_equal(minmax.load(path)["op", 0, 0, 0, 0].maxima, 2 * maxima)

    key = minmax.Key("input", 0)
    wanted = minmax_files.percentile(minima, 5), minmax_files.percentile(maxima, 90)
    assert minmax.ranges(path, minmax.Percentiles(5, 90))[key] == wanted
    average = minmax_files.moving_average(maxima, 8, 0.25, max)
    assert minmax.ranges(path, minmax.MovingAverage(8, 0.25))[key][1] == average

    matches = minmax.embed(model, path, tmp_path / "out.circle", minmax.Percentiles(5, 90))
    assert (matches[0].name, matches[0].min, matches[0].max) == ("in", *wanted)
    stored = flat_models.decode(tmp_path / "out.circle")["subgraphs"][0]["tensors"][0]
    assert stored["quantization"]["max"] == [flat_models.bits(wanted[1])]


def test_every_reader_warns_of_runs_that_it_ignores(tmp_path, path, model):
    with minmax.Recorder(path, model=model, sync=False) as recorder:
        recorder.add_run({"in": SAMPLES[0], "out": SAMPLES[1]})
    with h5py.File(path, "a") as file:
        file.copy("value/run_0", "value/run_01")
    for read in (
        lambda: minmax.ranges(path),
        lambda: minmax.plot(path, tmp_path / "out.svg"),
        lambda: minmax.embed(model, path, tmp_path / "out.circle"),
    ):
        with pytest.warns(UserWarning, match="run_01: ignored") as caught:
            read()
        assert [warning.filename for warning in caught] == [__file__]


def test_a_recorder_with_a_model_takes_names_and_checks_values(tmp_path, path, model):
    np.savez(tmp_path / "run.npz", out=3 * SAMPLES[1], other=[1.0])
    np.savez(tmp_path / "half.npz", **{"in": 99 * SAMPLES[1], "out": [1.0]})
    with minmax.Recorder(path, model=model, sync=False) as recorder:
        for key, values, error, cause in [
            ("out", np.ones((1, 4), "i1"), TypeError, r"int8 \(1, 4\), but"),
            ("out", [["a"] * 4], TypeError, "but the model's 'out'"),
            (minmax.Key("op", 0), np.ones(4), ValueError, r"is float32 \(1, 4\)"),
            (minmax.Key("op", 1), SAMPLES[0], KeyError, "has no model_0/subg_0/op_1"),
            ("none", SAMPLES[0], KeyError, "no input or op output 'none'"),
        ]:
            with pytest.raises(error, match=cause):
                recorder.add_run({"in": 99 * SAMPLES[0], key: values})
        with pytest.raises(ValueError, match="half.npz: /out"):
            recorder.add_file(tmp_path / "half.npz")
        recorder.add_run({"in": SAMPLES[0], "out": 2 * SAMPLES[0]})
        with pytest.warns(UserWarning, match="'other'; left out") as heard:
            assert [recorder.add_file(tmp_path / "run.npz") for _ in range(3)] == [1, 1, 1]
        assert len(heard) == 1
    first, second = minmax.load(path).values()
    assert (first.name, list(first.maxima)) == ("in", [SAMPLES[0].max()])
    assert (second.name, second.maxima[3]) == ("out", (3 * SAMPLES[1]).max())
    minmax.plot(path, tmp_path / "p.svg", title="Mine")
    assert all(f">{text}<" in (tmp_path / "p.svg").read_text() for text in ("Mine", "in", "out"))

    other = flat_models.build(tmp_path / "o.circle", flat_models.chain(["in", "renamed"]))
    with pytest.raises(ValueError, match="'out' in the runs so far, not 'renamed'"):
        minmax.Recorder(path, model=other)
    with pytest.raises(ValueError, match="recorded as 'out', not 'renamed'"):
        minmax.embed(other, path, tmp_path / "out.circle", partial=True)
    assert not (tmp_path / "out.circle").exists()
    assert len(minmax.embed(other, path, tmp_path / "out.circle", ignore_names=True)) == 2
    with minmax.Recorder(path) as recorder, pytest.raises(TypeError, match="a model"):
        recorder.add("in", SAMPLES[0])


def test_the_manuals_recorder_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flat_models.build(tmp_path / "net.circle", flat_models.chain(["x", "relu"]))
    exec(dict(blocks("minmax.md"))["python"], {})
    relu = flat_models.decode(tmp_path / "ranged.circle")["subgraphs"][0]["tensors"][1]
    assert relu["quantization"]["min"] == [flat_models.bits(0)]


def test_embed_tells_of_state_and_old_scales(tmp_path, path):
    source = flat_models.chain(["in", "out"])
    (subgraph,) = source["subgraphs"]
    subgraph["tensors"][1]["quantization"] = {"scale": [flat_models.bits(1)]}
    subgraph["tensors"].append(flat_models.tensor("state", is_variable=True))
    subgraph["operators"][0]["inputs"].append(2)
    model, out = flat_models.build(tmp_path / "m.tflite", source), tmp_path / "out.tflite"
    minmax_files.write_hdf5(path, [flat_models.give_ranges(source)])
    with pytest.raises(ValueError, match="no ranges for its state"):
        minmax.embed(model, path, out)
    assert not out.exists()
    with pytest.warns(UserWarning) as heard:
        minmax.embed(model, path, out, partial=True)
    assert "its state" in str(heard[0].message) and "old scale" in str(heard[1].message)


def test_a_run_that_is_cut_short_is_dropped_and_a_missing_range_is_named(tmp_path, path, model):
    with pytest.raises(ValueError, match="kind"), minmax.Recorder(path, sync=False) as recorder:
        recorder.add_run({("input", 0): [1, 2]})
        recorder.add_run({("input", 0): [3, 4], ("output", 0): [5]})
    with pytest.raises(ValueError, match="closed"):
        recorder.end_run()
    assert minmax_files.read_hdf5(path) == [{minmax_files.input_(0): (1, 2)}]
    with pytest.raises(ValueError, match="no record"):
        minmax.embed(model, path, tmp_path / "out.circle")
    assert not (tmp_path / "out.circle").exists()
    matches = minmax.embed(model, path, tmp_path / "out.circle", partial=True)
    assert [match.outcome for match in matches] == ["matched", "no record"]


def test_a_run_that_is_refused_leaves_nothing_in_the_next(path):
    with minmax.Recorder(path, sync=False) as recorder:
        with pytest.raises(TypeError):
            recorder.add_run({("input", 0): [9], ("input", 1): "text"})
        recorder.add_run({("input", 0): [1, 2]})
    assert minmax_files.read_hdf5(path) == [{minmax_files.input_(0): (1, 2)}]


def test_a_calibration_set_pickles_for_reading(path):
    with calib.CalibrationSet(path, "w", sync=False) as samples:
        samples.append(SAMPLES[0])
        with pytest.raises(TypeError, match="being read"):
            pickle.dumps(samples)
    assert np.array_equal(pickle.loads(pickle.dumps(calib.CalibrationSet(path)))[0][0], SAMPLES[0])


def test_a_calibration_set_is_written_read_and_checked(path, model):
    with calib.CalibrationSet(path, "w", sync=False) as samples:
        for sample in SAMPLES:
            samples.append(sample.astype(">f4"), description="ü")
        with pytest.raises(TypeError):
            samples.append("text")
    with h5py.File(path) as f:
        assert np.array_equal([f[f"value/{i}/0"] for i in range(40)], SAMPLES)
    with calib.CalibrationSet(path, "a") as samples:
        assert np.array_equal([inputs[0] for inputs in samples], SAMPLES)
        assert samples.check(model) == []
        samples.append(np.full((1, 4), np.nan, "f4"))
        assert [(p.fault, p.path) for p in samples.check()] == [("nan", "/value/40/0")]


def test_keras_weights_come_in_the_models_order(path):
    with h5py.File(path, "w") as f:
        write_legacy(f.create_group("model_weights"), LAYERS)
        f.attrs["model_config"] = '{"class_name": "Sequential"}'
    with keras.Weights(path) as weights:
        assert list(weights) == KEYS and weights.config == {"class_name": "Sequential"}
        assert weights.is_ordered and not weights.guessed
        assert weights.variables["zeta/bias:0"] == "bias"
        arrays = [array for layer in LAYERS.values() for array in layer.values()]
        assert all(map(np.array_equal, weights.values(), arrays))
    with pytest.raises(ValueError, match="closed"):
        weights[KEYS[0]]


def test_diff_compares_across_formats(tmp_path, file):
    np.savez(tmp_path / "b.npz", x=[1.0, 2.0, 3.5], only=1)
    file["x"] = [1.0, 2.0, 3.0]
    result = tenlode.diff(file, tmp_path / "b.npz", metrics=True)
    assert [(d.kind, d.path) for d in result.differences] == [
        ("only in b", "/only"),
        ("values", "/x"),
    ]
    assert result.differences[1][-3:] == (1, (2,), 0.5) and result.metrics["/x"]["max_abs"] == 0.5
    with tenlode.File(tmp_path / "b.npz") as other:
        assert tenlode.diff(file["x"], other["x"], atol=0.5).matches
        assert tenlode.diff(other["x"], file["x"], limits={"mae": 0.2}).matches
        assert not tenlode.diff(file["x"], other["x"], limits={"mae": 0.1}).matches


def test_diff_judges_rows_and_dequantizes(tmp_path):
    real = SAMPLES[:, 0]
    scales = np.float32([0.05, 0.1, 0.2, 0.4])
    q = np.round(real / scales + 3).astype("i1")
    a, b = tmp_path / "a.npz", tmp_path / "b.npz"
    np.savez(a, fine=real, noisy=real), np.savez(b, fine=q, noisy=q // 2)
    result = tenlode.diff(a, b, scale=scales, zero_point=3, class_axis=0, limits={"sqnr": 15})
    want = expected_metrics(real, scales * (q - 3), 0)
    assert result.metrics["/fine"] | {"rows": 4} == pytest.approx(want, rel=1e-6)
    assert result.ranked == ["/noisy", "/fine"]
    assert [(d.kind, d.path) for d in result.differences] == [("metric", "/noisy")]

    made = flat_models.chain(["in", "fine"])
    quantization = {"scale": [flat_models.bits(0.5)], "zero_point": [3]}
    made["subgraphs"][0]["tensors"][1] |= {"type": flat_models.INT8, "quantization": quantization}
    result = tenlode.diff(a, b, model=flat_models.build(tmp_path / "m.tflite", made), atol=99)
    assert result.metrics["/fine"]["mae"] == pytest.approx(abs(real - 0.5 * (q - 3)).mean())
    assert [(d.kind, d.path) for d in result.differences] == [("not compared", "/noisy")]
    for bad in ({"scale": -1}, {"zero_point": 1}, {"scale": [1, 2], "zero_point": [1, 2, 3]}):
        with pytest.raises(ValueError, match="scale"):
            tenlode.diff(a, b, **bad)


def test_a_calibration_set_from_arrays(tmp_path, path):
    np.savez(tmp_path / "in.npz", x=SAMPLES[:, 0].astype("f8"), ids=np.arange(40))
    sources = (tmp_path / "in.npz", "x"), (tmp_path / "in.npz", "ids")
    calib.create(path, *sources, batch_axis=True, dtype=["f4", None], sync=False)
    with calib.CalibrationSet(path, "a", sync=False) as samples:
        samples.extend(SAMPLES[:, 0], np.arange(40), batch_axis=True)
        with pytest.raises(ValueError, match="same number"):
            samples.extend(SAMPLES, [1])
        assert samples.check() == []
    with h5py.File(path) as f:
        assert np.array_equal([f[f"value/{i}/0"] for i in range(80)], [*SAMPLES, *SAMPLES])
        assert f["value/79/1"][()].tolist() == [39]
    with pytest.raises(tenlode.ExistsError):
        calib.create(path, sources[1])
    with pytest.warns(UserWarning, match="deflate, which ONE cannot read"):
        calib.create(path, sources[0], dtype="f4", mode="w", deflate=1, sync=False)
    with pytest.warns(UserWarning, match="ONE cannot read"):
        calib.CalibrationSet(path, "w", deflate=1, sync=False).close()
