"""Writes that wait in a small cache, among other changes. TENLODE_SEEDS sets how many runs."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor

import h5py
import pytest

import numpy as np
import tenlode

SEEDS = int(os.environ.get("TENLODE_SEEDS", 2))
SHAPE, CHUNKS, FILL = (150, 400), (64, 90), 7


def define(file, name, compression):
    file.create_dataset(
        name,
        SHAPE,
        "i4",
        chunks=CHUNKS,
        maxshape=(None, None),
        compression=compression,
        fillvalue=FILL,
    )
    return np.full(SHAPE, FILL, "i4")


def lines(rng, shape, count):
    """Neighbouring rows or columns, forwards or backwards."""
    axis = rng.integers(2)
    indices = range(rng.integers(shape[axis]), shape[axis])[:count]
    return [(slice(None),) * axis + (index,) for index in indices[:: rng.choice([1, -1])]]


def change(rng, file, model):
    name = str(rng.choice(list(model)))
    now = model[name]
    for key in lines(rng, now.shape, 10):
        file[name][key] = now[key] = rng.integers(0, 100, now[key].shape)
    match rng.integers(6):
        case 0:
            shape = tuple(rng.integers(1, SHAPE).tolist())
            file[name].resize(shape)
            model[name] = np.pad(now, [(0, n) for n in shape], constant_values=FILL)[
                : shape[0], : shape[1]
            ]
        case 1:
            del file[name]
            model[name] = define(file, name, rng.choice([None, "gzip"]))
        case 2:
            for key in lines(rng, now.shape, 3):
                assert np.array_equal(file[name][key], now[key])
        case 3:
            file.copy(name, "copy")
            assert np.array_equal(file["copy"], now)
            del file["copy"]


@pytest.mark.parametrize("has_scratch", [True, False])
@pytest.mark.parametrize("budget", [1, 60_000])
def test_resizes_removals_and_rollbacks(path, monkeypatch, budget, has_scratch):
    monkeypatch.setenv("TMPDIR", str(path.parent if has_scratch else path.parent / "missing"))
    for seed in range(SEEDS):
        rng = np.random.default_rng([seed, budget, has_scratch])
        with tenlode.File(path, "w", sync=False, cache_memory=budget) as file:
            model = {"plain": define(file, "plain", None), "packed": define(file, "packed", "gzip")}
            for is_kept in True, False, True:
                tried = model if is_kept else {name: now.copy() for name, now in model.items()}
                with contextlib.suppress(InterruptedError), file.transaction():
                    for _ in range(8):
                        change(rng, file, tried)
                    if not is_kept:
                        raise InterruptedError
        with h5py.File(path) as file:
            for name, now in model.items():
                assert np.array_equal(file[name], now), seed


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_threads_share_windows(path, compression):
    values = np.arange(np.prod(SHAPE)).reshape(SHAPE)
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=CHUNKS, compression=compression)

    def sweep(seed):
        rng = np.random.default_rng(seed)
        keys = [key for _ in range(2 * SEEDS) for key in lines(rng, SHAPE, 30)]
        return all(np.array_equal(x[key], values[key]) for key in keys)

    with tenlode.File(path, cache_memory=100_000) as file, ThreadPoolExecutor(4) as pool:
        x = file["x"]
        assert all(pool.map(sweep, range(4)))


@pytest.mark.parametrize(
    "ask", [lambda x: x.id.get_storage_size(), lambda x: x.parent.copy(x, "y")]
)
def test_a_chunk_that_a_question_fails_to_store_fails_the_commit(path, ask):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=np.arange(100), chunks=(100,), maxshape=(None,))
    before = path.read_bytes().replace(b"TREE\1", b"EERT\1")
    path.write_bytes(before)
    file = tenlode.File(path, "r+", sync=False, backend="direct")
    file["x"].resize((200,))
    file["x"][100] = 1
    for call in lambda: ask(file["x"]), file.close:
        with pytest.raises(OSError, match="wrong signature"):
            call()
    assert path.read_bytes() == before
