"""The Python package against h5py, by the same source. h5py writes every input."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py

import numpy as np
from measure import Bench, Command

SCRIPT = Path(__file__).parents[1] / "peers" / "python_jobs.py"


def command(bench: Bench, module: str, job: str, file: Path) -> Command:
    return [sys.executable, SCRIPT, module, job, file, bench.build]


def tensor_file(rows: int, columns: int, **storage: Any) -> Callable[[Path], None]:
    """A smooth field of float32 with a little noise."""

    def make(path: Path) -> None:
        field = np.outer(np.sin(np.arange(rows) / 300), np.cos(np.arange(columns) / 200))
        noise = np.random.default_rng(1).standard_normal(field.shape, np.float32)
        with h5py.File(path, "w") as file:
            file.create_dataset("x", data=(field + noise / 100).astype("f4"), **storage)

    return make


def compare(bench: Bench, title: str, contestants: dict[str, Command], target: float) -> None:
    if len({bench.sample(each).output.split()[0] for each in contestants.values()}) != 1:
        raise ValueError(f"{title}: the contestants read different values")
    bench.compare(f"Python: {title}", contestants, target, "reported")


def against_h5py(bench: Bench, title: str, job: str, file: Path, target: float) -> None:
    both = {module: command(bench, module, job, file) for module in ("tenlode", "h5py")}
    compare(bench, title, both, target)


def measure_writing(bench: Bench, expected: Path) -> None:
    written = bench.data / "python-written.h5"
    both = {
        module: command(bench, module, "write-small", written) for module in ("tenlode", "h5py")
    }
    title = "Python: f[name] = x, 20,000 tensors of 64 bytes, CPU"
    bench.compare(title, both, 30, "reported", lambda: written.unlink(missing_ok=True))
    bench.sample(both["tenlode"])
    with h5py.File(written) as ours, h5py.File(expected) as theirs:
        if list(ours) != list(theirs) or any((ours[n][()] != theirs[n][()]).any() for n in ours):
            raise ValueError("tenlode wrote other values")
    written.unlink()


def run(bench: Bench) -> None:
    # Idle threads of NumPy's BLAS spin for a while, which would count as CPU time.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

    def make_small(path: Path) -> None:
        bench.sample(command(bench, "h5py", "write-small", path))

    small = bench.input("python-small.h5", make_small)
    rows = bench.input("python-rows.h5", tensor_file(100_000, 64))
    large = bench.input("python-large.h5", tensor_file(8192, 4096))
    storage = {"chunks": (64, 4096), "compression": "gzip", "shuffle": True}
    deflated = bench.input("python-deflated.h5", tensor_file(8192, 4096, **storage))

    measure_writing(bench, small)
    against_h5py(bench, "f[name][()], the same in random order, CPU", "read-small", small, 30)
    against_h5py(bench, "x[i], 100,000 random rows of 256 bytes, CPU", "rows", rows, 8)
    against_h5py(bench, "x[indices], the same in batches of 250, CPU", "lists", rows, 5)
    against_h5py(bench, "128 MiB, contiguous, by the clock", "whole", large, 1)
    against_h5py(bench, "128 MiB, deflated, by the clock", "whole", deflated, 4)
    threads = {
        "two threads": command(bench, "tenlode", "two-threads", small),
        "one thread": command(bench, "tenlode", "one-thread", small),
    }
    compare(bench, "400,000 small tensors in batches of 250, by the clock", threads, 1.6)
