"""Min-max files of Samsung ONE: recording them, and the quantization ranges that follow.

with minmax.Recorder("minmax.h5", model="model.circle") as recorder:
    for sample in samples:
        recorder.add_run({"input": sample, "dense": layer(sample)})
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
from ._interpreter import Interpreter, kept_tensors
from ._names import chosen
from ._opening import MODES
from ._special import Array

_KINDS = ("input", "op")
_OUTCOMES = ("matched", "not float", "no record", "not finite", "surplus", "inverted", "other name")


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

    The others are "not float", "no record", "not finite", "inverted", "surplus" for a record of
    something that the model lacks, and "other name" for one of another model's tensor.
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
    """Adds runs to a min-max file. The modes are File's; a new file named *.bin is raw.

    With the .circle or .tflite `model`, the file gets the tensors' names, a name can stand for a
    key, and values must be floats in the shape that the model gives them, unless `any_shape`.
    """

    def __init__(
        self,
        name: Path,
        mode: str = "a",
        *,
        model: Path | None = None,
        any_shape: bool = False,
        sync: bool = True,
    ) -> None:
        number, flags = chosen("the mode", mode, MODES), 0 if sync else c.OPEN_NO_SYNC
        self._model = None if model is None else os.fsencode(model)
        self._slots = [] if model is None else _main_slots(model)
        self._interpreter: Interpreter | None = None
        self._kept: set[int] = set()
        self._warned = 0
        held = _native.recorder_open(os.fsencode(name), number, flags, self._model, any_shape)
        super().__init__(held, name)

    def _need_model(self, purpose: str) -> None:
        if self._model is None:
            raise TypeError(f"{purpose}, give the Recorder a model")

    def _entries(self, key: Key | str, values: ArrayLike) -> list[tuple[tuple[int, ...], Array]]:
        if not isinstance(key, str | bytes) and self._model is None:
            return [(_numbers(key), _floats(values))]
        self._need_model("to record a tensor by its name")
        which = os.fsencode(key) if isinstance(key, str | bytes) else _numbers(key)
        array = dense(np.asarray(values))
        return [(each, _floats(array)) for each in self._call(_native.recorder_match, which, array)]

    def add(self, key: Key | str, values: ArrayLike) -> None:
        """Notes the least and greatest of the values, as float32. A key may come again.

        The name of a constant, or of a tensor that is not float32, is passed over.
        """
        for numbers, floats in self._entries(key, values):
            self._call(_native.recorder_add, numbers, floats)

    def end_run(self) -> None:
        """The next add() begins another run."""
        self._call(_native.recorder_end, False)

    def add_run(self, tensors: Mapping[Key, ArrayLike] | Mapping[str, ArrayLike]) -> None:
        """add() for each, then end_run(). All keys, dtypes and shapes are checked first.

        Values that are all NaN raise CastError, as in add(), and the run goes on.
        """
        checked = [entry for pair in tensors.items() for entry in self._entries(*pair)]
        with self._lock:
            for numbers, floats in checked:
                self._call(_native.recorder_add, numbers, floats)
            self.end_run()

    def add_interpreter(self, interpreter: Interpreter) -> None:
        """Records, as one run, what a TFLite interpreter holds after invoke().

        It must run the recorder's model, and have experimental_preserve_all_tensors=True. Only the
        main subgraph is recorded: of a loop's body, an interpreter keeps just the last round.
        """
        self._need_model("to record from an interpreter")
        with self._lock:
            if interpreter is not self._interpreter:
                names = {index: name for _, index, name in self._slots}
                self._kept = kept_tensors(interpreter, names)
                self._interpreter = interpreter
            try:
                for key, index, _ in self._slots:
                    if index in self._kept:
                        self.add(key, interpreter.get_tensor(index))
            except BaseException:
                self._call(_native.recorder_cancel)
                raise
            self.end_run()

    def add_file(self, name: Path) -> int:
        """Records saved tensors as `tenlode minmax record` does, and returns the number of runs.

        A tensor that is left out gives a warning, the first time.
        """
        self._need_model("to record a file")
        with self._lock:
            runs, omissions = self._call(_native.recorder_add_file, os.fsencode(name))
            fresh, self._warned = omissions[self._warned :], len(omissions)
        for message in fresh:
            warnings.warn(f"{message}; left out", stacklevel=2)
        return runs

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


def _warn_of(ignored: object, stacklevel: int) -> None:
    if ignored:
        warnings.warn(str(ignored), stacklevel=stacklevel + 1)


def _load(name: Path, *rule: tuple[Any, ...]) -> list[Any]:
    tensors, ignored = _native.minmax_load(os.fsencode(name), *rule)
    _warn_of(ignored, stacklevel=3)
    return tensors


def load(name: Path) -> dict[Key, Series]:
    """All that a min-max file of either form holds."""
    return {_key(key): Series(*rest) for key, *rest in _load(name)}


def ranges(name: Path, rule: Rule = _DEFAULT) -> dict[Key, tuple[float, float]]:
    """The range of each tensor, as ONE computes it, to the bit."""
    return {_key(key): (low, high) for key, low, high in _load(name, _rule(rule))}


def plot(name: Path, output: Path, rule: Rule = _DEFAULT, *, title: str | None = None) -> None:
    """Draws each tensor's spread over the runs, and its range, as the SVG file `output`."""
    heading = os.fsencode(name if title is None else title)
    ignored = _native.minmax_plot(os.fsencode(name), _rule(rule), heading, os.fsencode(output))
    _warn_of(ignored, stacklevel=2)


