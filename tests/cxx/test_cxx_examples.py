"""The C++ examples, on files that h5py writes or reads as ONE does."""

import h5py
import pytest

import numpy as np
from harness import ROOT, run


@pytest.mark.parametrize("is_raw", [False, True])
def test_the_importer_reads_each_record(tmp_path, is_raw):
    with h5py.File(tmp_path / "set.h5", "w") as file:
        for record in range(3):
            values = np.full((1, 2, 2), record + 0.5, "f4")
            file[f"value/{record}/0"] = values.view("u1").ravel() if is_raw else values
        if is_raw:
            file["value"].attrs["rawData"] = "1"
    assert run("import_calibration", tmp_path / "set.h5").out == "0: 2\n1: 6\n2: 10\n"


def test_the_importer_refuses_another_shape(tmp_path):
    with h5py.File(tmp_path / "set.h5", "w") as file:
        file["value/0/0"] = np.zeros((1, 4), "f4")
    assert "shape" in run("import_calibration", tmp_path / "set.h5", status=1).err


def test_the_exporter_writes_what_one_loads(tmp_path):
    run("export_tensors", tmp_path / "out.h5")
    with h5py.File(tmp_path / "out.h5") as file:
        assert (file["value/0"].dtype, file["value/0"].shape) == (">f4", (2, 3))
        assert list(file["value/0"][()].argmax(axis=1)) == list(file["value/1"]) == [1, 0]
        assert dict(file["name"].attrs) == {"0": b"net/Softmax", "1": b"net/ArgMax"}


def test_the_reader_gives_ones_ranges(tmp_path):
    with h5py.File(tmp_path / "m.h5", "w") as file:
        for number, pair in enumerate([(-1, 2), (-3, 6), (-2, 4), (-8, 10), (-0.5, 3)]):
            file[f"value/run_{number}/model_0/subg_0/op_3"] = np.float32(pair)
    assert run("read_minmax", tmp_path / "m.h5").out == "model_0/subg_0/op_3: -7.8 to 9.84\n"
    assert "absent.h5" in run("read_minmax", tmp_path / "absent.h5", status=1).err


def test_each_example_is_short():
    lengths = [len(path.read_text().splitlines()) for path in ROOT.glob("examples/cxx/*.cpp")]
    assert len(lengths) >= 3 and max(lengths) <= 25
