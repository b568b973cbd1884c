"""Runs the main job on a file that h5py writes, and times it beside libhdf5."""

import argparse
import tempfile
from pathlib import Path

from measure import Bench, Command
from suites import minmax

SHOWN_LINES = 6


def show(bench: Bench) -> None:
    file = bench.data / "minmax.h5"
    print(f"Writing {minmax.RUNS} runs of {minmax.OPS} ops with h5py ...", end=" ", flush=True)
    minmax.write_hdf5(file)
    print(f"{minmax.RUNS * minmax.OPS:,} tensors, {file.stat().st_size / 1e6:.0f} MB")

    ours = minmax.ranges(bench, file)
    lines = bench.sample(ours).output.splitlines()
    print(f"\n$ tenlode minmax ranges {file.name}", *lines[:SHOWN_LINES], sep="\n")
    print(f"... and {len(lines) - SHOWN_LINES} more\n", flush=True)

    minmax.check_against_libhdf5(bench, file)
    contestants: dict[str, Command] = {
        "tenlode": ours,
        "a C loop on libhdf5": [bench.program("libhdf5_minmax_ranges"), file],
        "only reading the file": [bench.program("plain_read"), file],
    }
    ratio = bench.compare("The whole process", contestants).ratio
    print(f"\nThe ranges agree, and tenlode is {ratio:.0f} times as fast as libhdf5.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    build = parser.parse_args().build.resolve()
    with tempfile.TemporaryDirectory(prefix="demo-", dir=build) as folder:
        show(Bench(build, Path(folder), rounds=3))


if __name__ == "__main__":
    main()
