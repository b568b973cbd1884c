"""Versions. All but `tenlode_version` are those of the h5py whose API this is, and its HDF5."""

from . import _native

tenlode_version: str = _native.version()
version_tuple = (3, 16, 0)
version = "3.16.0"
hdf5_version_tuple = (2, 0, 0)
hdf5_version = "2.0.0"
info = f"tenlode {tenlode_version}, with the high-level API of h5py {version}"
