"""The dtypes that NumPy lacks. Their metadata is h5py's, so each reads the other's."""

import codecs
from collections.abc import Mapping
from typing import Any, NamedTuple

from numpy.typing import DTypeLike, NDArray

import numpy as np

from ._references import Reference, RegionReference

Dtype = np.dtype[Any]
Array = NDArray[Any]


class Empty:
    """The value of a dataset or an attribute that has a dtype, but no shape and no elements."""

    shape = None
    size = None

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype: Dtype = np.dtype(dtype)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Empty) and self.dtype == other.dtype

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __repr__(self) -> str:
        return f"Empty(dtype={self.dtype!r})"


class string_info(NamedTuple):
    encoding: str
    length: int | None


def _marked(dtype: DTypeLike, **metadata: object) -> Dtype:
    return np.dtype(np.dtype(dtype), metadata=metadata)


def _mark(dtype: Dtype, key: str) -> Any:
    return (getattr(dtype, "metadata", None) or {}).get(key)


ref_dtype: Dtype = _marked("O", ref=Reference)
regionref_dtype: Dtype = _marked("O", ref=RegionReference)


def string_dtype(encoding: str = "utf-8", length: int | None = None) -> Dtype:
    """Strings in "utf-8" or "ascii", of `length` bytes each or, with None, of any length."""
    try:
        encoding = codecs.lookup(encoding).name
    except LookupError:
        raise ValueError(f"there is no encoding {encoding!r}") from None
    if encoding not in ("utf-8", "ascii"):
        raise ValueError(f"the encoding must be 'utf-8' or 'ascii', not {encoding!r}")
    if length is None:
        return _marked("O", vlen=str if encoding == "utf-8" else bytes)
    if not isinstance(length, int | np.integer):
        raise TypeError(f"the length must be an integer or None, not {length!r}")
    return _marked(f"S{length}", h5py_encoding=encoding)


def vlen_dtype(basetype: DTypeLike) -> Dtype:
    """Elements that are each a one-dimensional array of `basetype`, of any length."""
    return _marked("O", vlen=basetype if basetype in (str, bytes) else np.dtype(basetype))


def enum_dtype(values_dict: Mapping[str, int], basetype: DTypeLike = np.uint8) -> Dtype:
    """Integers of `basetype` that have labels."""
    if np.dtype(basetype).kind not in "iu":
        raise TypeError("only integers can have labels")
    return _marked(basetype, enum=dict(values_dict))


def opaque_dtype(np_dtype: DTypeLike) -> Dtype:
    """Elements that are stored as their bytes, with NumPy's name for the dtype as a tag."""
    dtype = np.dtype(np_dtype)
    if dtype.hasobject or dtype.names or dtype.subdtype or not dtype.itemsize:
        raise TypeError(f"{dtype} cannot be stored as opaque bytes")
    return _marked(dtype, h5py_opaque=True)


def complex_compat_dtype(complex_dtype: DTypeLike, names: tuple[str, str] = ("r", "i")) -> Dtype:
    """The record of two floats in which HDF5 before 2.0 holds a complex number."""
    dtype = np.dtype(complex_dtype)
    if dtype.kind != "c":
        raise TypeError(f"{dtype} is not complex")
    part = np.dtype(f"{dtype.byteorder}f{dtype.itemsize // 2}")
    return np.dtype([(name, part) for name in names])


def check_string_dtype(dt: Dtype) -> string_info | None:
    """The encoding and the length of a dtype of strings, or None for any other."""
    kind = _mark(dt, "vlen")
    if kind is str or kind is bytes or dt.kind == "T":
        return string_info("ascii" if kind is bytes else "utf-8", None)
    if dt.kind == "S":
        return string_info(_mark(dt, "h5py_encoding") or "ascii", dt.itemsize)
    return None


def check_vlen_dtype(dt: Dtype) -> Any:
    """The dtype of the items of a sequence, str or bytes for a string, or None."""
    return _mark(dt, "vlen")


def check_enum_dtype(dt: Dtype) -> dict[str, int] | None:
    """The integer for each label, or None if there are no labels."""
    labels: dict[str, int] | None = _mark(dt, "enum")
    return labels


def check_ref_dtype(dt: Dtype) -> type[Reference] | None:
    """Reference, RegionReference or None."""
    kind = _mark(dt, "ref")
    return kind and (RegionReference if kind.__name__ == "RegionReference" else Reference)


def check_opaque_dtype(dt: Dtype) -> bool:
    """Whether it came from opaque_dtype()."""
    return bool(_mark(dt, "h5py_opaque"))


def check_complex_dtype(dt: Dtype, names: tuple[str, str] | None = ("r", "i")) -> Dtype | None:
    """The complex dtype that `dt` is or, as two fields with these names (None: any), stands for."""
    if dt.kind == "c":
        return dt
    if not dt.names or len(dt.names) != 2 or (names is not None and dt.names != tuple(names)):
        return None
    if dt[0] != dt[1] or dt[0].kind != "f" or dt[0].itemsize < 4:
        return None
    return np.dtype(f"{dt[0].byteorder}c{2 * dt[0].itemsize}")


def _only_keyword(given: dict[str, Any]) -> tuple[str, Any]:
    if len(given) != 1 or not given.keys() <= {"vlen", "enum", "ref"}:
        raise TypeError("give exactly one of vlen=, enum= and ref=")
    return given.popitem()


def special_dtype(**kwds: Any) -> Dtype:
    """The older spelling: vlen=basetype, enum=(basetype, labels) or ref=Reference."""
    key, value = _only_keyword(kwds)
    if key == "vlen":
        return vlen_dtype(value)
    if key == "enum":
        return enum_dtype(value[1], value[0])
    if value not in (Reference, RegionReference):
        raise ValueError("ref must be Reference or RegionReference")
    return ref_dtype if value is Reference else regionref_dtype


def check_dtype(**kwds: Any) -> Any:
    """The older spelling of check_vlen_dtype() and so on: vlen=dt, enum=dt or ref=dt."""
    key, dtype = _only_keyword(kwds)
    return _mark(dtype, key)
