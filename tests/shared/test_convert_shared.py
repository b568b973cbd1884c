"""convert, then dump, equals dump, on public files by other writers."""

import json
import subprocess

import h5py
import pytest

from harness import ROOT, program, tenlode

SHARED = ROOT.parent / "shared"
FILES = [
    path
    for folder in ("hdf5", "keras")
    for path in sorted((SHARED / "data" / folder).rglob("*"))
    if path.is_file() and h5py.is_hdf5(path)
]


def attempt(*arguments):
    return subprocess.run([program("tenlode"), *arguments], capture_output=True, check=False)


def is_readable(value):
    parts = value.get("fields", {}).values()
    is_unknown = value.get("dtype") == "other" or value.get("target") == ""  # a user-defined link
    return "error" not in value and not is_unknown and all(map(is_readable, parts))


def readable_lines(output):
    """The lines of a dump, less the values that it could not read."""
    lines = [line for line in map(json.loads, output.splitlines()) if is_readable(line)]
    for line in (line for line in lines if "attributes" in line):
        attributes = line["attributes"]
        line["attributes"] = {name: each for name, each in attributes.items() if is_readable(each)}
    return lines


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_copy_dumps_the_same(tmp_path, path):
    copy = tmp_path / "copy.h5"
    original = attempt("dump", path)
    lines = list(map(json.loads, original.stdout.splitlines()))
    if original.returncode == 0 and readable_lines(original.stdout) == lines:
        tenlode("convert", path, copy, "--no-sync")
        assert tenlode("dump", copy).stdout == original.stdout
        tenlode("diff", path, copy)
    elif attempt("convert", path, copy, "--no-sync", "--skip-unsupported").returncode == 2:
        assert original.returncode != 0
        assert not copy.exists()
    else:
        assert readable_lines(attempt("dump", copy).stdout) == readable_lines(original.stdout)