class _Slot(NamedTuple):
    match: Match
    tensor: int
    has_scale: bool
    recorded_name: str | None


def _plan(
    model: Path, name: Path | None, rule: Rule = _DEFAULT, index: int = 0, any_names: bool = False
) -> tuple[_native.Held, list[_Slot], list[str]]:
    records = None if name is None else os.fsencode(name)
    held, found, gaps, ignored = _native.minmax_plan(
        os.fsencode(model), records, _rule(rule), _unsigned(index)[0], any_names
    )
    _warn_of(ignored, stacklevel=3)
    slots = [
        _Slot(Match(_key(key), _OUTCOMES[outcome], *rest[:-3]), *rest[-3:])
        for key, outcome, *rest in found
    ]
    return held, slots, [f"{os.fsdecode(model)}: {_key(key)}: {cause}" for key, cause in gaps]


def _float_slots(model: Path) -> list[_Slot]:
    return [slot for slot in _plan(model, None)[1] if slot.match.outcome == "no record"]


def _main_slots(model: Path) -> list[tuple[Key, int, str]]:
    slots = _float_slots(model)
    return [(s.match.key, s.tensor, s.match.name) for s in slots if s.match.key.subgraph == 0]


def tensors(model: Path) -> dict[Key, str]:
    """The key to record each float32 tensor of a .circle or .tflite model under, and its name."""
    return {slot.match.key: slot.match.name for slot in _float_slots(model)}


def embed(
    model: Path,
    name: Path,
    output: Path,
    rule: Rule = _DEFAULT,
    *,
    model_index: int = 0,
    partial: bool = False,
    ignore_names: bool = False,
) -> list[Match]:
    """Writes a copy of the model with the ranges of the min-max file `name`, and lists them.

    It raises ValueError, and writes nothing, for:
    - records with other names than the model's tensors have, unless `ignore_names` is set;
    - a float32 tensor that gets no range, or a record without a tensor, unless `partial` is set;
    - an op, such as a fused LSTM, that lacks ranges inside it. With `partial` that is a warning.

    A float tensor that keeps an old scale is a warning.
    """
    held, slots, gaps = _plan(model, name, rule, model_index, ignore_names)
    pairing = f"{os.fsdecode(name)} does not suit {os.fsdecode(model)}"
    for slot in slots:
        if slot.match.outcome == "other name":
            raise ValueError(
                f"{pairing}: {slot.match.key} was recorded as {slot.recorded_name!r}, "
                f"not {slot.match.name!r}, so the ranges are of another model"
            )
    faults = [slot.match for slot in slots if slot.match.outcome not in ("matched", "not float")]
    if faults and not partial:
        first = faults[0]
        raise ValueError(
            f"{pairing} at {len(faults)} tensors, first at {first.key}: {first.outcome}"
        )
    if gaps and not partial:
        raise ValueError(gaps[0])
    for gap in gaps:
        warnings.warn(gap, stacklevel=2)
    scaled = [s.match.name for s in slots if s.has_scale and s.match.outcome == "matched"]
    if scaled:
        warnings.warn(
            f"{os.fsdecode(model)}: the float tensor {scaled[0]!r} keeps an old scale"
            + (f", as do {len(scaled) - 1} more" if scaled[1:] else ""),
            stacklevel=2,
        )
    _native.minmax_save(held, os.fsencode(output))
    return [slot.match for slot in slots]
