"""convert and cp keep all of an HDF5 file, or say what they do not."""

import struct

import h5py
import pytest

import numpy as np
from harness import tenlode
from hdf5_facts import changes, facts
from hdf5_structures import STRUCTURES

CODE = pytest.mark.parametrize(
    ("reader", "writer"), [("direct", "direct"), ("libhdf5", "direct"), ("direct", "libhdf5")]
)


def fill_with_everything(file):
    file["z_type"] = np.dtype([("id", "<i4"), ("name", h5py.string_dtype())])
    file["z_type"].attrs["about"] = "a type with an attribute"
    file.create_dataset(
        "records", data=np.array([(1, "a")], file["z_type"].dtype), dtype=file["z_type"]
    )
    file["nameless_type"] = np.dtype("<u2")
    file.create_dataset("of_nameless", (2,), file["nameless_type"])
    file.attrs.create("typed", 3, dtype=file["nameless_type"])
    del file["nameless_type"]

    group = file.create_group("ordered", track_order=True)
    values = np.arange(600, dtype=">i2").reshape(20, 30)
    for name, compression in zip("zam", ("gzip", "lzf", None), strict=True):
        group.create_dataset(
            name, data=values, chunks=(7, 8), maxshape=(25, None), compression=compression
        )
    group.attrs["z"], group.attrs["best"], group.attrs["a"] = 1, file["records"].ref, 2
    file.create_dataset("sparse", (1000,), "f4", chunks=(10,), fillvalue=0)[55] = 1
    file.create_dataset("checked", data=values, shuffle=True, fletcher32=True)
    file.create_dataset("rounded", data=values / 7, scaleoffset=2)
    file.create_dataset("words", data=["a", "bb"], compression="gzip", maxshape=(None,))
    file.create_dataset("never_written", (1000,), "i8", fillvalue=-1)
    file["matlab"] = np.array([(1, 2)], [("real", "f8"), ("imag", "f8")])
    file["soil"] = np.array([0, 1], h5py.enum_dtype({"dry": 0, "wet": 1}, "u1"))
    file["when"] = np.array(["2001-02-03"], "M8[D]").astype(h5py.opaque_dtype(np.dtype("M8[D]")))
    file.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))[1] = [702, 703]

    pointers = file.create_dataset("a_pointers", (4,), h5py.ref_dtype)
    pointers[:3] = group["z"].ref, file.ref, pointers.ref
    file.create_dataset("a_region", (1,), h5py.regionref_dtype)[0] = group["a"].regionref[2:5, ::3]
    file["depth"] = np.arange(20.0)
    file["depth"].make_scale("depth")
    group["z"].dims[0].attach_scale(file["depth"])
    group["z"].dims[1].label = "x"

    file["twin"], file["again"], group["up"] = file["depth"], group, file["/"]
    file["soft"], file["far"] = h5py.SoftLink("/nowhere"), h5py.ExternalLink("other.h5", "/x")
    file.id.set_comment(b"depth", b"metres below the surface")


