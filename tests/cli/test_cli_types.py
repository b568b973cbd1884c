"""dump, get, ls and check on sequences, references, enums, times and records, and on storage."""

import subprocess

import h5py
import pytest
from h5py import h5t

import numpy as np
from cli_support import make, make_with_every_type, peak_mib, put_raw, ragged, wide_integer
from harness import READERS, dump, json_lines, program, tenlode
from hdf5_judge import dtype_names, judge_dump, judge_storage

each_reader = pytest.mark.parametrize("reader", READERS)


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    return make_with_every_type(tmp_path_factory.mktemp("typed") / "typed.h5")


def get(file, *arguments, **options):
    (line,) = json_lines("get", file, *arguments, "--json", **options)
    return line


def rows_of_ls(*arguments):
    return [" ".join(row.split()) for row in tenlode("ls", *arguments).out.splitlines()]


@each_reader
def test_every_type_reads_as_in_h5py(typed, reader):
    assert set(judge_dump(typed, reader)) == {"matched"}
    tenlode("check", typed, "--reader", reader)


def test_the_judge_fails_on_a_type_that_it_does_not_know():
    class Future:
        def get_class(self):
            return 99

    with pytest.raises(AssertionError, match="does not know"):
        dtype_names(Future())


@each_reader
def test_json_of_each_type(typed, reader):
    lines = dump(typed, "--reader", reader)
    assert lines["/rows"]["lengths"] == [1, 0, 2]
    assert lines["/rows"]["items"] == {"dtype": "int32", "shape": [3], "values": [701, 702, 703]}
    assert lines["/points"]["items"]["fields"]["tag"]["values"] == ["a", "bc", "def"]
    assert lines["/refs"]["values"] == ["/g/grid", None, "/g"]
    assert "regions" not in lines["/refs"]
    slab = {"start": [1, 0], "stride": [1, 2], "count": [2, 3], "block": [1, 1]}
    assert lines["/regions"]["regions"] == [
        {"kind": "slabs", "slabs": [slab]},
        {"kind": "points", "points": [[0, 1], [3, 5]]},
        None,
    ]
    assert lines["/entries"]["fields"]["soil"]["labels"] == {"dry": -1, "wet": 7}
    assert (lines["/days"]["unit"], lines["/days"]["values"]) == ("M8[D]", [11356])


def test_text_of_each_type(typed):
    def text(*arguments):
        return tenlode("get", typed, *arguments).out.splitlines()

    assert text("rows") == ["[701]", "[]", "[702, 703]"]
    assert text("points") == ['[(0.5, "a")]', '[(1, "bc"), (2, "def")]']
    assert text("regions") == ["/g/grid[1:3, 0:5:2]", "/g/grid[(0, 1), (3, 5)]", "null"]
    assert text("entries", "--slice", "1:") == [
        "n:",
        "2",
        "hits:",
        "[6]",
        "to:",
        "/",
        "soil:",
        "-1",
    ]
    assert text("entries", "--field", "hits") == ["[4, 5]", "[6]"]
    rows = rows_of_ls(typed, "-ra")
    assert "@rows sequence (2) [1.5], [2, 3]" in rows
    assert "@best reference scalar /g/grid" in rows
    assert ".hits sequence (2) of uint8" in rows
    assert "/soil int16 (2) 4 B dry=-1, wet=7" in rows
    assert "/days int64 (1) 8 B M8[D]" in rows


@each_reader
def test_sequences_of_sequences_of_strings(tmp_path, reader):
    nested = h5t.vlen_create(h5t.vlen_create(h5t.py_create(np.dtype("S2"))))
    inner = ragged([[b"a", b"bc"], [b"d"]], "S2")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        h5py.h5d.create(file.id, b"x", nested, h5py.h5s.create_simple((2,)))
        outer = np.empty(2, h5py.vlen_dtype(inner.dtype))
        outer[0], outer[1] = inner, inner[1:]
        file["x"].id.write(h5py.h5s.ALL, h5py.h5s.ALL, outer)
    got = get(tmp_path / "a.h5", "x", "--reader", reader)
    assert (got["lengths"], got["items"]["lengths"]) == ([2, 1], [2, 1, 1])
    assert got["items"]["items"]["values"] == ["a", "bc", "d", "d"]


