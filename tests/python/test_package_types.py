"""Whichever module writes a value and whichever reads it, the result is that of h5py alone."""

import h5py
import pytest

import numpy as np
import tenlode
from package_support import plain, tree

NUMBERS = ["?", "i1", "u2", ">i4", "u8", "f2", ">f4", "f8", "g", "c8", ">c16"]


def numbers(h5, f):
    for name in NUMBERS:
        f[name] = f.attrs[name] = np.arange(6).reshape(2, 3).astype(name)
        f[f"scalar {name}"] = f.attrs[f"scalar {name}"] = np.array(1, name)
    f["python"] = f.attrs["python"] = [[1, 2.5]]
    f["strided"] = np.arange(24).reshape(4, 6).T[::2]
    f["none"] = f.attrs["none"] = np.ones((0, 3), "f4")
    f["empty"] = f.attrs["empty"] = h5.Empty("i2")


def strings(h5, f):
    values = ["größe", b"bytes", ["a", "", "ü"], np.bytes_("fixed"), np.array([b"a", b"bcd"]), ""]
    for i, value in enumerate(values):
        f[str(i)] = f.attrs[str(i)] = value
    f.create_dataset("utf8", data=["é".encode()], dtype=h5.string_dtype(length=4))
    f.create_dataset("partly", (3,), h5.string_dtype())[1] = "x"
    f.attrs["not utf8"] = b"\xff"
    f[b"\xfe"] = f["név"] = 1


def records(h5, f):
    inner = np.dtype([("x", ">i2"), ("y", "f4", (2,))], align=True)
    dtype = np.dtype([("id", "u1"), ("in", inner), ("tag", "S3"), ("on", "?"), ("z", "c8")])
    data = np.array([(1, (2, [3, 4]), b"ab", True, 1j), (5, (6, [7, 8]), b"", False, 2)], dtype)
    f["fixed"] = f.attrs["fixed"] = data
    f["scalar"] = data[1]
    texts = f.create_dataset("texts", (3,), [("n", "i1"), ("s", h5.string_dtype()), ("m", "f8")])
    texts[0] = (1, "one", 1.5)
    texts[1:, "n"] = [2, 3]
    f.create_dataset("arrays", (2,), "(2,3)i2")[1] = np.arange(6).reshape(2, 3)


def sequences(h5, f):
    ragged = f.create_dataset("ragged", (4,), h5.vlen_dtype("i2"))
    ragged[0] = [1, 2, 3]
    ragged[1:3] = [np.arange(2, dtype="i2"), np.arange(5, dtype="i2")]
    f.attrs["ragged"] = ragged[:]
    pairs = np.dtype([("a", "i1"), ("b", "f4")])
    f.create_dataset("pairs", (1,), h5.vlen_dtype(pairs))[0] = np.array([(1, 2), (3, 4)], pairs)


def labels_and_bytes(h5, f):
    colours = h5.enum_dtype({"blue": -1, "green": 1, "red": 0}, "i2")
    f.create_dataset("enum", data=[0, -1, 1], dtype=colours)
    f["type"] = colours
    f.create_dataset("shared", (2,), f["type"])[0] = 1
    f.attrs.create("shared", 1, dtype=f["type"])
    f["void"] = f.attrs["void"] = np.void(b"\0\1\2")
    f["time"] = np.array(["2020-01-02"], "M8[s]").astype(h5.opaque_dtype("M8[s]"))


def references(h5, f):
    x = f.create_dataset("g/x", data=np.arange(24).reshape(4, 6))
    f.create_dataset("objects", (3,), h5.ref_dtype)[:2] = [x.ref, f["g"].ref]
    keys = [np.s_[1:3, ::2], np.s_[2], x[()] % 5 == 0, np.s_[[0, 3], 1:3], np.s_[:]]
    regions = f.create_dataset("regions", (len(keys),), h5.regionref_dtype)
    regions[:] = [x.regionref[key] for key in keys]
    f.attrs["ref"] = x.ref


def storage(h5, f):
    data = np.arange(600, dtype="i4").reshape(20, 30)
    f.create_dataset("gzip", data=data, compression=6, shuffle=True, fletcher32=True)
    f.create_dataset("lzf", data=data, compression="lzf", chunks=(7, 7))
    f.create_dataset("szip", data=data, compression="szip", compression_opts=("ec", 4))
    f.create_dataset("bits", data=data, scaleoffset=True)
    grown = f.create_dataset("grown", data=data, maxshape=(None, 40), fillvalue=7, chunks=(8, 8))
    grown.resize((5, 40))
    grown.resize(9, axis=0)
    layout = h5.VirtualLayout((3, 30), "i4")
    layout[::2] = h5.VirtualSource(f["gzip"])[4:6]
    f.create_virtual_dataset("virtual", layout, fillvalue=-1)


