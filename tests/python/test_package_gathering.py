"""Lists and points from every store, against NumPy. TENLODE_SEEDS sets how many runs."""

import os

import h5py
import pytest

import numpy as np
import tenlode

SEEDS = int(os.environ.get("TENLODE_SEEDS", 12))
VALUES = np.arange(30 * 45 * 200, dtype="i4").reshape(30, 45, 200)


def with_h5py(**options):
    def make(path):
        with h5py.File(path, "w") as file:
            file.create_dataset("data", data=VALUES, **options)

    return make


def virtual(path):
    layout = h5py.VirtualLayout(VALUES.shape, VALUES.dtype)
    with h5py.File(path, "w") as file:
        for start in 0, 10, 20:
            part = file.create_dataset(f"from{start}", data=VALUES[start : start + 10])
            layout[start : start + 10] = h5py.VirtualSource(part)
        file.create_virtual_dataset("data", layout)


STORES = {
    "contiguous.h5": with_h5py(),
    "chunked.h5": with_h5py(chunks=(7, 16, 64)),
    "deflated.h5": with_h5py(chunks=(4, 7, 33), compression=1),
    "libhdf5.h5": with_h5py(chunks=(7, 16, 64), compression=1),
    "virtual.h5": virtual,
    "rows.npy": lambda path: np.save(path, VALUES),
    "columns.npy": lambda path: np.save(path, np.asfortranarray(VALUES)),
    "deflated.npz": lambda path: np.savez_compressed(path, data=VALUES),
}


def some_indices(rng, extent, count):
    """Spread out or in a cluster, and sorted or not."""
    low = rng.integers(extent) * rng.integers(2)
    indices = rng.integers(low, rng.choice([extent, min(low + 5, extent)]), count)
    return np.sort(indices) if rng.random() < 0.3 else indices


def check_gathering(x, seed):
    rng = np.random.default_rng(seed)
    count, is_listed = rng.choice([1, 2, 30, 500]), rng.permutation([1, 1, rng.integers(2)])
    key = tuple(
        some_indices(rng, n, count) if listed else slice(rng.integers(n), None, rng.choice([1, 7]))
        for n, listed in zip(VALUES.shape, is_listed, strict=True)
    )
    assert np.array_equal(x[key], VALUES[key]), seed
    assert np.array_equal(x.astype("f8")[key], VALUES[key]), seed
    axis = rng.integers(3)
    key = (slice(1, None, 3),) * axis + (some_indices(rng, VALUES.shape[axis], 9),)
    assert np.array_equal(x[key], VALUES[key]), seed
    mask = rng.random(VALUES.shape[: rng.integers(2, 4)]) < rng.choice([0.001, 0.02])
    assert np.array_equal(x[mask], VALUES[mask]), seed


@pytest.mark.parametrize("name", STORES)
def test_points_lists_and_masks(tmp_path, name):
    STORES[name](tmp_path / name)
    backend = "libhdf5" if name == "libhdf5.h5" else None
    with tenlode.File(tmp_path / name, backend=backend, cache_memory=100_000) as file:
        for seed in range(SEEDS):
            check_gathering(file["data"], seed)


@pytest.mark.parametrize("compression", [None, 1])
def test_a_diagonal_of_a_vast_tensor_costs_only_its_points(path, compression):
    indices = np.arange(0, 1 << 30, 1 << 21)[::-1]
    with h5py.File(path, "w") as file:
        shape = 1 << 30, 1 << 30
        x = file.create_dataset("x", shape, "i1", chunks=(16, 16), compression=compression)
        x[indices[3], indices[3]] = 5
    with tenlode.File(path) as file:
        assert file["x"][indices, indices].tolist() == [0, 0, 0, 5] + [0] * (len(indices) - 4)
