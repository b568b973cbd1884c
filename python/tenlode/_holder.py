"""What recorders, calibration sets and Keras models have in common."""

import os
import weakref
from collections.abc import Callable
from typing import Any, Self, TypeVar

from ._lock import Locked
from ._native import Held

T = TypeVar("T")
Path = str | bytes | os.PathLike[str]


class Holder(Locked):
    """Threads take turns. What is left open is committed when it goes, or at exit."""

    def __init__(self, held: Held, name: Path) -> None:
        self._held, self._name = held, os.fsdecode(name)
        super().__init__()
        weakref.finalize(self, held.close, True)

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        with self._lock:
            return function(self._held, *arguments)

    def close(self) -> None:
        """Closes it, after a commit if it is being written."""
        self._call(Held.close, True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name!r}>"
