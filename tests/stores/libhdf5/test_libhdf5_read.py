"""What only libhdf5 reads: odd numbers, rare filters, and tensors that lie in other files."""

import errno
import json
import os

import h5py
import pytest
from h5py import h5d, h5p, h5s, h5t

import editor as api
import numpy as np
from cli_support import make, make_with_every_type, peak_mib, put_raw, ragged
from harness import dump, run, tenlode
from hdf5_judge import judge_dump

VALUES = np.arange(24, dtype="i4").reshape(4, 6)
each_reader = pytest.mark.parametrize("reader", ["auto", "libhdf5"])


def get(path, name, *arguments, **options):
    return json.loads(tenlode("get", path, name, "--json", *arguments, **options).out)


def error_of(path, name, *arguments, **options):
    message = tenlode("get", path, name, *arguments, status=2, **options).err
    assert "HDF5-DIAG" not in message
    return message


def integer(base, size, precision, offset=0):
    datatype = base.copy()
    datatype.set_size(size)
    datatype.set_precision(precision)
    datatype.set_offset(offset)
    return datatype


def floating(size, exponent, mantissa):
    datatype = h5t.IEEE_F64LE.copy()
    datatype.set_size(16)
    datatype.set_precision(128)
    datatype.set_fields(exponent + mantissa, mantissa, exponent, 0, mantissa)
    datatype.set_precision(8 * size)
    datatype.set_size(size)
    datatype.set_ebias(2 ** (exponent - 1) - 1)
    return datatype


@each_reader
def test_odd_numbers_are_widened_only_without_loss(tmp_path, reader):
    path, int24 = tmp_path / "odd.h5", integer(h5t.STD_I32BE, 3, 24)
    record = h5t.create(h5t.COMPOUND, 22)
    record.insert(b"small", 0, int24)
    record.insert(b"vast", 3, integer(h5t.STD_U64LE, 16, 128))
    record.insert(b"after", 19, h5t.array_create(h5t.array_create(h5t.STD_U8LE, (3,)), (1,)))
    with h5py.File(path, "w") as f:
        put_raw(f, "int24", int24, bytes.fromhex("800000 7fffff ffffff"))
        put_raw(f, "shifted", integer(h5t.STD_U16LE, 2, 10, 3), bytes.fromhex("ffff 0800"))
        put_raw(f, "float24", floating(3, 7, 16), bytes.fromhex("00803f 0000c0 00007f"))
        put_raw(f, "e5m2", floating(1, 5, 2), bytes.fromhex("01 7b"))
        put_raw(f, "float48", floating(6, 8, 39), bytes.fromhex("01000000803f"))
        put_raw(f, "e4m3", floating(1, 4, 3), bytes.fromhex("7e"))
        put_raw(f, "float128", floating(16, 12, 115), bytes(16))
        put_raw(f, "record", record, bytes.fromhex("fffffe") + bytes(16) + b"\1\2\3")
    for name, dtype, values in [
        ("int24", "int32", [-(2**23), 2**23 - 1, -1]),
        ("shifted", "uint16", [1023, 1]),
        ("float24", "float32", [1.5, -2, "Infinity"]),
        ("float48", "float64", [1 + 2**-39]),
    ]:
        got = get(path, name, "--reader", reader)
        assert (got["dtype"], got["values"]) == (dtype, values)
    assert get(path, "e5m2", "--reader", reader, "--as", "float64")["values"] == [2**-16, 57344]
    assert get(path, "record", "--reader", reader, "--field", "small")["values"] == [-2]
    assert get(path, "record", "--reader", reader, "--field", "after")["values"] == [1, 2, 3]
    lines = dump(path, "--reader", reader, status=1)
    assert (lines["/e4m3"]["dtype"], lines["/float128"]["dtype"]) == ("other", "longdouble")


