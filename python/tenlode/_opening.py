"""File(): h5py's keywords as the library's options."""

import errno
import io
import os
from dataclasses import dataclass
from typing import Any

from . import _constants as c
from ._convert import cast_rule
from ._creation import check_track_times, order_of
from ._file_object import FileObject
from ._names import chosen
from ._native import Handle, detect

MODES = {
    "r": c.READ,
    "r+": c.UPDATE,
    "w": c.REPLACE,
    "w-": c.CREATE,
    "x": c.CREATE,
    "a": c.UPDATE_OR_CREATE,
}
FORMATS = {
    None: c.FORMAT_AUTO, "hdf5": c.FORMAT_HDF5, "npy": c.FORMAT_NPY, "npz": c.FORMAT_NPZ,
    "bp4": c.FORMAT_BP4, "bp5": c.FORMAT_BP5, "sst": c.FORMAT_SST,
}  # fmt: skip
_BACKENDS = {None: c.BACKEND_AUTO, "direct": c.BACKEND_DIRECT, "libhdf5": c.BACKEND_LIBHDF5}
_DRIVERS = {None: "sec2", "sec2": "sec2", "stdio": "stdio", "core": "core", "fileobj": "fileobj"}
_LOCKING = dict.fromkeys([None, True, False, "true", "false", "best-effort"])
_VERSIONS = dict.fromkeys(["earliest", "latest", "v108", "v110", "v112", "v114", "v200"])

# These tune libhdf5's caches and its allocation. No value depends on them.
_WITHOUT_EFFECT = {
    "rdcc_nslots", "rdcc_nbytes", "rdcc_w0", "fs_strategy", "fs_persist", "fs_threshold",
    "fs_page_size", "page_buf_size", "min_meta_keep", "min_raw_keep", "alignment_threshold",
    "alignment_interval", "meta_block_size", "block_size",
}  # fmt: skip


@dataclass(eq=False)
class Reopening:
    """Pickles as the file, opened anew. The objects of one file share it, and so one file."""

    path: bytes
    keywords: dict[str, Any]
    step: int = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self.path, self.keywords, self.step)


def _reopened(path: bytes, keywords: dict[str, Any], step: int) -> Any:
    from ._file import File

    file = File(path, **keywords)
    if step:
        file.seek_step(step)
    return file


@dataclass
class Settings:
    """What a handle keeps for the File objects around it."""

    filename: str
    place: object  # equal for handles of one file: its real path, if it has one
    driver: str
    libver: tuple[str, str]
    is_swmr: bool
    allows_outside: bool
    meta_block_size: int
    again: Reopening | None = None
    is_nameless: bool = False
    has_ended: bool = False  # steps() has passed the last one

    def reopening(self, handle: Handle) -> Reopening:
        if self.again is None or handle.is_writable:
            raise TypeError("only the objects of a file that is read by its name can be pickled")
        self.again.step = handle.step
        return self.again


def _libver(given: Any) -> tuple[str, str]:
    low, high = (given or "earliest", "latest") if isinstance(given, str | None) else given
    for version in (low, high):
        chosen("libver", version, _VERSIONS)
    return low.replace("latest", "v200"), high.replace("latest", "v200")


def _user_block(size: Any, mode: int) -> int:
    if size is None:
        return 0
    if mode in (c.READ, c.UPDATE):
        raise ValueError("a user block can be given only to a new file")
    if not isinstance(size, int) or size < 0:
        raise ValueError(f"the size of a user block must be an integer, not {size!r}")
    return size


def _in_memory(path: bytes, mode: int) -> io.BytesIO:
    """For the core driver without a backing store: a copy that is never written back."""
    if mode in (c.CREATE, c.REPLACE) or (mode == c.UPDATE_OR_CREATE and not os.path.exists(path)):
        return io.BytesIO()
    with open(path, "rb") as file:
        return io.BytesIO(file.read())


