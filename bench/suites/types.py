"""Reading records whole, and sequences."""

from functools import partial
from pathlib import Path

import h5py

import numpy as np
from measure import Bench, Command


def make_records(path: Path, is_aligned: bool) -> None:
    """Aligned records need no conversion, libhdf5's best case. NumPy packs them by default."""
    kinds = ["f4", "i2", "f8", "i4", "u1"]
    dtype = np.dtype([(f"field{i}", kinds[i % 5]) for i in range(200)], align=is_aligned)
    records, rng = np.zeros(20_000, dtype), np.random.default_rng(1)
    for name in dtype.names or ():
        records[name] = rng.integers(0, 400, len(records)) / 4
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=records, chunks=(500,), compression=4)


def make_sequences(path: Path) -> None:
    """A million, of 0 to 7 items."""
    rng = np.random.default_rng(1)
    ends = np.cumsum(rng.integers(8, size=1_000_000))
    rows = np.empty(len(ends), h5py.vlen_dtype("i4"))
    rows[:] = np.split(rng.integers(1000, size=ends[-1], dtype="i4"), ends[:-1])
    with h5py.File(path, "w") as file:
        file["x"] = rows


def compare(bench: Bench, title: str, job: str, path: Path, target: float) -> None:
    commands: dict[str, Command] = {
        "tenlode": [bench.program("ours_types"), job, path],
        "libhdf5": [bench.program("libhdf5_types"), job, path],
    }
    if len({bench.sample(command).output.split()[0] for command in commands.values()}) != 1:
        raise ValueError(f"{title}: the two read other values")
    bench.compare(title, commands, target, "reported")


def run(bench: Bench) -> None:
    for layout in ("aligned", "packed"):
        make = partial(make_records, is_aligned=layout == "aligned")
        path = bench.input(f"records-{layout}.h5", make)
        title = f"20,000 deflated records of 200 fields, stored {layout}, into structs"
        compare(bench, title, "records", path, 2)
    path = bench.input("sequences.h5", make_sequences)
    compare(bench, "a million short sequences", "sequences", path, 5)
