"""Every kind of type, through the typed reads and writes, with h5py as the judge."""

import ctypes
import os
import struct

import h5py
import pytest
from h5py import h5s, h5t

import numpy as np
from harness import READERS, json_lines, run, tenlode
from hdf5_making import FORMATS, LIBHDF5, create, make_random_file
from hdf5_patching import DATATYPE, capped_check, header_of, message_in, patch
from hdf5_types import (
    ODD_VALUES,
    VAX_WORDS,
    add_handles,
    add_nested,
    add_numbers,
    odd_numbers,
    predefined,
)

PAIRS = [("direct", "direct"), ("direct", "libhdf5"), ("libhdf5", "direct")]


def plain(value, file):
    """What h5py has read, as something that can be compared between files."""
    if isinstance(value, h5py.Reference):
        if not value:
            return None
        if not isinstance(value, h5py.RegionReference):
            # The scalar /target of the random files has many names, and the copy one for each.
            return "/target" if getattr(file[value], "shape", None) == () else file[value].name
        return file[value].name, file[value][value].tolist()
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        return [plain(value[name], file) for name in value.dtype.names]
    if isinstance(value, np.ndarray) and value.dtype.hasobject:
        return [plain(item, file) for item in value.ravel()]
    return value.tobytes() if isinstance(value, np.ndarray | np.generic) else value


def nested_items(pointer, count, depth):
    if depth == 0:
        return ctypes.string_at(pointer, count)
    pairs = struct.iter_unpack("NP", ctypes.string_at(pointer, 16 * count))
    return [nested_items(items, length, depth - 1) for length, items in pairs]


def content(identifier, read, file):
    """Types without handles are compared as stored, which needs no NumPy dtype."""
    datatype, space = identifier.get_type(), identifier.get_space()
    if space.get_simple_extent_npoints() == 0:
        return None
    if datatype.get_class() == h5t.VLEN and datatype.get_super().get_class() == h5t.VLEN:
        top = np.zeros(2, np.uintp)
        ids = (identifier.id, datatype.id, 0, 0, 0, top.ctypes.data)
        assert LIBHDF5.H5Dread(*map(ctypes.c_int64, ids)) >= 0
        return nested_items(top.ctypes.data, 1, 3)
    kinds = (h5t.VLEN, h5t.REFERENCE, h5t.STRING, h5t.COMPOUND)
    if any(datatype.detect_class(kind) for kind in kinds):
        return plain(read(), file)
    stored = np.zeros(space.shape, f"V{datatype.get_size()}")
    where = (h5s.ALL, h5s.ALL) if isinstance(identifier, h5py.h5d.DatasetID) else ()
    identifier.read(*where, stored, datatype)
    return stored.tobytes()


def assert_same_files(original, copy):
    """Returns the number of values that were compared."""
    count = 0
    with h5py.File(original) as a, h5py.File(copy) as b:
        paths = ["/"]
        a.visititems(lambda path, _: paths.append(path))
        for x, y in ((a[path], b[path]) for path in paths):
            if isinstance(x, h5py.Datatype):
                assert x.id.equal(y.id), x.name
            pairs = [
                [(n.attrs.get_id(key), lambda n=n, key=key: n.attrs[key], n.file) for n in (x, y)]
                for key in x.attrs
            ]
            if isinstance(x, h5py.Dataset):
                pairs.append([(n.id, lambda n=n: n[...], n.file) for n in (x, y)])
            for want, got in pairs:
                assert want[0].get_type().equal(got[0].get_type()), x.name
                assert want[0].shape == got[0].shape and content(*want) == content(*got), x.name
            count += len(pairs)
    return count


@pytest.mark.parametrize(("reader", "writer"), PAIRS)
@pytest.mark.parametrize(("version", "sizes"), [(FORMATS[0], (4, 4)), (FORMATS[-1], (8, 8))])
def test_every_type_goes_through_memory_unchanged(tmp_path, reader, writer, version, sizes):
    with create(tmp_path / "in.h5", version, sizes, user_block=512) as file:
        add_numbers(file)
        add_handles(file.create_group("handles"))
    tenlode("check", "--reader", reader, tmp_path / "in.h5")
    run("driver_typed", tmp_path / "in.h5", tmp_path / "out.h5", reader, writer)
    assert assert_same_files(tmp_path / "in.h5", tmp_path / "out.h5") >= 42


