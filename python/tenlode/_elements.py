"""Reading and writing a dataset's elements, where the extension's fast paths do not apply."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _special as special
from ._convert import as_dtype, item_of
from ._forms import form_of, stored_form
from ._native import Form
from ._references import RegionReference
from ._regions import Region
from ._selections import Selection, select, select_region
from ._special import Array, Dtype, Empty
from ._transfer import read_selection, write_selection
from ._value import Value


def split_key(key: Any) -> tuple[list[str], tuple[Any, ...]]:
    """The names of fields in it, and the rest."""
    items = key if isinstance(key, tuple) else (key,)
    names = [item for item in items if isinstance(item, str)]
    return names, tuple(item for item in items if not isinstance(item, str))


def dtype_of_fields(dtype: Dtype, names: Sequence[str]) -> Dtype:
    if dtype.names is None:
        raise ValueError("only a dataset of records has fields")
    for name in names:
        if name not in dtype.names:
            raise ValueError(f"there is no field {name!r} among {dtype.names}")
    return np.dtype([(name, dtype[name]) for name in names])


def selection_in(value: Value, key: Any) -> Selection:
    shape = value._shape
    if shape is None:
        raise ValueError("Empty datasets cannot be sliced")
    item = key[0] if isinstance(key, tuple) and len(key) == 1 else key
    if not isinstance(item, RegionReference):
        return select(shape, key)
    if item._find(value)._describe()[2] != value._describe()[2]:
        raise ValueError("the region reference leads into another dataset")
    return select_region(shape, item._region or Region.whole())


def read(value: Value, key: Any, form: Form, rule: int) -> Any:
    """An array, a scalar or Empty, as h5py gives them."""
    items = key if isinstance(key, tuple) else (key,)
    is_ellipsis = len(items) == 1 and items[0] is Ellipsis
    shape = value._shape
    if is_ellipsis or not items:
        if shape is None:
            return Empty(form.dtype)
        array = value._read(form, (), rule)
    else:
        selection = selection_in(value, items)
        array = read_selection(value, form, rule, selection)
    return array if array.ndim or (is_ellipsis and not shape) else array[()]


def read_as(value: Value, key: Any, dtype: Dtype, rule: int) -> Any:
    if dtype.kind == "T" or (dtype.kind == "O" and not dtype.metadata):
        if not special.check_string_dtype(value.dtype):
            raise TypeError(f"only strings can be read as {dtype}, not {value.dtype}")
        texts = read(value, key, form_of(special.string_dtype(), dtype.kind == "T"), rule)
        return texts.astype(dtype) if isinstance(texts, np.ndarray) else texts
    return read(value, key, form_of(dtype), rule)


def read_fields(value: Value, key: Any, dtype: Dtype, only: str | None, rule: int) -> Any:
    records = read(value, key, form_of(dtype), rule)
    if only is None:
        return records
    return Empty(dtype[only]) if isinstance(records, Empty) else records[only]


def read_text(value: Value, key: Any, encoding: str, errors: str) -> Any:
    texts = value[key]
    if isinstance(texts, bytes):
        return texts.decode(encoding, errors)
    if isinstance(texts, Empty):
        return texts
    decoded = [text.decode(encoding, errors) for text in texts.flat]
    return np.array(decoded, object).reshape(texts.shape)


def _with_fields(given: Any, dtype: Dtype, names: list[str], rule: int) -> tuple[Form, Array]:
    """Values for some of the fields. The library keeps the others."""
    own = getattr(getattr(given, "dtype", None), "names", None)
    part = dtype_of_fields(dtype, names or own or ())
    if own and not (len(names) == 1 and names[0] not in own):
        return form_of(part), as_dtype(given[list(part.names or ())], part, rule)
    if len(names) > 1:
        return form_of(part), as_dtype(given, part, rule)
    field = as_dtype(given, part[0], rule)
    records = np.zeros(field.shape[: field.ndim - len(item_of(part[0])[1])], part)
    records[names[0]] = field
    return form_of(part), records


def write(value: Value, key: Any, given: Any) -> None:
    names, key = split_key(key)
    selection, rule = selection_in(value, key), value._handle.cast
    plain = value._plain_dtype
    form = stored_form(value) if plain is None else form_of(plain)
    own = getattr(getattr(given, "dtype", None), "names", None)
    if names or (own and form.dtype.names and own != form.dtype.names):
        form, array = _with_fields(given, form.dtype, names, rule)
    elif isinstance(given, np.ndarray) and given.dtype.kind == "U":
        array = as_dtype(given.astype(object), form.dtype, rule)
    else:
        array = as_dtype(given, form.dtype, rule)
    write_selection(
        lambda part, values: value._write(form, part, values),
        selection,
        array,
        item_of(form.dtype)[1],
    )
