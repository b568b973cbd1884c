"""What h5py cannot judge, or cannot write, against values that are known."""

import ctypes
import json
import struct

import h5py
import pytest
from h5py import h5s, h5t

import numpy as np
from harness import READERS, dump, json_lines, tenlode
from hdf5_cases import open_by_writer, user_block
from hdf5_making import HAS_VERSION_2, call, chunked, create, create_tensor
from hdf5_patching import (
    DATATYPE,
    FILL,
    LAYOUT,
    PIPELINE,
    capped_check,
    header_of,
    message_in,
    patch,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "known.h5"


def store_bytes(path, datatype, raw):
    """Makes /x of these stored bytes, and returns the address of its header."""
    count = len(raw) // datatype.get_size()
    with create(path) as f:
        tensor = create_tensor(f, "x", datatype, (count,))
        tensor.id.write(h5s.ALL, h5s.ALL, np.frombuffer(raw, "u1"), mtype=datatype)
        return header_of(tensor)


def get(path, *arguments, reader="direct"):
    (value,) = json_lines("get", path, "x", "--json", "--reader", reader, *arguments)
    return value["dtype"], value["shape"], value["values"]


def refusal(path):
    return tenlode("get", path, "x", "--reader", "direct", status=2).err


def float_type(size, exponent, mantissa, order=h5t.ORDER_LE):
    datatype = h5t.IEEE_F32LE.copy()
    datatype.set_fields(8 * size - 1, mantissa, exponent, 0, mantissa)
    datatype.set_size(size)
    datatype.set_ebias(2 ** (exponent - 1) - 1)
    datatype.set_order(order)
    return datatype


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("order", "<>")
def test_bfloat16(path, order, reader):
    datatype = float_type(2, 8, 7, h5t.ORDER_LE if order == "<" else h5t.ORDER_BE)
    store_bytes(path, datatype, struct.pack(f"{order}4H", 0x3FC0, 0xC080, 0x7F00, 0x7F80))
    assert get(path, reader=reader)[0] == "bfloat16"
    assert get(path, "--as", "float64", reader=reader)[2] == [1.5, -4, 2.0**127, "Infinity"]


@pytest.mark.parametrize("reader", READERS)
def test_long_double_keeps_all_its_bits(path, reader):
    with create(path) as f:
        f["x"] = np.array([2**63, 3], np.longdouble) + 1
    assert get(path, reader=reader)[0] == "longdouble"
    assert get(path, "--as", "uint64", reader=reader)[2] == [2**63 + 1, 4]


@pytest.mark.parametrize("reader", READERS)
def test_opaque_and_bitfield(path, reader):
    opaque = h5t.create(h5t.OPAQUE, 3)
    opaque.set_tag(b"three bytes")
    store_bytes(path, opaque, bytes(range(6)))
    assert get(path, reader=reader) == ("uint8", [2, 3], [0, 1, 2, 3, 4, 5])
    store_bytes(path, h5t.STD_B16BE, b"\x80\x01")
    assert get(path, reader=reader) == ("uint16", [1], [0x8001])


@pytest.mark.parametrize("part", ["<f4", ">f4", "<f8", "<f2"])
def test_native_complex(path, part):
    """It is made of a longer message by hand, as libhdf5 1.x cannot write it."""
    pair = h5t.py_create(np.dtype([("a", part), ("b", part)]))
    header = store_bytes(path, pair, np.array([1.5, -2, 0, 4], part).tobytes())
    start = struct.pack("<BBHI", 5 << 4 | 11, 1, 0, pair.get_size())
    patch(path, message_in(path, header, DATATYPE), start + pair.get_member_type(0).encode()[2:])
    if part == "<f2":
        assert "complex number of neither float32 nor float64" in refusal(path)
        return
    for reader in READERS if HAS_VERSION_2 else ["direct"]:
        want = (f"complex{8 * pair.get_size()}", [2], [[1.5, -2], [0, 4]])
        assert get(path, reader=reader) == want


def test_odd_numbers_are_widened(path):
    three_bytes = h5t.STD_I32LE.copy()
    three_bytes.set_size(3)
    store_bytes(path, three_bytes, b"\xff\xff\xff\x00\x00\x40")
    assert get(path, reader="direct") == ("int32", [2], [-1, 2**22])
    store_bytes(path, float_type(3, 7, 16), b"\x00\x80\x3f")
    assert get(path, reader="direct") == ("float32", [1], [1.5])


def test_fields_read_beside_sequences_and_references(path):
    inner = np.dtype([("code", "S2"), ("grid", ">i2", (2, 2))])
    fields = [("link", h5py.ref_dtype), ("list", h5py.vlen_dtype("i4")), ("inner", inner)]
    record = np.dtype([*fields, ("text", h5py.string_dtype())])
    with create(path) as f:
        row = (f.ref, np.array([1], "i4"), (b"ab", [[1, 2], [3, 4]]), "µ")
        f.create_dataset("x", data=np.array([row, row], record), chunks=(1,))
    assert get(path, "--field", "inner.grid") == ("int16", [2, 2, 2], [1, 2, 3, 4] * 2)
    assert get(path, "--field", "text", "--slice", "1:") == ("string", [1], ["µ"])
    assert get(path, "--field", "link") == ("reference", [2], ["/", "/"])


def zstd_frame(raw):
    library, frame = ctypes.CDLL("libzstd.so.1"), ctypes.create_string_buffer(len(raw) + 100)
    size = library.ZSTD_compress(
        frame, ctypes.c_size_t(len(frame)), raw, ctypes.c_size_t(len(raw)), 3
    )
    return frame.raw[:size]


def test_zstandard_after_shuffle(path):
    values = np.arange(600, dtype="<u4")
    creation = chunked((200,))
    creation.set_shuffle()
    creation.set_filter(32015, h5py.h5z.FLAG_OPTIONAL, (3,))
    planes = [chunk.view("u1").reshape(-1, 4).T.tobytes() for chunk in values.reshape(3, -1)]
    with create(path) as f:
        tensor = create_tensor(f, "x", "<u4", (600,), creation)
        tensor.id.write_direct_chunk((0,), zstd_frame(planes[0]))
        tensor.id.write_direct_chunk((200,), planes[1], filter_mask=2)
        tensor.id.write_direct_chunk((400,), zstd_frame(values[400:].tobytes()), filter_mask=1)
    assert get(path)[2] == values.tolist()
    with h5py.File(path, "r+") as f:
        f["x"].id.write_direct_chunk((0,), zstd_frame(planes[0])[:-3])
    assert "damaged Zstandard stream" in refusal(path)


def test_lzf(path):
    """Two literal bytes, and then a copy of six from two back."""
    with create(path) as f:
        tensor = f.create_dataset("x", (8,), "u1", chunks=(8,), compression="lzf")
        tensor.id.write_direct_chunk((0,), b"\x01\x07\x09\x80\x01")
    assert get(path)[2] == [7, 9] * 4
    with h5py.File(path, "r+") as f:
        f["x"].id.write_direct_chunk((0,), b"\x01\x07\x09\x80\x05")
    assert "damaged LZF stream" in refusal(path)


def make_virtual(f):
    f["source"] = np.array([1, 2], "<i4")
    layout = h5py.VirtualLayout((4,), "<i4")
    layout[1:3] = h5py.VirtualSource(".", "source", shape=(2,))
    f.create_virtual_dataset("x", layout, fillvalue=9)


def make_external(f):
    raw = f"{f.filename}.raw"
    np.array([9, 1, 2, 9], "<i4").tofile(raw)
    f.create_dataset("x", (4,), "<i4", external=[(raw.rsplit("/", 1)[1], 0, 16)])


def make_scaled(f):
    f.create_dataset("x", data=np.array([9, 1, 2, 9], "<i4"), scaleoffset=0)


@pytest.mark.parametrize("make", [make_virtual, make_external, make_scaled])
def test_storage_that_needs_no_hand_over(path, make):
    with create(path) as f:
        make(f)
    assert get(path) == ("int32", [4], [9, 1, 2, 9])
    assert json.loads(tenlode("check", path, "--json").out)["hand_overs"] == []


def test_a_plugin_is_named_by_number_and_name(path):
    with create(path) as f:
        header = header_of(f.create_dataset("x", data=[1, 2], compression="lzf"))
    patch(path, message_in(path, header, PIPELINE) + 8, struct.pack("<H", 305))
    assert "filter 305 (lzf)" in refusal(path)


@pytest.mark.parametrize("chunks", [None, (2,)])
def test_old_layout_and_fill_messages(path, chunks):
    with create(path) as f:
        tensor = f.create_dataset("x", (4,), "<i2", chunks=chunks, fillvalue=9)
        tensor[:2] = [1, 2]
        header = header_of(tensor)
    layout = message_in(path, header, LAYOUT)
    address = path.read_bytes()[layout + (3 if chunks else 2) :][:8]
    start = struct.pack("<3B5x", 1, 2, 2 if chunks else 1)
    patch(path, layout, start + address + struct.pack("<2I", 2 if chunks else 4, 2))
    patch(path, message_in(path, header, FILL) - 8, b"\0\0")
    assert get(path)[2] == [1, 2, 9, 9]


def test_a_user_block_that_was_added_or_removed_later(path):
    user_block(path)
    content = path.read_bytes()
    for changed in (content[2048:], bytes(2048) + content):
        path.write_bytes(changed)
        assert dump(path, "--reader", "direct")["/packed"]["values"] == list(range(10))


def test_a_file_that_a_writer_holds(path):
    open_by_writer(path)
    assert "writer" in tenlode("dump", path, status=2).err
    assert dump(path, "--ignore-writer")["/log"]["values"] == [1, 2, 3]


def test_a_metadata_cache_image_takes_the_whole_file_to_libhdf5(path):
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    access.set_libver_bounds(h5py.h5f.LIBVER_V110, h5py.h5f.LIBVER_V110)
    call("H5Pset_mdc_image_config", access, struct.pack("i??i", 1, True, False, -1))
    with h5py.File(h5py.h5f.create(bytes(path), fapl=access)) as f:
        f["x"] = [1, 2]
    assert "metadata cache image" in refusal(path)
    assert get(path, reader="auto")[2] == [1, 2]


def test_one_part_of_a_family_is_named_as_such(tmp_path):
    with h5py.File(tmp_path / "part%d.h5", "w", driver="family", memb_size=4096) as f:
        f["x"] = np.arange(2000)
    assert "family" in refusal(tmp_path / "part0.h5")


@pytest.mark.parametrize("version", [h5py.h5f.LIBVER_EARLIEST, h5py.h5f.LIBVER_V110])
def test_vast_unwritten_tensors_take_no_time(path, version):
    side = 2**29
    with create(path, version) as f:
        f.create_dataset("flat", (side, side), "u1")
        f.create_dataset("none", (side, side), "u1", chunks=(1, 1), maxshape=(None, None))
        tensor = f.create_dataset("x", (side, side), "u1", chunks=(2, 2), maxshape=(None, None))
        tensor[side - 1, 5] = 7
        f.create_dataset("texts", (side,), h5py.string_dtype(), chunks=(1,), maxshape=(None,))[
            9
        ] = "a"
    assert capped_check(path) == (0, "")
    assert get(path, "--slice", f"{side - 1}:,4:7")[2] == [0, 7, 0]
