"""Reading and writing any selection, by the extension's plain ones."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._native import Form, Tensor
from ._regions import Shape
from ._selections import Axis, Selection, runs
from ._special import Array

Writer = Callable[[tuple[Axis, ...], Array], None]

# The most bytes of a value that is spread over a selection to exist at once.
SPREAD_BYTES = 16 << 20


def read_selection(value: Tensor, form: Form, rule: int, selection: Selection) -> Array:
    key = tuple(selection.axes)
    if selection.paired is None:
        return value._read(form, key, rule)
    own_place = sum(isinstance(axis, slice) for axis in key[: selection.listed[0]])
    points = np.moveaxis(value._read_points(form, key, rule), own_place, selection.place)
    return points.reshape(selection.shape + points.shape[1 + len(selection.sliced_shape) :])


def _write_box(write: Writer, axes: list[Any], values: Array) -> None:
    """`values` may be a broadcast view of any size: it is made dense a piece at a time."""
    if values.flags.c_contiguous or values.nbytes <= SPREAD_BYTES:
        write(tuple(axes), np.asarray(values, order="C"))
        return
    axis = next((i for i, item in enumerate(axes) if isinstance(item, slice)), None)
    if axis is None:
        write(tuple(axes), np.ascontiguousarray(values))
        return
    whole, axes = axes[axis], list(axes)
    rows = SPREAD_BYTES * len(values) // values.nbytes
    for start in range(0, len(values), max(rows, 1)):
        first = whole.start + start * whole.step
        part = slice(first, min(first + rows * whole.step, whole.stop), whole.step)
        axes[axis] = part if rows else first
        _write_box(write, axes, values[start : start + rows] if rows else values[start, ...])


def _write_points(write: Writer, selection: Selection, values: Array) -> None:
    """In their own order, so that the last of equal points counts."""
    assert selection.paired is not None
    listed, place, key = selection.listed, selection.place, list(selection.axes)
    lists = [axis for axis in key if isinstance(axis, np.ndarray)]
    after = values.shape[place + len(selection.paired) :]
    values = values.reshape(*values.shape[:place], len(lists[0]), *after)
    run_axis = sum(isinstance(axis, slice) for axis in key[: listed[-1]])
    values = np.moveaxis(values, place, run_axis)
    for start, end in runs(*lists):
        for axis, indices in zip(listed, lists, strict=True):
            key[axis] = int(indices[start])
        key[listed[-1]] = slice(int(lists[-1][start]), int(lists[-1][end - 1]) + 1, 1)
        _write_box(write, key, values[(slice(None),) * run_axis + (slice(start, end),)])


def _write_lists(write: Writer, selection: Selection, values: Array) -> None:
    key = list(selection.axes)
    kept = [i for i, axis in enumerate(key) if not isinstance(axis, int)]
    lists = {i: axis for i, axis in enumerate(key) if isinstance(axis, np.ndarray)}
    part: list[Any] = [slice(None)] * len(kept)
    for box in itertools.product(*map(runs, lists.values())):
        for (axis, indices), (start, end) in zip(lists.items(), box, strict=True):
            key[axis] = slice(int(indices[start]), int(indices[end - 1]) + 1, 1)
            part[kept.index(axis)] = slice(start, end)
        _write_box(write, key, values[(*part, ...)])


def broadcast(values: Array, shape: Shape) -> Array:
    extra = values.ndim - len(shape)
    if extra > 0 and math.prod(values.shape[:extra]) == 1:
        values = values.reshape(values.shape[extra:])
    try:
        return values if values.shape == shape else np.broadcast_to(values, shape)
    except ValueError:
        raise TypeError(f"Can't broadcast {values.shape} -> {shape}") from None


def write_selection(write: Writer, selection: Selection, values: Array, item_shape: Shape) -> None:
    """`item_shape` is that of one element, if its type is an array."""
    if item_shape and values.shape[-len(item_shape) :] != item_shape:
        raise TypeError(f"each element needs the shape {item_shape}, but got {values.shape}")
    values = broadcast(values, selection.shape + item_shape)
    (_write_lists if selection.paired is None else _write_points)(write, selection, values)
