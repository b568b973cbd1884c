"""check outlives the child process that does its reading."""

import os
import signal
import subprocess
import time
from pathlib import Path

import h5py
import pytest

import numpy as np
from cli_support import damage_chunk
from harness import program


@pytest.mark.parametrize(
    ("number", "message"),
    [
        (signal.SIGUSR1, "ended the process: User defined signal 1"),
        (signal.SIGSTOP, "no progress for 0.5 s"),
        (signal.SIGKILL, "killed, perhaps for lack of memory"),
    ],
)
def test_a_child_that_dies_or_stalls_is_damage_unless_it_was_killed(tmp_path, number, message):
    # Messages about these fill the pipe to stderr, which keeps the child from finishing.
    names = [f"{index}{'x' * 900}" for index in range(200)]
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name in names:
            file.create_dataset(name, data=np.ones(9), compression="gzip")
    for name in names:
        damage_chunk(tmp_path / "a.h5", name)
    timeout = "0.5" if number == signal.SIGSTOP else "60"
    command = [program("tenlode"), "check", tmp_path / "a.h5", "--timeout", timeout]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as parent:
        children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
        while not (child := children.read_text()):
            time.sleep(0.01)
        os.kill(int(child), number)
        out, err = parent.communicate(timeout=60)
    is_damage = number != signal.SIGKILL
    assert parent.returncode == (1 if is_damage else 2)
    assert message in err.decode().splitlines()[-1]
    assert (b": damaged" in out) == is_damage
