"""How the elements of a dtype pass to the library and back."""

import functools
import math
from typing import Any

import numpy as np

from . import _constants as c
from . import _special as special
from ._convert import as_dtype, item_of, text_bytes
from ._dtypes import dtype_of, fields_of, record_type, type_of
from ._native import Form, Node, Type
from ._special import Array, Dtype

SAME, BYTES, STR, SEQUENCE, REFERENCE, PARTS = range(6)  # form_kind


def _text_to_library(encoding: str, owner: Node, item: object) -> bytes:
    return text_bytes(item, encoding)


def _sequence_to_library(dtype: Dtype, owner: Node, item: object) -> Array:
    array = as_dtype(() if item is None else item, dtype, owner._handle.cast)
    if array.ndim > 1 + len(item_of(dtype)[1]):
        raise TypeError(f"a sequence has one axis, not the shape {array.shape}")
    return np.ascontiguousarray(array)


def _reference_to_library(kind: type, owner: Node, item: Any) -> tuple[Node | None, Any]:
    if type(item) not in (kind, type(None)):
        raise TypeError(f"cannot convert a {type(item).__name__} to a {kind.__name__}")
    return (item._find(owner), item._region) if item else (None, None)


def _record_form(dtype: Dtype, as_str: bool) -> Form:
    fields = fields_of(dtype)
    forms = [form_of(kind, as_str) for _, kind, _ in fields]
    memory_type, offsets = record_type(dtype, [form.type for form in forms])
    parts = zip(forms, (at for _, _, at in fields), offsets, [1] * len(forms), strict=True)
    return Form(PARTS, dtype, memory_type, tuple(parts))


def form_of(dtype: Dtype, as_str: bool = False) -> Form:
    """Strings of any length are read as bytes, or with `as_str` as str."""
    if dtype.kind == "T":
        return form_of(special.string_dtype(), as_str=True)
    if not dtype.hasobject:
        if dtype.kind in "biufc" and not dtype.metadata:
            return _number_form(dtype.str)
        return Form(SAME, dtype, type_of(dtype), ())
    if dtype.subdtype:
        item, shape = form_of(dtype.subdtype[0], as_str), dtype.subdtype[1]
        array_type = Type(c.CLASS_ARRAY, base=item.type, shape=shape)
        return Form(PARTS, dtype, array_type, ((item, 0, 0, math.prod(shape)),))
    if dtype.names is not None:
        return _record_form(dtype, False)
    if text := special.check_string_dtype(dtype):
        return _text_form(text.encoding, as_str)
    if (kind := special.check_ref_dtype(dtype)) is not None:
        memory_type = type_of(dtype).for_memory()
        resolve = functools.partial(_reference_to_library, kind)
        return Form(REFERENCE, dtype, memory_type, (), resolve, kind._to)
    type_of(dtype)  # refuses plain objects
    item = form_of(np.dtype(special.check_vlen_dtype(dtype)))
    prepare = functools.partial(_sequence_to_library, item.dtype)
    return Form(
        SEQUENCE, dtype, Type(c.CLASS_SEQUENCE, base=item.type), ((item, 0, 0, 1),), prepare
    )


@functools.cache
def _number_form(name: str) -> Form:
    return Form(SAME, np.dtype(name), type_of(np.dtype(name)), ())


@functools.cache
def _text_form(encoding: str, as_str: bool) -> Form:
    dtype = special.string_dtype(encoding)
    prepare = functools.partial(_text_to_library, encoding)
    return Form(STR if as_str else BYTES, dtype, type_of(dtype).for_memory(), (), prepare)


@functools.lru_cache(maxsize=256)
def _kept_form(tree: tuple[Any, ...], as_str: bool) -> tuple[Form, object]:
    return form_of(dtype_of(tree), as_str), dtype_of(tree)


def stored_form(node: Node, as_str: bool = False) -> Form:
    """The form of the dtype that a dataset or an attribute has."""
    stored = node._stored_type()
    tree = stored.tree()
    if tree[0] == c.CLASS_COMPLEX and tree[1] not in (c.C64, c.C128):
        memory_type = stored.for_memory()  # HDF5's own class, which cannot be read as a record
        return Form(SAME, dtype_of(memory_type.tree()), memory_type, ())
    form, untouched = _kept_form(tree, as_str)
    # Arrays share the dtype, and NumPy lets their owner rename its fields.
    return form if form.dtype == untouched else form_of(dtype_of(tree), as_str)
