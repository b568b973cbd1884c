"""Min-max runs and calibration records in BP files, where an update is a step of its own."""

import pytest

import numpy as np
from flat_models import build, chain
from harness import tenlode


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_runs_are_not_left_in_another_step_in_silence(tmp_path):
    model = build(tmp_path / "m.tflite", chain(["x", "y"], (1,)))
    np.savez("a.npz", x=[1.0], y=[0.0])
    arguments = ("minmax", "record", model, "a.npz", "--append", "-o")
    tenlode(*arguments, "out.bp")
    assert "cannot be added to an ADIOS2 file" in tenlode(*arguments, "out.bp", status=2).err
    assert tenlode("minmax", "ranges", "out.bp").err == ""

    tenlode(*arguments, "more.h5")
    tenlode("cp", "more.h5", "/value/run_0", "out.bp", "/value/run_1")
    assert "only the first of its 2 steps" in tenlode("minmax", "ranges", "out.bp").err


def test_records_that_are_added_get_a_warning():
    np.save("x.npy", np.ones((3, 2), "f4"))
    arguments = ("calib", "create", "x.npy", "--append", "-o", "set.bp")
    assert tenlode(*arguments).err == ""
    assert "a step, and so a set, of their own" in tenlode(*arguments).err
