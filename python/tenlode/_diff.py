"""Comparing two files, groups or datasets."""

import contextlib
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

import numpy as np

from . import _native
from ._file import File
from ._holder import Path
from ._object import HLObject

_KINDS = (
    "only in a",
    "only in b",
    "kind",
    "target",
    "dtype",
    "shape",
    "values",
    "metric",
    "not compared",
)
_SKIP_ATTRS, _CLASS_AXIS, _ONE_ROW = 1, 4, 8


class Difference(NamedTuple):
    """`what` says it in words. The fields from `elements` on are those of the kind "values"."""

    kind: str
    path: str
    attr: str | None
    field: str | None
    what: str
    elements: int
    differing: int
    worst_index: tuple[int, ...]
    worst_error: float


@dataclass
class Comparison:
    """`metrics` has the error metrics of each pair of tensors, by path, if they were asked for.

    `names` has the names that a tensor dump gives to those paths.
    """

    differences: list[Difference]
    metrics: dict[str, dict[str, float]]
    names: dict[str, str]

    @property
    def matches(self) -> bool:
        return not self.differences

    @property
    def ranked(self) -> list[str]:
        """The paths of `metrics`, with the lowest SQNR first."""
        ratios = {path: each.get("sqnr", math.inf) for path, each in self.metrics.items()}
        return sorted(ratios, key=lambda p: -math.inf if math.isnan(ratios[p]) else ratios[p])


def diff(
    a: HLObject | Path,
    b: HLObject | Path,
    *,
    atol: float = 0,
    rtol: float = 0,
    attrs: bool = True,
    metrics: bool = False,
    limits: Mapping[str, float] | None = None,
    class_axis: int | Literal["none"] | None = None,
    scale: ArrayLike | None = None,
    zero_point: ArrayLike | None = None,
    channel_axis: int = -1,
    model: Path | None = None,
    tensor: str | None = None,
) -> Comparison:
    """Compares two objects, or files by name, of any formats, in bounded memory.

    Numbers match if |a - b| <= atol + rtol |a|. `limits`, such as {"mae": 0.01, "top1": 0.99},
    takes the place of that test. What cannot be read is a difference, never a match.

    The metrics "top1", "top5" and "mpeir" judge each row along `class_axis`, usually the last.
    With "none", a whole tensor is one row.

    With `scale`, an integer q counts as scale * (q - zero_point); several scales are for the
    channels along `channel_axis`. Or a .tflite or .circle `model` gives each tensor the scales of
    its namesake, or those of the one called `tensor`. Limits, scales and a class axis imply
    `metrics`.
    """
    if scale is None and zero_point is not None:
        raise ValueError("a zero point needs a scale")
    scales = np.array([] if scale is None else scale, np.float64).ravel()
    if scale is not None and not scales.size:
        raise ValueError("the list of scales is empty")
    points = np.ravel(0 if zero_point is None else zero_point).astype(np.int64, casting="same_kind")
    points = np.repeat(points, scales.size) if points.size == 1 else points
    flags, axis = 0 if attrs else _SKIP_ATTRS, 0
    if class_axis == "none":
        flags |= _ONE_ROW
    elif class_axis is not None:
        flags, axis = flags | _CLASS_AXIS, class_axis
    metrics = metrics or any(x is not None for x in (limits, class_axis, scale, model))
    bounds = tuple((limits or {}).items())
    model_name = None if model is None else os.fsencode(model)
    quantization = scales, points, channel_axis, model_name, tensor
    with contextlib.ExitStack() as stack:
        first, second = (
            x if isinstance(x, HLObject) else stack.enter_context(File(x)) for x in (a, b)
        )
        found, measured = _native.diff(
            first, second, atol, rtol, flags, bounds, metrics, axis, *quantization
        )
    return Comparison(
        [Difference(_KINDS[kind - 1], *rest) for kind, *rest in found],
        {path: dict(values) for path, _, values in measured},
        {path: name for path, name, _ in measured if name is not None},
    )
