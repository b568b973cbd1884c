"""Runs the manual's commands that need no TensorFlow. tests/tensorflow runs the whole guide."""

import h5py

import numpy as np
from doc_blocks import blocks, run_shell
from flat_models import build, chain, decode
from minmax_files import op, read_hdf5, write_raw


def commands(*where):
    return "".join(code for language, code in blocks(*where) if language == "sh")


def test_the_guide_leads_from_saved_tensors_to_a_model_with_ranges(tmp_path):
    samples = np.random.default_rng(5).standard_normal((30, 4))
    x = samples.astype("f4")[:, np.newaxis]
    tensors = {"x": x, "net/Reshape": 2 * x, "net/Reshape/relu": 2 * x.clip(0)}
    build(tmp_path / "float.tflite", chain(list(tensors)))
    np.save(tmp_path / "samples.npy", samples)
    (tmp_path / "runs").mkdir()
    for n in range(len(samples)):
        np.savez(tmp_path / "runs" / f"{n:02}.npz", **{name: tensors[name][n] for name in tensors})
    for name, error in {"expected.h5": 0, "obtained.h5": 0.01}.items():
        with h5py.File(tmp_path / name, "w") as file:
            file["value/0"] = (x[0] + error).astype(">f4")

    run_shell(commands("quantization.md", "From saved tensors"), tmp_path)

    ranged = decode(tmp_path / "embedded.tflite")["subgraphs"][0]["tensors"]
    assert [tensor["name"] for tensor in ranged] == list(tensors)
    for tensor in ranged:
        values, limits = tensors[tensor["name"]], tensor["quantization"]
        got = np.array(limits["min"] + limits["max"], "u4").view("f4")
        want = [np.percentile(values.min((1, 2)), 1), np.percentile(values.max((1, 2)), 99)]
        np.testing.assert_allclose(got, want, rtol=1e-5)
    with h5py.File(tmp_path / "input.h5") as file:
        assert np.array_equal(file["value/0"], x[0])
        assert file["name"].attrs["0"] == b"x"


def test_the_commands_of_the_reference_work(tmp_path):
    build(tmp_path / "net.circle", chain(["x", "relu"]))
    for n, most in enumerate([2, 6, 4, 10, 3]):
        values = np.array([[0, 1, 1, most]], "f4")
        np.savez(tmp_path / f"run{n}.npz", x=values, relu=values)
    for name in ("phone.bin", "tv.bin"):
        write_raw(tmp_path / name, [{op(0): (0, 1)}])
    assert '8.4, "name": "relu"' in run_shell(commands("minmax.md"), tmp_path)
    assert len(read_hdf5(tmp_path / "all.h5")) == 2
