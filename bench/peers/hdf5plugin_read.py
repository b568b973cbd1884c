"""Writes and reads a tensor through hdf5plugin's filters. It runs in the judges' environment."""

import sys
import time

import h5py
import hdf5plugin

import numpy as np

FILTERS = {
    "Blosc": hdf5plugin.Blosc(),
    "bitshuffle with LZ4": hdf5plugin.Bitshuffle(),
    "bitshuffle with Zstandard": hdf5plugin.Bitshuffle(cname="zstd"),
}


def write(source: str, target: str, name: str) -> None:
    with h5py.File(source) as plain, h5py.File(target, "w") as file:
        file.create_dataset("x", data=plain["x"][...], chunks=(64, 4096), **FILTERS[name])


def read(path: str) -> None:
    """Only the one call into libhdf5 is timed."""
    with h5py.File(path) as file:
        tensor = file["x"]
        floats = np.ones(tensor.shape, "f4")
        start = time.perf_counter()
        tensor.id.read(h5py.h5s.ALL, h5py.h5s.ALL, floats)
        print(f"{floats.flat[-1]:.9g}", time.perf_counter() - start)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