@each_reader
def test_a_reference_to_what_is_gone_is_null(tmp_path, reader):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["gone"] = file["kept"] = 1
        file["refs"] = np.array([file["gone"].ref, file["kept"].ref], h5py.ref_dtype)
        del file["gone"]
    assert dump(tmp_path / "a.h5", "--reader", reader)["/refs"]["values"] == [None, "/kept"]


@each_reader
def test_a_field_that_no_c_type_holds_does_not_block_the_others(tmp_path, reader):
    record = h5t.create(h5t.COMPOUND, 17)
    record.insert(b"vast", 0, wide_integer())
    record.insert(b"n", 16, h5t.STD_U8LE)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        put_raw(file, "r", record, bytes(16) + b"\7")
    fields = dump(tmp_path / "a.h5", "--reader", reader, status=1)["/r"]["fields"]
    assert fields["n"]["values"] == [7]
    assert fields["vast"]["dtype"] == "other" and "more than 64 bits" in fields["vast"]["error"]
    tenlode("check", tmp_path / "a.h5", "--reader", reader)


def test_many_blocks_of_sequences_keep_their_order(tmp_path):
    rows = [range(index % 3) for index in range(20000)] + [[]] * 20000 + [[9]]
    got = get(make(tmp_path / "a.h5", {"x": ragged(rows, "u1")}), "x")
    assert got["lengths"] == [len(row) for row in rows]
    assert got["items"]["values"] == [item for row in rows for item in row]


@pytest.mark.parametrize("count", [1 << 28, 1 << 40])
def test_records_larger_than_memory_stream(tmp_path, count):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", (count,), "i8,f4,u1", chunks=(1 << 12,))
    with subprocess.Popen(
        [program("tenlode"), "dump", tmp_path / "a.h5", "x"], stdout=subprocess.PIPE
    ) as process:
        assert process.stdout.read(4 << 20).count(b"0, ") > 1 << 20
        assert peak_mib(process) < 64
        with open(f"/proc/{process.pid}/io") as facts:
            written = int(dict(line.split() for line in facts)["wchar:"])
        process.kill()
    assert written < 16 << 20, "what was never written went to a scratch file"


def test_records_come_in_several_passes(tmp_path):
    names = [f"s{index}" for index in range(5)]
    with h5py.File(tmp_path / "a.h5", "w") as file:
        dtype = [(name, h5py.string_dtype()) for name in names]
        file.create_dataset("x", (100000,), dtype, chunks=(1000,))[99999] = tuple(names)
    fields = get(tmp_path / "a.h5", "x")["fields"]
    assert [field["values"][-2:] for field in fields.values()] == [["", name] for name in names]


@each_reader
def test_rows_by_index(tmp_path, typed, reader):
    numbers = np.arange(60).reshape(10, 6)
    file = make(tmp_path / "a.h5", {"x": numbers}, chunks=(3, 2), compression="gzip")
    got = get(file, "x", "--index", " 5, 1,-1 ,5", "--reader", reader)
    assert (got["shape"], got["values"]) == ([4, 6], numbers[[5, 1, -1, 5]].ravel().tolist())
    got = get(file, "x", "--index", "5,1,9", "--slice", "1:, 2", "--reader", reader)
    assert (got["shape"], got["values"]) == ([2], [8, 56])
    tenlode("get", file, "x", "--index", "7,0", "-o", tmp_path / "x.npy", "--reader", reader)
    assert np.array_equal(np.load(tmp_path / "x.npy"), numbers[[7, 0]])
    assert get(typed, "rows", "--index", "2,0", "--reader", reader)["lengths"] == [2, 1]
    assert get(typed, "entries", "--index", "1,0")["fields"]["to"]["values"] == ["/", "/g/grid"]


@each_reader
@pytest.mark.parametrize(
    ("options", "choose"),
    [
        (["3,-1,3", "--axis", "1"], lambda a: a[:, [3, -1, 3]]),
        (["5,0", "--axis", "3", "--slice", "1, ::2"], lambda a: a[..., [5, 0]][1, ::2]),
        (["(2,0), ( 0, -1 )"], lambda a: a[[2, 0], [0, -1]]),
        (["(2,0,1,5),(0,3,4,0)"], lambda a: a[[2, 0], [0, 3], [1, 4], [5, 0]]),
        (["(3,4),(0,1)", "--axis", "1", "--slice", "1:,:,2"], lambda a: a[1:, [3, 0], [4, 1], 2]),
        (["(3,4),(0,1)", "--axis", "1", "--slice", "2,1"], lambda a: a[2, 0, 1]),
    ],
)
def test_other_axes_and_points_by_index(tmp_path, reader, options, choose):
    numbers = np.arange(360).reshape(3, 4, 5, 6)
    file = make(tmp_path / "a.h5", {"x": numbers}, chunks=(2, 3, 2, 4), compression="gzip")
    got, wanted = get(file, "x", "--reader", reader, "--index", *options), choose(numbers)
    assert (got["shape"], got["values"]) == (list(wanted.shape), wanted.ravel().tolist())
    tenlode("get", file, "x", "-o", tmp_path / "x.npy", "--reader", reader, "--index", *options)
    assert np.array_equal(np.load(tmp_path / "x.npy"), wanted)


