"""A lock that a fork leaves free."""

import os
import threading


class Locked:
    """Has a reentrant lock for each process, since a child may inherit one that is taken."""

    def __init__(self) -> None:
        self._locks = {os.getpid(): threading.RLock()}

    @property
    def _lock(self) -> "threading.RLock":
        process = os.getpid()
        return self._locks.get(process) or self._locks.setdefault(process, threading.RLock())
