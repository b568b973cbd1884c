"""Makes soiled_N.h5, which keep their free space and have a user block of N bytes.

Usage: make_soiled.py ROWS
"""

import sys

import h5py

import numpy as np

old = np.full((int(sys.argv[1]), 512), 99, "i4")
for size in (0, 512):
    name = f"soiled_{size}.h5"
    with h5py.File(name, "w", fs_strategy="fsm", fs_persist=True, userblock_size=size) as file:
        file["old"] = file["kept"] = old
        file.create_dataset("never", old.shape, old.dtype)
        file.flush()
        del file["old"]