def structure(h5, f):
    ordered = f.create_group("ordered", track_order=True)
    for name in "zam":
        ordered[name] = ordered.attrs[name] = 1
    f["a/b/c"] = [1, 2]
    f["hard"], f["soft"], f["nowhere"] = f["a/b"], h5.SoftLink("/a"), h5.SoftLink("/q")
    f.move("a/b/c", "a/moved")
    f.copy("a", "copied")
    del ordered["a"], ordered.attrs["m"]
    f["t"] = [0.5, 1.5]
    f["t"].make_scale("time")
    f["a/moved"].dims[0].attach_scale(f["t"])
    f["a/moved"].dims[0].label = "when"
    f["late"] = f.create_dataset(None, data=[3])


WRITERS = [numbers, strings, records, sequences, labels_and_bytes, references, storage, structure]


@pytest.mark.parametrize("write", WRITERS)
def test_each_module_reads_what_the_other_writes(tmp_path, write):
    with h5py.File(tmp_path / "h5py.h5", "w") as f:
        write(h5py, f)
    with h5py.File(tmp_path / "h5py.h5") as f:
        expected = tree(f)
    with tenlode.File(tmp_path / "h5py.h5") as f:
        assert tree(f) == expected
    with tenlode.File(tmp_path / "ours.h5", "w") as f:
        write(tenlode, f)
        assert tree(f) == expected
    for module in (h5py, tenlode):
        with module.File(tmp_path / "ours.h5") as f:
            assert tree(f) == expected


@pytest.mark.parametrize("name", ["zstd", "lz4", "blosc", "bitshuffle", "bzip2"])
def test_more_codecs_go_by_name_and_are_kept_by_a_like(file, name):
    data = np.arange(20_000) % 7
    first = file.create_dataset("x", data=data, compression=name)
    second = file.create_dataset_like("y", first, data=data)
    file.flush()
    assert first.filter_ids == second.filter_ids != ()
    assert first.id.get_storage_size() == second.id.get_storage_size() < data.nbytes / 4
    assert (second[()] == data).all()


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("i1", 128),
        ("u4", -1),
        ("i8", 0.5),
        ("i8", np.nan),
        ("i8", 2**63),
        ("f4", 1e300),
        ("f4", 2**24 + 1),
        ("f8", 2**70 + 1),
        ("f8", 1j),
        ("?", 2),
        ("S2", "abc"),
        ("M8[s]", np.datetime64(1, "ms")),
        ([("a", "i1"), ("b", "S1")], (1.5, "x")),
        ([("a", "i1"), ("b", "S1")], (1, "xy")),
    ],
)
def test_a_value_that_would_change_is_refused_on_every_path(file, dtype, value):
    x = file.create_dataset("x", (3,), dtype)
    before = plain(x[()], file)
    for write in (
        lambda: x.__setitem__(1, value),
        lambda: x.__setitem__([2, 0], [x[0].item() if x.dtype.names else value, value]),
        lambda: file.create_dataset("y", data=[value], dtype=dtype),
        lambda: file.create_dataset("y", (1,), dtype, fillvalue=value),
        lambda: file.attrs.create("y", value, dtype=dtype),
    ):
        with pytest.raises(tenlode.CastError):
            write()
    assert plain(x[()], file) == before
    assert list(file) == ["x"] and not list(file.attrs)


def test_a_list_keeps_its_large_integers(file):
    file["x"] = [1, 2**63 + 1]
    assert file["x"][()].tolist() == [1, 2**63 + 1]
    for mixed in ([-1, 2**63 + 1], [np.nan, 2**53 + 1]):
        with pytest.raises(tenlode.CastError):
            file["y"] = mixed


def test_a_cast_rule_allows_more_or_less(path):
    with tenlode.File(path, "w", cast="saturate") as f:
        assert f.create_dataset("i", data=[1.5, 999], dtype="i1")[()].tolist() == [2, 127]
        f["x"] = [0.1, 2.5, 300]
    with tenlode.File(path) as f:
        with pytest.raises(tenlode.CastError, match=r"a\.h5: /x: element 0 \(0\.1\)"):
            f["x"].astype("i2")[()]
        with pytest.raises(tenlode.CastError):
            f["x"].astype("f4", cast="exact")[()]
        with pytest.raises(tenlode.CastError):
            np.array(f["x"], "u1")
        assert f["x"].astype("i2", cast="round")[()].tolist() == [0, 2, 300]


def test_dtypes_of_h5py_are_taken(file):
    for i, dtype in enumerate([h5py.string_dtype(), h5py.vlen_dtype("i1"), h5py.ref_dtype]):
        assert (
            file.create_dataset(str(i), (1,), dtype).dtype.metadata.keys() == dtype.metadata.keys()
        )


def test_renaming_the_fields_of_a_result_changes_no_later_one(file):
    file["x"] = np.ones(2, [("a", "i1"), ("in", [("b", "i2")])])
    first = file["x"][()]
    first.dtype["in"].names = ("c",)
    assert file["x"][()]["in"]["b"].tolist() == [1, 1]
    file["x"][()].dtype.names = ("p", "q")
    assert file["x"][()].dtype.names == ("a", "in")
