"""Files by other writers read as h5py reads them, whichever reader is asked."""

import contextlib
import subprocess
import sys

import h5py
import pytest

from harness import READERS, ROOT, program
from hdf5_judge import judge_dump, judge_storage
from hdf5_patching import capped_check

with contextlib.suppress(ImportError):
    import hdf5plugin  # noqa: F401  (without it, h5py judges no tensor that needs a plugin)

SHARED = ROOT.parent / "shared"
FOLDERS = [SHARED / "data" / "hdf5", SHARED / "data" / "keras"]
FILES = sorted(path for folder in FOLDERS for path in folder.rglob("*") if h5py.is_hdf5(path))
# In these alone may a value go unjudged because h5py fails on it.
PARTLY_BEYOND_H5PY = {
    "bitfield_dset.h5",
    "bitshuffle.h5",
    "bitshuffle_datasets.hdf5",
    "blosc.h5",
    "blosc_bigendian.h5",
    "bzip2.h5",
    "globalheaps_test.hdf5",
    "h5ex_d_extern.h5",
    "h5ex_t_opaqueatt.h5",
    "opaque_dset.h5",
    "tfilters.h5",
    "time-table-vlarray-1_x.h5",
    "trefer_obj.h5",
}
# What lies outside a file, and what only its own writer can decode.
EXCUSES = ("filter ", "external storage", "virtual source", "user-defined link")


def output(*arguments):
    done = subprocess.run([program("tenlode"), *arguments], capture_output=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout.decode(errors="replace")


@pytest.mark.parametrize("reader", ["auto", *READERS])
def test_the_shared_judge_agrees(reader):
    tool = [sys.executable, SHARED / "tools" / "compare_with_h5py.py", program("tenlode")]
    command = [*tool, *FILES, "--reader", reader, "--all-types"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_labels_regions_and_storage_are_those_of_h5py(path):
    for reader in READERS:
        counts = judge_dump(path, reader)
        assert not counts["unreadable by h5py"] or path.name in PARTLY_BEYOND_H5PY
        judge_storage(path, reader)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_file_equals_itself_and_both_readers_measure_it_alike(path):
    for line in output("diff", path, path, "--json").splitlines():
        assert '"not_compared"' in line and any(cause in line for cause in EXCUSES)
    direct, by_libhdf5 = (
        [
            line
            for line in output("stats", path, "--json", "--reader", reader).splitlines()
            if '"error"' not in line
        ]
        for reader in READERS
    )
    assert direct == by_libhdf5


def test_no_sound_file_counts_as_damaged():
    for path in FILES:
        for line in capped_check(path)[1].splitlines():
            assert any(cause in line for cause in EXCUSES), line
