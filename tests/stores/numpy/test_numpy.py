"""The NumPy store, judged by NumPy."""

import io
import os
import struct
import zipfile

import h5py
import pytest

import numpy as np
from harness import dump, json_lines, run, tenlode

NUMBERS = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "g", "c8", "c16"]
RECORD = np.dtype(
    [("n", ">i2", (2,)), ("it's é\n", "<U3"), ("in", [("s", "S2"), ("x", "f8"), ("v", "V3")])],
    align=True,
)


def sample(dtype, shape=(2, 3, 4)):
    return (np.arange(np.prod(shape, dtype=int)) % 101).reshape(shape).astype(dtype)


def npy_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asanyarray(array), version)
    return file.getvalue()


def by_hand(header, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode("latin1") + data


def zipped(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as file:
        for name, content in members:
            file.writestr(name, content if isinstance(content, bytes) else npy_bytes(content))
    return path


def same(got, want):
    return got.dtype == want.dtype and got.shape == want.shape and np.array_equal(got, want)


def get(file, path, tmp_path, *arguments):
    tenlode("get", file, path, "-o", tmp_path / "got.npy", "--force", "--no-sync", *arguments)
    return np.load(tmp_path / "got.npy")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_every_number_type_order_and_shape_goes_to_hdf5_and_back(tmp_path, save):
    arrays = {"scalar": np.float32(2.5), "empty": np.zeros((3, 0), "i2")}
    for code in NUMBERS:
        for order in "<" if code == "g" else "<>":
            array = sample(np.dtype(code).newbyteorder(order))
            arrays[f"c/{order}{code}"] = array
            arrays[f"fortran/{order}{code}"] = np.asfortranarray(array)
    save(tmp_path / "a.npz", **arrays)
    tenlode("convert", tmp_path / "a.npz", tmp_path / "b.h5")
    tenlode("convert", tmp_path / "b.h5", tmp_path / "c.npz")
    with h5py.File(tmp_path / "b.h5") as middle, np.load(tmp_path / "c.npz") as back:
        assert sorted(back.files) == sorted(arrays)
        for name, want in arrays.items():
            assert np.array_equal(middle[name][()], want), name
            assert same(back[name], want), name


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_each_version_is_read_at_data(tmp_path, version):
    (tmp_path / "a").write_bytes(npy_bytes(sample(">f4", (2, 2)), version))
    lines = dump(tmp_path / "a")
    assert list(lines) == ["/", "/data"]
    assert (lines["/data"]["dtype"], lines["/data"]["values"]) == ("float32", [0, 1, 2, 3])


def test_a_header_of_python_2_is_read(tmp_path):
    header = '{"shape": (2L,), u"descr": u"|u1", "fortran_order": True}\n'
    (tmp_path / "a.npy").write_bytes(by_hand(header, b"\1\2"))
    assert dump(tmp_path / "a.npy")["/data"]["values"] == [1, 2]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
def test_slices_of_a_large_array(tmp_path, save, order):
    want = np.arange(60 * 70 * 50, dtype=">i4").reshape(60, 70, 50).copy(order)
    with (tmp_path / "a").open("wb") as file:
        save(file, want)
    path = "/data" if save is np.save else "/arr_0"
    for text, index in {
        ":": np.s_[:],
        "3:50:7,::3,1:": np.s_[3:50:7, ::3, 1:],
        "59:,69:,::2": np.s_[59:, 69:, ::2],
        ":,:,4:5": np.s_[:, :, 4:5],
    }.items():
        got = get(tmp_path / "a", path, tmp_path, "--slice", text, "--as", "float64")
        assert same(got, want[index].astype("f8")), text
    assert np.array_equal(get(tmp_path / "a", path, tmp_path), want)
    tenlode("check", tmp_path / "a")


@pytest.mark.parametrize("dtype", ["<U4", ">U4"])
def test_unicode_strings(tmp_path, dtype):
    want = np.asfortranarray(np.array([["", "é€\U0001f600x"], ["a\0b", "tail"]], dtype))
    np.save(tmp_path / "a.npy", want)
    assert dump(tmp_path / "a.npy")["/data"]["values"] == want.ravel().tolist()
    tenlode("convert", tmp_path / "a.npy", tmp_path / "b.npy")
    assert same(np.load(tmp_path / "b.npy"), want.astype("<U4"))


def test_strings_of_hdf5_become_bytes_or_unicode(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["fixed"] = np.array([b"ab", b"\xff\0c"])
        file["text"] = ["é", "", "long one"]
        file["scalar"] = "one"
        file.create_dataset("broken", data=[b"\xff", b"ok"], dtype=h5py.string_dtype())
        file.create_dataset("unwritten", (2,), h5py.string_dtype())
        spaced = h5py.h5t.C_S1.copy()
        spaced.set_size(4)
        spaced.set_strpad(h5py.h5t.STR_SPACEPAD)
        h5py.h5d.create(file.id, b"spaced", spaced, h5py.h5s.create_simple((1,)))
        file["spaced"][0] = b"a b"
    tenlode("convert", tmp_path / "a.h5", tmp_path / "b.npz")
    with np.load(tmp_path / "b.npz") as got:
        assert same(got["fixed"], np.array([b"ab", b"\xff\0c"]))
        assert same(got["text"], np.array(["é", "", "long one"]))
        assert same(got["scalar"], np.array("one"))
        assert same(got["broken"], np.array([b"\xff", b"ok"]))
        assert same(got["unwritten"], np.array(["", ""]))
        assert same(got["spaced"], np.array([b"a b"], "S4"))
    assert dump(tmp_path / "b.npz") == dump(tmp_path / "a.h5")


@pytest.mark.filterwarnings("ignore:Stored array in format")
def test_records_keep_their_fields(tmp_path):
    want = np.array(
        [([1, 2], "é€x", (b"s", 0.5, b"abc")), ([3, 4], "", (b"tt", 2, b"def"))], RECORD
    )
    np.save(tmp_path / "a.npy", want)
    fields = dump(tmp_path / "a.npy")["/data"]["fields"]
    assert fields["it's é\n"]["values"] == ["é€x", ""]
    assert (fields["n"]["shape"], fields["n"]["values"]) == ([2, 2], [1, 2, 3, 4])
    tenlode("convert", tmp_path / "a.npy", tmp_path / "b.npy")
    got = np.load(tmp_path / "b.npy")
    assert got.dtype.names == RECORD.names and np.array_equal(got, want)


def test_a_header_too_long_for_version_1(tmp_path):
    want = np.ones(2, [(f"field_number_{i}", "u1") for i in range(3000)])
    (tmp_path / "a.npy").write_bytes(npy_bytes(want, (2, 0)))
    tenlode("convert", tmp_path / "a.npy", tmp_path / "b.npy")
    assert same(np.load(tmp_path / "b.npy", max_header_size=1 << 20), want)


@pytest.mark.parametrize("name", ["b.npy", "b.npz"])
def test_a_tensor_that_is_copied_in_slices(tmp_path, name):
    want = np.arange(9 << 20, dtype="u4").reshape(3, -1)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("g/x", data=want, chunks=(2, 1 << 18))
    tenlode("convert", tmp_path / "a.h5", tmp_path / name, "--no-sync")
    got = np.load(tmp_path / name)
    assert same(got if name == "b.npy" else got["g/x"], want)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.h5", name]


def test_deflate_is_kept_or_asked_for_and_files_repeat(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.zeros(100_000))
    for name, options in {"b": [], "c": ["--deflate", 6], "d": ["--deflate", 6]}.items():
        tenlode("convert", tmp_path / "a.npz", tmp_path / f"{name}.npz", *options)
    methods = [zipfile.ZipFile(tmp_path / f"{n}.npz").infolist()[0].compress_type for n in "bc"]
    assert methods == [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]
    assert same(np.load(tmp_path / "c.npz")["x"], np.zeros(100_000))
    assert (tmp_path / "c.npz").read_bytes() == (tmp_path / "d.npz").read_bytes()


def test_zip64_offsets_and_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    np.savez(tmp_path / "a.npz", a=sample("f8"), b=sample("i4", (100_000,)))
    monkeypatch.undo()
    assert b"PK\6\6" in (tmp_path / "a.npz").read_bytes()
    assert same(get(tmp_path / "a.npz", "b", tmp_path), sample("i4", (100_000,)))


def test_an_empty_archive(tmp_path):
    np.savez(tmp_path / "a.npz")
    tenlode("convert", tmp_path / "a.npz", tmp_path / "b.npz")
    assert np.load(tmp_path / "b.npz").files == []


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_names_of_members(tmp_path):
    members = [("a.npy", 1), ("a/b.npy", 2), ("/c//d.npy", 3), ("e.npy", 4), ("e.npy", 5)]
    members += [("folder/", b""), ("é.npy", 6), ("\x1b.npy", 7)]
    lines = dump(zipped(tmp_path / "a.npz", members))
    values = {path: line["values"] for path, line in lines.items() if "values" in line}
    assert values == {"/a.npy": [1], "/a/b": [2], "/c/d": [3], "/e": [5], "/é": [6], "/\x1b": [7]}
    clash = zipped(tmp_path / "b.npz", [("a.npy", 1), ("./a.npy", 2)])
    assert "same path" in tenlode("ls", clash, status=2).err


def test_what_cannot_be_read_does_not_hide_the_rest(tmp_path):
    members = [("o.npy", np.array([{}])), ("notes.txt", b"hi")]
    file = zipped(tmp_path / "a.npz", [*members, ("x.npy", 7)])
    with zipfile.ZipFile(file, "a", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("z.npy", npy_bytes(1))
    lines = dump(file, status=1)
    assert lines["/x"]["values"] == [7]
    for path, words in {
        "/o": "pickled",
        "/notes.txt": ".npy",
        "/z": "method",
    }.items():
        assert lines[path]["dtype"] == "other" and words in lines[path]["error"]


@pytest.mark.parametrize("size", [10, 200_000])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_changed_byte_in_a_member_is_found_by_any_read(tmp_path, compression, size):
    values = np.random.default_rng(1).integers(0, 1 << 32, size, "u4")
    file = zipped(tmp_path / "a.npz", [("x.npy", values)], compression)
    content = bytearray(file.read_bytes())
    content[content.rindex(b"PK\1\2") - 20] ^= 1
    file.write_bytes(content)
    for part in ([], ["--slice", "0:2"]):
        assert "ZIP" in tenlode("get", file, "x", "--json", *part, status=2).err


def test_cut_files(tmp_path):
    whole = npy_bytes(sample("f4"))
    for size in (6, 9, 11, 60, 128, len(whole) - 1):
        (tmp_path / "a.npy").write_bytes(whole[:size])
        assert "cut short" in tenlode("dump", tmp_path / "a.npy", status=2).err
    file = zipped(tmp_path / "a.npz", [("x.npy", whole[:-4]), ("y.npy", b"text")])
    errors = [line.get("error", "") for line in json_lines("dump", file, status=1)]
    assert "cut short" in errors[1] and "no NumPy header" in errors[2]
    file.write_bytes(file.read_bytes()[:-30])
    assert "cut short" in tenlode("dump", file, status=2).err


def header_of(descr="'u1'", shape="()"):
    return f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}"


BAD_FILES = {
    "pickled": npy_bytes(np.array([None])),
    "follow the array": npy_bytes(1) * 2,
    "version 4.0": b"\x93NUMPY\4\0" + bytes(20),
    "the limit is": b"\x93NUMPY\2\0" + struct.pack("<I", 2 << 20) + bytes(2 << 20),
    "not a dict": by_hand("[1, 2]"),
    "must give descr": by_hand("{'descr': 'u1'}"),
    "closing quote": by_hand("{'descr"),
    "a colon": by_hand("{'descr' 1}"),
    "a comma": by_hand(header_of(shape="(1 2)")),
    "a value": by_hand(header_of(shape="(-1,)")),
    "the end": by_hand(header_of() + "x"),
    "64 bits": by_hand(header_of(shape=f"({1 << 64},)")),
    "too large": by_hand(header_of(shape=f"({1 << 40}, {1 << 40})")),
    "32 axes": by_hand(header_of(shape=str((1,) * 33))),
    "not a tuple": by_hand(header_of(shape="3")),
    "no such type": by_hand(header_of("'<i3'")),
    "no size": by_hand(header_of("'S0'")),
    "one element has more": by_hand(header_of("'U999999999'")),
    "levels of records": by_hand(header_of("[('a', " * 40 + "'u1'" + ")]" * 40)),
    "a name can hold": by_hand(header_of(r"[('\x00', 'u1')]")),
    "not a character": by_hand(header_of("'<U1'"), b"\0\xd8\0\0"),
}


@pytest.mark.parametrize("words", BAD_FILES)
def test_bad_files_are_refused_with_their_cause(tmp_path, words):
    (tmp_path / "a.npy").write_bytes(BAD_FILES[words])
    assert words in tenlode("get", tmp_path / "a.npy", "data", status=2).err


UNFIT = {
    "attribute": lambda file: file["x"].attrs.create("unit", "m"),
    "link": lambda file: file.__setitem__("y", h5py.SoftLink("/x")),
    "group": lambda file: file.create_group("hollow"),
    "null": lambda file: file.create_dataset("y", data=h5py.Empty("f4")),
    "out of it": lambda file: file.create_dataset("../y", data=1),
    "control character": lambda file: file.create_dataset("a\x1b", data=1),
    "UTF-8": lambda file: file.create_dataset(b"\xff", data=1),
}


@pytest.mark.parametrize("words", UNFIT)
def test_what_numpy_cannot_hold_is_refused_or_left_out_on_request(tmp_path, words):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["x"] = [1, 2]
        UNFIT[words](file)
    assert words in tenlode("convert", tmp_path / "a.h5", tmp_path / "b.npz", status=2).err
    assert not (tmp_path / "b.npz").exists()
    tenlode("convert", tmp_path / "a.h5", tmp_path / "b.npz", "--skip-unsupported", status=1)
    assert np.load(tmp_path / "b.npz").files == ["x"]


def test_a_npy_file_holds_one_tensor_and_no_bfloat16(tmp_path):
    np.savez(tmp_path / "a.npz", x=1.0, y=2.0)
    out = tmp_path / "b.npy"
    assert "one tensor" in tenlode("convert", tmp_path / "a.npz", out, status=2).err
    done = tenlode("get", tmp_path / "a.npz", "x", "--as", "bfloat16", "-o", out, status=2)
    assert "cannot hold bfloat16" in done.err and not out.exists()


@pytest.mark.parametrize("through", ["b.npz", "b.h5"])
def test_dates_and_durations_keep_their_units(tmp_path, through):
    dated = np.dtype([("when", ">M8[ms]"), ("spans", "m8[25s]", (2,)), ("where", "U2")])
    arrays = {code: sample(code) for code in ("M8[D]", ">m8[ns]", "m8[3h]")}
    arrays["never"] = np.array(["NaT", "2001-02-03"], "M8[s]")
    arrays["records"] = np.array([("2001-02-03", (1, -2), "µm")], dated)
    np.savez(tmp_path / "a.npz", **arrays)
    tenlode("convert", tmp_path / "a.npz", tmp_path / through)
    tenlode("convert", tmp_path / through, tmp_path / "c.npz")
    with np.load(tmp_path / "c.npz") as back:
        for name, want in arrays.items():
            assert (back[name].dtype, back[name].tobytes()) == (want.dtype, want.tobytes())


def test_other_spellings_of_a_type(tmp_path):
    codes = [*"?bBhHiIlLqQpPefdgFDG", ">d", "<i", "=u2", "float32", "uint8", "complex128", "double"]
    codes += ["int", "bool", "intc", "datetime64[ns]", "timedelta64[s]"]
    members = []
    for number, code in enumerate(codes):
        header = f"{{'descr': '{code}', 'fortran_order': False, 'shape': (3,)}}"
        members.append((f"{number}.npy", by_hand(header, sample(code, (3,)).tobytes())))
    tenlode("convert", zipped(tmp_path / "a.npz", members), tmp_path / "b.npz")
    with np.load(tmp_path / "b.npz") as back:
        for number, code in enumerate(codes):
            assert same(back[str(number)], sample(code, (3,))), code


def test_nested_subarrays_and_empty_fields(tmp_path):
    values = np.zeros(2, [("a", ("<f8", (2,)), (3,)), ("empty", "f4", (0,)), ("z", "i1")])
    values["a"], values["z"] = sample("f8", (2, 3, 2)), [5, 6]
    np.save(tmp_path / "a.npy", values)
    got = get(tmp_path / "a.npy", "data", tmp_path)
    assert got.dtype.names == ("a", "z") and all(same(got[n], values[n]) for n in "az")


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_rows_that_the_header_does_not_count_are_passed_over(tmp_path, compression):
    content = npy_bytes(np.arange(70_000)) + bytes(24)
    (tmp_path / "a.npy").write_bytes(content)
    for file in (
        tmp_path / "a.npy",
        zipped(tmp_path / "a.npz", [("data.npy", content)], compression),
    ):
        assert same(get(file, "data", tmp_path), np.arange(70_000))


def test_members_keep_their_order_and_names(tmp_path):
    names = ["z/b", "arr_10", "z/a", "arr_2", "/rooted", "x//y", "net/op", "net/op/shape", "q.npy"]
    np.savez(tmp_path / "a.npz", **{name: [number] for number, name in enumerate(names)})
    tenlode("convert", tmp_path / "a.npz", tmp_path / "b.npz", "--deflate", 1)
    with np.load(tmp_path / "b.npz") as back:
        assert back.zip.namelist() == [f"{name}.npy" for name in names]
        assert [back[f"{name}.npy"][0] for name in names] == list(range(len(names)))
    tenlode("convert", tmp_path / "a.npz", tmp_path / "c.h5")
    tenlode("convert", tmp_path / "c.h5", tmp_path / "d.npz")
    assert {"net/op", "net/op/shape", "q.npy"} < set(np.load(tmp_path / "d.npz"))


@pytest.mark.parametrize("temporary", [".", "missing"])
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_rows_in_any_order_from_members_in_turn(tmp_path, save, temporary):
    values = np.arange(90 * 40 * 30, dtype="i4").reshape(90, 40, 30)
    arrays = {"c": values, "d": -values, "f": np.asfortranarray(values)}
    save(tmp_path / "a.npz", **arrays)
    rows = [*range(30), *range(89, 50, -1), 3, 77, 4]
    asked = [(name, row) for name in arrays for row in rows]
    asked += [(name, row) for row in rows[::5] for name in arrays]
    lines = "".join(f"/{name} 3 {row} 1 1 2 19 2 0 30 1\n" for name, row in asked).encode()
    variables = {**os.environ, "TMPDIR": str(tmp_path / temporary)}
    got = run("driver_slices", tmp_path / "a.npz", "auto", 1, input=lines, env=variables).stdout
    assert got == b"".join(arrays[name][row, 2::2].tobytes() for name, row in asked)
