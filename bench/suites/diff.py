"""diff beside h5diff, and dump beside h5dump."""

import dataclasses
import shutil
from pathlib import Path

import h5py
import numpy as np

from measure import Bench, Command
from suites.minmax import write_hdf5


def write_noise(path: Path, count: int) -> None:
    with h5py.File(path, "w") as file:
        file["x"] = np.random.default_rng(1).standard_normal(count, np.float32)


def with_copy(bench: Bench, file: Path) -> list[Path]:
    """Two files, since h5diff does not read an object to compare it with itself."""

    def copy(path: Path) -> None:
        shutil.copyfile(file, path)

    return [file, bench.input(f"copy-of-{file.name}", copy)]


def run(bench: Bench) -> None:
    tenlode = bench.program("tenlode")
    many = with_copy(bench, bench.input("minmax-100k.h5", write_hdf5))
    contestants: dict[str, Command] = {
        "tenlode": [tenlode, "diff", *many],
        "h5diff": ["h5diff", *many],
    }
    # h5diff needs tens of seconds.
    dataclasses.replace(bench, rounds=1).compare("diff, 100,000 tensors", contestants, target=50)

    large = with_copy(bench, bench.input("noise-128m.h5", lambda path: write_noise(path, 1 << 25)))
    contestants = {
        "tenlode": [tenlode, "diff", *large],
        "h5diff": ["h5diff", *large],
        "tenlode --metrics": [tenlode, "diff", "--metrics", *large],
    }
    job = "diff, 128 MiB of float32"
    bench.compare(job, contestants)
    bench.limit(f"{job}, memory", bench.peak_mib(contestants["tenlode"]), 32, "MiB")

    small = bench.input("noise-4m.h5", lambda path: write_noise(path, 1 << 20))
    contestants = {"tenlode": [tenlode, "dump", small], "h5dump": ["h5dump", "-y", small]}
    bench.compare("dump, a million float32", contestants)
