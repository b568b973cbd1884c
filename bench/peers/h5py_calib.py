"""h5py_calib.py read FILE | write FILE RECORDS: the jobs of ours_calib, with h5py."""

import os
import sys

import h5py

import numpy as np


def read_set(path: str) -> None:
    total = 0.0
    with h5py.File(path) as file:
        values = file["value"]
        for r in range(len(values)):
            record = values[str(r)]
            for i in range(len(record)):
                flat = record[str(i)][()].ravel()
                total += float(flat[0]) + float(flat[flat.size // 2]) + float(flat[-1])
    print(f"{total:.0f}")


def write_set(path: str, records: int) -> None:
    first = np.arange(16 * 16 * 3, dtype="f4").reshape(1, 16, 16, 3)
    with h5py.File(path, "w") as file:
        values = file.create_group("value")
        for r in range(records):
            values.create_group(str(r)).create_dataset("0", data=first + r)
    os.fdatasync(os.open(path, os.O_RDONLY))


if sys.argv[1] == "write":
    write_set(sys.argv[2], int(sys.argv[3]))
else:
    read_set(sys.argv[2])
