"""Calibration sets: the sample inputs of a model, as the tools of Samsung ONE read them.

with calib.CalibrationSet("samples.h5", "w") as samples:
    for image in images:
        samples.append(image)
"""

import operator
import os
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from numpy.typing import ArrayLike, DTypeLike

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

    A `raw` set holds only the bytes of each input. `deflate` is a level from 1 to 9, and
    gets a warning, since ONE cannot read such a set.
    """

    def __init__(
        self, name: Path, mode: str = "r", *, raw: bool = False, deflate: int = 0, sync: bool = True
    ) -> None:
        number, flags = chosen("the mode", mode, MODES), 0 if sync else c.OPEN_NO_SYNC
        held = _native.calib_open(os.fsencode(name), number, flags, bool(raw), deflate)
        super().__init__(held, name)
        self._again = os.path.abspath(self._name) if number == c.READ else None
        if deflate and number != c.READ:
            warnings.warn(f"{self._name}: ONE cannot read a set that is compressed", stacklevel=2)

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

    def extend(self, *inputs: Sequence[ArrayLike] | Array, batch_axis: bool = False) -> None:
        """Adds a record for each sample of arrays of the shape (samples, ...), one for each input.

        With `batch_axis`, each sample gets a first axis of extent 1.
        """
        if len({len(each) for each in inputs}) != 1:
            raise ValueError("there must be arrays, all with the same number of samples")
        for samples in zip(*inputs, strict=True):
            self.append(*(np.expand_dims(x, 0) if batch_axis else x for x in samples))

    def flush(self) -> None:
        """Commits the records so far."""
        self._call(_native.calib_commit)

    def check(self, model: Path | None = None) -> list[Problem]:
        """What ONE would stumble over, also against the inputs of a .circle or .tflite model."""
        found = self._call(_native.calib_check, None if model is None else os.fsencode(model))
        return [Problem(_FAULTS[fault - 1], *rest) for fault, *rest in found]


def create(
    name: Path,
    *arrays: Path | tuple[Path, str],
    mode: str = "x",
    batch_axis: bool = False,
    dtype: DTypeLike | list[DTypeLike | None] | None = None,
    raw: bool = False,
    deflate: int = 0,
    sync: bool = True,
) -> None:
    """Writes a set, whole or not at all, from arrays of the shape (samples, ...) in files.

    There is one array for each input: (file, path), or a file of any format that holds only one.
    They need not fit in memory. With `batch_axis`, each sample gets a first axis of extent 1.
    `dtype` casts all inputs, or as a list each. What ONE would not accept gets a warning.
    """
    dtypes = dtype if isinstance(dtype, list) else [dtype] * len(arrays)
    if len(dtypes) != len(arrays):
        raise ValueError(f"{len(dtypes)} dtypes are given for {len(arrays)} arrays")
    places = (each if isinstance(each, tuple) else (each, None) for each in arrays)
    sources = tuple(
        (os.fsencode(file), path, None if cast is None else np.dtype(cast).name)
        for (file, path), cast in zip(places, dtypes, strict=True)
    )
    number, flags = chosen("the mode", mode, MODES), 0 if sync else c.OPEN_NO_SYNC
    for message in _native.calib_build(
        os.fsencode(name), number, flags, bool(raw), deflate, bool(batch_axis), sources
    ):
        warnings.warn(message, stacklevel=2)
