"""Calibration sets of 20,000 records of 3 KB, read and written through the API."""

import sys
from pathlib import Path

from measure import Bench, Command

RECORDS = 20_000
H5PY: Command = [sys.executable, Path(__file__).parents[1] / "peers" / "h5py_calib.py"]


def programs(bench: Bench, *order: str) -> dict[str, Command]:
    """The contestants that are built, in this order."""
    known: dict[str, Command] = {
        "tenlode": [bench.program("ours_calib")],
        "libhdf5": [bench.program("libhdf5_calib")],
        "HighFive": [bench.program("highfive_calib")],
        "h5py": H5PY,
    }
    return {name: known[name] for name in order if Path(str(known[name][0])).exists()}


def check_sum(bench: Bench, reader: Command, file: Path) -> None:
    """Record r holds r, r + 1, ..., and a reader adds up its first, middle and last value."""
    got = int(bench.sample([*reader, "read", file]).output)
    if got != sum(3 * r + 384 + 767 for r in range(RECORDS)):
        raise ValueError(f"{reader[0]} finds other values in {file}")


def measure_reading(bench: Bench) -> None:
    def make(path: Path) -> None:
        bench.sample([*H5PY, "write", path, RECORDS])

    file = bench.input("calib-20k.h5", make)
    readers = programs(bench, "tenlode", "HighFive", "libhdf5", "h5py")
    for reader in readers.values():
        check_sum(bench, reader, file)
    contestants: dict[str, Command] = {name: [*it, "read", file] for name, it in readers.items()}
    contestants["plain read"] = [bench.program("plain_read"), file]
    target = 12 if "HighFive" in readers else None
    bench.compare("calibration set, reading 20,000 records", contestants, target)


def measure_writing(bench: Bench) -> None:
    out = bench.data / "calib-out.h5"
    writers = programs(bench, "tenlode", "libhdf5", "HighFive", "h5py")
    contestants: dict[str, Command] = {
        name: [*it, "write", out, RECORDS] for name, it in writers.items()
    }
    bench.sample(contestants["tenlode"])
    check_sum(bench, writers["libhdf5"], out)
    contestants["plain write"] = [bench.program("plain_write"), out, out.stat().st_size]
    job = "calibration set, writing 20,000 records"
    bench.compare(job, contestants, 8, "cpu", before=lambda: out.unlink(missing_ok=True))
    out.unlink()


def run(bench: Bench) -> None:
    measure_reading(bench)
    measure_writing(bench)
