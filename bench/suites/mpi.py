"""Writes on 2 ranks, beside ADIOS2's own C API and beside parallel libhdf5.

The programs come from a build with TENLODE_MPI: this one, or that in TENLODE_MPI_BUILD.
"""

import dataclasses
import os
import re
import shutil
import tempfile
from pathlib import Path

from measure import Bench, Command

LOOPBACK = Path(__file__).resolve().parents[2] / "tests" / "loopback.sh"
WITHIN_10_PERCENT = 1.1

# Steps, arrays in each, and the rows and columns of doubles that each rank has of an array.
JOBS = {
    "4 steps of 2 arrays of 32 MiB": (4, 2, 2048, 1024),
    "10 steps of 500 arrays of 16 KiB": (10, 500, 32, 32),
}
SIDE_BY_SIDE = {"2 steps of 2 arrays of 32 MiB, split by columns": (2, 2, 2048, 1024, "columns")}


def launcher(build: Path) -> Command:
    cache = (build / "CMakeCache.txt").read_text()
    (mpiexec,) = re.findall(r"^MPIEXEC_EXECUTABLE:\w+=(.+)$", cache, re.MULTILINE)
    return [LOOPBACK, mpiexec, "-launcher", "fork", "-iface", "lo", "-hosts", "127.0.0.1", "-n", 2]


def compare(bench: Bench, build: Path, job: str, output: Path, words: Command) -> None:
    def command(program: str, *more: str) -> Command:
        return [*launcher(build), build / "bin" / f"mpi_write_{program}", output, *words, *more]

    def clear() -> None:
        shutil.rmtree(output.parent)
        output.parent.mkdir()

    if output.suffix == ".h5":
        peers = {
            "libhdf5, independent": command("libhdf5"),
            "libhdf5, collective": command("libhdf5", "collective"),
        }
    else:
        peers = {"bare ADIOS2": command("adios2")}
    result = bench.compare(job, {"tenlode": command("ours"), **peers}, None, "reported", clear)
    best = min(peers, key=lambda name: result.seconds[name])
    times = result.seconds["tenlode"] / result.seconds[best]
    bench.limit(f"{job}, against the best peer", times, WITHIN_10_PERCENT, "times as long")


def run(bench: Bench) -> None:
    build = Path(os.environ.get("TENLODE_MPI_BUILD") or bench.build).resolve()
    if not (build / "bin" / "mpi_write_ours").exists():
        print("left out: there is no build with MPI")
        return
    bench = dataclasses.replace(bench, rounds=8 * bench.rounds + 1, rotates=True)
    with tempfile.TemporaryDirectory(dir=bench.data) as scratch:
        for label, name, jobs in ("BP5", "out.bp5", JOBS), ("HDF5", "out.h5", JOBS | SIDE_BY_SIDE):
            output = Path(scratch) / name
            for job, words in jobs.items():
                compare(bench, build, f"MPI, {label}: {job}", output, words)
            for job, words in JOBS.items():
                compare(bench, build, f"MPI, {label}: {job}, synced", output, [*words, "sync"])
