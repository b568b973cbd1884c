"""The stored type for a dtype, and the dtype for a stored type: the same that h5py chooses."""

import math
from typing import Any, NamedTuple

import numpy as np

from . import _constants as c
from . import _special as special
from ._names import encoded, shown
from ._native import Type
from ._references import RegionReference
from ._special import Dtype

NUMBERS = {
    c.BOOL: "?", c.I8: "i1", c.I16: "i2", c.I32: "i4", c.I64: "i8",
    c.U8: "u1", c.U16: "u2", c.U32: "u4", c.U64: "u8",
    c.BF16: "f4", c.F16: "f2", c.LONG_DOUBLE: "g", c.F32: "f4", c.F64: "f8",
    c.C64: "c8", c.C128: "c16",
}  # fmt: skip
_CODES = {np.dtype(name): code for code, name in NUMBERS.items()}
_BYTE_ORDERS = {"<": c.LITTLE_ENDIAN, ">": c.BIG_ENDIAN}
_TAG = "NUMPY:"


class Tree(NamedTuple):
    """What Type.tree() gives: see tenlode_type."""

    type_class: int
    dtype: int
    size: int
    big_endian: int
    is_odd: int
    padding: int
    charset: int
    reference_form: int
    base: Any
    shape: tuple[int, ...]
    members: tuple[Any, ...]
    part_names: tuple[str, str] | None
    tag: str | None
    unit: str | None
    note: str | None


def _number_type(dtype: Dtype, type_class: int = 0) -> Type:
    order = _BYTE_ORDERS.get(dtype.byteorder, c.HOST_ORDER)
    code = _CODES.get(dtype.newbyteorder("="))
    if code is None:
        return type_of(special.complex_compat_dtype(dtype))  # of long doubles
    return Type(type_class, dtype=code, byte_order=order)


def _enum_type(dtype: Dtype, labels: dict[str, int]) -> Type:
    limits = np.iinfo(dtype)
    for label, value in labels.items():
        if not limits.min <= value <= limits.max:
            raise ValueError(f"the label {label!r} stands for {value}, which {dtype} cannot hold")
    members = tuple((encoded(name), int(n) % 2**limits.bits) for name, n in labels.items())
    return Type(c.CLASS_ENUM, base=_number_type(dtype), members=members)


def _object_type(dtype: Dtype) -> Type:
    if (kind := special.check_ref_dtype(dtype)) is not None:
        form = c.REFERENCE_REGION if kind is RegionReference else c.REFERENCE_OBJECT
        return Type(c.CLASS_REFERENCE, reference_form=form)
    if (item := special.check_vlen_dtype(dtype)) is None:
        raise TypeError(f"Object dtype {dtype!r} has no native HDF5 equivalent")
    return Type(c.CLASS_SEQUENCE, base=type_of(np.dtype(item)))


def fields_of(dtype: Dtype) -> list[tuple[str, Dtype, int]]:
    assert dtype.names is not None and dtype.fields is not None
    return [(name, *dtype.fields[name][:2]) for name in dtype.names]


def _shifted(slots: list[tuple[int, int, int]], size: int) -> tuple[list[int], int]:
    """New offsets and size, where each (offset, size, new size) moves all that lies behind it."""
    offsets, growth = [0] * len(slots), 0
    for i in sorted(range(len(slots)), key=slots.__getitem__):
        offsets[i] = slots[i][0] + growth
        growth += slots[i][2] - slots[i][1]
    return offsets, size + growth


def record_type(dtype: Dtype, types: list[Type]) -> tuple[Type, list[int]]:
    """The record whose fields have these types, and their offsets. Gaps stay as they are."""
    fields = fields_of(dtype)
    slots = [(at, kind.itemsize, t.size) for (_, kind, at), t in zip(fields, types, strict=True)]
    offsets, size = _shifted(slots, dtype.itemsize)
    members = tuple(zip((encoded(name) for name, _, _ in fields), offsets, types, strict=True))
    return Type(c.CLASS_RECORD, size=size, members=members), offsets


