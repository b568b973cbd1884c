"""Every kind of index, reduced to the plain ones that the extension takes."""

import itertools
import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _constants as c
from ._regions import Region, Shape, Span, indices_of
from ._special import Array

Axis = int | slice | Array


class MultiBlockSlice:
    """An index for `count` blocks of `block` elements each, whose starts are `stride` apart.

    Without a count, it takes as many whole blocks as fit.
    """

    def __init__(
        self, start: int = 0, stride: int = 1, count: int | None = None, block: int = 1
    ) -> None:
        if start < 0:
            raise ValueError("start cannot be negative")
        if stride < 1 or block < 1 or (count is not None and count < 1):
            raise ValueError("stride, count and block must be 1 or more")
        if block > stride:
            raise ValueError("the blocks would overlap, as block is larger than stride")
        self.start, self.stride, self.count, self.block = start, stride, count, block

    def indices(self, length: int) -> Span:
        """Its start, stride, count and block on an axis of that size."""
        room = (length - self.start - self.block) // self.stride + 1
        count = room if self.count is None else self.count
        if not 1 <= count <= room:
            raise ValueError(f"{self!r} does not fit an axis of size {length}")
        return self.start, self.stride, count, self.block

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value}" for name, value in vars(self).items())
        return f"MultiBlockSlice({fields})"


def length_of(axis: slice) -> int:
    return len(range(axis.start, axis.stop, axis.step))


@dataclass
class Selection:
    """An integer, a slice with all three parts, or an array of indices, for each axis.

    Each array selects along its own axis, unless they are `paired`. Then they have one length
    and give points, which take that shape in the result, at the axis `place`.
    """

    axes: list[Axis]
    paired: Shape | None = None
    place: int = 0

    @property
    def listed(self) -> list[int]:
        return [i for i, axis in enumerate(self.axes) if isinstance(axis, np.ndarray)]

    @property
    def sliced_shape(self) -> Shape:
        return tuple(length_of(axis) for axis in self.axes if isinstance(axis, slice))

    @property
    def shape(self) -> Shape:
        if self.paired is not None:
            sliced = self.sliced_shape
            return sliced[: self.place] + self.paired + sliced[self.place :]
        kept = (axis for axis in self.axes if not isinstance(axis, int))
        return tuple(length_of(axis) if isinstance(axis, slice) else len(axis) for axis in kept)


def _integer(item: Any, extent: int, axis: int) -> int:
    index = operator.index(item)
    if not -extent <= index < extent:
        raise IndexError(f"index {index} is out of range for axis {axis} of size {extent}")
    return index % extent


def _slice(item: slice, extent: int) -> slice:
    start, stop, step = item.indices(extent)
    if step < 1:
        raise ValueError(f"the step of a slice must be 1 or more, not {step}")
    return slice(start, max(start, stop), step)


def _list(array: Array, extent: int, axis: int) -> Array:
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"indices must be integers or booleans, not {array.dtype}")
    for bound in (array.min(), array.max()) if array.size else ():
        _integer(bound, extent, axis)
    array = array.astype(np.int64)
    return np.where(array < 0, array + extent, array)


def _item(item: Any) -> Any:
    """Sequences become arrays, and what stands for one integer an int."""
    if item is Ellipsis or isinstance(item, slice | MultiBlockSlice):
        return item
    if isinstance(item, int | np.integer):
        return int(item)
    array = np.asarray(item)
    if array.ndim:
        return array
    if array.dtype == bool:
        raise (TypeError if isinstance(item, np.bool_) else ValueError)("a mask needs an axis")
    if item is None:
        raise TypeError("an index cannot add axes with None or numpy.newaxis")
    if hasattr(item, "__index__"):
        return operator.index(item)
    raise TypeError(f"{item!r} is no index for a dataset")


def _axes_taken(item: Any) -> int:
    is_mask = isinstance(item, np.ndarray) and item.dtype == bool
    return item.ndim if is_mask else int(item is not Ellipsis)


def spread(key: Any, rank: int) -> list[Any]:
    """The items of a key, with slices for an Ellipsis and for the axes that it leaves out."""
    items = [_item(item) for item in (key if isinstance(key, tuple) else (key,))]
    ellipses = [i for i, item in enumerate(items) if item is Ellipsis]
    if len(ellipses) > 1:
        raise ValueError("an index can have only one Ellipsis")
    taken = sum(map(_axes_taken, items))
    if taken > rank:
        is_mask = any(isinstance(item, np.ndarray) and item.dtype == bool for item in items)
        raise (TypeError if is_mask and rank else ValueError)(f"{taken} indices for {rank} axes")
    at = ellipses[0] if ellipses else len(items)
    items[at : at + 1] = [slice(None)] * (rank - taken)
    return items


