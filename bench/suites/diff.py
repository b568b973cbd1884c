"""diff beside h5diff, dump beside h5dump, and stats beside NumPy."""

import dataclasses
import shutil
import sys
from pathlib import Path

import h5py

import numpy as np
from measure import Bench, Command
from suites.minmax import write_hdf5

H5PY_STATS = Path(__file__).parents[1] / "peers" / "h5py_stats.py"
NUMPY_METRICS = H5PY_STATS.with_name("numpy_metrics.py")


def write_noise(path: Path, count: int) -> None:
    with h5py.File(path, "w") as file:
        file["x"] = np.random.default_rng(1).standard_normal(count, np.float32)


def write_wide_records(path: Path) -> None:
    numbers = np.random.default_rng(1).integers(0, 1000, (5000, 200), np.int32)
    records = numbers.view([(f"field{index}", np.int32) for index in range(200)])[:, 0]
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=records, chunks=(500,), compression="gzip")


def with_copy(bench: Bench, file: Path) -> list[Path]:
    """Two files, since h5diff does not read an object to compare it with itself."""

    def copy(path: Path) -> None:
        shutil.copyfile(file, path)

    return [file, bench.input(f"copy-of-{file.name}", copy)]


def compare_quantized(bench: Bench, classes: int) -> None:
    def scores() -> np.ndarray:
        return np.random.default_rng(1).standard_normal(((1 << 24) // classes, classes), np.float32)

    def write_int8(path: Path) -> None:
        np.save(path, np.round(scores() / 0.04).clip(-128, 127).astype(np.int8))

    files = [
        bench.input(f"scores-{classes}.npy", lambda path: np.save(path, scores())),
        bench.input(f"scores-{classes}-int8.npy", write_int8),
    ]
    contestants: dict[str, Command] = {
        "tenlode": [bench.program("tenlode"), "diff", *files, "--scale", "0.04", "--min-sqnr", "0"],
        "NumPy": [sys.executable, NUMPY_METRICS, *files],
    }
    job = f"diff, 64 MiB of scores against int8, {classes} classes"
    bench.compare(job, contestants)
    bench.limit(f"{job}, memory", bench.peak_mib(contestants["tenlode"]), 32, "MiB")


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

    compare_quantized(bench, 10)
    compare_quantized(bench, 1000)

    contestants = {
        "tenlode": [tenlode, "stats", large[0]],
        "h5py and NumPy": [sys.executable, H5PY_STATS, large[0]],
    }
    job = "stats, 128 MiB of float32"
    bench.compare(job, contestants)
    bench.limit(f"{job}, memory", bench.peak_mib(contestants["tenlode"]), 32, "MiB")

    wide = with_copy(bench, bench.input("wide-records.h5", write_wide_records))
    job = "5,000 deflated records of 200 fields"
    bench.compare(
        f"diff, {job}", {"tenlode": [tenlode, "diff", *wide], "h5diff": ["h5diff", *wide]}
    )
    contestants = {"tenlode": [tenlode, "dump", wide[0]], "h5dump": ["h5dump", "-y", wide[0]]}
    bench.compare(f"dump, {job}", contestants)

    small = bench.input("noise-4m.h5", lambda path: write_noise(path, 1 << 20))
    contestants = {"tenlode": [tenlode, "dump", small], "h5dump": ["h5dump", "-y", small]}
    bench.compare("dump, a million float32", contestants)
