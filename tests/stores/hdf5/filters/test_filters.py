"""The filters that h5py has without plugins, in both directions. tests/judges has the others."""

import h5py
import pytest
from h5py import h5t

import numpy as np
from filter_trials import (
    BITSHUFFLE,
    BLOSC,
    BZIP2,
    DEFLATE,
    FLETCHER32,
    LZ4,
    LZF,
    NBIT,
    SCALE_OFFSET,
    SHUFFLE,
    SZIP,
    ZSTD,
    creation_with,
    filters_of,
    judge_both_ways,
    write_with,
)
from harness import READERS, dump, json_lines, tenlode
from hdf5_making import create_tensor

pytestmark = pytest.mark.crosswise
INTEGERS = ["u1", "i1", ">i2", "<u2", "<i4", ">u4", ">i8", "<u8"]
FLOATS = ["<f4", ">f4", "<f8", ">f8"]


@pytest.mark.parametrize(
    "filters",
    [[(LZF,)], [(SHUFFLE,), (LZF,), (FLETCHER32,)], [(SZIP, 32, 8)], [(SZIP, 4, 32), (DEFLATE, 1)]],
    ids=str,
)
def test_lossless_filters(tmp_path, filters):
    for theirs, ours in judge_both_ways(tmp_path, filters, [*INTEGERS, "<f4", ">f8"]):
        assert ours == theirs


@pytest.mark.parametrize("fill", [None, 7])
def test_scale_offset_keeps_integers(tmp_path, fill):
    for theirs, ours in judge_both_ways(tmp_path, [(SCALE_OFFSET, 2, 0)], INTEGERS, fill):
        assert ours == theirs


@pytest.mark.parametrize(("digits", "fill"), [(2, None), (1, -3.5)])
def test_scale_offset_rounds_floats(tmp_path, digits, fill):
    filters = [(SCALE_OFFSET, 0, digits), (DEFLATE, 1)]
    for theirs, ours in judge_both_ways(tmp_path, filters, FLOATS, fill, 1.01 * 10**-digits):
        assert ours == theirs


def test_scale_offset_keeps_floats_that_it_cannot_round(tmp_path):
    values = np.array([[1.5, np.nan], [np.inf, 2], [-3e38, 3e38], [0, 0], [5, 5]], "f4")
    with h5py.File(tmp_path / "plain.h5", "w") as f:
        f.create_dataset("x", data=values, chunks=(1, 2))
    write_with(tmp_path / "plain.h5", tmp_path / "ours.h5", "direct", [(SCALE_OFFSET, 0, 1)], "x")
    with h5py.File(tmp_path / "ours.h5") as f:
        assert f["x"][...].tobytes() == values.tobytes()


def narrow(base, precision, offset):
    datatype = base.copy()
    datatype.set_precision(precision)
    datatype.set_offset(offset)
    return datatype


def narrow_record():
    record = h5t.create(h5t.COMPOUND, 24)
    record.insert(b"a", 0, narrow(h5t.STD_I32BE, 13, 6))
    record.insert(b"b", 4, h5t.array_create(narrow(h5t.STD_U16LE, 9, 0), (3,)))
    record.insert(b"c", 12, h5t.py_create(np.dtype("S3")))
    record.insert(b"d", 16, h5t.IEEE_F64LE)
    return record


@pytest.mark.parametrize(
    "datatype",
    [
        narrow(h5t.STD_U8LE, 7, 1),
        narrow(h5t.STD_I32LE, 17, 4),
        narrow(h5t.STD_I64BE, 41, 11),
        h5t.STD_I16LE,
        narrow_record(),
    ],
    ids=["u7", "i17", "i41", "whole", "record"],
)
def test_n_bit(tmp_path, datatype):
    theirs, ours = tmp_path / "theirs.h5", tmp_path / "ours.h5"
    with h5py.File(theirs, "w") as f:
        for name, filters in {"plain": [], "packed": [(NBIT,)]}.items():
            tensor = create_tensor(f, name, datatype, (50,), creation_with((21,), filters))
            values = np.zeros(50, tensor.dtype)
            for field in [values[name] for name in values.dtype.names or ()] or [values]:
                field.T[...] = np.arange(50) * 2 - 40 * (field.dtype.kind == "i")
            tensor[...] = values
        settled, size = filters_of(f["packed"]), f["packed"].id.get_storage_size()
    lines = dump(theirs, "--reader", "direct")
    assert [
        line["values"]
        for path, line in lines.items()
        if path.startswith("/packed") and "values" in line
    ] == [
        line["values"]
        for path, line in lines.items()
        if path.startswith("/plain") and "values" in line
    ]
    tenlode("check", "--reader", "direct", theirs)
    for writer in READERS:
        for source in "plain", "packed":
            write_with(theirs, ours, writer, [(NBIT,)], [source])
            with h5py.File(ours) as f:
                assert (f[source][...] == values).all()
                assert (filters_of(f[source]), f[source].id.get_storage_size()) == (settled, size)


@pytest.mark.parametrize(
    "codec",
    [
        (LZF,),
        (ZSTD,),
        (LZ4,),
        (BLOSC,),
        (BITSHUFFLE, 0, 2),
        (BITSHUFFLE, 0, 3),
        (BZIP2,),
        (SZIP,),
        (SCALE_OFFSET,),
    ],
    ids=str,
)
def test_a_damaged_chunk_is_named_and_spares_the_rest(tmp_path, codec):
    plain, path = tmp_path / "plain.h5", tmp_path / "packed.h5"
    with h5py.File(plain, "w") as f:
        f.create_dataset("x", data=np.arange(4000) % 7, chunks=(2000,))
    write_with(plain, path, "direct", [codec], ["x"])
    with h5py.File(path) as f:
        chunk = f["x"].id.get_chunk_info(1)
    assert chunk.size < 4000
    with path.open("r+b") as raw:
        raw.seek(chunk.byte_offset)
        raw.write(b"\xff" * 16)
    # libhdf5 has szip and scale-offset of its own, which trust the sizes in a chunk.
    for reader in ["direct"] if codec[0] in (SZIP, SCALE_OFFSET) else READERS:
        get = ["get", path, "x", "--json", "--reader", reader, "--slice"]
        assert json_lines(*get, "1998:2000")[0]["values"] == [3, 4]
        error = tenlode(*get, "1998:2001", status=2).err
        assert "/x: " in error and (reader == "libhdf5" or "damaged" in error)
