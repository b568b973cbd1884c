"""Reading many datasets in one call."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _native
from ._convert import cast_rule
from ._dataset import Dataset
from ._names import Name
from ._special import Array


def _paths(names: Iterable[Name]) -> tuple[Name, ...]:
    if isinstance(names, str | bytes):
        raise TypeError("give a list of names, not one name")
    return tuple(names)


class BatchReader(_native.Container):
    """The part of Group that reads many datasets in one call."""

    def read_many(
        self, names: Iterable[Name], dtype: Any = None, *, cast: str | None = None, threads: int = 0
    ) -> list[Any]:
        """The values of these datasets, as `dtype` or each as its own, in the host's byte order.

        The GIL is released once for all of them. `threads` is the most to use; 0 is the file's.
        """
        paths, rule = _paths(names), cast_rule(cast, self._handle.cast)
        kind = () if dtype is None else (np.dtype(dtype),)
        values = self._read_batch(paths, rule, threads, *kind)
        if any(value is None for value in values):  # strings, records and the like
            return [self[p][()] if v is None else v for p, v in zip(paths, values, strict=True)]
        return values

    def read_stacked(
        self,
        names: Iterable[Name],
        dtype: Any = None,
        *,
        out: Array | None = None,
        cast: str | None = None,
        threads: int = 0,
    ) -> Array:
        """The numbers of these datasets, which have one shape, as the rows of one array.

        That is `out`, or a new one of `dtype`, by default the first dataset's.
        """
        paths = _paths(names)
        if out is None:
            first = self[paths[0]] if paths else None
            if not isinstance(first, Dataset) or first.shape is None:
                raise ValueError("a stack needs a first dataset that has a shape")
            kind = np.dtype(first.dtype.base.newbyteorder("=") if dtype is None else dtype)
            out = np.empty((len(paths), *first.shape, *first.dtype.shape), kind)
        elif dtype is not None and np.dtype(dtype) != out.dtype:
            raise TypeError(f"`out` has the dtype {out.dtype}, not {dtype}")
        self._read_stacked(paths, cast_rule(cast, self._handle.cast), threads, out)
        return out
