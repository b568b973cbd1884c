"""The same File on ADIOS2's files and streams, judged by ADIOS2's own Python package."""

import pickle

import pytest

import adios2
import numpy as np
import tenlode
from harness import loopback
from package_support import python

FIELD = np.arange(12.0).reshape(3, 4)


@pytest.fixture
def folder(tmp_path):
    with tenlode.File(tmp_path / "a.bp", "w") as f:
        for step in range(3):
            f["g/x"] = FIELD[: step + 1] + step
            f["g"].attrs["unit"] = "m"
            f.end_step()
    return tmp_path / "a.bp"


def test_steps_are_written_and_read(folder):
    with adios2.Stream(str(folder), "r") as stream:
        (name,) = [name for _ in stream.steps(1) for name in stream.available_variables()]
    with adios2.Stream(str(folder), "r") as stream:
        theirs = [stream.read(name) for _ in stream.steps()]
    with tenlode.File(folder) as f:
        x = f["g/x"]
        ours = {step: x[()] for step in f.steps()}
        assert (f.format, f.step_count, list(ours)) == ("bp5", 3, [0, 1, 2])
        for step in range(3):
            assert np.array_equal(ours[step], FIELD[: step + 1] + step)
            assert np.array_equal(theirs[step], ours[step])
        assert [len(x) for _ in f.steps()] == [1, 2, 3]
        f.seek_step(-2)
        assert x[[1, 0], 1].tolist() == [6, 2] and f["g"].attrs["unit"] == "m"
        assert np.array_equal(pickle.loads(pickle.dumps(x)), ours[1])


def test_a_forked_child_reads_the_same_step(folder):
    code = """
        import os, sys, tenlode
        f = tenlode.File(sys.argv[1])
        f.seek_step(2)
        x = f["g/x"]
        if not os.fork():
            os._exit(int(x[2, 3]))
        print(os.waitstatus_to_exitcode(os.wait()[1]), x[2, 3])
        """
    assert python(code, folder).stdout == "13 13.0\n"


def test_a_stream_passes_its_steps_on(tmp_path):
    code = """
        import os, sys, tenlode
        if not os.fork():
            with tenlode.File(sys.argv[1], "w") as f:
                for step in range(3):
                    f["x"] = [step]
                    f.end_step()
            os._exit(0)
        with tenlode.File(sys.argv[1]) as f:
            print([int(f["x"][0]) for _ in f.steps(timeout=60)])
        assert os.wait()[1] == 0
        """
    assert python(code, tmp_path / "a.sst", within=[loopback()]).stdout == "[0, 1, 2]\n"


def test_points_and_masks_are_read(tmp_path):
    values, rng = np.arange(300 * 400.0).reshape(300, 400), np.random.default_rng(0)
    with tenlode.File(tmp_path / "a.bp", "w") as f:
        f["x"] = values
    with tenlode.File(tmp_path / "a.bp") as f:
        for key in (rng.integers(0, 300, 40), rng.integers(0, 400, 40)), values % 7 == 0:
            assert np.array_equal(f["x"][key], values[key])


@pytest.mark.parametrize("name", ["a.h5", "a.bp"])
def test_stored_boxes_are_the_parts_that_were_written(tmp_path, name):
    patch = (slice(100, 200), slice(0, 100))
    with tenlode.File(tmp_path / name, "w") as f:
        f.create_dataset("sparse", (300, 300), "f8", chunks=(100, 100))[patch] = 1
        f["scalar"] = 2
    with tenlode.File(tmp_path / name) as f:
        assert f["sparse"].stored_boxes() == [patch]
        assert f["scalar"].stored_boxes() == [()]
