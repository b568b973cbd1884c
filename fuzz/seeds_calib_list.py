"""Writes the inputs that fuzz_calib_list starts from into the folder given."""

import sys
from pathlib import Path

TEXTS = [
    "a.npy\nb.npy\n",
    "\ufeffa b\r\n\r\n c\td \r\n",
    '"my file" b\r"c"  "d e"',
    "my file.npy\nother.npy",
]

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for number, text in enumerate(TEXTS):
    (folder / str(number)).write_bytes(text.encode())
