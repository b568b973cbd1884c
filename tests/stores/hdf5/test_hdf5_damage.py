"""Damaged files get a message, soon. TENLODE_DAMAGED sets how many random ones are tried."""

import ctypes
import os
import struct
import zlib

import h5py
import pytest
from h5py import h5t

import numpy as np
from harness import json_lines, tenlode
from hdf5_cases import CASES
from hdf5_making import LIBHDF5, create, create_group, create_tensor
from hdf5_patching import (
    ATTRIBUTE,
    CONTINUATION,
    DATASPACE,
    DATATYPE,
    FILL,
    LAYOUT,
    PIPELINE,
    capped_check,
    find,
    header_of,
    message_in,
    patch,
)
from hdf5_structures import NEW, STRUCTURES


@pytest.fixture
def path(tmp_path):
    return tmp_path / "damaged.h5"


def assert_damaged(path, *words):
    status, messages = capped_check(path)
    assert status != 0 and str(path) in messages
    for word in words:
        assert word in messages


def number(value, size=8):
    return value.to_bytes(size, "little")


def make_tensor(path, **options):
    """Makes /x with an attribute, and /y after it. Returns the address of the header of /x."""
    options = {"data": np.arange(8, dtype="<i4"), **options}
    with create(path) as f:
        tensor = f.create_dataset("x", **options)
        tensor.attrs["a"] = np.int8(1)
        f["y"] = [5]
        return header_of(tensor)


