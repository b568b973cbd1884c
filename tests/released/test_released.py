"""What earlier releases wrote keeps opening. Each file in tests/released has its values."""

import json
import shutil

import h5py
import pytest

import numpy as np
from editor import contents
from harness import READERS, ROOT, json_lines, tenlode

RELEASED = ROOT / "tests" / "released"


def files(pattern):
    found = sorted(RELEASED.glob(f"*/{pattern}"))
    assert found
    return pytest.mark.parametrize(
        "path", found, ids=lambda path: f"{path.parent.name}/{path.name}"
    )


def values_of(path):
    text = path.with_name(f"{path.name}.jsonl").read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()]


@files("*.h5")
@pytest.mark.parametrize("reader", READERS)
def test_hdf5(path, reader):
    assert json_lines("dump", path, "--reader", reader) == values_of(path)


@files("*.npz")
def test_numpy(path):
    assert json_lines("dump", path) == values_of(path)


@files("*.bin")
def test_raw_minmax(path):
    assert json_lines("minmax", "ranges", path, "--json") == values_of(path)


@files("*.h5")
def test_hdf5_recovers_and_takes_an_update(path, tmp_path):
    copy = shutil.copyfile(path, tmp_path / path.name)
    assert ("rolled back" in tenlode("recover", copy).out) == (path.stem == "interrupted")
    assert json_lines("dump", copy) == values_of(path)
    before = contents(copy)
    tenlode("put", copy, "added", "--value", "[1,2]", "--writer", "direct")
    with h5py.File(copy, "a") as f:
        assert np.array_equal(f.pop("added"), [1, 2])
    assert contents(copy) == before


@files("options.txt")
def test_every_option_is_still_there(path):
    for line in path.read_text().splitlines():
        command, options = line.split(":")

        offered = tenlode(*command.split(), "--help").out
        assert [option for option in options.split() if option not in offered] == [], command
