"""What a file holds after a crash. The calls are those that editor/faults.c records."""

import struct


def is_fenced(path):
    image = path.read_bytes()
    return image[image.index(b"\x89HDF") + 8] >= 0x80


def recorded_calls(path):
    record, at = path.read_bytes(), 0
    while at < len(record):
        letter, offset, size = struct.unpack_from("=3q", record, at)
        at += 24 + size
        yield chr(letter), offset, record[at - size : at]


def after_power_cut(image, calls, rng):
    """All up to the last sync is on disk, and of the rest any sectors and truncations."""
    image = bytearray(image)
    synced = max((i for i, call in enumerate(calls) if call[0] == "s"), default=-1)
    for i, (letter, offset, data) in enumerate(calls):
        if letter == "t" and (i < synced or rng.random() < 0.5):
            image = image[:offset].ljust(offset, b"\0")
        while data and letter == "w":
            size = min(len(data), 512 - offset % 512)
            if i < synced or rng.random() < 0.5:
                image.extend(bytes(max(offset + size - len(image), 0)))
                image[offset : offset + size] = data[:size]
            offset, data = offset + size, data[size:]
    return bytes(image)