def type_of(dtype: Dtype) -> Type:
    if dtype.kind in "Mm":
        order = _BYTE_ORDERS.get(dtype.byteorder, c.HOST_ORDER)
        return Type(c.CLASS_TIME, dtype=c.I64, byte_order=order, unit=dtype.str[1:])
    if special.check_opaque_dtype(dtype):
        return Type(c.CLASS_OPAQUE, size=dtype.itemsize, tag=_TAG + dtype.str)
    if (labels := special.check_enum_dtype(dtype)) is not None:
        return _enum_type(dtype, labels)
    if dtype.kind in "biufc":
        return _number_type(dtype)
    if text := special.check_string_dtype(dtype):
        if text.length == 0:
            raise ValueError("a string of fixed length needs at least one byte")
        return Type(
            c.CLASS_STRING,
            dtype=c.STRING,
            size=text.length or 0,
            padding=c.NULL_PADDED if text.length else c.VARIABLE_LENGTH,
            charset=c.UTF8 if text.encoding == "utf-8" else c.ASCII,
        )
    if dtype.subdtype:
        return Type(c.CLASS_ARRAY, base=type_of(dtype.subdtype[0]), shape=dtype.subdtype[1])
    if dtype.names is not None:
        return record_type(dtype, [type_of(kind) for _, kind, _ in fields_of(dtype)])[0]
    if dtype.kind == "V":
        return Type(c.CLASS_OPAQUE, size=dtype.itemsize, tag="")
    if dtype.kind == "O":
        return _object_type(dtype)
    raise TypeError(f"No conversion path for dtype: {dtype!r}; for text, see string_dtype()")


def _ordered(name: str, t: Tree) -> Dtype:
    dtype = np.dtype(name)
    ordered = dtype.newbyteorder(">" if t.big_endian else "<")
    return dtype if ordered.isnative else ordered


def _opaque_dtype(t: Tree) -> Dtype:
    if t.tag and t.tag.startswith(_TAG):
        try:
            dtype = special.opaque_dtype(t.tag.removeprefix(_TAG))
        except (TypeError, ValueError, SyntaxError):
            pass  # a tag is free text
        else:
            if dtype.itemsize == t.size:
                return dtype
    return np.dtype(f"V{t.size}")


def _record_dtype(t: Tree) -> tuple[Dtype, int]:
    parts = [_dtype_and_slot(tree) for _, _, tree in t.members]
    slots = [
        (at, Tree(*tree).size, slot)
        for (_, at, tree), (_, slot) in zip(t.members, parts, strict=True)
    ]
    offsets, size = _shifted(slots, t.size)
    names, formats = [name for name, _, _ in t.members], [dtype for dtype, _ in parts]
    dtype = np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})
    pair = special.check_complex_dtype(dtype)
    is_pair = pair is not None and dtype == special.complex_compat_dtype(pair)
    return pair if pair is not None and is_pair else dtype, size


def _complex_dtype(t: Tree) -> Dtype:
    part = dtype_of(t.base)
    if t.part_names not in (None, ("r", "i")) or part.itemsize < 4:
        return np.dtype([(name, part) for name in t.part_names or ("r", "i")])
    return _ordered(f"c{2 * part.itemsize}", Tree(*t.base))


def _leaf_dtype(t: Tree) -> Dtype:
    if t.type_class == c.CLASS_COMPLEX:
        return _complex_dtype(t)
    if t.type_class == c.CLASS_STRING:
        length = None if t.padding == c.VARIABLE_LENGTH else t.size
        return special.string_dtype("utf-8" if t.charset == c.UTF8 else "ascii", length)
    if t.type_class == c.CLASS_OPAQUE:
        return _opaque_dtype(t)
    if t.type_class == c.CLASS_SEQUENCE:
        return special.vlen_dtype(dtype_of(t.base))
    if t.type_class == c.CLASS_REFERENCE:
        is_region = t.reference_form == c.REFERENCE_REGION
        return special.regionref_dtype if is_region else special.ref_dtype
    if t.type_class == c.CLASS_TIME and t.unit:
        return special.opaque_dtype(_ordered(t.unit, t))
    if t.dtype not in NUMBERS:
        raise TypeError(f"NumPy has no dtype for this: {t.note}")
    dtype = _ordered(NUMBERS[t.dtype], t)
    if t.type_class != c.CLASS_ENUM or t.dtype == c.BOOL:
        return dtype
    sign = 1 << (8 * t.size - 1) if dtype.kind == "i" else 0
    return special.enum_dtype({shown(name): (n ^ sign) - sign for name, n in t.members}, dtype)


def _dtype_and_slot(tree: tuple[Any, ...]) -> tuple[Dtype, int]:
    """The dtype, and the room that it takes in a record, where h5py leaves that of libhdf5's."""
    t = Tree(*tree)
    if t.type_class == c.CLASS_RECORD:
        return _record_dtype(t)
    if t.type_class == c.CLASS_ARRAY:
        item, slot = _dtype_and_slot(t.base)
        return np.dtype((item, t.shape)), slot * math.prod(t.shape)
    dtype = _leaf_dtype(t)
    return dtype, dtype.itemsize if t.type_class == c.CLASS_STRING else max(dtype.itemsize, t.size)


def dtype_of(tree: tuple[Any, ...]) -> Dtype:
    """A new dtype each time, as a caller may rename its fields."""
    return _dtype_and_slot(tree)[0]
