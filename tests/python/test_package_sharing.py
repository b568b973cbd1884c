"""Reads stay right beside other threads' edits, other processes' reads, and an interruption."""

import contextlib
import io
import itertools
import threading

import h5py

import numpy as np
import tenlode
from package_support import python


@contextlib.contextmanager
def repeating(edit):
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            edit()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_a_dataset_is_read_whole_while_a_thread_appends(file):
    x = file.create_dataset("x", (1,), "i1", maxshape=(None,), fillvalue=7)
    with repeating(lambda: x.resize((len(x) + 1,))):
        assert all((x[()] == 7).all() for _ in range(300))


def test_a_dataset_is_read_while_a_thread_moves_it(file):
    x = file.create_dataset("x", data=[7])
    with repeating(lambda: (file.move("x", "y"), file.move("y", "x"))):
        assert all(x[0] == 7 for _ in range(300))


def test_a_forked_child_does_not_move_the_position_of_a_file_object(path):
    code = """
        import os, sys, numpy as np, tenlode
        with tenlode.File(sys.argv[1], "w", sync=False) as f:
            f["x"] = np.arange(100_000)
        source = open(sys.argv[1], "rb")
        x = tenlode.File(source)["x"]
        before = source.raw.tell()
        if not os.fork():
            os._exit(int(x[77_777] != 77_777))
        assert os.wait()[1] == 0 and source.raw.tell() == before
    """
    python(code, path)


def test_a_process_forks_while_another_thread_reads_on_several(path):
    code = """
        import os, sys, threading, numpy as np, tenlode
        with tenlode.File(sys.argv[1], "w", sync=False) as f:
            f.create_dataset("x", data=np.arange(1 << 19), chunks=(1 << 14,), compression=1)
        x = tenlode.File(sys.argv[1], threads=3, cache_memory=1)["x"]
        has_read, stop = threading.Event(), threading.Event()

        def read():
            while not stop.is_set():
                x[...]
                has_read.set()

        threading.Thread(target=read).start()
        statuses = []
        for _ in range(5):
            has_read.clear()
            has_read.wait()
            if not os.fork():
                os._exit(int(x[...][-1] != len(x) - 1))
            statuses.append(os.wait()[1])
        stop.set()
        assert not any(statuses)
    """
    python(code, path)


class Interrupted(io.BytesIO):
    left = 0

    def write(self, data):
        self.left -= 1
        if self.left == 0:
            raise KeyboardInterrupt
        return super().write(data)


def test_an_interrupted_commit_to_a_file_object_is_undone(path):
    with tenlode.File(path, "w", sync=False) as f:
        f["a"] = np.zeros(5000)
    states = []
    for left in itertools.count(1):
        source = Interrupted(path.read_bytes())
        f = tenlode.File(source, "a")
        source.left = left
        with contextlib.suppress(KeyboardInterrupt), f, f.transaction():
            f["a"][:] = f["b"] = 1
        with tenlode.File(io.BytesIO(source.getvalue())) as ours:
            states.append(("b" in ours, ours["a"][-1]))
        if not states[-1][0]:
            with h5py.File(io.BytesIO(source.getvalue())) as theirs:
                assert list(theirs) == ["a"] and not theirs["a"][()].any()
        if source.left > 0:
            break
    assert set(states) == {(False, 0), (True, 1)} and left > 3
