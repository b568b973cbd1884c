"""openPMD series of many small iterations, beside openPMD-api's C++ library."""

import shutil
from pathlib import Path

from measure import Bench, Command

ITERATIONS = 1000


def compare_reading(bench: Bench, extension: str, mode: str, store: str, target: float) -> None:
    """Both read the file that openPMD-api wrote. `mode` is the faster of its two for that file."""
    ours, peer = bench.program("ours_openpmd"), bench.program("openpmd_api")

    def write(path: Path) -> None:
        bench.sample([peer, "write", path, ITERATIONS])

    series = bench.input(f"openpmd-{ITERATIONS}.{extension}", write)
    contestants: dict[str, Command] = {
        "tenlode": [ours, "read", series, ITERATIONS],
        "openPMD-api C++": [peer, mode, series, ITERATIONS],
    }
    bench.compare(f"read {ITERATIONS} iterations of 100 attributes, {store}", contestants, target)


def compare_writing(bench: Bench, extension: str, store: str, target: float | None) -> None:
    folder = bench.data / "openpmd-written"
    job = ["write", folder / f"series.{extension}", ITERATIONS]
    contestants: dict[str, Command] = {
        "tenlode": [bench.program("ours_openpmd"), *map(str, job)],
        "openPMD-api C++": [bench.program("openpmd_api"), *map(str, job)],
    }

    def clear() -> None:
        shutil.rmtree(folder, ignore_errors=True)

    title = f"write {ITERATIONS} iterations of 100 attributes, {store}"
    bench.compare(title, contestants, target, before=clear)
    clear()


def run(bench: Bench) -> None:
    if not bench.program("openpmd_api").exists():
        print("not built: it needs openPMD-api's C++ package and a C++ compiler")
        return
    compare_reading(bench, "bp5", "read", "variable-based BP5", target=3)
    compare_reading(bench, "h5", "read-linear", "group-based HDF5", target=20)
    compare_writing(bench, "bp5", "variable-based BP5", target=1)
    compare_writing(bench, "h5", "group-based HDF5", target=15)
