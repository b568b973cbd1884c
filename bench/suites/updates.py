"""Everyday changes to open and existing files, and reads by row. Neither side syncs."""

import shutil
import tempfile
from pathlib import Path

from measure import Bench, Command

# The job in updates/jobs.c, its N, the least ratio, and what it does.
JOBS: list[tuple[str, int, float | None, str]] = [
    ("recorder", 1000, 15, "record {n} runs of 20 operators, a commit after each"),
    ("many_update", 50_000, 20, "add {n} scalars to a committed file"),
    ("many_after_slice", 20_000, 20, "write two rows out of order, then {n} scalars"),
    ("many_commit", 5000, 8, "add {n} scalars, a commit after each"),
    ("replace", 20_000, 10, "replace one scalar {n} times"),
    ("remove_all", 30_000, 10, "remove {n} scalars"),
    ("get_update", 50_000, 10, "read {n} scalars from a file that is open for update"),
    ("append_update", 200_000, 6, "append {n} rows to a committed tensor"),
    ("append_commit", 10_000, 1.5, "append {n} rows, a commit after each"),
    ("turns_update", 170, 5, "append 100 rows to {n} tensors in turn"),
    ("turns_deflated", 60, 2, "append 100 rows to {n} deflated tensors in turn"),
    ("turns_commit", 100, 3, "append 100 rows to {n} tensors in turn, a commit after each round"),
    ("attrs", 10_000, 2, "set {n} attributes on one object"),
    ("add_one", 50_000, 2, "open a file of {n} scalars, add one and close, 100 times"),
    ("files_update", 2000, 2, "open a small file, replace a scalar and close, {n} times"),
    ("random_rows", 5000, 1.2, "write {n} rows in random order into chunks of 512 KiB"),
    ("rewrite_rows", 50_000, 1.5, "write {n} rows of 1 KiB over the same values"),
    ("overwrite_rows", 50_000, None, "the same with new values, so that all the old are logged"),
    ("read_rows", 50_000, 3, "read {n} rows, one at a time, from 128 x 64 chunks"),
    ("read_turns", 40, 2, "read 200 rows from {n} deflated tensors in turn"),
    ("read_turns", 400, 2, "the same from {n}, whose chunks outgrow the default budget"),
]


def compare(bench: Bench, folder: Path, job: str, n: int, target: float | None, title: str) -> None:
    programs = {"tenlode": "ours_updates", "libhdf5": "libhdf5_updates"}
    bench.sample([bench.program("libhdf5_updates"), f"{job}:make", n, folder / "made.h5"])
    inputs = list(folder.iterdir())
    commands: dict[str, Command] = {
        side: [bench.program(program), job, n, folder / f"{side}.h5"]
        for side, program in programs.items()
    }

    def reset() -> None:
        for side in programs:
            for made in inputs:
                shutil.copy(made, folder / made.name.replace("made", side))

    bench.compare(title.format(n=f"{n:,}"), commands, target, "cpu", reset)
    reset()
    for command in commands.values():
        bench.sample(command)
    outputs = [folder / f"{side}.h5" for side in programs]
    bench.sample([bench.program("tenlode"), "diff", "--reader", "libhdf5", *outputs])


def run(bench: Bench) -> None:
    for job in JOBS:
        with tempfile.TemporaryDirectory(dir=bench.data) as folder:
            compare(bench, Path(folder), *job)
