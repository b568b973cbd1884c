"""What recorders, calibration sets and Keras models have in common."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, Self, TypeVar

from ._native import Held

T = TypeVar("T")
Path = str | bytes | os.PathLike[str]


class Holder:
    """Threads take turns. What is left open is committed when it goes, or at exit."""

    def __init__(self, held: Held) -> None:
        self._held = held
        self._locks = {os.getpid(): threading.RLock()}
        weakref.finalize(self, held.close, True)

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        # A forked child may inherit a lock that is taken.
        lock = self._locks.get(os.getpid()) or self._locks.setdefault(
            os.getpid(), threading.RLock()
        )
        with lock:
            return function(self._held, *arguments)

    def close(self) -> None:
        """Closes it, after a commit if it is being written."""
        self._call(Held.close, True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
