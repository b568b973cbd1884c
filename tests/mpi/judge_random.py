"""h5py must find exactly the expected tensors. Usage: judge_random.py HDF5 NPZ"""

import sys

import h5py

import numpy as np

with h5py.File(sys.argv[1], "r") as file, np.load(sys.argv[2]) as expected:
    found = {f"{group}/{name}": file[group][name][...] for group in file for name in file[group]}
    assert found and sorted(found) == sorted(expected)
    for path, values in found.items():
        np.testing.assert_array_equal(values, expected[path], path)
