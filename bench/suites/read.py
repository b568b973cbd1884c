"""Reading HDF5 files that h5py wrote: many small tensors, large ones, and start-up."""

import json
import sys
from functools import partial
from pathlib import Path

import h5py

import numpy as np
from measure import Bench, Command
from suites.minmax import OPS, RUNS, evict, write_hdf5

H5PY = Path(__file__).parents[1] / "peers" / "h5py_read.py"
LARGE_SHAPE = (8192, 4096)
LARGE_BYTES = 128 << 20


def write_records(path: Path) -> None:
    """A calibration set: one group for each record, with one input of 3 KB."""
    records = np.random.default_rng(1).random((20_000, 1, 16, 16, 3), "f4")
    with h5py.File(path, "w") as file:
        file.attrs["description"] = "20,000 records"
        for number, record in enumerate(records):
            file[f"value/{number}/0"] = record


def large_values() -> np.ndarray:
    """A smooth field with noise in its low bits, as a simulation or a sensor gives."""
    rows, columns = (np.linspace(0, 20, size, dtype="f4") for size in LARGE_SHAPE)
    noise = np.random.default_rng(1).standard_normal(LARGE_SHAPE, "f4")
    return np.outer(np.sin(rows), np.cos(columns)) + noise / 1000


def write_deflated(path: Path) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset(
            "x", data=large_values(), chunks=(64, 4096), compression=4, shuffle=True
        )


def write_contiguous(dtype: str, path: Path) -> None:
    with h5py.File(path, "w") as file:
        file["x"] = large_values().astype(dtype)


def write_paths(path: Path) -> None:
    order = np.random.default_rng(1).permutation(RUNS * OPS)
    path.write_text("".join(f"/value/run_{i // OPS}/model_0/subg_0/op_{i % OPS}\n" for i in order))


def peers(bench: Bench, *arguments: str | Path) -> dict[str, Command]:
    return {
        "libhdf5": [bench.program("libhdf5_read"), *arguments],
        "h5py": [sys.executable, H5PY, *arguments],
    }


def check_command(bench: Bench, file: Path) -> Command:
    return [bench.program("tenlode"), "check", file]


def check_contestants(bench: Bench, file: Path) -> dict[str, Command]:
    ours = check_command(bench, file)
    contestants = {"tenlode": ours, **peers(bench, file, "check")}
    counted = json.loads(bench.sample([*ours, "--json"]).output)["tensors"]
    if counted != int(bench.sample(contestants["libhdf5"]).output):
        raise ValueError(f"{file}: tenlode and libhdf5 count different tensors")
    return {**contestants, "plain read": [bench.program("plain_read"), file]}


def library_contestants(bench: Bench, *arguments: str | Path) -> dict[str, Command]:
    contestants = {"tenlode": [bench.program("ours_read"), *arguments], **peers(bench, *arguments)}
    if len({bench.sample(contestants[n]).output.split()[0] for n in ("tenlode", "libhdf5")}) > 1:
        raise ValueError(f"{arguments}: tenlode and libhdf5 read different values")
    return contestants


def measure_check(bench: Bench, records: Path) -> None:
    job = "check, 20,000 records of 3 KB"
    contestants = check_contestants(bench, records)
    bench.compare(job, contestants, target=25)
    del contestants["h5py"]
    bench.compare(f"{job}, cold cache", contestants, before=lambda: evict(records))

    deflated = bench.input("read-deflated.h5", write_deflated)
    contestants = check_contestants(bench, deflated)
    contestants["tenlode, 1 thread"] = [*contestants["tenlode"], "--threads", 1]
    bench.compare("check, 128 MiB with shuffle and deflate", contestants, target=3.5)


def measure_contiguous(bench: Bench) -> None:
    for order, dtype, target in [("little", "<f4", 1), ("big", ">f4", 1.5)]:
        file = bench.input(f"read-{order}.h5", partial(write_contiguous, dtype))
        contestants = library_contestants(bench, file, "tensor", "x")
        contestants["tenlode, 1 thread"] = [*contestants["tenlode"], 1]
        contestants["plain read"] = [bench.program("plain_load"), file, LARGE_BYTES]
        job = f"read 128 MiB, contiguous, {order}-endian"
        bench.compare(job, contestants, target=target, clock="reported")


def measure_small_tensors(bench: Bench) -> None:
    file = bench.input("minmax-100k.h5", write_hdf5)
    contestants = library_contestants(bench, file, "paths", bench.input("paths.txt", write_paths))
    del contestants["h5py"]  # It would take longer than all the rest of this suite.
    bench.compare("read 100,000 tensors by path in random order", contestants, target=20)
    batch: Command = ["batch" if word == "paths" else word for word in contestants["tenlode"]]
    if bench.sample(batch).output != bench.sample(contestants["tenlode"]).output:
        raise ValueError(f"{file}: a batch gives other values than single reads")
    contestants["tenlode"] = batch
    bench.compare("read 100,000 tensors by path in one batch", contestants, target=50)

    large = check_command(bench, bench.input("minmax-1m.h5", partial(write_hdf5, runs=10 * RUNS)))
    job = "check, a million tensors"
    growth = bench.compare(job, {"100,000": check_command(bench, file), "1,000,000": large}).ratio
    bench.limit(f"{job}, time per tensor", growth / 10, 1.2, "times that at 100,000")
    bench.limit(f"{job}, memory", bench.peak_mib([*large, "--reader", "direct"]), 32, "MiB")


def run(bench: Bench) -> None:
    records = bench.input("read-records.h5", write_records)
    measure_check(bench, records)
    measure_contiguous(bench)
    measure_small_tensors(bench)
    contestants = library_contestants(bench, records, "attribute", "description")
    contestants["empty program"] = [bench.program("plain_read")]
    bench.compare("open, read one attribute, exit", contestants, target=5)
