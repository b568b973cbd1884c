"""Lines and tiles that sweep over more than the cache holds. TENLODE_SEEDS sets how many runs."""

import os

import h5py
import pytest

import editor as api
import numpy as np
from editor import comparable, refused
from hdf5_making import pick

SEEDS = int(os.environ.get("TENLODE_SEEDS", "2"))
LAYOUTS = {"contiguous": {}, "chunked": {"chunks": True}, "deflated": {"chunks": True, "level": 1}}
SHAPES = {(150, 700): (64, 90), (40, 50, 60): (16, 20, 25), (3, 70_000): (2, 3000)}


def sweep(rng, shape):
    """Parts that follow one another along some axis, forwards or backwards."""
    axis, width = rng.integers(len(shape)), pick(rng, [1, 1, 1, 3, 20])
    part = [slice(0, n, 1) for n in shape]
    for other in np.flatnonzero(rng.random(len(shape)) < 0.3):
        part[other] = slice(int(rng.integers(shape[other])), shape[other], pick(rng, [1, 3]))
    starts = range(int(rng.integers(shape[axis])), shape[axis], width)[:12]
    for start in starts[:: pick(rng, [1, -1])]:
        part[axis] = slice(start, min(start + width, shape[axis]), 1)
        yield tuple(part)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("budget", [1, 40_000, 300_000, 0])
def test_sweeps_agree_with_numpy(editor, tmp_path, layout, budget):
    for seed in range(SEEDS):
        rng, path = np.random.default_rng([seed, budget, len(layout)]), tmp_path / "a.h5"
        shape, dtype = pick(rng, list(SHAPES)), pick(rng, ["u1", "i2", "i4", "f8"])
        now = np.full(shape, 7, dtype)
        with h5py.File(path, "w") as file:
            chunks = SHAPES[shape] if LAYOUTS[layout] else None
            level = LAYOUTS[layout].get("level")
            x = file.create_dataset(
                "x", shape, dtype, chunks=chunks, compression=level, fillvalue=7
            )
            if rows := pick(rng, [0, len(now) // 2, len(now)]):
                x[:rows] = now[:rows] = rng.integers(0, 100, now[:rows].shape)

        limits = {"cache_memory": budget, "backend": api.DIRECT, "flags": api.NO_SYNC}
        for mode in api.UPDATE, api.READ:
            editor.open(path, mode, **limits)
            for _ in range(8):
                writes, reads = pick(rng, [(1, 0), (1, 0), (0, 1), (1, 1)])
                for part in sweep(rng, shape):
                    if reads or mode == api.READ:
                        assert np.array_equal(editor.read("x", part=part), now[part]), seed
                    if writes and mode == api.UPDATE:
                        now[part] = rng.integers(0, 100, now[part].shape)
                        editor.write("x", now[part], part)
                if mode == api.UPDATE and rng.random() < 0.2:
                    editor.commit()
            editor.close()
        with h5py.File(path) as file:
            assert np.array_equal(file["x"], now), seed


@pytest.mark.parametrize("budget", [1, 3000, 0])
def test_small_writes_all_over_keep_their_order(editor, tmp_path, budget):
    path, rng, now = tmp_path / "a.h5", np.random.default_rng(budget), np.zeros(300_000, "i4")
    editor.open(path, api.CREATE, cache_memory=budget, backend=api.DIRECT, flags=api.NO_SYNC)
    editor.define("x", "i4", now.shape)
    for number in range(1, 400):
        start = pick(rng, [0, 65_500, 200_000]) + int(rng.integers(50))
        part = slice(start, start + pick(rng, [1, 3, 40, 40, 3000]))
        now[part] = number
        editor.write("x", now[part], (part,))
        if number % 150 == 0:
            assert np.array_equal(editor.read("x"), now)
    editor.close()
    assert api.contents(path)["/x"] == comparable(now)


@pytest.mark.parametrize("chunks", [None, (50, 50)])
def test_columns_that_wait_go_with_their_tensor(editor, tmp_path, chunks):
    path, values = tmp_path / "a.h5", np.arange(10_000, dtype="i4").reshape(100, 100)
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=chunks)
    editor.open(path, api.UPDATE, backend=api.DIRECT, flags=api.NO_SYNC)
    editor.write("x", -values[:, :1], (slice(0, 100), slice(0, 1)))
    editor.remove("x")
    editor.write("y", values)
    editor.close()
    assert api.contents(path) == {"/": "group", "/y": comparable(values)}


def test_a_write_that_waits_beside_a_damaged_chunk_is_not_lost_in_silence(editor, tmp_path):
    path = tmp_path / "a.h5"
    with h5py.File(path, "w") as file:
        x = file.create_dataset("x", data=np.arange(100), chunks=(100,), compression=1)
        x.id.write_direct_chunk((0,), b"not deflated")
    before = path.read_bytes()
    editor.open(path, api.UPDATE, backend=api.DIRECT, cache_memory=1)
    editor.write("x", np.zeros(2, int), (slice(0, 2),))
    with refused("/x: chunk at address"):
        editor.read("x")
    with refused("chunk at address"):
        editor.close()
    assert path.read_bytes() == before


def test_a_write_that_a_read_fails_to_store_is_not_lost_in_silence(editor, tmp_path):
    path, chunk = tmp_path / "a.h5", 10_000
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=np.arange(chunk), chunks=(chunk,), maxshape=(None,))
        file.create_dataset("y", data=np.arange(chunk), chunks=(chunk,), compression=1)
    before = path.read_bytes().replace(b"TREE\1", b"EERT\1", 1)
    path.write_bytes(before)
    editor.open(path, api.UPDATE, backend=api.DIRECT, cache_memory=50_000, threads=1)
    editor.resize("x", shape=[2 * chunk])
    editor.write("x", np.zeros(2, int), (slice(chunk, chunk + 2),))
    editor.write("y", np.zeros(2, int), (slice(0, 2),))
    with refused("wrong signature"):
        editor.read("y", part=(slice(0, 2),))  # makes room by storing the chunk of x
    with refused("wrong signature"):
        editor.close()
    assert path.read_bytes() == before
