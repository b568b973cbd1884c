"""Our codecs against hdf5plugin's and PyTables', in both directions."""

import os

import h5py
import hdf5plugin
import pytest
import tables

import numpy as np
from filter_trials import (
    BITSHUFFLE,
    BLOSC,
    BZIP2,
    FLETCHER32,
    LZ4,
    SHUFFLE,
    ZSTD,
    filters_of,
    judge_both_ways,
)
from harness import READERS, json_lines, tenlode
from hdf5_judge import judge_dump
from hdf5_making import make_random_file

DTYPES = ["u1", ">i2", "<f4", "<i8", "S3", "S300"]
FILTERS = [
    [(ZSTD, 3)],
    [(SHUFFLE,), (ZSTD, 2**32 - 5), (FLETCHER32,)],
    [(LZ4, 0)],
    [(LZ4, 1000)],
    [(BZIP2, 2)],
    *([(BLOSC, 0, 0, 0, 0, 5, codec % 3, codec)] for codec in (0, 1, 2, 4, 5)),
    [(BITSHUFFLE, 0, 0)],
    [(BITSHUFFLE, 0, 2)],
    [(BITSHUFFLE, 64, 2), (FLETCHER32,)],
    [(BITSHUFFLE, 0, 3, 5)],
]


@pytest.fixture(autouse=True)
def no_plugins_for_tenlode(monkeypatch, tmp_path):
    monkeypatch.setenv("HDF5_PLUGIN_PATH", str(tmp_path / "none"))


@pytest.mark.parametrize("filters", FILTERS, ids=str)
def test_against_hdf5plugin(tmp_path, filters):
    for theirs, ours in judge_both_ways(tmp_path, filters, DTYPES):
        versions = slice(3 if filters[0][0] == BITSHUFFLE else 0, None)
        assert [f[versions] for f in ours] == [f[versions] for f in theirs]


@pytest.mark.parametrize("name", ["zstd", "lz4", "blosc:9", "bitshuffle", "bitshuffle:1", "bzip2"])
def test_h5py_appends_to_what_we_compressed(tmp_path, name):
    values = np.arange(6000, dtype="f4").reshape(60, 100)
    with h5py.File(tmp_path / "a.h5", "w") as f:
        f.create_dataset("x", data=values[:45], chunks=(10, 100), maxshape=(None, 100))
    tenlode("convert", tmp_path / "a.h5", tmp_path / "b.h5", "--filter", name)
    with h5py.File(tmp_path / "b.h5", "a") as f:
        assert (
            filters_of(f["x"])[-1][0]
            == hdf5plugin.FILTERS[name.split(":")[0].replace("bitshuffle", "bshuf")]
        )
        f["x"].resize(60, 0)
        f["x"][45:] = values[45:]
        assert f["x"].id.get_storage_size() < values.nbytes / 2
    got = json_lines("get", tmp_path / "b.h5", "x", "--json", "--reader", "direct")[0]["values"]
    assert got == values.ravel().tolist()


@pytest.mark.parametrize("library", ["blosc", "blosc:lz4hc", "blosc:zlib", "blosc:zstd", "bzip2"])
@pytest.mark.parametrize("bitshuffle", [False, True])
def test_against_pytables(tmp_path, library, bitshuffle):
    theirs, ours, name = tmp_path / "theirs.h5", tmp_path / "ours.h5", library.split(":")[0]
    values = np.arange(30000, dtype="i4").reshape(300, 100) // 7
    bitshuffle &= name == "blosc"
    with tables.open_file(theirs, "w") as f:
        filters = tables.Filters(5, library, not bitshuffle, bitshuffle, fletcher32=True)
        f.create_carray("/", "x", obj=values, filters=filters, chunkshape=(70, 100))
    for reader in READERS:
        got = json_lines("get", theirs, "x", "--json", "--reader", reader)[0]["values"]
        assert got == values.ravel().tolist()
    tenlode("convert", theirs, ours, "--filter", f"{name}:3", "--chunks", "64,50")
    with tables.open_file(ours) as f:
        assert (f.root.x.filters.complib.split(":")[0], f.root.x.filters.complevel) == (name, 3)
        assert (f.root.x[:] == values).all()


@pytest.mark.parametrize("seed", range(int(os.environ.get("TENLODE_SEEDS", 8))))
def test_random_files(tmp_path, seed):
    path, copy = tmp_path / "random.h5", tmp_path / "copy.h5"
    tensors = make_random_file(path, seed, most_links=20)
    name = ["zstd", "lz4", "blosc", "bitshuffle", "bzip2", "lzf"][seed % 6]
    tenlode("convert", path, copy, "--filter", name, "--reader", "direct")
    tenlode("diff", path, copy)
    for file, reader in (path, "direct"), (path, "libhdf5"), (copy, "direct"):
        counts = judge_dump(file, reader)
        assert counts["matched"] > len(tensors) and not counts["unreadable by h5py"]
