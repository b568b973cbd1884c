"""Files whose whole content follows from one number, the step: see driver_live.c."""

import contextlib
import subprocess

import h5py

import editor as api
import numpy as np
from harness import program


def tensors_at(step):
    found = {"same": np.full(6000, step, "i4"), "log": np.arange(step + 1, dtype="i4")}
    return found | ({"odd": np.full(3000, step, "i4")} if step % 2 else {})


def make_first_step(path, **options):
    with h5py.File(path, "w", **options) as f:
        f["same"] = tensors_at(0)["same"]
        f.create_dataset("log", data=tensors_at(0)["log"], chunks=(2,), maxshape=(None,))
        f.attrs["step"] = np.int32(0)
    return path.read_bytes()


def write_step(editor, step):
    tensors = tensors_at(step)
    editor.write("same", tensors["same"], flags=api.IN_PLACE)
    editor.write("log", tensors["log"][-1:], flags=api.APPEND)
    if step % 2:
        editor.write("odd", tensors["odd"])
    else:
        editor.remove("odd")
    editor.write("/", np.int32(step), attr="step")


def step_by_h5py(path):
    """Fails unless the file holds exactly one step."""
    with h5py.File(path, "r") as f:
        step = int(f.attrs["step"])
        assert {name: f[name][...].tobytes() for name in f} == {
            name: values.tobytes() for name, values in tensors_at(step).items()
        }
    return step


def step_by_editor(editor):
    step = int(editor.read("/", attr="step"))
    for name, values in tensors_at(step).items():
        assert np.array_equal(editor.read(name), values)
    return step


@contextlib.contextmanager
def running(*arguments):
    """driver_live, until the block ends. Its `numbers` are then those that it printed last."""
    pipe = subprocess.PIPE
    command = [program("driver_live"), *map(str, arguments)]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        if arguments[0] == "write":
            assert process.stdout.readline() == b"ready\n"
        yield process
        out, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (0, b"")
    process.numbers = [int(word) for word in out.split()]
