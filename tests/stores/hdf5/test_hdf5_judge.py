"""The judge of `tenlode dump` notices each kind of wrong line."""

import h5py
import pytest

import numpy as np
from hdf5_judge import judge_lines, lines_of

WRONGS = {
    "value": (b"/numbers", {"values": [1, 2, 4]}),
    "shape": (b"/numbers", {"shape": [3, 1]}),
    "dtype": (b"/numbers", {"dtype": "int64"}),
    "no dtype": (b"/numbers", {"dtype": "other", "error": "unknown"}),
    "error": (b"/numbers", {"error": "damaged"}),
    "kind": (b"/numbers", {"kind": "group"}),
    "attribute": (b"/numbers", {"attributes": {}}),
    "label": (b"/colour", {"labels": {"red": 0, "blue": 2}}),
    "length": (b"/ragged", {"lengths": [1, 2]}),
    "target": (b"/pointer", {"values": ["/colour"]}),
    "field": (b"/record", {"fields": {}}),
}


@pytest.fixture(scope="module")
def dumped(tmp_path_factory):
    path = tmp_path_factory.mktemp("judge") / "file.h5"
    with h5py.File(path, "w") as file:
        file["numbers"] = np.array([1, 2, 3], "i4")
        file["numbers"].attrs["unit"] = "m"
        file["colour"] = np.array([0, 1], h5py.enum_dtype({"red": 0, "blue": 1}, "u1"))
        ragged = file.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))
        ragged[0], ragged[1] = [1, 2], [3]
        file.create_dataset("pointer", (1,), h5py.ref_dtype)[0] = file["numbers"].ref
        file["record"] = np.zeros(2, [("a", "i4"), ("b", "f8")])
    return path, lines_of("dump", path)


def test_a_true_dump_is_matched_throughout(dumped):
    assert judge_lines(*dumped) == {"matched": 7}


@pytest.mark.parametrize("wrong", WRONGS)
def test_a_wrong_line_fails(dumped, wrong):
    (path, lines), (name, change) = dumped, WRONGS[wrong]
    with pytest.raises(AssertionError, match=name.decode()):
        judge_lines(path, lines | {name: lines[name] | change})


def test_a_missing_line_fails(dumped):
    path, lines = dumped
    with pytest.raises(AssertionError, match="is not listed"):
        judge_lines(path, {name: line for name, line in lines.items() if name != b"/record"})