def _handle(path: bytes, mode: int, options: dict[str, Any]) -> Handle:
    try:
        return Handle(path, os.path.abspath(path), mode, **options)
    except OSError as error:
        # The library has one status for all that the system refuses; h5py gives the errno.
        if type(error) is not OSError or options["file_object"] is not None:
            raise
        if os.path.isdir(path) and not detect(path):
            raise IsADirectoryError(errno.EISDIR, str(error)) from None
        needs = os.R_OK if mode == c.READ else os.R_OK | os.W_OK
        target = path if os.path.exists(path) else os.path.dirname(os.path.abspath(path))
        if os.path.exists(target) and not os.access(target, needs):
            raise PermissionError(errno.EACCES, str(error)) from None
        is_empty = os.path.isfile(path) and not os.path.getsize(path)
        if is_empty and mode in (c.UPDATE, c.UPDATE_OR_CREATE):  # as tempfile makes them
            return _handle(path, c.REPLACE, options)
        raise


def open_handle(name: Any, word: str, given: dict[str, Any]) -> Handle:
    mode, driver = chosen("the mode", word, MODES), chosen("driver", given.pop("driver"), _DRIVERS)
    again = {key: value for key, value in given.items() if key not in _WITHOUT_EFFECT}
    chosen("locking", given.pop("locking", None), _LOCKING)
    check_track_times(given.pop("track_times", None))
    is_kept = given.pop("backing_store", True) if driver == "core" else True
    source = given.pop("fileobj", name) if driver == "fileobj" else name
    is_named = isinstance(source, str | bytes | os.PathLike)
    if is_named == (driver == "fileobj") and driver != "sec2":
        raise ValueError(f"the driver {driver!r} does not suit {source!r}")
    if not is_named and not hasattr(source, "seek"):
        raise TypeError(f"expected str, bytes, os.PathLike or a file object, not {type(source)}")

    is_swmr, block_size = bool(given.pop("swmr")), given.pop("userblock_size")
    is_unlocked = again.get("locking") in (False, "false")
    flags = (mode == c.READ and (is_swmr or is_unlocked)) * c.OPEN_IGNORE_WRITER
    flags |= (not given.pop("sync")) * c.OPEN_NO_SYNC
    flags |= bool(given.pop("allow_outside")) * c.OPEN_ALLOW_OUTSIDE
    flags |= bool(given.pop("fill_missing")) * c.OPEN_FILL_MISSING
    options = {
        "flags": flags,
        "threads": given.pop("threads"),
        "cache_memory": given.pop("cache_memory"),
        "format": chosen("format", given.pop("format"), FORMATS),
        "backend": chosen("backend", given.pop("backend"), _BACKENDS),
        "timeout": given.pop("timeout"),
        "cast": cast_rule(given.pop("cast")),
        "root_order": order_of(given.pop("track_order")) & ~c.ORDER_NONE,
        "user_block": _user_block(block_size, mode),
        "parameters": given.pop("parameters"),
    }
    libver = _libver(given.pop("libver"))
    if unknown := given.keys() - _WITHOUT_EFFECT:
        raise TypeError(f"File() got an unexpected keyword argument {min(unknown)!r}")

    path = os.fsencode(source if is_named else repr(source))
    if is_named and not is_kept:
        source, is_named = _in_memory(path, mode), False
    options["file_object"] = None if is_named else FileObject(source, mode != c.READ)
    handle = _handle(path, mode, options)
    if block_size is not None and (own := len(handle.user_block())) != block_size:
        handle.close(False)
        raise ValueError(f"the file has a user block of {own} bytes, not {block_size}")
    place = os.path.realpath(path) if is_named else id(source)
    handle.settings = Settings(
        os.fsdecode(path),
        place,
        driver if is_named or driver == "core" else "fileobj",
        libver,
        is_swmr,
        bool(flags & c.OPEN_ALLOW_OUTSIDE),
        given.get("meta_block_size") or 2048,
        Reopening(os.path.abspath(path), again) if is_named and driver != "core" else None,
    )
    return handle
