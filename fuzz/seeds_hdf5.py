"""Writes small HDF5 files that have every structure between them. Usage: seeds_hdf5.py FOLDER"""

import importlib
import sys
from pathlib import Path

import h5py

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
LARGEST_SEED = 24 << 10


cases, making, structures, types = (
    importlib.import_module(f"hdf5_{name}") for name in ("cases", "making", "structures", "types")
)


def write_types(folder: Path) -> None:
    """A file for each type, which leaves the fuzzer fewer bytes to choose from."""
    with making.create(folder / "numbers.h5") as every:
        types.add_numbers(every)
        for number, name in enumerate(every):
            with making.create(folder / f"type{number}.h5") as file:
                every.copy(name, file)
    for version in making.FORMATS[:2]:
        with making.create(folder / f"handles{version}.h5", version) as file:
            types.add_handles(file, longest=5)


def write_storage(folder: Path) -> None:
    """The filters of libhdf5's own, virtual tensors and external storage."""
    values = np.arange(96, dtype="i4").reshape(4, 24) // 5
    with making.create(folder / "filters.h5") as file:
        file.create_dataset("integers", data=values, scaleoffset=0, fillvalue=3)
        file.create_dataset("floats", data=values / 4, scaleoffset=2)
        if "szip" in h5py.filters.encode:
            file.create_dataset("szip", data=values, compression="szip")
        creation = making.chunked((2, 24))
        creation.set_filter(h5py.h5z.FILTER_NBIT)
        short = types.odd_numbers()["int12"]
        making.create_tensor(file, "nbit", short, values.shape, creation)[...] = values
    with making.create(folder / "virtual.h5") as file:
        file.create_dataset("x", data=values, chunks=(2, 24), maxshape=(None, 24))
        source = h5py.VirtualSource(".", "x", values.shape, maxshape=(None, 24))
        layout = h5py.VirtualLayout((6, 24), "f8")
        layout[::2, :8] = source[1:, ::3]
        layout[5] = h5py.VirtualSource("missing.h5", "x", (24,))
        file.create_virtual_dataset("parts", layout, fillvalue=-1)
        growing = h5py.VirtualLayout(values.shape, "i4", maxshape=(None, 24))
        growing[: h5py.h5s.UNLIMITED] = source[: h5py.h5s.UNLIMITED]
        file.create_virtual_dataset("growing", growing)
        file.create_dataset("outside", (8,), "i2", external=[("a.raw", 2, 6), ("b.raw", 0, 10)])


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for case in cases.CASES:
        case(folder / f"{case.__name__}.h5")
    for structure in structures.STRUCTURES:
        structure(folder / f"{structure.__name__}.h5", 1)
    for seed in range(60):
        making.make_random_file(folder / f"random{seed}.h5", seed, 2, 30, 4)
    write_types(folder)
    write_storage(folder)
    importlib.import_module("harness").run("write_hdf5_seeds", folder)
    for path in folder.glob("*.h5"):
        if path.stat().st_size > LARGEST_SEED:
            path.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
