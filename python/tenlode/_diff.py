"""Comparing two files, groups or datasets."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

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
_SKIP_ATTRS = 1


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
    """`metrics` has the error metrics of each pair of tensors, by path, if they were asked for."""

    differences: list[Difference]
    metrics: dict[str, dict[str, float]]

    @property
    def matches(self) -> bool:
        return not self.differences


def diff(
    a: HLObject | Path,
    b: HLObject | Path,
    *,
    atol: float = 0,
    rtol: float = 0,
    attrs: bool = True,
    metrics: bool = False,
    limits: Mapping[str, float] | None = None,
) -> Comparison:
    """Compares two objects, or files by name, of any formats, in bounded memory.

    Numbers match if |a - b| <= atol + rtol |a|. `limits`, such as {"mae": 0.01, "top1": 0.99},
    takes the place of that test. What cannot be read is a difference, never a match.
    """
    with contextlib.ExitStack() as stack:
        first, second = (
            x if isinstance(x, HLObject) else stack.enter_context(File(x)) for x in (a, b)
        )
        flags, bounds = 0 if attrs else _SKIP_ATTRS, tuple((limits or {}).items())
        found, measured = _native.diff(first, second, atol, rtol, flags, bounds, metrics)
    return Comparison(
        [Difference(_KINDS[kind - 1], *rest) for kind, *rest in found],
        {path: dict(values) for path, values in measured},
    )
