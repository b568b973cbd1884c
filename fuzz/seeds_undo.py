"""Writes small fenced files, each with an undo log, into FOLDER."""

import struct
import sys
import zlib
from pathlib import Path


def fenced(user_block: int, records: list[tuple[int, int]]) -> bytes:
    old = bytes(user_block) + b"\x89HDF\r\n\x1a\n\x02" + bytes(range(100))
    image = old.replace(b"\x1a\n\x02", b"\x1a\n\x82") + b"appended"
    log = b"".join(struct.pack("<QQ", at, size) + old[at : at + size] for at, size in records)
    log += struct.pack("<QQ", len(image), len(old))
    return image + log + struct.pack("<II", zlib.crc32(log), 1) + b"TNLDUNDO"


def fenced_by_version_2(fence: int, records: list[tuple[int, int]], new_size: int = 109) -> bytes:
    """Its checksum is wrong, which a fuzzing build lets pass."""
    old = b"\x89HDF\r\n\x1a\n\x02" + bytes(range(100))
    image = old[:8] + bytes([2 | fence]) + old[9:] + b"appended"
    log = b"".join(struct.pack("<QQ", at, size) + bytes(size) for at, size in records)
    end = len(image) + len(log) + 88
    trailer = struct.pack("<7QI2QI", len(log), len(old), new_size, 0, 7, 1, 1, 0, 0, end, 2)
    return image + log + trailer + b"TNLDUNDO"


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "empty").write_bytes(fenced(0, []))
    (folder / "records").write_bytes(fenced(0, [(0, 20), (50, 1), (100, 9)]))
    (folder / "raised").write_bytes(fenced_by_version_2(0x80, [(9, 20), (60, 32)]))
    (folder / "ready").write_bytes(fenced_by_version_2(0xC0, [(9, 20), (60, 32)]))
    (folder / "complete").write_bytes(fenced_by_version_2(0xC0, [(60, 49)], new_size=60))
    (folder / "user_block").write_bytes(fenced(512, [(500, 40)]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
