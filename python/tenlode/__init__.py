"""Typed tensors in HDF5, ADIOS2 and NumPy files, with the high-level API of h5py 3.16.

import tenlode as h5py

with h5py.File("run.h5", "w") as f:
    f["loss"] = [0.9, 0.4]
"""

import sys
from typing import TYPE_CHECKING

from . import _low_level, _native, calib, keras, minmax, version
from ._attributes import AttributeManager
from ._constants import UNLIMITED
from ._dataset import Dataset
from ._diff import Comparison, Difference, diff
from ._file import File, is_hdf5
from ._group import Group
from ._links import ExternalLink, HardLink, SoftLink
from ._native import CastError, ExistsError, StaleError
from ._object import Datatype, HLObject
from ._references import Reference, RegionReference
from ._selections import MultiBlockSlice
from ._special import (
    Empty,
    check_complex_dtype,
    check_dtype,
    check_enum_dtype,
    check_opaque_dtype,
    check_ref_dtype,
    check_string_dtype,
    check_vlen_dtype,
    complex_compat_dtype,
    enum_dtype,
    opaque_dtype,
    ref_dtype,
    regionref_dtype,
    special_dtype,
    string_dtype,
    vlen_dtype,
)
from ._value import Attribute, Followed
from ._virtual import VirtualLayout, VirtualSource

__all__ = [
    "UNLIMITED", "AttributeManager", "CastError", "Dataset", "Datatype", "Empty", "ExistsError",
    "ExternalLink", "File", "Group", "HLObject", "HardLink", "MultiBlockSlice", "Reference",
    "RegionReference", "SoftLink", "StaleError", "VirtualLayout", "VirtualSource",
    "check_complex_dtype", "check_dtype", "check_enum_dtype", "check_opaque_dtype",
    "check_ref_dtype", "check_string_dtype", "check_vlen_dtype", "complex_compat_dtype",
    "enum_dtype", "is_hdf5", "opaque_dtype", "ref_dtype", "regionref_dtype", "special_dtype",
    "string_dtype", "version", "vlen_dtype",
    "Comparison", "Difference", "calib", "diff", "keras", "minmax",
]  # fmt: skip

_native.use_classes(Followed, Group, Dataset, Datatype, Attribute)
sys.meta_path.append(_low_level.Finder)

if TYPE_CHECKING:
    __version__: str
else:

    def __getattr__(name):
        if name == "__version__":
            # Programs that take this for h5py ask in order to learn which API they can use.
            is_stand_in = sys.modules.get("h5py") is sys.modules[__name__]
            return version.version if is_stand_in else version.tenlode_version
        if _low_level.is_low_level(name):
            raise AttributeError(_low_level.refusal(name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
