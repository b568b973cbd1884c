"""One job, by the same source on h5py and on tenlode. It prints a checksum and its seconds.

Usage: python_jobs.py MODULE JOB FILE [BUILD]
"""

import importlib
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

SMALL_TENSORS, ROWS = 20_000, 100_000
random = np.random.default_rng(1)

# A job prepares, and returns what is to be timed, which returns a checksum.
Timed = Callable[[], float]


def small_names() -> list[str]:
    return [f"t{i}" for i in range(SMALL_TENSORS)]


def write_small(h5: Any, name: str) -> Timed:
    pairs = list(zip(small_names(), random.random((SMALL_TENSORS, 16), np.float32), strict=True))

    def timed() -> float:
        with h5.File(name, "w") as f:
            for key, x in pairs:
                f[key] = x
        return len(pairs)

    return timed


def read_small(h5: Any, name: str) -> Timed:
    names = random.permutation(small_names()).tolist()

    def timed() -> float:
        with h5.File(name) as f:
            values = [f[key][()] for key in names]
        return float(values[0][0] + values[-1][-1])

    return timed


def read_parts(h5: Any, name: str, keys: list[Any]) -> Timed:
    def timed() -> float:
        with h5.File(name) as f:
            x = f["x"]
            for key in keys:
                part = x[key]
        return float(part.flat[-1])

    return timed


def read_rows(h5: Any, name: str) -> Timed:
    return read_parts(h5, name, random.permutation(ROWS).tolist())


def read_lists(h5: Any, name: str) -> Timed:
    """h5py needs each list to rise."""
    return read_parts(h5, name, list(np.sort(random.permutation(ROWS).reshape(-1, 250))))


def read_whole(h5: Any, name: str) -> Timed:
    return read_parts(h5, name, [()])


def read_batches(h5: Any, name: str, threads: int) -> Timed:
    """Only tenlode has this call. Each batch stays on the thread that asks for it."""
    batches = random.choice(small_names(), (1600, 250)).tolist()
    f = h5.File(name, threads=1)

    def read_share(start: int) -> float:
        return sum(float(f.read_stacked(names)[-1, -1]) for names in batches[start::threads])

    def timed() -> float:
        with ThreadPoolExecutor(threads) as pool:
            return sum(pool.map(read_share, range(threads)))

    return timed


JOBS: dict[str, tuple[Callable[[Any, str], Timed], Callable[[], float]]] = {
    "write-small": (write_small, time.process_time),
    "read-small": (read_small, time.process_time),
    "rows": (read_rows, time.process_time),
    "lists": (read_lists, time.process_time),
    "whole": (read_whole, time.perf_counter),
    "one-thread": (lambda h5, name: read_batches(h5, name, 1), time.perf_counter),
    "two-threads": (lambda h5, name: read_batches(h5, name, 2), time.perf_counter),
}


def main() -> None:
    module, job, name, *build = sys.argv[1:]
    sys.path[:0] = [f"{folder}/python" for folder in build]
    prepare, clock = JOBS[job]
    timed = prepare(importlib.import_module(module), name)
    start = clock()
    checksum = timed()
    print(f"{checksum:.6f} {clock() - start}")


if __name__ == "__main__":
    main()
