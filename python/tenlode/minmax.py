"""Min-max files of Samsung ONE: recording them, and the quantization ranges that follow.

with minmax.Recorder("minmax.h5") as recorder:
    for sample in samples:
        recorder.add_run({minmax.Key("input", 0): sample, minmax.Key("op", 0): layer(sample)})
minmax.embed("model.circle", "minmax.h5", "with-ranges.circle")
"""

import operator
import os
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

import numpy as np

from . import _constants as c
from . import _native
from ._convert import as_dtype, dense
from ._holder import Holder, Path
from ._names import chosen
from ._opening import MODES
from ._special import Array

_KINDS = ("input", "op")
_OUTCOMES = ("matched", "not float", "no record", "not finite", "surplus", "inverted")


class Key(NamedTuple):
    """A tensor: an "input" by its position, or an output of the "op" at that position."""

    kind: str
    position: int
    output: int = 0
    subgraph: int = 0
    model: int = 0


def _key(numbers: tuple[int, ...]) -> Key:
    model, subgraph, kind, position, output = numbers
    return Key(_KINDS[kind], position, output, subgraph, model)


def _unsigned(*numbers: int) -> tuple[int, ...]:
    if not all(0 <= operator.index(number) < 2**32 for number in numbers):
        raise ValueError(f"{numbers} must lie between 0 and 2**32 - 1")
    return numbers


def _numbers(given: Key) -> tuple[int, ...]:
    key = Key(*given)
    kind = chosen("a key's kind", key.kind, {"input": 0, "op": 1})
    return _unsigned(key.model, key.subgraph, kind, key.position, key.output)


class Percentiles(NamedTuple):
    """The range from one percentile of the runs' minima to another of their maxima."""

    min: float = 1
    max: float = 99


class MovingAverage(NamedTuple):
    """The moving average over batches of runs, in which each new batch weighs `constant`."""

    batch: int = 16
    constant: float = 0.1


Rule = Percentiles | MovingAverage
_DEFAULT = Percentiles()


def _rule(rule: Rule) -> tuple[Any, ...]:
    if isinstance(rule, MovingAverage):
        return 1, 0, 0, *_unsigned(rule.batch), rule.constant
    if not isinstance(rule, Percentiles):
        raise TypeError(f"a rule is Percentiles or MovingAverage, not {rule!r}")
    return 0, rule.min, rule.max, 0, 0


class Series(NamedTuple):
    """A tensor's least and greatest value in each of the `runs` that have it."""

    minima: Array
    maxima: Array
    runs: Array
    name: str | None


class Match(NamedTuple):
    """A tensor of a model, and the range that it gets if its outcome is "matched".

    The others are "not float", "no record", "not finite", "inverted", and "surplus" for a record
    of something that the model lacks.
    """

    key: Key
    outcome: str
    runs: int
    name: str
    dtype: str
    min: float
    max: float


def _floats(values: ArrayLike) -> Array:
    return dense(as_dtype(values, np.dtype("f4"), c.CAST_ROUND))


class Recorder(Holder):
    """Adds runs to a min-max file. The modes are File's; a new file named *.bin is raw."""

    def __init__(self, name: Path, mode: str = "a", *, sync: bool = True) -> None:
        flags = 0 if sync else c.OPEN_NO_SYNC
        held = _native.recorder_open(os.fsencode(name), chosen("the mode", mode, MODES), flags)
        super().__init__(held, name)

    def add(self, key: Key, values: ArrayLike) -> None:
        """Notes the least and greatest of the values, as float32. A key may come again."""
        self._call(_native.recorder_add, _numbers(key), _floats(values))

    def end_run(self) -> None:
        """The next add() begins another run."""
        self._call(_native.recorder_end, False)

    def add_run(self, tensors: Mapping[Key, ArrayLike]) -> None:
        """add() for each, then end_run(). All keys and dtypes are checked first.

        Values that are all NaN raise CastError, as in add(), and the run goes on.
        """
        checked = [(_numbers(key), _floats(values)) for key, values in tensors.items()]
        with self._lock:
            for numbers, floats in checked:
                self._call(_native.recorder_add, numbers, floats)
            self.end_run()

    def flush(self) -> None:
        """Commits the runs that have ended."""
        self._call(_native.recorder_end, True)

    def __exit__(self, *exception: object) -> None:
        """An exception keeps the runs that have ended, but not the one that it cut short."""
        if exception[0] is None:
            self.close()
            return
        try:
            self.flush()
        finally:
            self._call(_native.Held.close, False)


def _load(name: Path, *rule: tuple[Any, ...]) -> list[Any]:
    tensors, ignored = _native.minmax_load(os.fsencode(name), *rule)
    if ignored:
        warnings.warn(str(ignored), stacklevel=3)
    return tensors


def load(name: Path) -> dict[Key, Series]:
    """All that a min-max file of either form holds."""
    return {_key(key): Series(*rest) for key, *rest in _load(name)}


def ranges(name: Path, rule: Rule = _DEFAULT) -> dict[Key, tuple[float, float]]:
    """The range of each tensor, as ONE computes it, to the bit."""
    return {_key(key): (low, high) for key, low, high in _load(name, _rule(rule))}


def _plan(
    model: Path, name: Path | None, rule: Rule, index: int
) -> tuple[_native.Held, list[Match]]:
    records = None if name is None else os.fsencode(name)
    held, found = _native.minmax_plan(os.fsencode(model), records, _rule(rule), *_unsigned(index))
    return held, [Match(_key(key), _OUTCOMES[outcome], *rest) for key, outcome, *rest in found]


def tensors(model: Path) -> dict[Key, str]:
    """The key to record each float32 tensor of a .circle or .tflite model under, and its name."""
    return {m.key: m.name for m in _plan(model, None, _DEFAULT, 0)[1] if m.outcome == "no record"}


def embed(
    model: Path,
    name: Path,
    output: Path,
    rule: Rule = _DEFAULT,
    *,
    model_index: int = 0,
    partial: bool = False,
) -> list[Match]:
    """Writes a copy of the model with the ranges of the min-max file `name`, and lists them.

    A float32 tensor that gets no range, or a record without a tensor, raises ValueError and
    nothing is written, unless `partial` is set.
    """
    held, matches = _plan(model, name, rule, model_index)
    faults = [match for match in matches if match.outcome not in ("matched", "not float")]
    if faults and not partial:
        first = faults[0]
        raise ValueError(
            f"{os.fsdecode(name)} does not suit {os.fsdecode(model)} at {len(faults)} tensors, "
            f"first at {first.key}: {first.outcome}"
        )
    _native.minmax_save(held, os.fsencode(output))
    return matches
