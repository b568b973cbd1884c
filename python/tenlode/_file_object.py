"""A Python file object, in the form in which the extension calls it."""

import io
import os
from typing import Any


class FileObject:
    """Its methods are looked up at each call, and may move fewer bytes than they are asked to."""

    def __init__(self, file: Any, is_written: bool) -> None:
        needed = ["seek", "tell", *(["write", "truncate"] if is_written else [])]
        if not hasattr(file, "read") and not hasattr(file, "readinto"):
            needed.append("read")
        if missing := [name for name in needed if not hasattr(file, name)]:
            raise TypeError(f"the file object has no {', '.join(missing)}")
        if isinstance(file, io.TextIOBase):
            raise TypeError("the file object must be binary")
        if is_written and "a" in str(getattr(file, "mode", "")):
            raise ValueError("a file object that only appends cannot be written to: use 'r+b'")
        self._file = file
        # Forked processes share the position of a descriptor, so their seeks would mix.
        raw = file.raw if type(file) in (io.BufferedReader, io.BufferedRandom) else file
        self._has_descriptor = type(raw) is io.FileIO
        self._opener = os.getpid()

    def _is_inherited(self) -> bool:
        return self._has_descriptor and os.getpid() != self._opener

    def size(self) -> int:
        if self._is_inherited():
            return os.fstat(self._file.fileno()).st_size
        self._file.seek(0, os.SEEK_END)
        return int(self._file.tell())

    def _read_some(self, size: int) -> bytes:
        if not hasattr(self._file, "readinto"):
            return bytes(self._file.read(size) or b"")
        room = bytearray(size)
        count = self._file.readinto(room) or 0
        return bytes(memoryview(room)[:count])

    def read(self, offset: int, size: int) -> bytes:
        if self._is_inherited():
            return os.pread(self._file.fileno(), size, offset)
        self._file.seek(offset)
        parts = []
        while size > 0 and (part := self._read_some(size)):
            parts.append(part)
            size -= len(part)
        return b"".join(parts)

    def write(self, offset: int, data: bytes) -> None:
        self._file.seek(offset)
        while data:
            count = self._file.write(data)
            if count is not None and count < 1:
                raise OSError("the file object takes no more bytes")
            data = b"" if count is None else data[count:]

    def truncate(self, size: int) -> None:
        self._file.truncate(size)
        if self.size() < size:  # BytesIO only shrinks
            self.write(size - 1, b"\0")

    def sync(self) -> None:
        if hasattr(self._file, "flush"):
            self._file.flush()
