"""h5py reads back what each writer writes."""

import subprocess

import h5py
import pytest
from h5py import h5t

import editor as api
import numpy as np
from editor import comparable, each_writer, refused, texts
from harness import dump, program, tenlode

pytestmark = [each_writer, pytest.mark.crosswise]

NUMBERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


@pytest.fixture
def path(editor, tmp_path, backend):
    editor.open(tmp_path / "new.h5", api.CREATE, backend=backend, threads=3)
    return tmp_path / "new.h5"


def finish(editor, path):
    editor.close()
    assert dump(path, "--reader", "direct") == dump(path, "--reader", "libhdf5")
    return h5py.File(path)


def extremes(dtype):
    if dtype.kind == "b":
        return np.array([True, False, True])
    limits = np.iinfo(dtype) if dtype.kind in "iu" else np.finfo(dtype)
    return np.array([limits.min, 1 + 2j if dtype.kind == "c" else 1, limits.max], dtype)


@pytest.mark.parametrize("order", "<>")
def test_every_number_in_either_byte_order(editor, path, order):
    byte_order = api.BIG if order == ">" else api.LITTLE
    for name in NUMBERS:
        editor.write(name, extremes(np.dtype(name)), byte_order=byte_order)
        editor.write(name, extremes(np.dtype(name)), byte_order=byte_order, attr="a")
    editor.write("bf16", np.float32([1.5, -2]), stored_dtype="bfloat16", byte_order=byte_order)
    editor.write("long", np.longdouble([1, 2]) / 3, byte_order=byte_order)
    with finish(editor, path) as f:
        for name in NUMBERS:
            for got in (f[name][...], f[name].attrs["a"]):
                assert got.dtype == np.dtype(name).newbyteorder(order)
                assert comparable(got) == comparable(extremes(np.dtype(name)))
        assert f["bf16"].id.get_type().get_fields() == (15, 7, 8, 0, 7)
        assert f["bf16"].astype("f8")[...].tolist() == [1.5, -2]
        assert (f["long"].astype("g")[...] == np.longdouble([1, 2]) / 3).all()


def test_scalar_empty_and_null(editor, path):
    for attr in (None, "a"):
        editor.write("scalar", 2.5, attr=attr)
        editor.write("empty", np.zeros((3, 0), "i2"), attr=attr)
        editor.write("null", np.float32(0), flags=api.NULL, attr=attr)
    editor.write("packed", np.zeros((0, 4)), deflate=1)
    with finish(editor, path) as f:
        assert f["scalar"][()] == f["scalar"].attrs["a"] == 2.5
        assert f["empty"].shape == f["empty"].attrs["a"].shape == (3, 0)
        assert f["null"][()] == f["null"].attrs["a"] == h5py.Empty("f4")
        assert f["packed"].shape == (0, 4)


def test_every_kind_of_string(editor, path):
    words = texts("", "naïve", "x" * 40, "a b").reshape(2, 2)
    pads = {1: h5t.STR_NULLTERM, 2: h5t.STR_NULLPAD, 3: h5t.STR_SPACEPAD}
    for attr in (None, "a"):
        for padding in (0, *pads):
            editor.write(f"p{padding}", words, padding=padding, attr=attr)
            assert comparable(editor.read(f"p{padding}", attr)) == comparable(words)
    editor.write("ascii", texts("plain"), charset=1, padding=api.NULL_PADDED, string_size=9)
    with refused("range"):
        editor.write("p0", texts("a\0b"))
    with finish(editor, path) as f:
        for padding in (0, *pads):
            tensor = f[f"p{padding}"]
            assert comparable(tensor[...]) == comparable(tensor.attrs["a"]) == comparable(words)
            assert tensor.id.get_type().get_cset() == h5t.CSET_UTF8
            assert tensor.id.get_type().get_strpad() == pads.get(padding, h5t.STR_NULLTERM)
        assert h5py.check_string_dtype(f["p0"].dtype) == ("utf-8", None)
        assert h5py.check_string_dtype(f["ascii"].dtype) == ("ascii", 9)


