"""Writes inputs for fuzz_bp_folder into a folder: the framing of BP4 and BP5, without content."""

import struct
import sys
from pathlib import Path


def words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def header(version: int) -> bytes:
    return b"ADIOS-BP".ljust(37, b"\0") + bytes([version]).ljust(27, b"\0")


def pack(index: bytes, metadata: bytes, formats: bytes, data: bytes) -> bytes:
    sizes = struct.pack("<3H", len(index), len(metadata), len(formats))
    return sizes + index + metadata + formats + data


def bp4(steps: int) -> bytes:
    index, metadata, data = header(4), header(4), header(4)
    for step in range(1, steps + 1):
        start = len(metadata)
        index += words(step, 0, start, start + 16, start + 24, start + 32, 0, 0)
        metadata += words(1, 0, 0, 0)
        group = b"n\1\0a\0\0\0\0\1\0b" + struct.pack("<I", step) + b"PGI]"
        data += b"[PGI" + words(8 + len(group)) + group + bytes(12) + b"PGI]"
    return pack(index, metadata, b"", data)


def bp5(steps: int, writers: int) -> bytes:
    format_id = bytes(range(12))
    block = format_id + words(24) + bytes(4) + words(0, 0, 8)
    writer_map = words(writers, 1, 1, *[0] * writers)
    index, metadata = header(5) + b"w" + words(len(writer_map)) + writer_map, b""
    for step in range(steps):
        body = words(*[len(block)] * 2 * writers) + block * 2 * writers
        record = words(len(metadata), 8 + len(body), 1) + words(0, 4, 8 * step) * writers
        index += b"s" + words(len(record)) + record
        metadata += words(len(body)) + body
    return pack(index, metadata, words(12, 4) + format_id + bytes(4), bytes(8 * steps))


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for steps in 1, 3:
        (folder / f"bp4-{steps}").write_bytes(bp4(steps))
        (folder / f"bp5-{steps}").write_bytes(bp5(steps, 1))
        (folder / f"bp5-{steps}-two-writers").write_bytes(bp5(steps, 2))


if __name__ == "__main__":
    main()