@pytest.fixture(scope="module", params=[(False, "earliest"), (True, "v110")])
def original(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "in.h5"
    keeps_order, version = request.param
    with h5py.File(path, "w", userblock_size=1024, track_order=keeps_order, libver=version) as file:
        fill_with_everything(file)
    with open(path, "r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file")
    return path


@CODE
@pytest.mark.crosswise
def test_a_copy_keeps_everything(original, tmp_path, reader, writer):
    done = tenlode("convert", original, tmp_path / "out.h5", "--reader", reader, "--writer", writer)
    assert done.err == ""
    assert changes(facts(original), facts(tmp_path / "out.h5")) == {}
    tenlode("diff", original, tmp_path / "out.h5")


@pytest.mark.parametrize("options", [["--filter", "LZF"], ["--deflate", 1], ["--filter", "none"]])
def test_other_filters_change_nothing_else(original, tmp_path, options):
    tenlode("convert", original, tmp_path / "out.h5", *options)
    changed = changes(facts(original), facts(tmp_path / "out.h5"))
    assert {aspect for _, aspect in changed} <= {"filters", "storage"}
    with h5py.File(tmp_path / "out.h5") as file:
        tensor = file["ordered/z"]
        assert (tensor.chunks, tensor.maxshape) == ((7, 8), (25, None))
        assert tensor.compression == {"LZF": "lzf", 1: "gzip", "none": None}[options[1]]
        assert file["checked"].fletcher32 == (options[1] != "none")


def test_a_chunk_shape_is_for_tensors_of_its_rank(original, tmp_path):
    done = tenlode("convert", original, tmp_path / "out.h5", "--chunks", " 5, 30")
    assert "/rounded: the copy lacks its filter 6" in done.err
    with h5py.File(tmp_path / "out.h5") as file, h5py.File(original) as old:
        assert (file["ordered/z"].chunks, file["ordered/z"].compression) == ((5, 30), "gzip")
        assert (file["sparse"].chunks, file["depth"].chunks) == ((10,), None)
        assert np.array_equal(file["rounded"], old["rounded"])
    done = tenlode("convert", original, tmp_path / "other.h5", "--chunks", "1,1,1")
    assert "no tensor has the 3 axes" in done.err


@pytest.mark.parametrize("text", ["", "0", "4,", "-4", "4;4", "1e3", "9" * 30, "1," * 40 + "1"])
def test_a_bad_chunk_shape_is_bad_usage(original, tmp_path, text):
    assert (
        "--chunks"
        in tenlode("convert", original, tmp_path / "o.h5", "--chunks", text, status=2).err
    )


def test_a_filter_that_the_target_lacks_is_refused(tmp_path):
    np.save(tmp_path / "in.npy", np.arange(9))
    for name, filter_name in ("out.npz", "zstd"), ("out.h5", "zip"):
        tenlode("convert", tmp_path / "in.npy", tmp_path / name, "--filter", filter_name, status=2)
        assert not (tmp_path / name).exists()


@CODE
def test_chunks_under_an_unknown_filter_are_copied_as_they_are(tmp_path, reader, writer):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        options = dict(compression=40000, compression_opts=(7,), allow_unknown_filter=True)
        tensor = file.create_dataset("x", (8,), "u1", chunks=(2,), **options)
        tensor.id.write_direct_chunk((2,), b"secret")
        tensor.id.write_direct_chunk((6,), b"ab", filter_mask=1)
    code = "--reader", reader, "--writer", writer
    tenlode("convert", tmp_path / "in.h5", tmp_path / "out.h5", *code)
    tenlode("cp", tmp_path / "out.h5", "x", tmp_path / "out.h5", "y", "--writer", writer)
    with h5py.File(tmp_path / "out.h5") as file:
        for tensor in file["x"].id, file["y"].id:
            assert tensor.get_create_plist().get_filter(0)[::2] == (40000, (7,))
            assert tensor.get_num_chunks() == 2
            assert tensor.read_direct_chunk((2,)) == (0, b"secret")
            assert tensor.read_direct_chunk((6,)) == (1, b"ab")


def test_excluded_paths_and_attributes_are_left_out(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["a/keep"], file["a/tmp1"], file["b/tmp2/x"], file["first/x"] = 1, 2, 3, 4
        file["second"] = file["first"]
        file["a"].attrs.update(time=1, name=2)
    excludes = "--exclude", "tmp*", "--exclude", "/first", "--exclude-attr", "t?me"
    tenlode("convert", tmp_path / "in.h5", tmp_path / "out.h5", *excludes)
    with h5py.File(tmp_path / "out.h5") as file:
        names = []
        file.visit(names.append)
        assert names == ["a", "a/keep", "b", "second", "second/x"]
        assert list(file["a"].attrs) == ["name"]


def test_a_reference_out_of_the_copy_is_refused_or_made_null(original, tmp_path):
    command = "cp", original, "a_pointers", tmp_path / "out.h5"
    assert "which is not in the copy" in tenlode(*command, status=2).err
    assert not (tmp_path / "out.h5").exists()
    tenlode(*command, "--skip-unsupported", status=1)
    with h5py.File(tmp_path / "out.h5") as file:
        targets = [file[each].name if each else None for each in file["a_pointers"]]
    assert targets == [None, None, "/a_pointers", None]


def test_a_dangling_reference_becomes_null_with_a_note(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["gone"], file["stays"] = 1, 2
        file.attrs.create("to", [file["gone"].ref, file["stays"].ref], dtype=h5py.ref_dtype)
        del file["gone"]
    assert "is gone" in tenlode("convert", tmp_path / "in.h5", tmp_path / "out.h5").err
    with h5py.File(tmp_path / "out.h5") as file:
        assert [each and file[each].name or None for each in file.attrs["to"]] == [None, "/stays"]


def with_scales(path):
    with h5py.File(path, "w") as file:
        file["x"], file["g/y"], file["g/v"], file["w"] = [1, 2], [3], [[5], [6]], [7]
        for tensor, axis, scale in ("g/v", 0, "x"), ("g/v", 1, "g/y"), ("w", 0, "g/y"):
            file[tensor].dims[axis].attach_scale(file[scale])
    return path


def scales_of(tensor):
    return [[scale.name for scale in axis.values()] for axis in tensor.dims]


def users_of(scale):
    return sorted((scale.file[user].name, axis) for user, axis in scale.attrs["REFERENCE_LIST"])


def test_part_of_a_file_keeps_the_scales_that_come_along(tmp_path):
    done = tenlode("cp", with_scales(tmp_path / "in.h5"), "g", tmp_path / "out.h5", "h", status=1)
    assert "/g/v: the copy lacks /x, the scale of axis 0" in done.err
    with h5py.File(tmp_path / "out.h5") as file:
        assert scales_of(file["h/v"]) == [[], ["/h/y"]]
        assert users_of(file["h/y"]) == [("/h/v", 1)]


@pytest.mark.parametrize("writer", ["direct", "libhdf5"])
def test_a_copy_within_a_file_shares_what_lies_outside_it(tmp_path, writer):
    path = with_scales(tmp_path / "a.h5")
    with h5py.File(path, "a") as file:
        file["type"] = np.dtype("i2")
        file.create_dataset("g/typed", (1,), file["type"]).attrs["to"] = file["w"].ref
    tenlode("cp", path, "g", path, "g/inner", "--writer", writer)
    with h5py.File(path) as file:
        assert sorted(file["g/inner"]) == ["typed", "v", "y"]
        assert scales_of(file["g/inner/v"]) == [["/x"], ["/g/inner/y"]]
        assert users_of(file["x"]) == [("/g/inner/v", 0), ("/g/v", 0)]
        assert file[file["g/inner/typed"].attrs["to"]].name == "/w"
    assert facts(path)[b"/g/inner/typed", "committed type"] == b"/type"


def test_cp_replaces_only_with_force_and_in_one_commit(tmp_path):
    source, target = tmp_path / "in.h5", tmp_path / "out.h5"
    with h5py.File(source, "w") as file:
        file["g/a"], file["g/b"], file["t"] = 1, 2, 3
    with h5py.File(target, "w") as file:
        file["g/old"], file["t"] = 8, 9
    before = target.read_bytes()
    for path in "g", "t", "/":
        assert "--force" in tenlode("cp", source, path, target, status=2).err
    tenlode("cp", source, "t", target, "g", "--force", status=2)
    assert "did you mean" in tenlode("cp", source, "g/aa", target, "x", status=2).err.lower()
    assert target.read_bytes() == before
    tenlode("cp", source, "g", target, "--force")
    tenlode("cp", source, "t", target, "g/")
    with h5py.File(target) as file:
        assert {name: tensor[()] for name, tensor in file["g"].items()} == dict(a=1, b=2, t=3)
        assert file["t"][()] == 9


def virtual(path, source_file):
    layout = h5py.VirtualLayout((2, 3), "i4")
    layout[0] = h5py.VirtualSource(source_file, "/g/part", (3,))
    with h5py.File(path, "a") as file:
        file.create_virtual_dataset("g/whole", layout, fillvalue=-1)
    with h5py.File(path.parent / source_file if source_file != "." else path, "a") as file:
        file["g/part"] = np.array([1, 2, 3], "i4")
    return path


@pytest.mark.parametrize(
    ("source_file", "what", "target", "stays"),
    [
        ("part.h5", "/", "out.h5", True),
        ("part.h5", "/", "elsewhere/out.h5", False),
        (".", "/g", "elsewhere/out.h5", True),
        (".", "/g/whole", "out.h5", False),
    ],
)
def test_a_virtual_tensor_stays_one_if_it_reaches_its_sources(
    tmp_path, source_file, what, target, stays
):
    (tmp_path / "elsewhere").mkdir()
    done = tenlode("cp", virtual(tmp_path / "in.h5", source_file), what, tmp_path / target, "/new")
    assert ("the copy holds its values" in done.err) != stays
    with h5py.File(tmp_path / target) as file:
        tensor = file["/new" + "/g/whole".removeprefix(what.rstrip("/"))]
        assert (tensor.is_virtual, tensor[()].tolist()) == (stays, [[1, 2, 3], [-1, -1, -1]])


def test_a_copy_does_not_become_its_own_virtual_source(tmp_path):
    source = virtual(tmp_path / "in.h5", "part.h5")
    assert (
        "virtual source"
        in tenlode("convert", source, tmp_path / "part.h5", "--force", status=2).err
    )
    with h5py.File(source) as file:
        assert file["g/whole"][0].tolist() == [1, 2, 3]


def test_external_storage_is_copied_with_a_note(tmp_path):
    (tmp_path / "raw").write_bytes(struct.pack("<3i", 0, 5, 6))
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("x", (2,), "<i4", external=[("raw", 4, 8)])
    assert "external files" in tenlode("convert", tmp_path / "in.h5", tmp_path / "out.h5").err
    with h5py.File(tmp_path / "out.h5") as file:
        assert (file["x"].external, file["x"][()].tolist()) == (None, [5, 6])


def test_what_changes_its_meaning_in_numpy_is_named(original, tmp_path):
    def convert(path, status=0):
        target = tmp_path / f"{path}.npy"
        options = "--exclude-attr", "*"
        return tenlode("convert", original, target, path, *options, status=status).err

    assert "without their labels" in convert("soil")
    assert "comment" in convert("depth")
    assert "outside HDF5" in convert("ragged", status=2)
    assert convert("when") == ""
    assert np.load(tmp_path / "when.npy")[0] == np.datetime64("2001-02-03")


def test_a_link_that_loses_its_target_is_named(tmp_path):
    with h5py.File(tmp_path / "far.h5", "w") as file:
        file["x"] = 1
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["g/x"], file["g/far"] = 1, h5py.ExternalLink("far.h5", "/x")
        for name, target in ("absolute", "/g/x"), ("relative", "x"), ("broken", "/no"):
            file[f"g/{name}"] = h5py.SoftLink(target)
    (tmp_path / "away").mkdir()
    assert not tenlode("convert", tmp_path / "a.h5", tmp_path / "b.h5").err
    lines = tenlode("cp", tmp_path / "a.h5", "g", tmp_path / "away/c.h5", "h").err.splitlines()
    assert sorted(line.split(": ")[2] for line in lines) == ["/g/absolute", "/g/far"]
    assert all("leads nowhere" in line for line in lines)


@pytest.mark.parametrize(("source", "options"), [("/g/link", []), ("/g/x", ["--exclude", "x"])])
def test_a_virtual_source_behind_a_link_does_not_come_along(tmp_path, source, options):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["x"], file["g/x"], file["g/link"] = [1, 2], [1, 2], h5py.SoftLink("/x")
        layout = h5py.VirtualLayout((2,), "i8")
        layout[:] = h5py.VirtualSource(".", source, (2,))
        file.create_virtual_dataset("g/v", layout)
    done = tenlode("convert", tmp_path / "a.h5", tmp_path / "b.h5", "g", *options)
    assert "holds its values" in done.err
    with h5py.File(tmp_path / "b.h5") as file:
        assert file["g/v"][:].tolist() == [1, 2]


def test_hard_links_and_bitfields_that_numpy_lacks_are_named(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        space = h5py.h5s.create_simple((2,))
        h5py.h5d.create(file.id, b"bits", h5py.h5t.STD_B16LE, space)
        file["one"], file["void"] = [1], np.void(b"abc")
        file["two"] = file["one"]
    messages = tenlode("convert", tmp_path / "a.h5", tmp_path / "a.npz").err
    assert "/bits: the copy has plain integers, not bitfields" in messages
    assert "/void: the copy has its opaque bytes as uint8" in messages
    assert "/two: it has several hard links" in messages


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ([(("Title", "a"), "i4")], "titles"),
        ([("a", "i4"), ("none", "f4", (0,))], "no size"),
        ([("a", "i4"), ("in", [(("Title", "b"), "i1"), ("none", "V0")])], "titles, and"),
    ],
)
def test_what_a_numpy_record_loses_is_named(tmp_path, fields, words):
    array = np.zeros(2, fields)
    array["a"] = [5, 6]
    np.save(tmp_path / "a.npy", array)
    for name in "b.h5", "b.npz":
        assert words in tenlode("convert", tmp_path / "a.npy", tmp_path / name).err
    assert words in tenlode("put", tmp_path / "b.h5", "put", "--npy", tmp_path / "a.npy").err
    with h5py.File(tmp_path / "b.h5") as file:
        assert file["data"]["a"].tolist() == file["put"]["a"].tolist() == [5, 6]


@CODE
@pytest.mark.parametrize("structure", STRUCTURES, ids=lambda structure: structure.__name__)
def test_every_structure_keeps_its_values(tmp_path, structure, reader, writer):
    source, copy = tmp_path / "a.h5", tmp_path / "b.h5"
    structure(source, 1)
    tenlode("convert", source, copy, "--reader", reader, "--writer", writer)
    tenlode("diff", source, copy)