@pytest.mark.parametrize("layout", [api.COMPACT, api.CONTIGUOUS, api.CHUNKED])
def test_fill_values_and_strided_slices(editor, path, layout):
    editor.define("number", "i4", (5, 6), fill=-7, layout=layout, byte_order=api.BIG)
    editor.define("zero", "f8", (5, 6), layout=layout)
    editor.define("text", object, (3,), fill=b"none", layout=layout)
    editor.define("fixed", object, (3,), fill=b"none", layout=layout, padding=2, string_size=5)
    editor.write("number", np.ones((2, 3), "i1"), np.s_[1:5:2, 0:6:2])
    editor.write("zero", np.ones((2, 3)), np.s_[1:5:2, 0:6:2])
    for name in ("text", "fixed"):
        editor.write(name, texts("some"), np.s_[1:2,])
    with finish(editor, path) as f:
        for name, fill in (("number", -7), ("zero", 0)):
            want = np.full((5, 6), fill)
            want[1::2, ::2] = 1
            assert (f[name][...] == want).all() and f[name].fillvalue == fill
            assert f[name].id.get_create_plist().get_layout() == layout - 1
        assert list(f["text"]) == list(f["fixed"]) == [b"none", b"some", b"none"]


@pytest.mark.parametrize(
    ("deflate", "flags", "want"),
    [
        (0, 0, (None, False, False)),
        (4, 0, (4, True, False)),
        (9, api.NO_SHUFFLE | api.FLETCHER32, (9, False, True)),
        (0, api.SHUFFLE | api.FLETCHER32, (None, True, True)),
    ],
)
def test_filters_and_edge_chunks(editor, path, deflate, flags, want):
    values = np.random.default_rng(0).integers(0, 50, (50, 41, 33), "i2")
    chunks = {"tiles": (7, 8, 9), "rows": (4, 41, 33), "columns": (50, 41, 1), "auto": None}
    for name, chunk in chunks.items():
        editor.write(name, values, chunk=chunk, deflate=deflate, flags=flags, layout=api.CHUNKED)
    many = np.arange(60_000, dtype="i4")
    editor.write("many", many, chunk=(3,), deflate=deflate, flags=flags)
    editor.close()
    with h5py.File(path) as f:
        for name, chunk in chunks.items():
            assert (f[name][...] == values).all() and f[name].chunks == (chunk or f[name].chunks)
            assert (f[name].compression_opts, f[name].shuffle, f[name].fletcher32) == want
        assert all((f["many"][i : i + 3000] == many[i : i + 3000]).all() for i in many[::3000])


def test_appending_and_growing_past_a_padded_chunk(editor, path):
    values = np.arange(300.0).reshape(100, 3)
    editor.write("t", values[:5], flags=api.GROWABLE, chunk=(8, 2), deflate=1, fill=-1)
    editor.write("t", values[5], flags=api.APPEND)
    editor.write("t", values[6:], flags=api.APPEND)
    editor.close()
    with h5py.File(path, "a") as f:
        f["t"].resize(102, axis=0)
        assert (f["t"][:100] == values).all() and (f["t"][100:] == -1).all()


def test_groups_links_and_removal(editor, path):
    editor.write("a/b/größe", 1)
    editor.make_group("empty/group")
    editor.link("links/to_b", target="/a/b")
    editor.link("links/nowhere", target="/missing")
    editor.write("links/to_b/through", 2)
    editor.write("gone/with/child", 3)
    editor.remove("gone")
    for words, call in [
        ("exists", lambda: editor.write("a/b", 1)),
        ("exists", lambda: editor.write("a/b/größe", 5, flags=api.NEW)),
        ("exists", lambda: editor.make_group("a/b/größe")),
        ("not a group", lambda: editor.write("a/b/größe/below", 1)),
        ("leads nowhere", lambda: editor.write("links/nowhere/below", 1)),
        ("not.found", lambda: editor.remove("gone")),
        ("not.found", lambda: editor.remove("a", attr="none")),
        ("not.found", lambda: editor.write("gone", 1, attr="a")),
        ("not.found", lambda: editor.write("a/b/größe/below", 1, attr="a")),
        ("limit", lambda: editor.link("long", target="x" * 70_000)),
        ("range", lambda: editor.write("a/b/größe", 300, stored_dtype="int8")),
    ]:
        with refused(words):
            call()
    with finish(editor, path) as f:
        assert set(f) == {"a", "empty", "links"} and len(f["empty/group"]) == 0
        assert f["a/b/größe"][()] == 1 and f["a/b/through"][()] == 2
        assert f.get("links/nowhere", getlink=True).path == "/missing"


