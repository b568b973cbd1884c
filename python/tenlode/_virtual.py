"""Virtual datasets, whose elements are those of others."""

import copy
import math
import os
from typing import Any, NamedTuple

import numpy as np

from . import _constants as c
from ._creation import fill_of, max_shape_of, shape_of, stored_type
from ._forms import form_of
from ._names import Name, encoded
from ._native import Node, Tensor
from ._regions import Region
from ._selections import region_of
from ._storage import Storage


class VirtualMapping(NamedTuple):
    """The region `vspace` of a virtual dataset comes from the region `src_space` of another."""

    vspace: Region
    file_name: str
    dset_name: str
    src_space: Region


def mappings_of(storage: Storage) -> list[VirtualMapping]:
    return [
        VirtualMapping(Region(*target), os.fsdecode(file), path, Region(*source))
        for file, path, source, target in storage.mappings
    ]


class VirtualSource:
    """A dataset, which need not exist yet, to assign to part of a VirtualLayout.

    Give an open Dataset, or the file's name, the dataset's and its shape. Index it for a part.
    """

    def __init__(
        self,
        path_or_dataset: Any,
        name: Name | None = None,
        shape: Any = None,
        dtype: Any = None,
        maxshape: Any = None,
    ) -> None:
        if isinstance(path_or_dataset, Tensor):
            if any(given is not None for given in (name, shape, dtype, maxshape)):
                raise TypeError("a dataset gives its own name, shape, dtype and maxshape")
            dataset: Any = path_or_dataset
            path_or_dataset, name = dataset.file.filename, dataset.name
            shape, dtype, maxshape = dataset.shape, dataset.dtype, dataset.maxshape
        if name is None or shape is None:
            raise TypeError("with the name of a file, the dataset's name and shape are needed")
        self.path, self.name, self.dtype = path_or_dataset, name, dtype
        self.shape = shape_of(shape)
        most = self.shape if maxshape is None else max_shape_of(maxshape)
        self.maxshape = tuple(c.UNLIMITED if size is None else size for size in most)
        self._region = region_of(self.shape, ())[0]
        self._is_part = False

    def __getitem__(self, key: Any) -> "VirtualSource":
        if self._is_part:
            raise RuntimeError("a VirtualSource can be indexed only once")
        part = copy.copy(self)
        part._region, part.shape = region_of(self.shape, key)
        part._is_part = True
        return part


def _is_unlimited(region: Region) -> bool:
    return region.kind == c.REGION_SLABS and bool((region.items == np.uint64(c.UNLIMITED)).any())


class VirtualLayout:
    """The plan of a virtual dataset: assign a VirtualSource to each part of it.

    Then pass it to Group.create_virtual_dataset(). A source in the same file is stored as ".".
    """

    def __init__(self, shape: Any, dtype: Any, maxshape: Any = None, filename: Any = None) -> None:
        self.shape, self.dtype = shape_of(shape), dtype
        self.maxshape = None if maxshape is None else max_shape_of(maxshape)
        self._filename = filename
        self._mappings: list[tuple[bytes, bytes, Region, Region]] = []

    def __setitem__(self, key: Any, source: VirtualSource) -> None:
        target, shape = region_of(self.shape, key)
        if math.prod(shape) != math.prod(source.shape) and not _is_unlimited(target):
            raise ValueError(f"{source.shape} and {shape} have a different number of elements")
        if target.kind != c.REGION_NONE:
            mapping = os.fsencode(source.path), encoded(source.name), source._region, target
            self._mappings.append(mapping)

    def make_dataset(self, parent: Node, name: Name, fillvalue: Any = None) -> None:
        """Stores it in the group `parent`."""
        settings = parent._handle.settings
        if (
            self._filename is not None
            and os.path.realpath(os.fsencode(self._filename)) != settings.place
        ):
            raise ValueError(f"the layout was made for {self._filename}, not {settings.filename}")
        files = {file for file, *_ in self._mappings}
        own = {file for file in files if os.path.realpath(file) == settings.place}
        mappings = tuple((b"." if file in own else file, *rest) for file, *rest in self._mappings)
        dtype, stored, path = stored_type(self.dtype, parent)
        parent._define(
            name, form_of(dtype), self.shape, None, stored, type_path=path, mappings=mappings,
            max_shape=self.maxshape, fill=fill_of(fillvalue, dtype, parent._handle.cast),
        )  # fmt: skip
