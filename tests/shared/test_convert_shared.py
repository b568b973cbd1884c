"""A copy of each public file is the same, as h5py, `dump` and `diff` see it."""

import h5py
import pytest

from harness import ROOT, json_lines, tenlode
from hdf5_facts import UNREADABLE, changes, facts

SHARED = ROOT.parent / "shared"
FILES = [
    path
    for folder in ("hdf5", "keras")
    for path in sorted((SHARED / "data" / folder).rglob("*"))
    if path.is_file() and h5py.is_hdf5(path)
]
LACK_EXTERNAL_DATA = {"h5ex_d_extern.h5", "tfilters.h5"}
BEYOND_H5PY = {"tcomplex_be.h5"}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_copy_is_the_same(tmp_path, path):
    copy = tmp_path / "copy.h5"
    if path.name in LACK_EXTERNAL_DATA:
        assert "external" in tenlode("convert", path, copy, status=2).err
        assert not copy.exists()
        return
    notes = tenlode("convert", path, copy, "--no-sync", "--writer", "direct").err
    assert all("this link leads nowhere" in note for note in notes.splitlines())
    assert tenlode("dump", copy, status=None).stdout == tenlode("dump", path, status=None).stdout
    for line in json_lines("diff", path, copy, "--json", status=None):
        assert "not_compared" in line.values()
    try:
        before = facts(path)
    except UNREADABLE:
        assert path.name in BEYOND_H5PY
    else:
        assert changes(before, facts(copy)) == {}
