"""Calibration sets: the sample inputs of a model, as the tools of Samsung ONE read them.

with calib.CalibrationSet("samples.h5", "w") as samples:
    for image in images:
        samples.append(image)
"""

import operator
import os
from collections.abc import Iterator
from typing import NamedTuple

from numpy.typing import ArrayLike

import numpy as np

from . import _constants as c
from . import _native
from ._convert import dense
from ._holder import Holder, Path
from ._names import chosen
from ._opening import MODES
from ._special import Array

_FAULTS = (
    "empty",
    "gap",
    "stray",
    "unreadable",
    "disagrees",
    "refused",
    "nan",
    "infinity",
    "mismatch",
)


class Problem(NamedTuple):
    """One kind of fault, how often it occurs, and where and how it does first."""

    fault: str
    times: int
    path: str
    cause: str


class CalibrationSet(Holder):
    """A sequence of records, each a list of one array for each input. The modes are File's.

    A `raw` set holds only the bytes of each input. `deflate` is a level from 1 to 9.
    """

    def __init__(
        self, name: Path, mode: str = "r", *, raw: bool = False, deflate: int = 0, sync: bool = True
    ) -> None:
        number, flags = chosen("the mode", mode, MODES), 0 if sync else c.OPEN_NO_SYNC
        held = _native.calib_open(os.fsencode(name), number, flags, bool(raw), deflate)
        super().__init__(held, name)
        self._again = os.path.abspath(self._name) if number == c.READ else None

    def __reduce__(self) -> tuple[object, ...]:
        if self._again is None:
            raise TypeError("only a calibration set that is being read can be pickled")
        return CalibrationSet, (self._again,)

    @property
    def is_raw(self) -> bool:
        """Whether its inputs are only bytes, which read as uint8."""
        return self._call(_native.calib_describe)[1]

    def __len__(self) -> int:
        return self._call(_native.calib_describe)[0]

    def __getitem__(self, record: int) -> list[Array]:
        count = len(self)
        if not -count <= operator.index(record) < count:
            raise IndexError(f"there is no record {record} among {count}")
        return self._call(_native.calib_read, record % count)

    def __iter__(self) -> Iterator[list[Array]]:
        return map(self.__getitem__, range(len(self)))

    def append(self, *inputs: ArrayLike, description: str | None = None) -> None:
        """Adds a record, whole or not at all."""
        arrays = tuple(dense(np.asarray(each)) for each in inputs)
        self._call(_native.calib_append, arrays, description)

    def flush(self) -> None:
        """Commits the records so far."""
        self._call(_native.calib_commit)

    def check(self, model: Path | None = None) -> list[Problem]:
        """What ONE would stumble over, also against the inputs of a .circle or .tflite model."""
        found = self._call(_native.calib_check, None if model is None else os.fsencode(model))
        return [Problem(_FAULTS[fault - 1], *rest) for fault, *rest in found]
