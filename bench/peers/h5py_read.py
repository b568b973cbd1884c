"""The jobs of libhdf5_read, with the same arguments, as people write them with h5py."""

import sys
import time
from pathlib import Path

import h5py

import numpy as np


def check(file: h5py.File) -> None:
    sizes = []

    def read(_: str, node: h5py.HLObject) -> None:
        if isinstance(node, h5py.Dataset):
            sizes.append(node[()].size)

    file.visititems(read)
    print(len(sizes))


def tensor(file: h5py.File, path: str) -> None:
    floats = np.ones(file[path].shape, "f4")
    start = time.perf_counter()
    file[path].read_direct(floats)
    print(f"{floats.flat[-1]:.9g}", time.perf_counter() - start)


def paths(file: h5py.File, name: str) -> None:
    print(f"{sum(float(file[path][()][1]) for path in Path(name).read_text().split()):.9g}")


def attribute(file: h5py.File, name: str) -> None:
    print(file.attrs[name])


if __name__ == "__main__":
    with h5py.File(sys.argv[1]) as opened:
        globals()[sys.argv[2]](opened, *sys.argv[3:])
