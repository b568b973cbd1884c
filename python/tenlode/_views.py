"""A dataset seen as another dtype, as text, or as some of its fields."""

from collections.abc import Callable
from typing import Any, Protocol

from numpy.typing import DTypeLike

import numpy as np

from . import _constants as c
from ._convert import as_dtype, is_opaque
from ._special import Array, Dtype


class Shaped(Protocol):
    @property
    def shape(self) -> Any: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> Any: ...
    def __len__(self) -> int: ...


def whole_array(source: Any, dtype: DTypeLike | None, copy: bool | None) -> Array:
    """For __array__()."""
    if copy is False:
        raise ValueError("the values are in a file, so memory allocation cannot be avoided")
    if source.shape is None:
        raise TypeError("an empty dataset has no array")
    values, wanted = np.asarray(source[...]), None if dtype is None else np.dtype(dtype)
    if wanted is not None and is_opaque(wanted) and is_opaque(values.dtype):
        return as_dtype(values, wanted, c.CAST_EXACT)  # such as bfloat16, from another package
    return np.asarray(values, wanted)


class View:
    """Index it as you would the dataset. It has the same shape, and its own dtype."""

    def __init__(self, dataset: Shaped, dtype: Dtype, read: Callable[[Any], Any]) -> None:
        self._dataset, self._read = dataset, read
        self.dtype = dtype

    @property
    def shape(self) -> Any:
        return self._dataset.shape

    @property
    def ndim(self) -> int:
        return self._dataset.ndim

    @property
    def size(self) -> Any:
        return self._dataset.size

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, key: Any) -> Any:
        return self._read(key)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return whole_array(self, dtype, copy)

    def __repr__(self) -> str:
        return f"<{self.dtype} view of {self._dataset!r}>"
