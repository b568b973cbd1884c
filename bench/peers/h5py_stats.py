"""h5py_stats.py FILE: what `tenlode stats` finds, with each tensor whole in memory."""

import sys

import h5py

import numpy as np

with h5py.File(sys.argv[1]) as file:
    for tensor in file.values():
        values = tensor[()]
        finite = np.isfinite(values)
        nan = 0
        if not finite.all():
            nan, values = int(np.isnan(values).sum()), values[finite]
        print(values.min(), values.max(), values.mean(dtype="f8"), values.std(dtype="f8"), nan)