def test_attributes_over_64_kb(editor, path):
    large, long = np.arange(30_000), "long " * 20_000
    editor.write("t", 0)
    for owner in ("/", "t"):
        editor.write(owner, 1, attr="large")
        editor.write(owner, large, attr="large")
        editor.write(owner, texts(long), attr="fixed", padding=api.NULL_PADDED)
    with finish(editor, path) as f:
        for owner in ("/", "t"):
            assert set(f[owner].attrs) == {"large", "fixed"}
            assert (f[owner].attrs["large"] == large).all()
            assert f[owner].attrs["fixed"][0] == long.encode()


def test_convert_keeps_every_type_and_link(tmp_path, backend):
    text, colour = h5py.string_dtype(), h5py.enum_dtype({"red": -2, "blue": 300}, ">i2")
    inner = np.dtype([("name", text), ("z", "c8")])
    record = np.dtype([("b", "u1"), ("in", inner), ("words", text, (2,)), ("c", colour)])
    rows = np.array([(i, ("é", 1j), ["x" * i, "y"], 300) for i in range(5)], record)
    with h5py.File(tmp_path / "in.h5", "w") as f:
        f["records"] = f.attrs["records"] = rows
        f.create_dataset("packed", data=rows, chunks=(2,), compression=1, maxshape=(None,))
        f["aligned"] = np.ones(3, np.dtype([("a", "u1"), ("b", ">f8")], align=True))
        f.create_dataset("enum", data=[-2, 300], dtype=colour)
        f.create_dataset("array", (2,), ("i2", (2, 3)))[...] = np.arange(12).reshape(2, 2, 3)
        f.create_dataset("wide chunk", data=[[1, 2]], chunks=(4, 4), maxshape=(None, None))
        f["opaque"] = np.void([b"abc", b"def"])
        h5py.h5d.create(f.id, b"bits", h5t.STD_B16BE, h5py.h5s.create_simple((2,)))
        f["type"] = np.dtype("f4")
        f["type"].attrs["unit"] = "m"
        f["same"], f["soft"] = f["enum"], h5py.SoftLink("/enum")
        f["external"] = h5py.ExternalLink("other.h5", "/x")
    writer = "libhdf5" if backend == api.LIBHDF5 else "auto"
    for reader in ("direct", "libhdf5"):
        arguments = ("--force", "--reader", reader, "--writer", writer)
        tenlode("convert", *arguments, tmp_path / "in.h5", tmp_path / "out.h5")
        assert dump(tmp_path / "out.h5") == dump(tmp_path / "in.h5")
        with h5py.File(tmp_path / "out.h5") as f:
            assert f["records"][4]["words"].tolist() == [b"xxxx", b"y"]
            assert f["packed"][1]["in"]["name"] == "é".encode()
            assert h5py.check_enum_dtype(f["enum"].dtype) == {"red": -2, "blue": 300}
            assert f["bits"].id.get_type() == h5t.STD_B16BE and f["opaque"].dtype == "V3"
            assert f["same"] == f["enum"] and f["type"].dtype == "f4"
            assert f.get("external", getlink=True).filename == "other.h5"


def test_strings_in_arrays_of_records_are_kept_or_refused(tmp_path, backend):
    source, target = tmp_path / "in.h5", tmp_path / "out.h5"
    record = [("pair", [("name", h5py.string_dtype()), ("n", "i2")], (2,))]
    with h5py.File(source, "w") as f:
        f["r"] = np.array([([(f"a{i}", 1), (f"b{i}", 2)],) for i in range(3)], record)
    writer = "libhdf5" if backend == api.LIBHDF5 else "auto"
    command = [program("tenlode"), "convert", "--writer", writer, source, target]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        assert "needs libhdf5 1.14.6" in done.stderr and not target.exists()
    else:
        assert dump(target) == dump(source)
