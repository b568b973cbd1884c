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


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "empty").write_bytes(fenced(0, []))
    (folder / "records").write_bytes(fenced(0, [(0, 20), (50, 1), (100, 9)]))
    (folder / "user_block").write_bytes(fenced(512, [(500, 40)]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
