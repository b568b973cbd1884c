"""A copy of each public file is the same, as h5py, `dump` and `diff` see it."""

import h5py
import pytest

from harness import ROOT, tenlode
from hdf5_facts import UNREADABLE, changes, facts

SHARED = ROOT.parent / "shared"
FILES = [
    path
    for folder in ("hdf5", "keras")
    for path in sorted((SHARED / "data" / folder).rglob("*"))
    if path.is_file() and h5py.is_hdf5(path)
]
LACK_EXTERNAL_DATA = {"h5ex_d_extern.h5", "tfilters.h5"}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_copy_is_the_same(tmp_path, path):
    copy = tmp_path / "copy.h5"
    if path.name in LACK_EXTERNAL_DATA:
        assert "external" in tenlode("convert", path, copy, status=2).err
        assert not copy.exists()
        return
    notes = tenlode("convert", path, copy, "--no-sync", "--writer", "direct").err
    original = tenlode("dump", path, status=None)
    if original.returncode == 0 and not notes:
        assert tenlode("dump", copy).stdout == original.stdout
        tenlode("diff", path, copy)
    try:
        before = facts(path)
    except UNREADABLE:
        assert original.returncode == 0, "neither h5py nor dump has judged this file"
        return
    assert changes(before, facts(copy)) == {}
