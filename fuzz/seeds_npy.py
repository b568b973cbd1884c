"""Writes the inputs that fuzz_npy starts from into the folder given."""

import sys
from pathlib import Path

import numpy as np

RECORD = [("a", ">i2", (2,)), ("b\n'é", "<U2"), (("title", "c"), [("d", "S2"), ("e", "V2")])]
ARRAYS = [
    np.float32(1),
    np.arange(6, dtype=">i8").reshape(2, 3),
    np.asfortranarray(np.arange(12, dtype="u1").reshape(2, 3, 2)),
    np.asfortranarray(np.array([["a", "é"], ["€", "\U0001f600"]], ">U1")),
    np.zeros((0, 3), "c8"),
    np.array([True, False]),
    np.array([b"ab", b""]),
    np.zeros(1, "M8[s]"),
    np.zeros(2, RECORD),
    np.zeros(1, np.dtype([("r", "f4"), ("i", "f4"), ("x", "f2")], align=True)),
]

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for number, array in enumerate(ARRAYS):
    for version in (1, 2, 3):
        with (folder / f"{number}-{version}").open("wb") as file:
            np.lib.format.write_array(file, np.asarray(array), (version, 0))
