"""Makes a file that keeps its list of free space. Usage: make_soiled.py NAME ROWS"""

import sys

import h5py

import numpy as np

old = np.full((int(sys.argv[2]), 512), 99, "i4")
with h5py.File(sys.argv[1], "w", fs_strategy="fsm", fs_persist=True) as file:
    file["old"] = file["kept"] = old
    file.create_dataset("never", old.shape, old.dtype)
    file.flush()
    del file["old"]
