"""What a durable commit costs, against the least that anything durable can."""

import tempfile
from pathlib import Path

from measure import Bench, Command

ROWS = 2000
MOST_TIMES_A_SYNC = 2.5
UNSYNCED_ROWS = 100_000


def run(bench: Bench) -> None:
    ours, plain = bench.program("ours_commit_rows"), bench.program("plain_sync_rows")
    with tempfile.TemporaryDirectory(dir=bench.data) as folder:
        file, other = Path(folder) / "rows.h5", Path(folder) / "rows.bin"
        commands: dict[str, Command] = {
            "tenlode": [ours, file, ROWS],
            "append and sync": [plain, other, ROWS],
            "overwrite and sync": [plain, other, ROWS, "in-place"],
        }
        times = bench.compare(f"append {ROWS:,} rows, a synced commit after each", commands).seconds
        bench.limit(
            "synced commit of one appended row against one write and sync",
            times["tenlode"] / times["append and sync"],
            MOST_TIMES_A_SYNC,
            "times",
        )
        seconds = min(
            bench.sample([ours, file, UNSYNCED_ROWS, "no-sync"]).seconds("cpu") for _ in range(3)
        )
        print(f"append one row and commit, unsynced: {seconds / UNSYNCED_ROWS * 1e6:.1f} µs of CPU")