@pytest.mark.parametrize("seed", range(int(os.environ.get("TENLODE_SEEDS", 6))))
def test_random_files_go_through_memory_unchanged(tmp_path, seed):
    tensors = make_random_file(tmp_path / "in.h5", seed, 20, 300, 4)
    run("driver_typed", tmp_path / "in.h5", tmp_path / "out.h5", *PAIRS[seed % 3])
    assert assert_same_files(tmp_path / "in.h5", tmp_path / "out.h5") > len(tensors)


@pytest.mark.parametrize("reader", READERS)
def test_odd_numbers_and_times_have_the_values_that_were_written(tmp_path, reader):
    with create(tmp_path / "in.h5") as file:
        add_numbers(file)
    lines = json_lines("dump", "--reader", reader, tmp_path / "in.h5", status=1)
    values = {line["path"][1:]: line.get("values") for line in lines}
    for name in [*odd_numbers(), *VAX_WORDS]:
        assert values[name] == ODD_VALUES.tolist(), name
    assert values["M8[ns]"] == values["m8[10s]"] == [-1, 7]
    assert values["unix_time"][:2] == [0x01020304, 0x05060708]


def test_types_are_stored_in_the_oldest_version_that_holds_them(tmp_path):
    with create(tmp_path / "in.h5", FORMATS[-1]) as file:
        add_numbers(file)
    run("driver_typed", tmp_path / "in.h5", tmp_path / "out.h5", "direct", "direct")
    wanted = {
        "enum": 1,
        "matlab_complex": 1,
        "gaps": 2,
        "arrays": 2,
        "VAX_F32": 3,
        "wide_record": 3,
    }
    with h5py.File(tmp_path / "out.h5") as file:
        assert {name: file[name].id.get_type().encode()[2] >> 4 for name in wanted} == wanted


def sequences_file(path):
    """The offset of the handles of /rows."""
    with create(path) as file:
        rows = file.create_dataset("rows", (3,), h5py.vlen_dtype("i4"))
        for i in range(3):
            rows[i] = [i, i]
        file["sound"] = [5]
        return rows.id.get_offset()


@pytest.mark.parametrize(
    ("place", "bytes_", "words"),
    [
        (0, b"\xff\xff\xff\xff", "a sequence has the wrong length"),
        (0, b"\x01", "a sequence has the wrong length: 4 bytes, where 8 are stored"),
        (0, b"\x00", "a sequence has the wrong length"),
        (4, bytes(8), "a sequence of 8 bytes has no address"),
        (4, b"\x08" + bytes(7), "wrong signature"),
        (12, b"\x63", "a sequence is missing"),
    ],
)
def test_a_sequence_that_lies_is_an_error_and_the_rest_reads(tmp_path, place, bytes_, words):
    path = tmp_path / "lies.h5"
    patch(path, sequences_file(path) + 32 + place, bytes_)
    status, messages = capped_check(path)
    assert status == 1 and "/rows: " in messages and words in messages
    [rows] = json_lines("get", "--json", "--reader", "direct", path, "/rows", "--slice", ":2")
    assert rows["items"]["values"] == [0, 0, 1, 1]
    assert json_lines("get", "--json", path, "/sound")[0]["values"] == [5]


def test_nested_sequences_that_share_their_items_end_at_once(tmp_path):
    path, depth, width = tmp_path / "laughs.h5", 12, 20
    with create(path) as file:
        add_nested(file, "x", depth, width)
    whole = bytearray(path.read_bytes())
    head, at, levels = struct.pack("<QI", 16 * width, width), 0, 0
    while at := whole.find(head, at) + 1:
        first = at + 7
        whole[first : first + 16 * width] = whole[first : first + 16] * width
        levels += 1
    assert levels == depth - 1
    path.write_bytes(whole)
    status, messages = capped_check(path)
    assert status == 1 and "larger than the file can hold" in messages
    done = run("driver_typed", path, tmp_path / "out.h5", "direct", "direct", status=1, timeout=20)
    assert "larger than the file can hold" in done.err