def select(shape: Shape, key: Any) -> Selection:
    """One list keeps its axis where it is, as in h5py. Several pair up, as in NumPy."""
    axes: list[Axis] = []
    has_blocks = False
    for item in spread(key, len(shape)):
        axis = len(axes)
        if isinstance(item, int):
            axes.append(_integer(item, shape[axis], axis))
        elif isinstance(item, slice):
            axes.append(_slice(item, shape[axis]))
        elif isinstance(item, MultiBlockSlice):
            axes.append(indices_of(item.indices(shape[axis])))
            has_blocks = True
        elif item.dtype != bool:
            axes.append(_list(item, shape[axis], axis))
        elif item.shape == shape[axis : axis + item.ndim]:
            axes.extend(item.nonzero())
        else:
            raise TypeError(f"a mask of shape {item.shape} does not suit axis {axis} of {shape}")

    lists = [axis for axis in axes if isinstance(axis, np.ndarray)]
    if all(each.ndim == 1 for each in lists) and (has_blocks or len(lists) < 2):
        return Selection(axes)
    if has_blocks:
        raise TypeError("a MultiBlockSlice goes only with one-dimensional lists")
    try:
        paired = np.broadcast_shapes(*(each.shape for each in lists))
    except ValueError as error:
        raise IndexError(f"the lists of indices do not match: {error}") from None
    first = next(i for i, axis in enumerate(axes) if not isinstance(axis, slice))
    # An Ellipsis parts them even where it stands for no axis.
    items = key if isinstance(key, tuple) else (key,)
    at = [i for i, item in enumerate(items) if not (item is Ellipsis or isinstance(item, slice))]
    are_adjacent = at[-1] - at[0] == len(at) - 1
    axes = [np.broadcast_to(a, paired).ravel() if isinstance(a, np.ndarray) else a for a in axes]
    return Selection(axes, paired, first if are_adjacent else 0)


def select_region(shape: Shape, region: Region) -> Selection:
    if region.kind == c.REGION_ALL:
        return select(shape, ())
    if region.kind == c.REGION_NONE or not len(region.items):
        return Selection([slice(0, 0, 1)] * len(shape))
    if region.kind == c.REGION_SLABS and (axes := region.axes(shape)) is not None:
        return Selection([_as_slice(axis) for axis in axes])
    points = region.points(shape)
    return Selection(list(points.T), (len(points),))


def _as_slice(rising: Array) -> Axis:
    is_run = len(rising) and rising[-1] - rising[0] == len(rising) - 1
    return slice(int(rising[0]), int(rising[-1]) + 1, 1) if is_run else rising


def runs(*lists: Array) -> Iterator[tuple[int, int]]:
    """The starts and ends of the stretches in which only the last list moves, by one each time."""
    breaks = np.diff(lists[-1]) != 1
    for other in lists[:-1]:
        breaks |= np.diff(other) != 0
    bounds = [0, *(breaks.nonzero()[0] + 1).tolist(), len(lists[-1])]
    return itertools.pairwise(bounds if len(lists[-1]) else ())


def _spans(item: Any, extent: int, axis: int) -> list[Span]:
    if isinstance(item, int):
        return [(_integer(item, extent, axis), 1, 1, 1)]
    if isinstance(item, MultiBlockSlice):
        return [item.indices(extent)]
    if isinstance(item, slice):
        part = _slice(item, extent)
        if item.stop == c.UNLIMITED:
            start = item.start if (item.start or 0) > 0 else part.start
            return [(start, part.step, c.UNLIMITED, 1)]
        count = length_of(part)
        return [(part.start, 1, 1, count) if part.step == 1 else (part.start, part.step, count, 1)]
    listed = item.nonzero()[0] if item.dtype == bool else _list(item, extent, axis)
    if (np.diff(listed) < 1).any():
        raise TypeError("in a region, the indices of a list must rise")
    return [(int(listed[start]), 1, 1, end - start) for start, end in runs(listed)]


def region_of(shape: Shape, key: Any) -> tuple[Region, Shape]:
    """The region that a key selects, and the shape of what it selects."""
    selection = select(shape, key)
    if not shape:
        return Region.whole(), ()
    if selection.paired is not None:
        # Views that take no memory, so this costs only what is selected.
        index = tuple(selection.axes)
        grids = np.indices(shape, np.uint64, sparse=True)
        columns = [np.broadcast_to(grid, shape)[index].ravel() for grid in grids]
        return Region(c.REGION_POINTS, np.stack(columns, axis=1)), selection.shape
    items = spread(key, len(shape))
    spans = [_spans(item, shape[axis], axis) for axis, item in enumerate(items)]
    slabs = [s for s in itertools.product(*spans) if math.prod(n * b for _, _, n, b in s)]
    array = np.array(slabs, np.uint64).reshape(len(slabs), len(shape), 4)
    return Region(c.REGION_SLABS if slabs else c.REGION_NONE, array), selection.shape
