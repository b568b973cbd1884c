"""Writes the inputs that fuzz_slice starts from into the folder given."""

import sys
from pathlib import Path

TEXTS = ["0", "-1,::2", "[1:5:2, ..., -3:]", " 0 : +9 , ", "::18446744073709551616"]

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for number, text in enumerate(TEXTS):
    for shape in (0x03, 0x83, 0xE0):
        (folder / f"{number}-{shape}").write_bytes(bytes([shape]) + text.encode())
