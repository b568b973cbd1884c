"""Edits the bytes of HDF5 files, and checks the results under caps on time and memory."""

import struct
import subprocess

import h5py

from harness import BUILD, program

SECONDS, ADDRESS_SPACE = 3, 1 << 30

# A sanitizer reserves terabytes of address space, and is many times slower.
IS_SANITIZED = "-fsanitize" in (BUILD / "compile_commands.json").read_text()

DATASPACE, DATATYPE, FILL, LAYOUT, PIPELINE, ATTRIBUTE, CONTINUATION = 1, 3, 5, 8, 11, 12, 16


def patch(path, position, replacement):
    with open(path, "r+b") as file:
        file.seek(position)
        file.write(replacement)


def find(path, pattern, after=0):
    return path.read_bytes().index(pattern, after)


def header_of(node):
    """The address of an h5py object's header."""
    return h5py.h5o.get_info(node.id).addr


def message_in(path, header, wanted):
    """Where the body of a message starts, in the first block of a version 1 header."""
    content, position = path.read_bytes(), header + 16
    while True:
        kind, size = struct.unpack_from("<HH", content, position)
        if kind == wanted:
            return position + 8
        position += 8 + size


def capped_check(path):
    """The exit status and the messages of `check --reader direct`, which must end by itself."""
    cap = [] if IS_SANITIZED else ["prlimit", f"--as={ADDRESS_SPACE}"]
    done = subprocess.run(
        [*cap, program("tenlode"), "check", "--reader", "direct", "--threads", "2", path],
        capture_output=True,
        timeout=SECONDS * (10 if IS_SANITIZED else 1),
        check=False,
    )
    messages = done.stderr.decode(errors="replace")
    assert done.returncode in (0, 1, 2), messages
    assert all(line.startswith("tenlode: ") for line in messages.split("\n")[:-1]), messages
    assert "out of memory" not in messages
    return done.returncode, messages
