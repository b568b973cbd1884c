"""create_dataset(): h5py's keywords as the library's options."""

import io
import math
import operator
from array import array
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _constants as c
from ._convert import NUMERIC, as_array, as_dtype, item_of
from ._dtypes import type_of
from ._forms import form_of
from ._names import Name, chosen, encoded
from ._native import Node, Tensor, Type
from ._regions import Shape
from ._special import Array, Dtype, Empty
from ._storage import COMPRESSIONS, SZIP_CODINGS

Filter = tuple[int, bool, bytes]

_FILL_TIMES = {
    None: c.FILL_IF_SET,
    "ifset": c.FILL_IF_SET,
    "alloc": c.FILL_ALWAYS,
    "never": c.FILL_NEVER,
}
_FLOAT_DIGITS, _INTEGER_BITS = 0, 2  # the kinds of scale-offset

# These tune libhdf5's caches or record times. No value depends on them.
_WITHOUT_EFFECT = {"rdcc_nbytes", "rdcc_nslots", "rdcc_w0", "allow_unknown_filter"}
_NOT_AVAILABLE = {
    "external": "external storage can be read, but not made",
    "efile_prefix": "external storage is found beside the file that names it",
    "virtual_prefix": "the sources of a virtual dataset are found beside its file",
    "dcpl": "it belongs to h5py's low-level API",
    "dapl": "it belongs to h5py's low-level API",
}


def shape_of(sizes: Any) -> Shape:
    return tuple(map(int, sizes)) if isinstance(sizes, Iterable) else (operator.index(sizes),)


def max_shape_of(sizes: Any) -> tuple[int | None, ...]:
    sizes = sizes if isinstance(sizes, Iterable) else (sizes,)
    return tuple(None if size in (None, c.UNLIMITED) else int(size) for size in sizes)


def order_of(track_order: object) -> int:
    """With None, a new object does as the group above it."""
    both = c.ORDER_LINKS | c.ORDER_ATTRS
    return chosen("track_order", track_order, {None: 0, True: both, False: c.ORDER_NONE})


def check_track_times(track_times: object) -> None:
    if track_times not in (None, True, False):
        raise TypeError("track_times must be True or False")


def stored_type(dtype: Any, owner: Node) -> tuple[Dtype, Type, bytes | None]:
    """The dtype, the type to store and, for a Datatype of the same file, its path."""
    if isinstance(dtype, Node) and not isinstance(dtype, Tensor):
        is_shared = dtype._handle.first is owner._handle.first and not dtype._is_foreign
        path = encoded(dtype._path()) if is_shared else None
        return np.dtype(dtype.dtype), dtype._stored_type(), path  # type: ignore[attr-defined]
    kind = np.dtype(dtype)
    return kind, type_of(kind), None


def _filter(number: int, *parameters: int) -> Filter:
    return number, number != c.FILTER_ID_FLETCHER32, array("I", parameters).tobytes()


def _scale_offset(setting: Any, dtype: Dtype) -> Filter:
    if dtype.kind not in "iuf":
        raise TypeError(f"scaleoffset needs integers or floats, not {dtype}")
    if setting < 0 or (setting is True and dtype.kind == "f"):
        raise ValueError("scaleoffset must be a count of bits or, for floats, of decimal places")
    kind = _FLOAT_DIGITS if dtype.kind == "f" else _INTEGER_BITS
    return _filter(c.FILTER_ID_SCALE_OFFSET, kind, 0 if setting is True else setting)


def _szip(options: Any) -> Filter:
    try:
        coding, pixels = ("nn", 8) if options is None else options
    except (TypeError, ValueError):
        raise TypeError("szip's options are ('ec' or 'nn', an even number up to 32)") from None
    if pixels not in range(2, 33, 2):
        raise ValueError(f"szip needs an even number of pixels up to 32, not {pixels}")
    return _filter(c.FILTER_ID_SZIP, chosen("szip's coding", coding, SZIP_CODINGS), pixels)


def _compression(name: Any, options: Any) -> Filter:
    if isinstance(name, Mapping):  # such as hdf5plugin.Zstd()
        return _compression(name["compression"], name.get("compression_opts"))
    if name is True:
        name = "gzip"
    elif isinstance(name, int | np.integer) and 0 <= name <= 9:
        if options is not None:
            raise TypeError("the gzip level is given twice, by compression and compression_opts")
        name, options = "gzip", name
    if name == "gzip":
        if options is not None and options not in range(10):
            raise ValueError(f"the gzip level must be from 0 to 9, not {options!r}")
        return _filter(c.FILTER_ID_DEFLATE, 4 if options is None else options)
    if name == "szip":
        return _szip(options)
    if name == "lzf" and options is not None:
        raise ValueError("lzf has no options")
    is_number = isinstance(name, int | np.integer) and name > 0
    number = int(name) if is_number else chosen("compression", name, COMPRESSIONS)
    return _filter(number, *(() if options is None else shape_of(options)))


def _filters(dtype: Dtype, options: dict[str, Any]) -> tuple[Filter, ...]:
    scale, shuffle = options.pop("scaleoffset", None), options.pop("shuffle", None)
    name, settings = options.pop("compression", None), options.pop("compression_opts", None)
    has_checksum = options.pop("fletcher32", None)
    filters = []
    if scale is not None and scale is not False:
        if has_checksum:
            raise ValueError("fletcher32 cannot go with scaleoffset, which may lose digits")
        filters.append(_scale_offset(scale, dtype))
    if shuffle:
        filters.append(_filter(c.FILTER_ID_SHUFFLE))
    if name is not None and name is not False:
        filters.append(_compression(name, settings))
        if filters[-1][0] not in COMPRESSIONS.values() and not options.get("allow_unknown_filter"):
            raise ValueError(f"the filter {filters[-1][0]} is unknown: see allow_unknown_filter")
    elif settings is not None:
        raise TypeError("compression_opts needs a compression")
    if has_checksum:
        filters.append(_filter(c.FILTER_ID_FLETCHER32))
    return tuple(filters)


