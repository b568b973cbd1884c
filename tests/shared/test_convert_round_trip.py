"""Each writer keeps every public file whose types we support, as `dump` and h5py see it."""

import subprocess

import h5py
import pytest

from harness import ROOT, dump, program
from hdf5_judge import judge_dump

SHARED = ROOT.parent / "shared" / "data"
FILES = [
    path
    for folder in ("hdf5", "keras")
    for path in sorted((SHARED / folder).rglob("*"))
    if path.is_file() and h5py.is_hdf5(path)
]


def attempt(*arguments):
    return subprocess.run([program("tenlode"), *arguments], capture_output=True, check=False)


@pytest.mark.parametrize("writer", ["auto", "libhdf5"])
def test_convert_then_dump_equals_dump(tmp_path, writer):
    target, converted = tmp_path / "out.h5", 0
    for source in FILES:
        before = attempt("dump", source)
        done = attempt("convert", "--force", "--writer", writer, source, target)
        if done.returncode:
            is_unreadable = before.returncode or b'"dtype": "other"' in before.stdout
            is_known = any(words in done.stderr for words in (b"not supported", b"user-defined"))
            assert is_unreadable or is_known, done.stderr
            continue
        assert dump(target) == dump(source), source
        judge_dump(target, "direct")
        converted += 1
    assert converted > len(FILES) * 2 / 3
