"""BP5 through tenlode, beside ADIOS2's own C API: large tensors, and very many steps."""

import dataclasses
import shutil
import tempfile
from pathlib import Path

from measure import Bench, Command

PROGRAMS = {"tenlode": "ours_adios2", "bare ADIOS2": "bare_adios2"}
LARGE = (4, 1 << 24, 0)  # steps, doubles in each, attributes
WITHIN_5_PERCENT = 1 / 1.05


def commands(bench: Bench, job: str, folder: Path, sizes: tuple[int, ...]) -> dict[str, Command]:
    return {name: [bench.program(each), job, folder, *sizes] for name, each in PROGRAMS.items()}


def large_tensors(bench: Bench, folder: Path) -> None:
    def remove() -> None:
        shutil.rmtree(folder, ignore_errors=True)

    # Single runs differ by far more than the target allows.
    bench = dataclasses.replace(bench, rounds=4 * bench.rounds + 1)
    writers = commands(bench, "write", folder, LARGE)
    bench.compare(
        "ADIOS2: write 4 tensors of 128 MiB", writers, WITHIN_5_PERCENT, "reported", remove
    )
    readers = commands(bench, "read", folder, LARGE)
    bench.compare("ADIOS2: read 4 tensors of 128 MiB", readers, WITHIN_5_PERCENT, "reported")
    remove()


def many_steps(bench: Bench, folder: Path) -> None:
    print("steps of 100 attributes; microseconds a step in the first and last tenth, and peak MiB")
    for steps in 1000, 10000:
        for name in PROGRAMS:
            for job in "write", "read":
                command = commands(bench, job, folder, (steps, 64, 100))[name]
                output = bench.sample([bench.program("plain_peak"), *command]).output
                early, late, _, peak_kib = map(float, output.split())
                times = f"{early * 1e7 / steps:>8.0f}{late * 1e7 / steps:>8.0f}"
                print(f"  {job:<6}{steps:>6} {name:<12}{times}{peak_kib / 1024:>8.1f}", flush=True)
            shutil.rmtree(folder)


def run(bench: Bench) -> None:
    if not bench.program("bare_adios2").exists():
        print("left out: this build has no ADIOS2")
        return
    with tempfile.TemporaryDirectory(dir=bench.data) as scratch:
        large_tensors(bench, Path(scratch) / "large.bp5")
        many_steps(bench, Path(scratch) / "steps.bp5")
