"""Uses an installed package. Nothing may be loaded from the folder that is given, if one is."""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tenlode

CODECS = ["gzip", "lzf", "szip", "zstd", "lz4", "blosc", "bitshuffle", "bzip2"]
DATA = np.arange(100_000, dtype="i4") % 11


def refusal(name, **options):
    try:
        tenlode.File(name, "w", **options)
    except io.UnsupportedOperation as error:
        return str(error)
    raise AssertionError(f"{name} was opened")


def check():
    assert Path(tenlode.__file__).is_relative_to(sys.prefix)
    assert Path(tenlode.__file__).with_name("py.typed").exists()
    for codec in CODECS:
        with tenlode.File(f"{codec}.h5", "w") as f:
            f.create_dataset("x", data=DATA, compression=codec)
        assert os.path.getsize(f"{codec}.h5") < DATA.nbytes / 2, codec
        command = [Path(sys.prefix, "bin", "tenlode"), "convert", f"{codec}.h5", f"{codec}.npz"]
        subprocess.run(command, check=True)
        with tenlode.File(f"{codec}.h5") as f, np.load(f"{codec}.npz") as converted:
            assert np.array_equal(f["x"], DATA) and np.array_equal(converted["x"], DATA)
        assert tenlode.diff(f"{codec}.h5", f"{codec}.npz").matches
    assert "needs ADIOS2" in refusal("a.bp")
    assert "needs libhdf5" in refusal("a.h5", backend="libhdf5")
    for folder in sys.argv[1:]:
        assert f"{os.path.realpath(folder)}/" not in Path("/proc/self/maps").read_text()


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    check()
print(f"tenlode {tenlode.__version__} works in {sys.prefix}")
