"""Datasets."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from numpy.typing import DTypeLike

import numpy as np

from . import _constants as c
from . import _elements as elements
from ._convert import NUMERIC, cast_rule
from ._creation import shape_of
from ._dimensions import DimensionManager
from ._forms import form_of, stored_form
from ._names import Name, encoded
from ._object import HLObject
from ._regions import Shape
from ._selections import select
from ._special import Array, Dtype, check_string_dtype
from ._storage import Storage
from ._transfer import broadcast
from ._value import Value
from ._views import View, whole_array
from ._virtual import VirtualMapping, mappings_of


class Dataset(HLObject, Value):
    """An array in a file. Index it to read and write, as in NumPy.

    An index may hold integers, slices with a positive step, an Ellipsis, masks, names of fields,
    and lists of indices in any order, with repeats, on any axis.
    """

    # ---- Its shape ----

    @property
    def shape(self) -> Any:
        """A tuple, or None if it is Empty. Setting it resizes the dataset."""
        return self._shape

    @shape.setter
    def shape(self, shape: Sequence[int]) -> None:
        self.resize(shape)

    @property
    def ndim(self) -> int:
        """The number of its axes."""
        return len(self._shape or ())

    @property
    def size(self) -> Any:
        """The number of its elements, or None if it is Empty."""
        shape = self._shape
        return None if shape is None else math.prod(shape)

    @property
    def nbytes(self) -> int:
        """The bytes that its elements take in an array."""
        return int(self.size or 0) * self.dtype.itemsize

    @property
    def maxshape(self) -> tuple[int | None, ...] | None:
        """How far each axis can grow; None stands for no limit."""
        return None if self._shape is None else Storage.of(self).max_shape

    def len(self) -> int:
        """The size of the first axis."""
        shape = self._shape
        if not shape:
            raise TypeError("a dataset without axes has no length")
        return shape[0]

    def __len__(self) -> int:
        return self.len()

    def resize(self, size: int | Sequence[int], axis: int | None = None) -> None:
        """Gives it another shape within its maxshape, or with `axis`, that axis another size.

        Elements keep their indices, and new ones hold the fill value.
        """
        storage, shape = Storage.of(self), list(self._shape or ())
        if storage.layout != c.LAYOUT_CHUNKED and self._describe_file()[1] == c.FORMAT_HDF5:
            raise TypeError("Only chunked datasets can be resized")
        if axis is None:
            shape = list(shape_of(size))
        elif not 0 <= axis < self.ndim:
            raise ValueError(f"there is no axis {axis} among {self.ndim}")
        elif isinstance(size, Sequence):
            raise TypeError("with an axis, the size is one integer")
        else:
            shape[axis] = int(size)
        if len(shape) != self.ndim:
            raise TypeError(f"the shape {tuple(shape)} does not have {self.ndim} axes")
        if any(m is not None and n > m for n, m in zip(shape, storage.max_shape, strict=True)):
            raise RuntimeError(f"the shape {tuple(shape)} exceeds the maxshape {storage.max_shape}")
        self._resize(shape)

    # ---- Its storage ----

    @property
    def chunks(self) -> Shape | None:
        """The shape of a chunk, or None if it has none."""
        return Storage.of(self).chunk

    @property
    def compression(self) -> str | None:
        """ "gzip", "lzf", "szip", None, or "unknown" for another filter: see filter_names."""
        return Storage.of(self).compression()

    @property
    def compression_opts(self) -> Any:
        """The level of gzip, the settings of szip, or None."""
        return Storage.of(self).compression_options()

    @property
    def shuffle(self) -> bool:
        """Whether bytes are shuffled before compression."""
        return c.FILTER_ID_SHUFFLE in self.filter_ids

    @property
    def fletcher32(self) -> bool:
        """Whether each chunk has a checksum."""
        return c.FILTER_ID_FLETCHER32 in self.filter_ids

    @property
    def scaleoffset(self) -> int | None:
        """The bits or decimal places that the scale-offset filter keeps, or None."""
        parameters = Storage.of(self).parameters(c.FILTER_ID_SCALE_OFFSET)
        return parameters[1] if parameters and len(parameters) > 1 else None

    @property
    def filter_ids(self) -> tuple[int, ...]:
        """HDF5's numbers for its filters, in the order of encoding."""
        return tuple(number for number, _, _ in Storage.of(self).filters)

    @property
    def filter_names(self) -> tuple[str, ...]:
        """The names of its filters, in the order of encoding."""
        return tuple(name or "" for _, _, name in Storage.of(self).filters)

    @property
    def fillvalue(self) -> Any:
        """What an element holds until it is written."""
        return self._read_fill(stored_form(self))[()]

    @property
    def external(self) -> list[tuple[str, int, int]] | None:
        """The (file, offset, size) of each part that lies in a plain file, or None."""
        return Storage.of(self).externals or None

    @property
    def is_virtual(self) -> bool:
        """Whether its elements come from other datasets."""
        return Storage.of(self).layout == c.LAYOUT_VIRTUAL

    def virtual_sources(self) -> list[VirtualMapping]:
        """Where the elements of a virtual dataset come from."""
        if not self.is_virtual:
            raise RuntimeError("Not a virtual dataset")
        return mappings_of(Storage.of(self))

    def stored_boxes(self) -> list[tuple[slice, ...]]:
        """Slices for the parts that have data. They do not overlap; the rest reads as the fill."""
        packed, count, rank = self._stored_boxes()
        boxes = np.frombuffer(packed, np.uint64).reshape(count, rank, 3)[:, : self.ndim].tolist()
        return [tuple(slice(start, start + size) for start, size, _ in box) for box in boxes]

    def iter_chunks(self, sel: Any = None) -> Iterator[tuple[slice, ...]]:
        """Slices for the part of each chunk that lies in `sel`, or else in the dataset."""
        chunk = self.chunks
        if chunk is None:
            raise TypeError("the dataset has no chunks")
        given = () if sel is None else tuple(sel) if isinstance(sel, list | tuple) else (sel,)
        if sel is not None and len(given) != len(chunk):
            raise ValueError(f"the selection needs a slice for each of {len(chunk)} axes")
        parts = []
        for item, extent, size in itertools.zip_longest(
            given or [slice(None)] * len(chunk), self.shape, chunk
        ):
            item = item if isinstance(item, slice) else slice(item, item + 1)
            start, stop = item.start or 0, extent if item.stop is None else item.stop
            if given and not (0 <= start < stop <= extent and item.step in (None, 1)):
                raise ValueError(f"{item} is no part of an axis of size {extent}")
            bounds = [start, *range(start - start % size + size, stop, size), stop]
            parts.append([slice(a, b, 1) for a, b in itertools.pairwise(bounds) if a < b])
        return itertools.product(*parts)

    # ---- Its scales ----

    @property
    def dims(self) -> DimensionManager:
        """Its axes, with their labels and scales."""
        return DimensionManager(self)

    @property
    def is_scale(self) -> bool:
        """Whether it can give the coordinates along an axis of other datasets."""
        return self._scale_name() is not None

    def make_scale(self, name: Name = "") -> None:
        """Marks it as a scale. Attach it with other.dims[axis].attach_scale()."""
        self._make_scale(encoded(name))

    # ---- Its elements ----

    def _get_other(self, key: Any) -> Any:
        names, key = elements.split_key(key)
        if names:
            return self.fields(names[0] if len(names) == 1 else names)[key]
        plain = self._plain_dtype
        form = stored_form(self) if plain is None else form_of(plain)
        return elements.read(self, key, form, self._handle.cast)

    def _set_other(self, key: Any, value: Any) -> None:
        elements.write(self, key, value)

    def __iter__(self) -> Iterator[Any]:
        if not self._shape:
            raise TypeError("Can't iterate over a scalar dataset")
        return map(self.__getitem__, range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        is_cast = dtype is not None and {np.dtype(dtype).kind, self.dtype.kind} <= set(NUMERIC)
        return whole_array(self.astype(dtype) if is_cast else self, dtype, copy)

    def astype(self, dtype: Any, cast: str | None = None) -> View:
        """A view that reads as `dtype`. A value that would change raises CastError.

        `cast` allows more or less than the file's rule: "exact", "default", "round" or "saturate".
        """
        kind: Dtype = np.dtype(dtype)
        if kind.kind == "T" and not check_string_dtype(self.dtype):
            raise TypeError(f"{kind} needs an HDF5 string datatype, not {self.dtype}")
        rule = cast_rule(cast, self._handle.cast)
        return View(self, kind, functools.partial(elements.read_as, self, dtype=kind, rule=rule))

    def asstr(self, encoding: str | None = None, errors: str = "strict") -> View:
        """A view that reads strings as str. By default they have the encoding of the dtype."""
        text = check_string_dtype(self.dtype)
        if text is None:
            raise TypeError(f"asstr() needs a dataset of strings, not of {self.dtype}")
        encoding = encoding or text.encoding
        read = functools.partial(elements.read_text, self, encoding=encoding, errors=errors)
        return View(self, np.dtype(object), read)

    def fields(self, names: str | Sequence[str]) -> View:
        """A view of some fields of its records; with one name, of that field's own values."""
        only = names if isinstance(names, str) else None
        kind = elements.dtype_of_fields(self.dtype, names if only is None else [only])
        rule = self._handle.cast
        read = functools.partial(elements.read_fields, self, dtype=kind, only=only, rule=rule)
        return View(self, kind if only is None else kind[only], read)

    def read_direct(self, dest: Array, source_sel: Any = None, dest_sel: Any = None) -> None:
        """Reads into an array that is dense and writable, as its dtype. Use numpy.s_ to select."""
        if self._shape is None:
            raise TypeError("an empty dataset has no elements to read")
        if not (dest.flags.c_contiguous and dest.flags.writeable):
            raise TypeError("the array must be C-contiguous and writable")
        source_sel = () if source_sel is None else source_sel
        dest_sel = () if dest_sel is None else dest_sel
        source, target = elements.selection_in(self, source_sel), select(dest.shape, dest_sel)
        if dest.dtype.kind in NUMERIC and not self.dtype.shape and source.paired is None:
            part = None if target.listed else dest[(*target.axes, ...)]
            if part is not None and part.shape == source.shape and part.flags.carray:
                self._read(form_of(dest.dtype), tuple(source.axes), self._handle.cast, part)
                return
        kind = self.dtype if self.dtype.shape or dest.dtype.kind == "O" else dest.dtype
        values = np.asarray(self.astype(kind)[source_sel], dest.dtype)
        dest[dest_sel] = broadcast(values, np.shape(dest[dest_sel]))

    def write_direct(self, source: Array, source_sel: Any = None, dest_sel: Any = None) -> None:
        """The same as self[dest_sel] = source[source_sel], for an array that is dense."""
        if self._shape is None:
            raise TypeError("an empty dataset has no elements to write")
        if not source.flags.c_contiguous:
            raise TypeError("the array must be C-contiguous")
        self[() if dest_sel is None else dest_sel] = source[
            ... if source_sel is None else source_sel
        ]

    def flush(self) -> None:
        """Commits the whole file, as File.flush() does."""
        self.file.flush()

    def refresh(self) -> None:
        """Moves the whole file on to the newest commit, as File.refresh() does."""
        self.file.refresh()

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 dataset>"
        return f'<HDF5 dataset {self._label()}: shape {self.shape}, type "{self.dtype.str}">'
