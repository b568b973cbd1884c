"""Writes the reader's seeds and some crowded groups, each with the byte that chooses the changes.

Usage: seeds_update.py FOLDER
"""

import sys
import tempfile
from pathlib import Path

import h5py

import numpy as np
import seeds_hdf5


def crowded(path: Path, libver: str, is_ordered: bool) -> None:
    """Indexes of two levels, and heaps with indirect blocks, huge objects and free space."""
    with h5py.File(path, "w", libver=libver, track_order=is_ordered) as file:
        for i in range(70):
            file[f"link{i}"] = h5py.SoftLink("/")
        for i in range(36):
            file.attrs[f"a{i}"] = np.zeros(4200 if i == 0 else 1, "i1")
        for i in range(3, 30, 4):
            del file[f"link{i}"], file.attrs[f"a{i}"]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        seeds_hdf5.main(scratch)
        for libver, is_ordered in ("earliest", False), ("latest", False), ("latest", True):
            crowded(scratch / f"crowded_{libver}_{is_ordered}.h5", libver, is_ordered)
        for number, path in enumerate(sorted(scratch.glob("*.h5"))):
            for choice in range(16 if path.name.startswith("crowded") else 3):
                last = bytes([(16 * number + choice) % 256])
                (folder / f"{path.stem}_{choice}").write_bytes(path.read_bytes() + last)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