def _filter_options(dtype: Dtype, options: dict[str, Any]) -> dict[str, Any]:
    """The codecs that h5py has no name for take a level, and get the library's other settings."""
    name = options.get("compression")
    if name not in ("zstd", "lz4", "blosc", "bitshuffle", "bzip2"):
        filters = _filters(dtype, options)
        return {"filters": filters} if filters else {}
    if options.pop("scaleoffset", None) is not None:
        raise ValueError(f"scaleoffset goes only with gzip, lzf, szip or a number, not {name}")
    del options["compression"]
    level = options.pop("compression_opts", None)
    flags = c.WRITE_SHUFFLE if options.pop("shuffle", None) else c.WRITE_NO_SHUFFLE
    flags |= c.WRITE_FLETCHER32 if options.pop("fletcher32", None) else 0
    return {"filter": name if level is None else f"{name}:{operator.index(level)}", "flags": flags}


def _layout(shape: Shape | None, has_filters: bool, options: dict[str, Any]) -> dict[str, Any]:
    chunks, most = options.pop("chunks", None), options.pop("maxshape", None)
    most = None if most is None else max_shape_of(most)
    if not shape:
        if chunks or has_filters or most:
            kind = "Empty" if shape is None else "Scalar"
            raise TypeError(f"{kind} datasets cannot have chunks, filters or a maxshape")
        return {}
    if most is not None and len(most) != len(shape):
        raise ValueError(f"maxshape {most} needs as many axes as the shape {shape}")
    if chunks is False and (has_filters or most is not None):
        raise ValueError("filters and maxshape need chunks, but chunks is False")
    if chunks is None or isinstance(chunks, bool):
        is_chunked = chunks or has_filters or most is not None
        return {"layout": c.LAYOUT_CHUNKED if is_chunked else c.LAYOUT_AUTO, "max_shape": most}
    chunks = shape_of(chunks)
    if len(chunks) != len(shape) or min(chunks) < 1:
        raise ValueError(f"chunks {chunks} needs a size of 1 or more for each axis of {shape}")
    if any(m is not None and n > m for n, m in zip(chunks, most or shape, strict=True)):
        raise ValueError(f"chunks {chunks} must not be larger than the shape {most or shape}")
    return {"layout": c.LAYOUT_CHUNKED, "chunk": chunks, "max_shape": most}


def fill_of(value: Any, dtype: Dtype, rule: int) -> Array | None:
    if value is None:
        return None
    if dtype.names and isinstance(value, int | float):
        raise ValueError(f"the fill value {value} is no record of {dtype}")
    fill, item_shape = as_dtype(value, dtype, rule), item_of(dtype)[1]
    if fill.size != 1 and fill.shape != item_shape:
        raise ValueError(f"a fill value is one element, but this has the shape {fill.shape}")
    return np.array(np.broadcast_to(fill.reshape(()) if fill.size == 1 else fill, item_shape))


def _check_rest(options: dict[str, Any]) -> None:
    check_track_times(options.pop("track_times", None))
    for keyword in options.keys() - _WITHOUT_EFFECT:
        if keyword not in _NOT_AVAILABLE:
            raise TypeError(f"create_dataset() got an unexpected keyword argument {keyword!r}")
        if options[keyword] is not None:
            raise io.UnsupportedOperation(f"{keyword} is not available: {_NOT_AVAILABLE[keyword]}")


def _shape_for(values: Array, given: Shape | None, item_shape: Shape) -> Shape:
    own = values.shape[: values.ndim - len(item_shape)]
    if own + item_shape != values.shape:
        raise ValueError(f"the data's shape {values.shape} does not end in {item_shape}")
    if given is not None and math.prod(given) != math.prod(own):
        raise ValueError(f"the shape {given} does not suit data of shape {own}")
    return own if given is None else given


def create(
    group: Node, name: Name, shape: Any, dtype: Any, data: Any, options: dict[str, Any]
) -> None:
    rule = group._handle.cast
    shape = None if shape is None else shape_of(shape)
    if isinstance(data, Empty):
        dtype, data = data.dtype if dtype is None else dtype, None
    if dtype is None and data is not None:
        data = as_array(data)
        dtype = data.dtype
    if dtype is None and shape is None:
        raise TypeError("One of data, shape or dtype must be specified")
    kind, stored, type_path = stored_type("f4" if dtype is None else dtype, group)
    fill = fill_of(options.pop("fillvalue", None), kind, rule)

    if kind.kind == "O" and isinstance(data, list | tuple) and not data:
        data = np.empty(0, kind)  # no sequences, rather than an empty one

    given = kind
    if data is not None:
        # The library casts numbers as it writes them, with no copy of the whole.
        is_numeric = isinstance(data, np.ndarray) and {data.dtype.kind, kind.kind} <= set(NUMERIC)
        given = data.dtype if is_numeric and fill is None and not kind.metadata else kind
        data = np.asarray(as_dtype(data, given, rule), order="C")
        shape = _shape_for(data, shape, item_of(kind)[1])

    filters = _filter_options(kind, options)
    chosen_options = _layout(shape, bool(filters), options) | {
        "fill_time": chosen("fill_time", options.pop("fill_time", None), _FILL_TIMES),
        "order": order_of(options.pop("track_order", None)) & ~c.ORDER_LINKS,
        "codec": options.pop("codec", None),
    }
    _check_rest(options)
    group._define(
        name, form_of(given), shape, data, stored,
        type_path=type_path, fill=fill, **filters, **chosen_options,
    )  # fmt: skip
