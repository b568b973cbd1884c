"""The Fortran module against h5py, in both directions, and how its programs end."""

import subprocess

import h5py
import pytest

import numpy as np
from harness import program, run

TEXT_TYPES = {
    "variable UTF-8": h5py.string_dtype("utf-8"),
    "variable ASCII": h5py.string_dtype("ascii"),
    "fixed UTF-8": h5py.string_dtype("utf-8", 12000),
    "fixed ASCII": h5py.string_dtype("ascii", 12000),
}


def driver(*arguments, **options):
    return run("fortran_driver", *arguments, **options)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "file.h5"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    path = tmp_path_factory.mktemp("fortran") / "written.h5"
    driver("write", path)
    with h5py.File(path) as opened:
        yield opened


def test_h5py_sees_the_axes_reversed(written):
    cube = np.arange(24, dtype="i4").reshape(4, 3, 2)
    assert written["cube"].dtype == cube.dtype
    assert written["cube"][()].tolist() == cube.tolist()
    assert written["section"][()].tolist() == cube[::2, :, 1].tolist()
    assert written["cube"].attrs["plane"].tolist() == cube[0].tolist()
    assert written["series"][()].tolist() == [*cube[0].tolist(), [-1, -2]]
    assert written["series"].maxshape == (None, 2)
    assert written.get("links/cube", getlink=True).path == "/cube"


@pytest.mark.parametrize(
    ("name", "dtype", "value"),
    [
        ("i8", "i1", -3),
        ("i16", "i2", [300]),
        ("i64", "i8", 2**63 - 1),
        ("narrowed", "f4", [12, 12]),
        ("complex", "c16", [1 - 2j]),
        ("flags", "?", [True, False]),
        ("filled", "f4", [[1.5, 1.5]]),
    ],
)
def test_h5py_reads_each_type(written, name, dtype, value):
    assert (written[name].dtype, written[name][()].tolist()) == (np.dtype(dtype), value)


def test_h5py_sees_the_filters(written):
    field = written["field"]
    assert (field.chunks, field.compression, field.compression_opts) == ((20, 10), "gzip", 4)
    assert field.shuffle and field.fletcher32
    assert np.array_equal(field, np.arange(3000).reshape(60, 50))
    assert written["cube"].chunks is None


def test_strings_are_stored_as_h5fortran_stores_them(written):
    stored = [written[name].id.get_type() for name in ("word", "empty", "words")]
    stored.append(written.attrs.get_id("word").get_type())
    assert [each.get_size() for each in stored] == [4, 1, 8, 8]
    assert {(each.get_strpad(), each.get_cset()) for each in stored} == {
        (h5py.h5t.STR_SPACEPAD, h5py.h5t.CSET_ASCII)
    }
    assert written["words"][()].tolist() == [b"word", b"two"]
    assert written.attrs["word"] == b"word"
    assert h5py.check_string_dtype(written["variable"].dtype) == ("utf-8", None)
    assert written["variable"][()] == b"word"


@pytest.mark.parametrize("dtype", ["u1", ">i2", "<u4", "i8", "f2", ">f4", "f8"])
def test_numbers_of_h5py_are_read(file, dtype):
    values = np.arange(6).reshape(2, 3).astype(dtype)
    with h5py.File(file, "w") as out:
        out.create_dataset("x", data=values, compression="gzip").attrs["a"] = values
    for where in (["x"], ["x", "a"]):
        printed = driver("numbers", file, *where).out.split()
        assert [float(word) for word in printed] == [3, 2, *range(6)]


@pytest.mark.parametrize("dtype", TEXT_TYPES.values(), ids=TEXT_TYPES)
def test_strings_of_h5py_are_read_whole(file, dtype):
    text = '{"name": "größe", "layers": [' + "1, " * 1500 + "]}"
    words = [[b"a", b"", b"c c"], ["é".encode(), b"e", b"four"]]
    with h5py.File(file, "w", libver=("v108", "v108")) as out:
        for name, value in (
            ("text", text.encode()),
            ("nested", [[text.encode()]]),
            ("words", words),
        ):
            out.create_dataset(name, data=np.array(value, dtype))
            out.attrs.create(name, np.array(value, dtype))
    for name in ("text", "nested"):
        for where in ([name], ["/", name], [".", name]):
            assert driver("text", file, *where).out == text + "\n"
    for where in (["words"], ["/", "words"]):
        lines = driver("strings", file, *where).stdout.splitlines()
        assert lines == [b"3", b"2", *(word.ljust(4) for row in words for word in row)]


