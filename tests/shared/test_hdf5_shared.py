"""Files by other writers read as h5py reads them, whichever reader is asked."""

import subprocess
import sys

import h5py
import pytest

from harness import READERS, ROOT, program
from hdf5_judge import judge_dump
from hdf5_patching import capped_check

SHARED = ROOT.parent / "shared"
FOLDERS = [SHARED / "data" / "hdf5", SHARED / "data" / "keras"]
FILES = sorted(path for folder in FOLDERS for path in folder.rglob("*") if h5py.is_hdf5(path))

# The shared judge has no way to excuse a reader from part of these files, so ours takes them.
BEYOND = {
    "auto": set(),
    # Tensors with szip, n-bit or scale-offset.
    "direct": {"h5ex_d_nbit.h5", "h5ex_d_soint.h5", "tfilters.h5", "scaleoffset.h5"},
    # Records with LZF, for which libhdf5 needs a plugin.
    "libhdf5": {"v0.7.0_adata.h5ad", "v0.7.8_adata.h5ad"},
}


@pytest.mark.parametrize("reader", BEYOND)
def test_the_shared_judge_agrees(reader):
    files = [path for path in FILES if path.name not in BEYOND[reader]]
    everything = [] if reader == "libhdf5" else ["--everything"]
    tool = [sys.executable, SHARED / "tools" / "compare_with_h5py.py", program("tenlode")]
    command = [*tool, *files, "--reader", reader, *everything]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("reader", READERS)
def test_the_rest_is_read_of_files_with_a_filter_that_a_reader_lacks(reader):
    partly = [path for path in FILES if path.name in BEYOND[reader]]
    assert sum(judge_dump(path, reader)["matched"] for path in partly) > 0


def test_no_sound_file_counts_as_damaged():
    for path in FILES:
        for line in capped_check(path)[1].splitlines():
            assert any(cause in line for cause in ("not supported", "filter ", "external storage"))