@each_reader
def test_filters_of_libhdf5_and_a_missing_one(tmp_path, reader):
    path, values = tmp_path / "filters.h5", np.arange(4096, dtype="i4")
    creation = h5p.create(h5p.DATASET_CREATE)
    creation.set_chunk((1000,))
    creation.set_filter(h5py.h5z.FILTER_NBIT)
    with h5py.File(path, "w") as f:
        f.create_dataset("szip", data=values, compression="szip")
        f.create_dataset("scaled", data=values, scaleoffset=0)
        f.create_dataset("lzf", data=values // 64, compression="lzf")
        put_raw(f, "nbit", integer(h5t.STD_I32LE, 4, 17), values.tobytes(), creation)
        for name, number in (("missing", 32013), ("zstd", 32015)):
            tensor = f.create_dataset(
                name, (4,), "u1", chunks=(4,), compression=number, allow_unknown_filter=True
            )
            # A Zstandard frame of one raw block.
            tensor.id.write_direct_chunk((0,), bytes.fromhex("28b52ffd 2004 210000 01020304"))
    for name in ("szip", "scaled", "nbit"):
        assert get(path, name, "--reader", reader)["values"] == values.tolist()
    assert get(path, "lzf", "--reader", reader)["values"] == (values // 64).tolist()
    assert get(path, "zstd", "--reader", reader)["values"] == [1, 2, 3, 4]
    assert "/missing: filter 32013 (" in error_of(path, "missing", "--reader", reader)


def make_virtual(path, source, name="x", dtype="i4"):
    layout = h5py.VirtualLayout((6, 6), dtype)
    layout[1:5] = h5py.VirtualSource(str(source), name, VALUES.shape)
    with h5py.File(path, "a") as f:
        f.create_virtual_dataset("v", layout, fillvalue=-1).attrs["a"] = 1


def make_source(path, values=VALUES):
    path.parent.mkdir(exist_ok=True)
    with h5py.File(path, "w") as f:
        f["x"] = values


MAPPED = [-1] * 6 + VALUES.ravel().tolist() + [-1] * 6


@each_reader
@pytest.mark.parametrize("source", ["sub/source.h5", "/moved/away/beside.h5", ".", "100%%.h5"])
def test_virtual_tensors(tmp_path, reader, source):
    path = tmp_path / "main.h5"
    for name in ("sub/source.h5", "beside.h5", "main.h5", "100%.h5"):
        make_source(tmp_path / name, VALUES if source[-3:] in name else -VALUES)
    make_virtual(path, source)
    assert dump(path, "--reader", reader, cwd="/")["/v"]["values"] == MAPPED
    assert get(path, "v", "--reader", reader, "--slice", "::2,1")["values"] == [-1, 7, 19]
    tenlode("check", "--reader", reader, path)


@each_reader
def test_sources_that_would_read_as_fill_or_clipped_values(tmp_path, reader):
    path, source = tmp_path / "main.h5", tmp_path / "source.h5"
    make_virtual(path, source.name, dtype="i1")
    assert "virtual source source.h5" in error_of(path, "v", "--reader", reader)
    assert "v" in tenlode("ls", "--reader", reader, path).out
    h5py.File(source, "w").close()
    assert "no such object" in error_of(path, "v", "--reader", reader)
    with h5py.File(source, "a"):
        assert "busy" in error_of(path, "v", "--reader", reader)
    make_source(source, VALUES * 100)
    assert "does not fit" in error_of(path, "v", "--reader", reader)
    make_source(source, VALUES[:2])
    assert "/v: " in error_of(path, "v", "--reader", reader)


def test_virtual_tensors_under_several_names(tmp_path):
    values = np.arange(60000, dtype="i4").reshape(3, -1)  # more than libhdf5 keeps of a source
    inner, outer = h5py.VirtualLayout(values.shape, "i4"), h5py.VirtualLayout(values.shape, "i4")
    for n, row in enumerate(values):
        make_source(tmp_path / f"part{n}.h5", row)
        inner[n] = h5py.VirtualSource(f"part{n}.h5", "x", row.shape)
    outer[:] = h5py.VirtualSource(".", "inner", values.shape)
    with h5py.File(tmp_path / "main.h5", "w") as f:
        f["again"] = f.create_virtual_dataset("inner", inner)
        f.create_virtual_dataset("outer", outer)
    with api.Editor("env", "MALLOC_PERTURB_=90") as editor:
        editor.open(tmp_path / "main.h5", api.READ, backend=api.LIBHDF5)
        for name in ("outer", "inner", "again", "outer", "again"):
            assert (editor.read(name) == values).all()


def test_a_failed_read_of_a_source_does_not_give_fill_values(editor, tmp_path):
    make_source(tmp_path / "source.h5")
    make_virtual(tmp_path / "main.h5", "source.h5")

    def read_failing_at(call):
        editor.open(tmp_path / "main.h5", api.READ, backend=api.LIBHDF5)
        editor.fault(kind="read", at=call, errno=errno.EIO)
        try:
            return editor.read("v").ravel().tolist(), editor.calls
        finally:
            editor.fault(kind="none", at=2**40)
            editor.discard()

    values, calls = read_failing_at(2**40)
    assert values == MAPPED and calls > 5
    for call in range(calls):
        with api.refused("Input/output error"):
            assert read_failing_at(call)[0] == MAPPED


def test_a_cycle_of_virtual_tensors(tmp_path):
    layout = h5py.VirtualLayout((3,), "i4")
    layout[:] = h5py.VirtualSource(".", "v", (3,))
    with h5py.File(tmp_path / "cycle.h5", "w") as f:
        f.create_virtual_dataset("v", layout)
    assert "cycle" in error_of(tmp_path / "cycle.h5", "v")


def test_a_numbered_series_of_sources_gives_the_shape(tmp_path):
    for number in range(3):
        make_source(tmp_path / f"part{number}.h5", VALUES[number])
    space, creation = h5s.create_simple((0,), (h5s.UNLIMITED,)), h5p.create(h5p.DATASET_CREATE)
    space.select_hyperslab((0,), (h5s.UNLIMITED,), (6,), (6,))
    creation.set_virtual(space, b"part%b.h5", b"x", h5s.create_simple((6,)))
    with h5py.File(tmp_path / "main.h5", "w") as f:
        h5d.create(f.id, b"v", h5t.STD_I32LE, space, dcpl=creation)
    assert get(tmp_path / "main.h5", "v", "--reader", "libhdf5")["values"] == list(range(18))
    assert get(tmp_path / "main.h5", "v")["values"] == list(range(18))


@each_reader
@pytest.mark.parametrize("way", ["relative", "absolute", "symbolic link", "nested"])
def test_sources_outside_the_folder(tmp_path, reader, way):
    inner, secret = tmp_path / "inner", tmp_path / "secret.h5"
    path = inner / "main.h5"
    inner.mkdir()
    make_source(secret)
    (inner / "link.h5").symlink_to(secret)
    layout = h5py.VirtualLayout(VALUES.shape, "i4")
    layout[:] = h5py.VirtualSource("../secret.h5", "x", VALUES.shape)
    with h5py.File(inner / "middle.h5", "w") as f:
        f.create_virtual_dataset("nested", layout)
    direct = {"relative": "../secret.h5", "absolute": secret, "symbolic link": "link.h5"}
    make_virtual(path, *((direct[way],) if way in direct else ("middle.h5", way)))
    assert "outside" in error_of(path, "v", "--reader", reader)
    assert get(path, "v", "--reader", reader, "--allow-outside")["values"] == MAPPED


@each_reader
def test_external_storage(tmp_path, reader):
    path, raw = tmp_path / "main.h5", VALUES.tobytes()
    parts = [("a.bin", 3, 40), ("b.bin", 0, h5py.h5f.UNLIMITED)]
    with h5py.File(path, "w") as f:
        f.create_dataset("x", VALUES.shape, "i4", external=parts).attrs["a"] = 1
    (tmp_path / "a.bin").write_bytes(b"pad" + raw[:40])
    assert "b.bin" in error_of(path, "x", "--reader", reader)
    (tmp_path / "b.bin").write_bytes(raw[40:-1])
    assert "cut short" in error_of(path, "x", "--reader", reader)
    (tmp_path / "b.bin").write_bytes(raw[40:])
    assert dump(path, "--reader", reader, cwd="/")["/x"]["values"] == VALUES.ravel().tolist()
    elsewhere = {**os.environ, "HDF5_EXTFILE_PREFIX": str(tmp_path / "elsewhere")}
    assert dump(path, "--reader", reader, env=elsewhere)["/x"]["values"] == VALUES.ravel().tolist()


@each_reader
def test_external_storage_outside_the_folder(tmp_path, reader):
    path = tmp_path / "inner" / "main.h5"
    path.parent.mkdir()
    (tmp_path / "secret.bin").write_bytes(VALUES.tobytes())
    with h5py.File(path, "w") as f:
        f["y"] = f.create_dataset("x", VALUES.shape, "i4", external=[("../secret.bin", 0, 96)])
    assert "outside" in error_of(path, "x", "--reader", reader)
    lines = dump(path, "--reader", reader, "--allow-outside")
    assert lines["/x"]["values"] == lines["/y"]["values"] == VALUES.ravel().tolist()
    make_virtual(path, ".")
    assert "external storage" in error_of(path, "v", "--reader", reader)


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_what_is_unwritten_is_skipped(tmp_path, libver):
    path, vast = tmp_path / "sparse.h5", 10**7
    layout = h5py.VirtualLayout((vast, vast), "i4")
    layout[8:12, 2:8] = h5py.VirtualSource(".", "x", VALUES.shape)
    with h5py.File(path, "w", libver=libver) as f:
        f["x"] = VALUES
        f.create_virtual_dataset("virtual", layout)
        f.create_dataset("flat", (vast, vast), "i4")
        f.create_dataset("tiles", (vast, vast), "i4", chunks=(7, 7), maxshape=(None, None))
        f.create_dataset("columns", (20, 30), "i4", chunks=(7, 7), maxshape=(20, None))
        f["tiles"][vast - 1, 15] = f["columns"][15, 8] = 1
    for name, want in [
        ("flat", []),
        ("virtual", [8, 4, 2, 6]),
        ("tiles", [vast - 3, 3, 14, 7]),
        ("columns", [14, 6, 7, 7]),
    ]:
        boxes = run("driver_slices", path, "libhdf5", 1, input=f"/{name} -1".encode()).stdout
        assert np.frombuffer(boxes, "u8").tolist() == want
    tenlode("check", "--reader", "libhdf5", path)


def test_a_file_inside_another_and_a_cut_one(editor, tmp_path):
    path = tmp_path / "file.h5"
    make_source(path)
    image = path.read_bytes()
    path.write_bytes(b"?" * 77 + image + b"after")
    editor.open(path, api.READ, backend=api.LIBHDF5, offset=77, size=len(image))
    assert (editor.read("x") == VALUES).all()
    editor.close()
    with api.refused("corrupt: .*truncated"):
        editor.open(path, api.READ, backend=api.LIBHDF5, offset=77, size=len(image) - 1)


def test_chunks_that_are_used_in_part_leave_the_cache(tmp_path):
    path, rows = tmp_path / "wide.h5", 128
    with h5py.File(path, "w") as f:
        f.create_dataset("x", (rows, 1 << 20), "u1", chunks=(1, 1 << 20), compression=1)
    column = np.arange(rows, dtype="u1").reshape(rows, 1)
    # AddressSanitizer would keep what is freed.
    options = f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:quarantine_size_mb=0"
    with api.Editor("env", options) as editor:
        editor.open(path, api.UPDATE)
        editor.write("/x", column[:8], np.s_[0:8, 0:1])
        before = peak_mib(editor.process)
        editor.write("/x", column, np.s_[0:rows, 0:1])
        assert peak_mib(editor.process) - before < 48
        editor.close()
    assert get(path, "x", "--slice", ":,0", "--reader", "libhdf5")["values"] == list(range(rows))


@pytest.mark.parametrize(
    ("reader", "writer"), [("libhdf5", "direct"), ("direct", "libhdf5"), ("libhdf5",) * 2]
)
def test_every_type_and_stored_chunks_pass_through_libhdf5(tmp_path, reader, writer):
    path, copy = make_with_every_type(tmp_path / "a.h5"), tmp_path / "b.h5"
    chunks = {(0,): (0, b"abc"), (8,): (1, b"defg")}
    with h5py.File(path, "r+") as f:
        alien = f.create_dataset(
            "alien", (12,), "u1", chunks=(4,), compression=311, allow_unknown_filter=True
        )
        for offset, (mask, stored) in chunks.items():
            alien.id.write_direct_chunk(offset, stored, mask)
    tenlode("convert", path, copy, "--reader", reader, "--writer", writer)
    tenlode("diff", path, copy, "--exclude", "alien")
    assert set(judge_dump(copy, "direct")) == {"matched", "need a plugin"}
    with h5py.File(copy) as f:
        assert f["alien"].id.get_num_chunks() == 2
        assert {offset: f["alien"].id.read_direct_chunk(offset) for offset in chunks} == chunks


def test_a_sequence_whose_length_lies(tmp_path):
    """libhdf5 1.10 believes the length, so there it is the default reader that must not."""
    reader = "libhdf5" if h5py.version.hdf5_version_tuple >= (1, 12) else "auto"
    path = make(tmp_path / "a.h5", {"rows": ragged([[1, 2, 3]], "i4"), "x": 1})
    with h5py.File(path) as f:
        handle = f["rows"].id.get_offset()
    for length in (2, 4, 1 << 20):
        with open(path, "r+b") as raw:
            raw.seek(handle)
            raw.write(length.to_bytes(4, "little"))
        lines = dump(path, "--reader", reader, status=1, timeout=20)
        assert "error" in lines["/rows"] and lines["/x"]["values"] == [1]