def test_points_of_records_with_strings(tmp_path):
    rows = np.array([[(1, "a"), (2, "b")], [(3, "c"), (4, "d")]], [("n", "i4"), ("s", "S1")])
    fields = get(make(tmp_path / "a.h5", {"x": rows}), "x", "--index", "(1,0),(0,1)")["fields"]
    assert (fields["n"]["values"], fields["s"]["values"]) == ([3, 2], ["c", "b"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--index", "0", "--axis", "2"], "no axis 2: its last is 1"),
        (["--index", "(0,0)", "--axis", "1"], "no axis 2 for a point"),
        (["--index", "(0,-4)"], "index -4 is not among the 3 of axis 1"),
        (["--index", "(0,0),1"], "a point of 2 indices, and then one of 1"),
        (["--index", "(0,0"], "whole numbers"),
        (["--index", "(0,0)(1,1)"], "whole numbers"),
        (["--axis", "1"], "--axis goes with --index"),
    ],
)
def test_bad_points_are_refused(tmp_path, options, cause):
    file = make(tmp_path / "a.h5", {"x": np.zeros((2, 3))})
    assert cause in tenlode("get", file, "x", *options, status=2).err


def test_rows_by_index_in_many_blocks(tmp_path):
    numbers = np.random.default_rng(0).random((3, 700000))
    file = make(tmp_path / "a.h5", {"x": numbers})
    tenlode("get", file, "x", "--index", "2,0,2", "-o", tmp_path / "x.npy")
    assert np.array_equal(np.load(tmp_path / "x.npy"), numbers[[2, 0, 2]])
    deep = numbers.reshape(-1, 2, 2)
    file, points = make(tmp_path / "b.h5", {"x": deep}), "(1,0),(0,0),(1,1)"
    tenlode("get", file, "x", "--index", points, "--axis", "1", "-o", tmp_path / "y.npy")
    assert np.array_equal(np.load(tmp_path / "y.npy"), deep[:, [1, 0, 1], [0, 0, 1]])


@pytest.mark.parametrize(
    ("index", "cause"),
    [("3", "row 3 is not"), ("-4", "row -4 is not"), ("9" * 30, "is not among")]
    + [(text, "whole numbers") for text in ("", "1,", "1;2", "1.0", "1:2")],
)
def test_bad_indices_are_refused(typed, index, cause):
    assert cause in tenlode("get", typed, "rows", f"--index={index}", status=2).err


@each_reader
def test_storage(tmp_path, reader):
    path = tmp_path / "a.h5"
    with h5py.File(path, "w") as file:
        options = {"chunks": (5, 2), "maxshape": (None, 9), "shuffle": True, "fletcher32": True}
        file.create_dataset("packed", data=np.zeros((10, 4), "f4"), compression=7, **options)
        file.create_dataset("lzf", data=np.zeros(100), compression="lzf")
        file.create_dataset("alien", (4,), "u1", compression=311, allow_unknown_filter=True)
        file.create_dataset("unwritten", (1000,), "f8")
        file["null"] = h5py.Empty("i4")
    assert judge_storage(path, reader) == 5
    storage = json_lines("ls", path, "packed", "--json", "--reader", reader)[0]["storage"]
    assert [each["name"] for each in storage["filters"]] == ["shuffle", "deflate", "fletcher32"]
    assert storage["max_shape"] == [None, 9]
    rows = rows_of_ls(path, "--reader", reader)
    assert rows[0] == "alien uint8 (4) 0 B chunks (4), filter 311"
    assert rows[3].endswith(f"{storage['bytes']} B chunks (5, 2), shuffle, deflate 7, fletcher32")