@pytest.mark.parametrize(
    ("structure", "signature", "name"),
    [
        ("deep_dense_links", b"\x1a\n\x03\x08\x08", "superblock"),
        ("deep_dense_links", b"OHDR", "object header"),
        ("many_compact_links_and_attrs", b"OCHK", "object header"),
        ("deep_dense_links", b"BTHD", "B-tree header"),
        ("deep_dense_links", b"BTIN", "B-tree node"),
        ("deep_dense_links", b"BTLF", "B-tree node"),
        ("deep_dense_links", b"FRHP", "fractal heap"),
        ("deep_dense_links", b"FHIB", "fractal heap block"),
        ("deep_dense_links", b"FHDB", "fractal heap block"),
        ("shared_messages", b"SMTB", "shared message table"),
        ("paged_fixed_array", b"FAHD", "fixed array"),
        ("paged_fixed_array", b"FADB", "chunk index block"),
        ("paged_fixed_array", b"\xff" * 96, "chunk index page"),
        ("extensible_array", b"EAHD", "extensible array"),
        ("extensible_array", b"EAIB", "extensible array"),
        ("extensible_array", b"EASB", "extensible array"),
        ("extensible_array", b"EADB", "chunk index block"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_checksum_is_verified(path, structure, signature, name):
    next(each for each in STRUCTURES if each.__name__ == structure)(path, 1)
    position = find(path, signature) + (23 if signature == b"FHDB" else 12)
    patch(path, position, bytes([path.read_bytes()[position] ^ 1]))
    assert_damaged(path, name, "bad checksum")


def test_the_checksum_of_a_tensor_like_the_last_one(path):
    compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    compact.set_layout(h5py.h5d.COMPACT)
    with create(path, NEW) as f:
        for name in "ab":
            create_tensor(f, name, "S4", (1,), compact)[0] = name * 4
    patch(path, find(path, b"bbbb"), b"c")
    assert_damaged(path, "/b: object header", "bad checksum")


def test_the_address_of_a_tensor_like_the_last_one(path):
    with create(path) as f:
        headers = [header_of(f.create_dataset(name, data=[1])) for name in "ab"]
    patch(path, message_in(path, headers[1], LAYOUT) + 2, number(path.stat().st_size - 4))
    assert_damaged(path, "/b: data", "past the end")


CHUNKS = {"chunks": (4,), "maxshape": (None,)}
TEXTS = {"data": ["some text"], "dtype": h5py.string_dtype()}
GAPPED_TYPE = {"names": ["early", "late"], "formats": ["S16", "S16"], "offsets": [0, 24]}
GAPPED = {"data": np.zeros(2, GAPPED_TYPE)}

# Each is: how /x is made, a message of it or a signature, an offset there, bytes, and the cause.
DEFECTS = {
    "too_many_axes": ({}, DATASPACE, 1, b"\x21", "33 axes are more than 32"),
    "shape_past_maximum": ({}, DATASPACE, 8, b"\x09", "damaged dataspace"),
    "shape_short_of_data": ({}, DATASPACE, 8, b"\x07", "need 28 bytes, but it has 32"),
    "shape_overflows": (CHUNKS, DATASPACE, 8, number(2**63), "2^64 bytes"),
    "unknown_class": ({}, DATATYPE, 0, b"\x1f", "unknown class"),
    "element_of_no_size": ({}, DATATYPE, 4, number(0, 4), "size of 0"),
    "element_too_large": ({}, DATATYPE, 4, number(2**31, 4), "too large"),
    "precision_past_size": ({}, DATATYPE, 10, b"\x21", "bits lie outside"),
    "message_past_header": ({}, DATATYPE, -6, b"\xf8\xff", "wrong size"),
    "required_unknown_message": ({}, FILL, -8, b"\x63\0\x08\0\x80", "unknown type 99"),
    "no_layout": ({}, LAYOUT, -8, b"\0", "describes no group, tensor or type"),
    "data_past_the_end": ({}, LAYOUT, 2, number(2**40), "past the end"),
    "empty_chunk": (CHUNKS, LAYOUT, 11, number(0, 4), "damaged layout"),
    "chunk_too_large": (CHUNKS, LAYOUT, 11, number(2**31, 4), "chunks have more than"),
    "fill_of_wrong_size": ({**CHUNKS, "fillvalue": 1}, FILL, 4, b"\x03", "fill value"),
    "too_many_filters": ({"shuffle": True}, PIPELINE, 1, b"\x21", "filter pipeline"),
    "shuffle_of_no_size": ({"shuffle": True}, PIPELINE, 24, b"\0", "elements of no size"),
    "fields_overlap": (GAPPED, b"late\0\0\0\0", 8, b"\x08", "over another"),
    "lost_filters": ({"compression": 1}, PIPELINE, 1, b"\0", "wrong size"),
    "attribute_cut_short": ({}, ATTRIBUTE, 2, b"\xff", "damaged attribute"),
    "chunk_off_the_grid": (CHUNKS, b"TREE\1", 32, b"\x01", "off the grid"),
    "chunks_out_of_order": (CHUNKS, b"TREE\1", 64, b"\0", "out of order"),
    "chunk_past_the_end": (CHUNKS, b"TREE\1", 48, number(2**40), "past the end"),
    "bad_fletcher32": ({"fletcher32": True}, b"\6\0\0\0\7", 0, b"\1", "bad Fletcher-32"),
    "bad_deflate": ({"compression": 0}, b"\6\0\0\0\7", 0, b"\1", "damaged deflate"),
    "string_missing": (TEXTS, b"GCOL", 16, b"\x05", "string is missing"),
    "string_cut": (TEXTS, b"GCOL", 24, b"\x0a", "wrong length"),
    "string_past_its_heap": (TEXTS, b"GCOL", 24, number(2**33), "lies outside"),
}


@pytest.mark.parametrize("defect", DEFECTS)
def test_a_damaged_tensor_leaves_the_others_readable(path, defect):
    options, place, offset, replacement, cause = DEFECTS[defect]
    header = make_tensor(path, **options)
    start = message_in(path, header, place) if isinstance(place, int) else find(path, place)
    patch(path, start + offset, replacement)
    assert_damaged(path, "/x", cause)
    assert json_lines("get", path, "y", "--json")[0]["values"] == [5]
    assert json_lines("check", path, "--json", status=1)[0]["hand_overs"] == []


@pytest.mark.parametrize(
    ("signature", "offset", "replacement", "cause"),
    [
        (b"\x89HDF", 0, b"?", "not an HDF5"),
        (b"\x89HDF", 8, b"\x09", "unknown version 9"),
        (b"\x89HDF", 8, b"\x80", "undo log is missing"),
        (b"\x89HDF", 13, b"\x03", "size of offsets"),
        (b"\x89HDF", 64, number(0), "root group"),
        (b"HEAP", 0, b"?", "local heap"),
        (b"SNOD", 0, b"?", "symbol table node"),
        (b"SNOD", 8, number(2**20), "name lies outside"),
        (b"SNOD", 48, number(8), "out of order"),
        (b"x\0\0\0\0\0\0\0y", 0, b"/", "impossible name"),
    ],
)
def test_damage_above_the_tensors(path, signature, offset, replacement, cause):
    make_tensor(path)
    patch(path, find(path, signature) + offset, replacement)
    assert_damaged(path, cause)


@pytest.mark.parametrize(
    ("name", "cause"), [(b"ACMEdisk", "file driver ACMEdisk"), (bytes(8), "unknown driver")]
)
def test_a_foreign_file_driver_is_no_damage(path, name, cause):
    with create(path) as f:
        block = f.create_dataset("x", data=np.frombuffer(bytes(8) + name, "u1")).id.get_offset()
    patch(path, 48, number(block))
    assert cause in capped_check(path)[1]
    if any(name):
        assert json_lines("get", path, "x", "--json")[0]["values"][8:] == list(name)


@pytest.mark.parametrize("kept", [10, 50, 500, -1])
def test_cut_short(path, kept):
    make_tensor(path)
    path.write_bytes(path.read_bytes()[:kept])
    assert_damaged(path, "cut short")


@pytest.mark.parametrize(("kind", "child"), [(b"\0", 32), (b"\1", 48)])
def test_a_btree_that_is_its_own_child(path, kind, child):
    make_tensor(path, **CHUNKS)
    node = find(path, b"TREE" + kind)
    patch(path, node + 5, b"\1")
    patch(path, node + child, number(node))
    assert_damaged(path, "cycle")


def test_a_header_that_continues_in_itself(path):
    message = message_in(path, make_tensor(path), LAYOUT) - 8
    patch(path, message, struct.pack("<HH4xQQ", CONTINUATION, 24, message, 32))
    assert_damaged(path, "/x", "cycle")


def test_a_small_chunk_that_claims_to_be_vast(path):
    header = make_tensor(path, chunks=(8,), maxshape=(None,), compression=9)
    patch(path, message_in(path, header, LAYOUT) + 11, number(2**30 - 1, 4))
    assert_damaged(path, "holds 32 bytes, not 4294967292")


def test_a_chunk_that_inflates_past_its_size(path):
    with create(path) as f:
        tensor = f.create_dataset("x", (8,), "u1", compression=9)
        tensor.id.write_direct_chunk((0,), zlib.compress(bytes(1 << 24)))
    assert_damaged(path, "damaged deflate")


def test_types_nested_past_the_limit(path):
    datatype = h5t.STD_I8LE
    for _ in range(40):
        outer = h5t.create(h5t.COMPOUND, 1)
        outer.insert(b"inner", 0, datatype)
        datatype = outer
    with create(path) as f:
        create_tensor(f, "x", datatype, (1,))
    assert_damaged(path, "nested more than 32 deep")


@pytest.mark.parametrize("kind", ["link", "attribute"])
def test_records_that_all_share_one_long_name(path, kind):
    count = 21
    record_size, id_start, id_end = (11, 4, 11) if kind == "link" else (17, 0, 8)
    with create(path, NEW) as f:
        group = create_group(f, "group", most_compact=0)
        for name in ["n" * 60000, *map(str, range(count - 1))]:
            (group if kind == "link" else group.attrs)[name] = 1
    leaf = find(path, b"BTLF\0" + (b"\5" if kind == "link" else b"\x08"))
    node = bytearray(path.read_bytes()[leaf : leaf + 6 + count * record_size])
    ids = [slice(at + id_start, at + id_end) for at in range(6, len(node), record_size)]
    huge = next(node[each] for each in ids if node[each][0] == 0x10)
    for each in ids:
        node[each] = huge
    checksum = LIBHDF5.H5_checksum_lookup3(bytes(node), ctypes.c_size_t(len(node)), 0)
    patch(path, leaf, node + number(checksum % 2**32, 4))
    assert_damaged(path, f"{kind} list", "larger than the file")


def test_a_filtered_heap_inflates_no_vast_link(path):
    with create(path, NEW) as f:
        create_group(f, "group", most_compact=0, deflated=True)["n" * (3 << 20)] = 1
    assert_damaged(path, "filtered huge heap object has more than 2097152 bytes")


def make_strings_in(path, collections, handles):
    """/x holds empty strings, each the first object at an offset in the bytes `collections`."""
    with create(path) as f:
        heap = f.create_dataset("heap", data=np.frombuffer(collections, "u1")).id.get_offset()
        start = f.create_dataset(
            "x", data=[""] * len(handles), dtype=TEXTS["dtype"]
        ).id.get_offset()
    patch(path, start, b"".join(struct.pack("<IQI", 0, heap + at, 1) for at in handles))


def test_strings_that_go_round_many_full_collections(path):
    objects = np.zeros((65535, 2), "<u8")
    objects[:, 0] = np.arange(1, 65536)
    collection = b"GCOL\1\0\0\0" + number(1 << 20) + objects.tobytes()
    make_strings_in(path, collection * 12, [i % 12 << 20 for i in range(50000)])
    assert capped_check(path) == (0, "")


def test_collections_inside_one_another(path):
    """The search for each one's empty string passes another, which holds all later collections."""
    nested = b""
    for _ in range(100):
        inner = struct.pack("<QQ", 2, len(nested)) + nested + struct.pack("<QQ", 1, 0)
        nested = b"GCOL\1\0\0\0" + number(16 + len(inner)) + inner
    make_strings_in(path, nested, range(0, 100 * 32, 32))
    assert_damaged(path, "/x", "overlaps another")


def test_a_slice_reads_only_its_own_chunks_and_index_nodes(path):
    with create(path, fan_out=4) as f:
        tensor = f.create_dataset("x", data=np.arange(64), chunks=(1,), fletcher32=True)
        neighbours = [tensor.id.get_chunk_info(i).byte_offset for i in (2, 4)]
    for address in neighbours:
        patch(path, address, b"\xff")
    patch(path, path.read_bytes().rindex(b"TREE\1\0"), b"?")
    assert json_lines("get", path, "x", "--slice", "1:6:2", "--json")[0]["values"] == [1, 3, 5]
    assert "Fletcher-32" in tenlode("get", path, "x", "--slice", "1:3", status=2).err
    assert "B-tree node" in tenlode("get", path, "x", "--slice", "5:", status=2).err


def damage_at_random(rng, content):
    """Aims at bytes that are in use: most of a small file is zeros."""
    damaged = bytearray(content)
    used = np.flatnonzero(np.frombuffer(content, "u1"))
    for _ in range(rng.integers(1, 9)):
        position = int(rng.choice(used) + rng.integers(-2, 6)) % len(content)
        size, source = int(rng.choice([1, 1, 1, 2, 4, 8])), int(rng.choice(used))
        choices = [rng.bytes(size), bytes(size), b"\xff" * size, content[source : source + size]]
        replacement = choices[rng.integers(len(choices))]
        damaged[position : position + len(replacement)] = replacement
    return damaged[: rng.integers(len(damaged))] if rng.random() < 0.03 else damaged


def test_randomly_damaged_copies(path):
    originals, statuses = [], set()
    for make in [*CASES, *(lambda p, s=structure: s(p, 1) for structure in STRUCTURES)]:
        make(path)
        originals.append(path.read_bytes())
    for seed in range(int(os.environ.get("TENLODE_DAMAGED", 300))):
        content = originals[seed % len(originals)]
        path.write_bytes(damage_at_random(np.random.default_rng(seed), content))
        statuses.add(capped_check(path)[0])
    assert statuses == {0, 1, 2}
