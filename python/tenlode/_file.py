"""Files."""

import atexit
import contextlib
import io
import math
import os
import time
from collections.abc import Callable, Iterator
from typing import Any, Self

from . import _constants as c
from . import _native
from ._group import Group
from ._history import History
from ._names import printable
from ._opening import FORMATS, Settings, open_handle
from ._tree import with_tree

# A wait is cut into turns of this many seconds, to let Ctrl-C and other threads in.
TURN = 0.1


def _wait(ask: Callable[[float], int], not_yet: int, timeout: float | None) -> int:
    end = math.inf if timeout is None else time.monotonic() + timeout
    while True:
        left = max(end - time.monotonic(), 0)
        state = ask(min(left, TURN))
        if state != not_yet or left <= TURN:
            return state


class File(Group):
    """An HDF5, ADIOS2 or NumPy file, and its root group.

    `name` is a path or a binary file object. The modes are "r", "r+", "w", "w-" or "x", and "a".
    What is written reaches the file, all or nothing, at flush() and close(); a new file appears
    at the first of those. Threads can share a File, and read from it at the same time.

    swmr           read beside a writer, one commit at a time: see refresh()
    format         "hdf5", "npy", "npz", "bp4", "bp5" or "sst"; by default it is detected
    cast           what a conversion may do to a value: "exact", "default", "round" or "saturate"
    threads        the most that one call uses; 0 is the number of cores
    cache_memory   the most bytes that its threads cache between them; 0 is 128 MiB
    sync           False for scratch data, whose commits survive a kill but not a power cut
    allow_outside  follow links and virtual datasets out of the file's folder tree
    fill_missing   read the fill value where the source of a virtual dataset is missing
    backend        "direct" or "libhdf5", to have only that code handle HDF5
    parameters     for the ADIOS2 engine, as "Key=Value,Key=Value"
    timeout        seconds that the reader of a stream waits for its writer; 0 is 30

    h5py's other keywords are taken too. Those that tune libhdf5 have no effect.
    """

    def __init__(
        self,
        name: Any,
        mode: str = "r",
        driver: str | None = None,
        libver: str | tuple[str, str] | None = None,
        userblock_size: int | None = None,
        swmr: bool = False,
        *,
        track_order: bool | None = None,
        format: str | None = None,
        cast: str | None = None,
        threads: int = 0,
        cache_memory: int = 0,
        sync: bool = True,
        allow_outside: bool = False,
        fill_missing: bool = False,
        backend: str | None = None,
        parameters: str | None = None,
        timeout: float = 0,
        **kwds: Any,
    ) -> None:
        kwds.update(
            driver=driver, libver=libver, userblock_size=userblock_size, swmr=swmr,
            track_order=track_order, format=format, cast=cast, threads=threads, sync=sync,
            allow_outside=allow_outside, fill_missing=fill_missing, backend=backend,
            parameters=parameters, timeout=timeout, cache_memory=cache_memory,
        )  # fmt: skip
        handle = open_handle(name, mode, kwds)
        self._bind(handle, handle.generation, "/")

    @classmethod
    def _around(cls, handle: _native.Handle) -> Self:
        file = cls.__new__(cls)
        file._bind(handle, handle.generation, "/")
        return file

    @classmethod
    def in_memory(cls, file_image: Any = None, **kwargs: Any) -> Self:
        """A writable file in memory: a new one, or a copy of the bytes `file_image`."""
        return cls(io.BytesIO(file_image or b""), "r+" if file_image else "w", **kwargs)

    # ---- What it is ----

    @property
    def _settings(self) -> Settings:
        self._path()
        settings: Settings = self._handle.settings
        return settings

    @property
    def filename(self) -> str:
        """Its name, as it was given."""
        return self._settings.filename

    @property
    def mode(self) -> str:
        """ "r" or "r+"."""
        self._path()
        return "r+" if self._handle.is_writable else "r"

    @property
    def format(self) -> str | None:
        """ "hdf5", "npy", "npz", "bp4", "bp5" or "sst"."""
        number = self._describe_file()[1]
        return next(name for name in FORMATS if FORMATS[name] == number)

    @property
    def driver(self) -> str:
        """The name of the driver that was asked for, or "sec2", or "fileobj"."""
        return self._settings.driver

    @property
    def libver(self) -> tuple[str, str]:
        """As it was given. What tenlode writes does not depend on it."""
        return self._settings.libver

    @property
    def meta_block_size(self) -> int:
        """As it was given. What tenlode writes does not depend on it."""
        return self._settings.meta_block_size

    @property
    def userblock_size(self) -> int:
        """The number of bytes before an HDF5 file's own."""
        return len(self._handle.user_block())

    @property
    def swmr_mode(self) -> bool:
        """Setting it commits, so that readers find the file. They can follow any commit anyway."""
        return self._settings.is_swmr

    @swmr_mode.setter
    def swmr_mode(self, is_on: bool) -> None:
        if not is_on:
            raise ValueError("swmr_mode cannot be turned off")
        self._commit()
        self._settings.is_swmr = True

    # ---- Commits ----

    def _commit(self) -> None:
        with History.of(self._handle)._lock:
            if self._handle.first.in_transaction:
                raise RuntimeError(f"{self.filename}: a transaction commits only at its end")
            self._handle.commit()

    def flush(self) -> None:
        """Commits: all that was written so far is in the file, and survives a crash."""
        if self.mode != "r":
            self._commit()

    def close(self) -> None:
        """Commits, and closes the file and all its objects. Calls in other threads finish first."""
        self._handle.close(True)

    def discard(self) -> None:
        """Closes the file, and abandons what was written since the last commit."""
        self._handle.close(False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """As in h5py, what was written is kept even after an exception."""
        self.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Self]:
        """Keeps all that is written in the block or, if an exception leaves it, nothing.

        What was written before it is committed first. It covers the writes of every thread.
        """
        if self.format != "hdf5":
            raise io.UnsupportedOperation(f"{self.filename}: only HDF5 files have transactions")
        handle, history = self._handle, History.of(self._handle)
        with history._lock:
            self._commit()
            history.begin_transaction(handle)
        try:
            yield self
            handle.commit()
        except BaseException:
            history.undo_transaction(handle)
            raise

    def refresh(self, timeout: float | None = 0) -> bool:
        """Moves a reader that has swmr=True to the newest commit, and says if there was a newer.

        It waits `timeout` seconds for one; with None, for as long as the file has a writer.
        """
        self._path()
        return (
            self._handle.is_live
            and _wait(self._handle.refresh, c.UNCHANGED, timeout) == c.REFRESHED
        )

    # ---- Steps ----

    def steps(self, timeout: float | None = None) -> Iterator[int]:
        """Shows each step of an ADIOS2 file or stream in turn, and yields its number.

        Any other file is one step. Waiting over `timeout` seconds for one raises TimeoutError.
        A later loop goes on where this one stopped or, after a file's last step, starts again.
        """
        handle, settings = self._handle, self._settings
        if settings.has_ended and self.format != "sst" and self.step_count:
            self.seek_step(0)
            yield 0
            handle.step_end()
        while (state := _wait(handle.step_begin, c.STEP_NOT_YET, timeout)) == c.STEP_READY:
            yield handle.step
            handle.step_end()
        if state == c.STEP_NOT_YET:
            raise TimeoutError(f"{self.filename}: no step came in {timeout} seconds")
        settings.has_ended = True

    @property
    def step_count(self) -> int:
        """The number of complete steps."""
        return self._handle.step_count()

    def seek_step(self, index: int) -> None:
        """Shows that step; a negative index counts from the end."""
        count = self.step_count
        if not -count <= index < count:
            raise IndexError(f"{self.filename}: there is no step {index} among {count}")
        self._handle.step_seek(index % count)
        self._settings.has_ended = False

    def end_step(self) -> None:
        """Publishes what was written as one step. The next write begins another."""
        self._handle.step_end()

    def __reduce__(self) -> tuple[Any, ...]:
        return _itself, (self._settings.reopening(self._handle),)

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 file>"
        name = printable(os.path.basename(self.filename))
        return with_tree(f'<{(self.format or "").upper()} file "{name}" (mode {self.mode})>', self)


def _itself(file: File) -> File:
    return file


def is_hdf5(fname: str | bytes | os.PathLike[str]) -> bool:
    """Whether that is an HDF5 file."""
    return _native.detect(os.fsencode(fname)) == c.FORMAT_HDF5


@atexit.register
def _close_writers() -> None:
    """As in h5py, a file that is left open keeps what was written."""
    with contextlib.ExitStack() as stack:
        for handle in _native.writers():
            stack.callback(handle.close, True)
