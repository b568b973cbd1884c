"""Python values as arrays of a given dtype. NumPy's own conversions would change some silently."""

from typing import Any

import numpy as np

from . import _constants as c
from . import _native
from . import _special as special
from ._dtypes import fields_of
from ._names import chosen
from ._native import CastError
from ._references import Reference, RegionReference
from ._special import Array, Dtype

NUMERIC = "biufc"
_RULES = {
    "default": c.CAST_DEFAULT,
    "exact": c.CAST_EXACT,
    "round": c.CAST_ROUND,
    "saturate": c.CAST_SATURATE,
}


def cast_rule(word: str | None, otherwise: int = c.CAST_DEFAULT) -> int:
    return otherwise if word is None else chosen("cast", word, _RULES)


def item_of(dtype: Dtype) -> tuple[Dtype, tuple[int, ...]]:
    """The dtype and the last axes of an array whose elements have an array type."""
    if dtype.subdtype is None:
        return dtype, ()
    item, inner = item_of(dtype.base)
    return item, dtype.shape + inner


def is_opaque(dtype: Dtype) -> bool:
    return dtype.kind == "V" and dtype.names is None


def dense(array: Array) -> Array:
    """As the library takes numbers: in order, aligned and in the host's byte order."""
    return np.require(array, array.dtype.newbyteorder("="), ("C", "A"))


def _dtype_for_objects(items: Array) -> Dtype | None:
    kinds = set(map(type, items.flat))
    for kind, dtype in (
        (str, special.string_dtype()),
        (bytes, special.string_dtype("ascii")),
        (RegionReference, special.regionref_dtype),
        (Reference, special.ref_dtype),
    ):
        if kinds and all(issubclass(each, kind) for each in kinds):
            return dtype
    return None


def as_array(value: Any) -> Array:
    """With the dtype that it gets in a file if none is given: str and bytes have any length."""
    array: Array = np.asarray(value)
    has_dtype = hasattr(value, "dtype") or hasattr(value, "__array__")
    if not has_dtype and array.dtype.kind in "SU":
        objects = np.array(value, object)
        is_own = any(isinstance(item, np.generic) for item in objects.flat)
        array = array if is_own and array.dtype.kind == "S" else objects
    if array.dtype.kind == "O" and not array.dtype.metadata:
        dtype = _dtype_for_objects(array)
        return array if dtype is None else array.astype(dtype)
    if not has_dtype and array.dtype == np.float64:
        return _exact_numbers(value, array)
    return array


def _exact_numbers(value: Any, array: Array) -> Array:
    """NumPy rounds large integers that stand beside floats, or of which only some need uint64."""
    if not (np.abs(array) >= 2.0**53).any():
        return array
    objects = np.array(value, object)
    integers = [int(item) for item in objects.flat if isinstance(item, int | np.integer)]
    if len(integers) == array.size and min(integers) >= 0:
        return objects.astype(np.uint64)
    if any(int(array.dtype.type(number)) != number for number in integers):
        raise CastError("no one dtype holds all of these values")
    return array


def _numbers(value: Any, dtype: Dtype, rule: int) -> Array:
    array = as_array(value)
    if array.dtype.kind == "O":
        array = as_array(array.tolist())
    if array.dtype.kind == "O" and all(isinstance(n, int | float) for n in array.flat):
        wide = array.astype(np.float64)
        if rule < c.CAST_ROUND and wide.tolist() != array.tolist():
            raise CastError(f"an integer of more than 64 bits does not fit {dtype}")
        array = wide
    if (pair := special.check_complex_dtype(array.dtype)) is not None and array.dtype.names:
        array = array.astype(special.complex_compat_dtype(pair)).view(pair)
    if is_opaque(array.dtype) and np.can_cast(array.dtype, np.float32):
        array = array.astype(np.float32)  # such as bfloat16, from another package
    if array.dtype.kind not in NUMERIC:
        raise TypeError(f"values of dtype {array.dtype} cannot be converted to {dtype}")
    if array.dtype == dtype:
        return array
    source = dense(array)
    if dtype.kind == "c" and dtype.itemsize > 16:
        return source.astype(dtype)
    result = np.empty(source.shape, dtype.newbyteorder("="))
    _native.cast(source, result, rule)
    return result.astype(dtype, copy=False)


def text_bytes(item: object, encoding: str) -> bytes:
    if isinstance(item, str):
        return item.encode(encoding, "surrogateescape")
    if isinstance(item, bytes):
        return item
    raise TypeError(f"Can't implicitly convert non-string objects to strings: {item!r}")


