"""A signal at any write or sync leaves the old state or the new one, and no temporary file."""

import itertools
import os
import signal
import subprocess

import h5py
import pytest

import flat_models
import minmax_files
import numpy as np
from cli_support import make
from harness import program, tenlode

NUMBERS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("signals")
    make(folder / "in.h5", {"x": np.arange(30), "y": [1.5]})
    np.save(folder / "x.npy", np.ones((1, 4), "f4"))
    (folder / "list.txt").write_text("x.npy\n")
    keys = [minmax_files.input_(0), minmax_files.op(0)]
    minmax_files.write_raw(folder / "runs.bin", minmax_files.random_runs(1, 2, keys))
    flat_models.build(folder / "net.tflite", flat_models.chain(["x", "y"]))
    return folder


def interrupted(words, folder, number, moment, disposition=signal.SIG_DFL):
    """The exit status, or None if the command ended before that moment."""
    mount = f"no-nameless-files signal={int(number)} moment={moment}"
    done = subprocess.run(
        [program("tenlode_mounted"), *map(str, words)],
        cwd=folder,
        env=os.environ | {"MOUNT": mount, "TENLODE_NO_SYNC": "0"},
        preexec_fn=lambda: signal.signal(number, disposition),
        capture_output=True,
        timeout=60,
    )
    assert b"[moment]" in done.stderr or done.returncode == 0, done.stderr
    return done.returncode if b"[moment]" in done.stderr else None


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("convert in.h5", "old.h5"),
        ("convert --writer libhdf5 x.npy", "old.h5"),
        ("convert --deflate 9 x.npy", "old.npz"),
        ("get in.h5 x -o", "old.npy"),
        ("dumps create x=x.npy -o", "old.h5"),
        ("calib create -l list.txt -o", "old.h5"),
        ("minmax merge runs.bin -o", "old.h5"),
        ("minmax merge runs.bin -o", "old.bin"),
        ("minmax plot runs.bin -o", "old.svg"),
        ("minmax embed net.tflite runs.bin -o", "old.tflite"),
    ],
)
def test_the_file_that_would_be_replaced_stays(tmp_path, inputs, command, name):
    old = tmp_path / name
    for moment, number in zip(itertools.count(1), itertools.cycle(NUMBERS)):
        old.write_bytes(b"precious")
        status = interrupted([*command.split(), old, "--force"], inputs, number, moment)
        assert list(tmp_path.iterdir()) == [old]
        if status is None:
            break
        assert status == -number and old.read_bytes() == b"precious", moment
    assert moment > 2 and old.read_bytes() != b"precious"


def test_a_record_is_extracted_whole_or_not_at_all(tmp_path, inputs):
    (tmp_path / "pairs.txt").write_text(f"{inputs}/x.npy {inputs}/x.npy\n")
    tenlode("calib", "create", "-l", "pairs.txt", "-o", "set.h5", cwd=tmp_path)
    counts = []
    for moment in itertools.count(1):
        words = ["calib", "extract", "set.h5", 0, "-o", f"out{moment}"]
        if interrupted(words, tmp_path, signal.SIGTERM, moment) is None:
            break
        counts.append(len(list(tmp_path.glob(f"out{moment}/*"))))
    assert set(counts) == {0, 2}


def test_an_update_is_never_left_fenced(tmp_path):
    for moment, number in zip(itertools.count(1), itertools.cycle(NUMBERS)):
        name = make(tmp_path / "a.h5", {"x": [1]})
        status = interrupted(["put", name, "x", "--value", "[2]"], tmp_path, number, moment)
        with h5py.File(name) as file:
            assert file["x"][0] == 2 or (file["x"][0] == 1 and status == -number)
        if status is None:
            break
    assert moment > 4


def test_compression_stops_soon(tmp_path):
    """With a signal early in the archive, little more of it is written."""
    np.save(tmp_path / "in.npy", np.random.default_rng(0).integers(0, 256, 8 << 20, "u1"))
    command = program("tenlode_mounted"), "convert", "in.npy", "out.npz", "--deflate", "1"
    env = os.environ | {"MOUNT": f"watch signal={int(signal.SIGTERM)} moment=30"}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True)
    assert done.returncode == -signal.SIGTERM and done.stderr.count(b"[write") < 400


def test_a_signal_that_nohup_ignores_changes_nothing(tmp_path, inputs):
    words = ["convert", "in.h5", tmp_path / "out.h5"]
    assert interrupted(words, inputs, signal.SIGHUP, 1, signal.SIG_IGN) == 0
    tenlode("diff", inputs / "in.h5", tmp_path / "out.h5")
