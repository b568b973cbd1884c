"""diff on sequences, references, labels, times and what no C type holds, and its exclusions."""

import h5py
import pytest
from h5py import h5t

import numpy as np
from cli_support import make, make_with_every_type, put_raw, ragged, wide_integer
from harness import READERS, json_lines, tenlode


def differences(*arguments):
    lines = json_lines("diff", *arguments, "--json", status=1)
    return [(line["path"], line.get("field"), line["message"]) for line in lines]


def of_values(folder, a, b, **options):
    return make(folder / "a.h5", {"x": a}, **options), make(folder / "b.h5", {"x": b}, **options)


@pytest.mark.parametrize("reader", READERS)
def test_each_change_to_each_type_is_found(tmp_path, reader):
    a, b = (make_with_every_type(tmp_path / name) for name in ("a.h5", "b.h5"))
    tenlode("diff", a, b, "--reader", reader)
    with h5py.File(b, "r+") as file:
        file["rows"][2] = [702, 704]
        file["rows"][1] = [0]
        file["points"][1] = np.array([(1, b"bc"), (2, b"deg")], file["points"][1].dtype)
        file["refs"][1] = file.ref
        file["regions"][0] = file["g/grid"].regionref[1:3, ::3]
        file["entries"][1] = (2, np.array([7], "u1"), file["g"].ref, -1)
    first = "1 of {} elements differs; first at ({}): {}".format
    assert differences(a, b, "--reader", reader) == [
        ("/entries", "hits", first(2, 1, "6 against 7")),
        ("/entries", "to", first(2, 1, "/ against /g")),
        ("/points", None, first(2, 1, '"def" against "deg"')),
        ("/refs", None, first(3, 1, "null against /")),
        ("/regions", None, first(3, 0, "/g/grid[1:3, 0:5:2] against /g/grid[1:3, 0:4:3]")),
        ("/rows", None, "2 of 3 elements differ; first at (1): length 0 against length 1"),
    ]


def test_tolerances_reach_into_sequences(tmp_path):
    files = of_values(tmp_path, ragged([[1, np.nan]], "f8"), ragged([[1.01, np.nan]], "f8"))
    assert differences(*files) == [("/x", None, "1 against 1.01")]
    tenlode("diff", *files, "--atol", 0.1)


def test_references_count_by_target_not_by_address(tmp_path):
    for name, top, padding in ("a.h5", "old", 1), ("b.h5", "new", 999):
        with h5py.File(tmp_path / name, "w") as file:
            file["padding"] = np.zeros(padding)
            file["outside"] = file[f"{top}/x"] = 1
            targets = [file[f"{top}/x"].ref, file[top].ref, file["outside"].ref]
            file[top].attrs["to"] = np.array(targets, h5py.ref_dtype)
    tenlode("diff", tmp_path / "a.h5", tmp_path / "b.h5", "old", "new")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"wet": 0, "dry": 1}, "the label 'dry' is 0 against 1"),
        ({"dry": 0, "wet": 1, "icy": 2}, "the label 'icy' is only in the second"),
        (None, "the label 'dry' is only in the first"),
    ],
)
def test_labels_count(tmp_path, labels, message):
    a = np.array([0, 1], h5py.enum_dtype({"dry": 0, "wet": 1}, "u1"))
    b = np.array([0, 1], h5py.enum_dtype(labels, "u1") if labels else "u1")
    assert differences(*of_values(tmp_path, a, b)) == [("/x", None, message)]


def test_units_count(tmp_path):
    for name, dtype in ("s", "<M8[s]"), ("big", ">M8[s]"), ("ms", "M8[ms]"), ("plain", "i8"):
        np.save(tmp_path / f"{name}.npy", np.array([5]).astype(dtype))
    tenlode("diff", tmp_path / "s.npy", tmp_path / "big.npy")
    for name, unit in ("ms", "M8[ms]"), ("plain", "none"):
        assert differences(tmp_path / "s.npy", tmp_path / f"{name}.npy") == [
            ("/data", None, f"unit M8[s] against {unit}")
        ]


def raw_pair(folder, *sides):
    for name, (datatype, data) in zip("ab", sides, strict=True):
        with h5py.File(folder / f"{name}.h5", "w") as file:
            put_raw(file, "x", datatype, data)
    return folder / "a.h5", folder / "b.h5"


def test_what_no_c_type_holds_is_compared_by_its_bytes(tmp_path):
    little, big, number = wide_integer(), wide_integer(h5t.STD_U64BE), bytes(range(16))
    tenlode("diff", *raw_pair(tmp_path, (little, number), (big, number[::-1])))
    ((_, _, message),) = differences(*raw_pair(tmp_path, (little, number), (little, bytes(16))))
    assert message == f"bytes {number.hex()} against bytes {'00' * 16}"


def test_every_digit_of_a_128_bit_float_counts(tmp_path):
    quad = h5t.IEEE_F64LE.copy()
    quad.set_size(16)
    quad.set_precision(128)
    quad.set_fields(127, 112, 15, 0, 112)
    quad.set_ebias(16383)
    one, next_one, zero, minus_zero = (
        (quad, bits.to_bytes(16, "little"))
        for bits in (16383 << 112, 16383 << 112 | 1, 0, 1 << 127)
    )
    tenlode("diff", *raw_pair(tmp_path, zero, minus_zero))
    assert len(differences(*raw_pair(tmp_path, one, next_one))) == 1
    tenlode("diff", *raw_pair(tmp_path, one, next_one), "--atol", 1e-20)


def test_an_element_of_an_array_field_is_placed_in_any_block(tmp_path):
    a = np.zeros((300, 200), [("n", "u1"), ("in", [("v", "f4", (2,))], (3,))])
    b = a.copy()
    b["in"]["v"][299, 150, 2, 1] = 4
    (line,) = json_lines(
        "diff", *of_values(tmp_path, a, b, chunks=(64, 64), compression=1), "--json", status=1
    )
    assert (line["field"], line["index"], line["count"]) == ("in.v", [299, 150, 2, 1], 360000)


def test_vast_records_that_were_never_written(tmp_path):
    for name in "ab":
        with h5py.File(tmp_path / f"{name}.h5", "w") as file:
            tensor = file.create_dataset("x", (1 << 40,), [("v", "i2", (2,))], chunks=(16,))
            tensor[1 << 39] = ([1, ord(name)],)
    files = tmp_path / "a.h5", tmp_path / "b.h5"
    (line,) = json_lines("diff", *files, "--json", status=1, timeout=20)
    assert (line["differing"], line["index"]) == (1, [1 << 39, 1])


def test_excluded_paths_and_attributes(tmp_path):
    a = make(tmp_path / "a.h5", {"log/x": 1, "g/tmp1": 1, "g/v": 1}, {"date": 1, "n": 1})
    b = make(tmp_path / "b.h5", {"log/x": 2, "g/tmp2": 1, "g/v": 1}, {"date": 2, "day": 1, "n": 1})
    paths, attributes = ["--exclude", "/log", "--exclude", "tmp*"], ["--exclude-attr", "da*"]
    tenlode("diff", a, b, *paths, *attributes)
    assert [each[0] for each in differences(a, b, *paths)] == ["/", "/"]
    assert [each[0] for each in differences(a, b, *paths[2:], *attributes)] == ["/log/x"]