def _fixed_strings(value: Any, dtype: Dtype, encoding: str, rule: int) -> Array:
    array = np.asarray(value) if hasattr(value, "dtype") else np.array(value, object)
    if array.dtype.kind != "S":
        texts = [text_bytes(item, encoding) for item in array.astype(object).flat]
        array = np.array(texts, "S").reshape(array.shape)
    if array.itemsize > dtype.itemsize and array.size and rule != c.CAST_SATURATE:
        longest = int(np.char.str_len(array).max())
        if longest > dtype.itemsize:
            raise CastError(f"a string of {longest} bytes does not fit {dtype}")
    return array.astype(dtype, copy=False)


def _loose(dtype: Dtype) -> Dtype:
    """The same structure, with room for any Python value in each field."""
    if dtype.subdtype:
        return np.dtype((_loose(dtype.subdtype[0]), dtype.subdtype[1]))
    if dtype.names is None:
        return np.dtype(object)
    return np.dtype([(name, _loose(kind)) for name, kind, _ in fields_of(dtype)])


def _records(value: Any, dtype: Dtype, rule: int) -> Array:
    given = getattr(value, "dtype", None)
    if given == dtype and not dtype.hasobject:
        return np.asarray(value)
    pair = special.check_complex_dtype(dtype, None)
    if pair is not None and np.iscomplexobj(value):
        array = _numbers(value, pair, rule)
        return array.view(special.complex_compat_dtype(pair)).astype(dtype)
    if getattr(given, "names", None):
        array = np.asarray(value)
        if set(array.dtype.names or ()) != set(dtype.names or ()):
            raise ValueError(f"the fields {array.dtype.names} are not {dtype.names}")
    else:
        array = np.array(value.tolist() if isinstance(value, np.ndarray) else value, _loose(dtype))
    result = np.zeros(array.shape, dtype)
    for name, kind, _ in fields_of(dtype):
        item = item_of(kind)[0]
        result[name] = array[name] if item.kind == "O" else as_dtype(array[name], item, rule)
    return result


def _sequences(value: Any, dtype: Dtype, item: Dtype, rule: int) -> Array:
    """The last axis of a regular array is the sequence; otherwise each object is one."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "O":
        is_nested = any(isinstance(each, np.ndarray | list | tuple | None) for each in value.flat)
        if is_nested or (not value.size and value.dtype.metadata == dtype.metadata):
            return value
    try:
        regular = as_dtype(value, item, rule)
    except CastError:
        raise
    except ValueError:
        parts = [_sequences(part, dtype, item, rule) for part in value]
        return np.stack(parts)
    depth = 1 + len(item_of(item)[1])
    if regular.ndim < depth:
        regular = regular[np.newaxis]
    result = np.empty(regular.shape[:-depth], dtype)
    for index in np.ndindex(result.shape):
        result[index] = regular[index]
    return result


def _same_bytes(value: Any, dtype: Dtype) -> Array:
    array = np.asarray(np.void(value) if type(value) is bytes else value)
    if dtype.kind in "Mm" and array.dtype != dtype:
        if array.dtype.kind not in "Mm":
            array = np.asarray(value, dtype.kind + "8")
        result = array.astype(dtype, casting="same_kind")
        if not np.array_equal(result.astype(array.dtype), array, equal_nan=True):
            raise CastError(f"a time of dtype {array.dtype} does not fit {dtype}")
        return result
    if is_opaque(array.dtype) and is_opaque(dtype) and array.itemsize == dtype.itemsize:
        return array.view(dtype)
    if not np.can_cast(array.dtype, dtype, "safe") or dtype.kind == "V":
        raise TypeError(f"values of dtype {array.dtype} cannot be converted to {dtype}")
    return array.astype(dtype, copy=False)


def as_dtype(value: Any, dtype: Dtype, rule: int) -> Array:
    """An array of that dtype. The objects in it are checked later, when they are handed over."""
    dtype = item_of(dtype)[0]
    if dtype.kind in NUMERIC:
        return _numbers(value, dtype, rule)
    if dtype.names is not None:
        return _records(value, dtype, rule)
    text = special.check_string_dtype(dtype)
    if text and text.length is not None:
        return _fixed_strings(value, dtype, text.encoding, rule)
    if dtype.kind not in "OT":
        return _same_bytes(value, dtype)
    if not text and (item := special.check_vlen_dtype(dtype)) is not None:
        return _sequences(value, dtype, np.dtype(item), rule)
    if isinstance(value, np.ndarray) and value.dtype.kind == "U":
        raise TypeError(f"No conversion path for dtype: {value.dtype!r}; use astype(object)")
    return np.asarray(value, object)
