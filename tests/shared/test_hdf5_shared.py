"""Files by other writers read as h5py reads them, whichever reader is asked."""

import subprocess
import sys

import h5py
import pytest
from harness import ROOT, program
from hdf5_judge import judge_dump
from hdf5_patching import capped_check

SHARED = ROOT.parent / "shared"
FOLDERS = [SHARED / "data" / "hdf5", SHARED / "data" / "keras"]
FILES = sorted(path for folder in FOLDERS for path in folder.rglob("*") if h5py.is_hdf5(path))

# These have szip, n-bit or scale-offset tensors.
FOR_LIBHDF5 = {"h5ex_d_nbit.h5", "h5ex_d_soint.h5", "tfilters.h5", "scaleoffset.h5"}


@pytest.mark.parametrize("reader", ["auto", "libhdf5", "direct"])
def test_the_shared_judge_agrees(reader):
    files = [path for path in FILES if reader != "direct" or path.name not in FOR_LIBHDF5]
    everything = [] if reader == "libhdf5" else ["--everything"]
    tool = [sys.executable, SHARED / "tools" / "compare_with_h5py.py", program("tenlode")]
    command = [*tool, *files, "--reader", reader, *everything]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_direct_reader_reads_the_rest_of_files_that_need_libhdf5():
    partly = [path for path in FILES if path.name in FOR_LIBHDF5]
    assert sum(judge_dump(path, "direct")["matched"] for path in partly) > 0


def test_no_sound_file_counts_as_damaged():
    for path in FILES:
        for line in capped_check(path)[1].splitlines():
            assert any(cause in line for cause in ("not supported", "filter ", "external storage"))
