"""Reading through our own codecs, against libhdf5 with hdf5plugin's."""

import os
from functools import partial
from pathlib import Path

from measure import Bench, Command
from suites.read import write_contiguous

PEER = Path(__file__).parents[1] / "peers" / "hdf5plugin_read.py"
NAMES = ["Blosc", "bitshuffle with LZ4", "bitshuffle with Zstandard"]


def write_filtered(bench: Bench, peer: Command, name: str, path: Path) -> None:
    plain = bench.input("read-little.h5", partial(write_contiguous, "<f4"))
    bench.sample([*peer, "write", plain, path, name])


def run(bench: Bench) -> None:
    python = os.environ.get("TENLODE_JUDGES_PYTHON")
    if not python:
        print(
            "Not measured: hdf5plugin comes from conda-forge. Run `make bench` with a conda client."
        )
        return
    peer: Command = [python, PEER]
    for name in NAMES:
        file = bench.input(
            f"read-{name.replace(' ', '-')}.h5", partial(write_filtered, bench, peer, name)
        )
        ours: Command = [bench.program("ours_read"), file, "tensor", "x"]
        contestants: dict[str, Command] = {
            "tenlode": ours,
            "hdf5plugin": [*peer, "read", file],
            "tenlode, 1 thread": [*ours, 1],
        }
        if len({bench.sample(command).output.split()[0] for command in contestants.values()}) > 1:
            raise ValueError(f"{file}: tenlode and hdf5plugin read different values")
        bench.compare(f"read 128 MiB, {name}", contestants, target=1, clock="reported")
