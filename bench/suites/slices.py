"""Parts of tensors, in orders that do not suit their storage, and past the cache's budget."""

import tempfile
from pathlib import Path

from measure import Bench, Command

ROWS = 20_000
FEW_ROWS = 10_000  # where libhdf5 takes long; its cache still holds less than that
BUDGET_MIB = 128

# What a process takes beside its caches: its code, the job's own buffers and malloc's waste.
OTHER_MIB = 24

ORDERS = {
    "rows": "row by row",
    "random": "rows at random",
    "columns": "column by column",
    "tiles": "tiles of 50 x 16",
    "points": "random points in one call",
    "listed": "lists of 256 rows",
}

# The arguments of updates/slices.c, and the least ratio.
JOBS: list[tuple[str, str, str, int, int, float]] = [
    ("read", "chunked", "random", 1, FEW_ROWS, 2),
    ("read", "chunked", "columns", 1, ROWS, 1),
    ("read", "contiguous", "tiles", 1, ROWS, 1),
    ("read", "deflated", "tiles", 1, FEW_ROWS, 2),
    ("read", "contiguous", "points", 1, ROWS, 1),
    ("read", "deflated", "points", 1, ROWS, 1),
    ("read", "contiguous", "listed", 1, ROWS, 1),
    ("read", "deflated", "listed", 1, FEW_ROWS, 2),
    ("write", "contiguous", "columns", 1, FEW_ROWS, 2),
    ("write", "contiguous", "tiles", 1, ROWS, 1),
    ("update", "bands", "columns", 1, FEW_ROWS, 2),
    ("write", "deflated", "rows", 40, 512, 1),
    ("read", "deflated", "rows", 40, 512, 2),
]

# Ten times as large, which is 200 MB. The read takes what the write before it left.
LARGE: list[tuple[str, str, str, int, int]] = [
    ("write", "deflated", "rows", 400, 512),
    ("read", "deflated", "rows", 400, 512),
    ("write", "bands", "columns", 1, 10 * ROWS),
    ("read", "bands", "columns", 1, 10 * ROWS),
]


def title_of(verb: str, layout: str, order: str, tensors: int, rows: int) -> str:
    turns = f"{tensors} in turn, " if tensors > 1 else ""
    return f"{verb} {rows:,} x 256, {layout}: {turns}{ORDERS[order]}"


def compare(bench: Bench, folder: Path, job: tuple[str, str, str, int, int], target: float) -> None:
    verb, layout, _, tensors, rows = job
    ours, peer = bench.program("ours_slices"), bench.program("libhdf5_slices")
    files = folder / "ours.h5", folder / "peer.h5"
    for file in files if verb != "write" else ():
        bench.sample([peer, "write", layout, "rows", tensors, rows, file])
    commands: dict[str, Command] = {
        "tenlode": [ours, *job, files[0]],
        "libhdf5": [peer, *job, files[1]],
    }
    bench.compare(title_of(*job), commands, target, "cpu")
    if verb != "read":
        bench.sample([bench.program("tenlode"), "diff", "--reader", "libhdf5", *files])


def measure_large(bench: Bench, folder: Path, job: tuple[str, str, str, int, int]) -> None:
    verb, layout, order, tensors, rows = job
    ours, title = bench.program("ours_slices"), title_of(*job)
    tenth = (tensors // 10, rows) if tensors > 1 else (1, rows // 10)
    small: Command = [ours, verb, layout, order, *tenth, folder / "small.h5"]
    large: Command = [ours, *job, folder / "large.h5"]
    least = [min(bench.sample(command).cpu for _ in range(2)) for command in (small, large)]
    # The small one fits the budget, and the large one does not.
    bench.limit(f"{title}: CPU time", least[1] / least[0], 20, "times that of a tenth")
    bench.limit(f"{title}: peak memory", bench.peak_mib(large), BUDGET_MIB + OTHER_MIB, "MiB")


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory(dir=bench.data) as folder:
        for job in JOBS:
            compare(bench, Path(folder), job[:5], job[5])
        for large in LARGE:
            measure_large(bench, Path(folder), large)