def test_a_nul_terminated_attribute_is_read(file):
    stored = h5py.h5t.C_S1.copy()
    stored.set_size(9)
    with h5py.File(file, "w") as out:
        attr = h5py.h5a.create(out.id, b"old", stored, h5py.h5s.create(h5py.h5s.SCALAR))
        attr.write(np.array(b"hello\0xyz"), mtype=stored)
    assert driver("text", file, "/", "old").out == "hello\n"


def test_a_nul_inside_a_padded_string_is_kept(file):
    with h5py.File(file, "w") as out:
        out["x"] = np.array(b"a\0b", "S8")
    assert driver("text", file, "x").out == "a\0b\n"


def test_a_string_that_does_not_fit_stops_the_program(file):
    with h5py.File(file, "w") as out:
        out.attrs["config"] = "x" * 10001
    done = driver("text", file, "/", "config", status=1)
    assert not done.out
    assert f"ERROR:h5fortran: {file}: /: attribute config: a string of 10001 bytes" in done.err


def test_a_null_dataspace_is_not_read_as_a_value(file):
    with h5py.File(file, "w") as out:
        out["x"] = h5py.Empty("S3")
    assert "null dataspace" in driver("text", file, "x", status=1).err


def test_classes_layouts_and_paddings_have_the_numbers_of_libhdf5(file):
    with h5py.File(file, "w") as out:
        out["integer"] = np.uint16(1)
        out.create_dataset("float", data=[1.0], chunks=(1,))
        out["variable"] = "text"
        out["fixed"] = np.bytes_("text")
        out["record"] = np.zeros(1, "i4,f4")
        out["opaque"] = np.void(b"ab")
        out.create_dataset("enum", (1,), h5py.enum_dtype({"a": 0}))
        out.create_dataset("sequence", (1,), h5py.vlen_dtype("i4"))
        out.create_dataset("reference", (1,), h5py.ref_dtype)
        out["date"] = np.array(["2020"], "M8[s]").astype(h5py.opaque_dtype("M8[s]"))
        h5py.h5d.create(out.id, b"time", h5py.h5t.UNIX_D32LE, h5py.h5s.create_simple((1,)))
        layout = h5py.VirtualLayout((1,), "f8")
        layout[:] = h5py.VirtualSource(out["float"])
        out.create_virtual_dataset("virtual", layout)
        expected = {}
        for name, dataset in out.items():
            stored = dataset.id.get_type()
            expected[name] = [stored.get_class(), dataset.id.get_create_plist().get_layout()]
            if stored.get_class() == h5py.h5t.STRING:
                expected[name].append(stored.get_strpad())
    assert {
        name: list(map(int, driver("type", file, name).out.split())) for name in expected
    } == expected


def test_a_file_of_h5py_is_updated_in_place(file):
    with h5py.File(file, "w") as out:
        out.create_dataset("grid", data=np.ones((2, 3), ">f4")).attrs["unit"] = "m"
        out["text"] = "old and longer"
        out.create_dataset("series", data=[[5, 6]], maxshape=(None, 2))
    driver("update", file)
    with h5py.File(file) as opened:
        assert opened["grid"][()].tolist() == [[1, -1, 1], [1, -2, 1]]
        assert (opened["grid"].dtype, opened["grid"].attrs["unit"]) == (np.dtype(">f4"), "m")
        assert opened["text"][()] == b"new"
        assert opened["series"][()].tolist() == [[5, 6], [7, 8]]


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize(("job", "status"), [("exit", 0), ("stop", 1)])
def test_a_file_that_is_open_at_exit_keeps_its_data(file, job, status, exists):
    if exists:
        h5py.File(file, "w").close()
    driver(job, file, status=status)
    with h5py.File(file) as opened:
        assert {name: value[()] for name, value in opened.items()} == {"flushed": 1, "last": 2}


def test_what_was_flushed_survives_a_kill(file):
    command = [program("fortran_driver"), "wait", file]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline() == b"ready\n"
        writer.kill()
    with h5py.File(file) as opened:
        assert {name: value[()] for name, value in opened.items()} == {"flushed": 1}