@pytest.mark.parametrize("reader", READERS)
def test_a_dangling_reference_is_named_and_the_others_lead_on(tmp_path, reader):
    path = tmp_path / "dangling.h5"
    with create(path) as file:
        kept, gone = file.create_group("kept"), file.create_group("gone")
        file["links"] = np.array([gone.ref, kept.ref], h5py.ref_dtype)
        address = header_of(gone)
        del file["gone"]
    done = tenlode("check", "--reader", reader, path, status=1)
    assert f"/links: a reference leads nowhere: no object has the address {address}" in done.err
    [links] = json_lines("get", "--json", "--reader", reader, path, "/links")
    assert links["values"] == [None, "/kept"]


@pytest.mark.parametrize(("place", "byte", "words"), [(1, 9, "unknown form"), (4, 2, "too short")])
def test_an_impossible_type_of_reference_is_damage(tmp_path, place, byte, words):
    path = tmp_path / "type.h5"
    with create(path) as file:
        header = header_of(file.create_dataset("x", (1,), h5py.ref_dtype))
    patch(path, message_in(path, header, DATATYPE) + place, bytes([byte]))
    status, messages = capped_check(path)
    assert status == 1 and words in messages


def add_new_references(file, other):
    """/r leads to a tensor, part of it, its attribute, a group of another file, and nothing."""
    x = file.create_dataset("x", data=np.arange(6))
    x.attrs["unit"] = 5
    part, zero = x.id.get_space(), ctypes.c_int64(0)
    part.select_hyperslab((1,), (3,))
    references = np.zeros((5, 64), "u1")
    places = [ctypes.c_void_p(row.ctypes.data) for row in references]
    here, there = ctypes.c_int64(file.id.id), ctypes.c_int64(other.id.id)
    assert LIBHDF5.H5Rcreate_object(here, b"x", zero, places[0]) >= 0
    assert LIBHDF5.H5Rcreate_region(here, b"x", ctypes.c_int64(part.id), zero, places[1]) >= 0
    assert LIBHDF5.H5Rcreate_attr(here, b"x", b"unit", zero, places[2]) >= 0
    assert LIBHDF5.H5Rcreate_object(there, b"far", zero, places[3]) >= 0
    datatype = predefined("STD_REF")
    tensor = h5py.h5d.create(file.id, b"r", datatype, h5s.create_simple((5,)))
    ids = (tensor.id, datatype.id, 0, 0, 0, references.ctypes.data)
    assert LIBHDF5.H5Dwrite(*map(ctypes.c_int64, ids)) >= 0
    for place in places[:4]:
        LIBHDF5.H5Rdestroy(place)


@pytest.mark.skipif(h5py.version.hdf5_version_tuple < (1, 12), reason="libhdf5 is older than 1.12")
def test_references_of_the_new_form_are_read_and_copied(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with h5py.File("in.h5", "w") as file, h5py.File("other.h5", "w") as other:
        other.create_group("far")
        add_new_references(file, other)
    tenlode("convert", "--reader", "direct", "--writer", "direct", "in.h5", "out.h5")
    [want] = json_lines("get", "--json", "--reader", "direct", "in.h5", "/r")
    assert want["values"] == ["/x", "/x", "/x", "/far", None] and want["attrs"][2] == "unit"
    assert want["regions"][1]["slabs"][0]["count"] == [3] and want["files"][3].endswith("other.h5")
    assert json_lines("get", "--json", "--reader", "direct", "out.h5", "/r") == [want]
    references, datatype = np.zeros((5, 64), "u1"), predefined("STD_REF")
    with h5py.File("out.h5") as file:
        tensor = h5py.h5d.open(file.id, b"r")
        ids = (tensor.id, datatype.id, 0, 0, 0, references.ctypes.data)
        assert LIBHDF5.H5Dread(*map(ctypes.c_int64, ids)) >= 0
        places = [ctypes.c_void_p(row.ctypes.data) for row in references[:4]]
        name, names = ctypes.create_string_buffer(99), []
        for place in places:
            assert LIBHDF5.H5Rget_obj_name(place, ctypes.c_int64(0), name, ctypes.c_size_t(99)) > 0
            names.append((name.value, LIBHDF5.H5Rget_type(place)))
            LIBHDF5.H5Rdestroy(place)
    assert names == [(b"/x", 2), (b"/x", 3), (b"/x", 4), (b"/far", 2)]
    tenlode("check", "--reader", "direct", "out.h5")
