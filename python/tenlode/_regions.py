"""The library's regions: what a reference or a mapping selects."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

import numpy as np

from . import _constants as c

Shape = tuple[int, ...]
Span = tuple[int, int, int, int]  # start, stride, count, block


def indices_of(span: Sequence[int]) -> NDArray[Any]:
    start, stride, count, block = map(int, span)
    return (start + stride * np.arange(count)[:, None] + np.arange(block)).ravel()


def size_of(span: Sequence[int]) -> int:
    return int(span[2]) * int(span[3])


class Region(NamedTuple):
    """All or none of a dataset, points (n, rank), or slabs (n, rank, 4) of a Span for each axis."""

    kind: int
    items: NDArray[Any]

    @classmethod
    def whole(cls) -> "Region":
        return cls(c.REGION_ALL, np.zeros((0, 0, 4), np.uint64))

    def points(self, shape: Shape) -> NDArray[Any]:
        """Its elements, one row of indices for each, in the order in which they are read."""
        self.check_within(shape)
        if self.kind == c.REGION_POINTS:
            return self.items.astype(np.int64)
        parts = [np.zeros((0, len(shape)), np.int64)]
        for slab in self.items:
            grids = np.meshgrid(*map(indices_of, slab), indexing="ij")
            parts.append(np.stack([grid.ravel() for grid in grids], axis=1))
        points = np.concatenate(parts)
        return points[np.lexsort(points.T[::-1])]

    def check_within(self, shape: Shape) -> None:
        """A region from a file is believed only once it fits its dataset."""
        if not len(self.items):
            return
        fits = self.items.shape[1] == len(shape)
        if fits and self.kind == c.REGION_POINTS:
            fits = bool((self.items < np.array(shape, np.uint64)).all())
        elif fits:
            fits = all(
                block * count == 0 or start + (count - 1) * stride + block <= extent
                for slab in self.items.tolist()
                for (start, stride, count, block), extent in zip(slab, shape, strict=True)
            )
        if not fits:
            raise ValueError(f"the region does not lie within the shape {shape}")

    def axes(self, shape: Shape) -> list[NDArray[Any]] | None:
        """The indices of each axis, if its slabs hold every combination of them."""
        self.check_within(shape)
        axes = [
            np.unique(np.concatenate([indices_of(span) for span in self.items[:, axis]]))
            for axis in range(len(shape))
        ]
        count = sum(math.prod(map(size_of, slab)) for slab in self.items)
        return axes if math.prod(map(len, axes)) == count else None
