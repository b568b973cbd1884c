"""Random reads, writes and resizes give what NumPy gives. TENLODE_SEEDS sets how many runs."""

import os

import h5py
import pytest

import numpy as np
import tenlode

SEEDS = int(os.environ.get("TENLODE_SEEDS", 40))
DTYPES = ["i4", ">f8", "u1", "S3", [("a", "i2"), ("b", "f4")], tenlode.string_dtype()]


def random_values(rng, shape, dtype):
    numbers = rng.integers(0, 200, shape)
    if dtype.kind in "SO":
        return np.asarray(numbers).astype("S3").astype(dtype)
    return np.asarray(numbers).astype(dtype)


def random_item(rng, extent, list_shape):
    kind = rng.integers(5 if list_shape else 3) if extent else 1
    if kind == 0:
        return int(rng.integers(-extent, extent))
    if kind in (1, 2):
        start, stop = (rng.choice([None, rng.integers(-extent - 2, extent + 3)]) for _ in "ab")
        return slice(start, stop, rng.choice([None, 1, 2, 5]))
    indices = rng.integers(-extent, extent, list_shape)
    return indices.tolist() if kind == 3 and indices.size else indices.astype("i2")


def random_key(rng, shape):
    """A key, and the one that means the same to NumPy, with the shape to give its result."""
    if shape and rng.random() < 0.15:
        at = rng.integers(len(shape))
        mask = rng.random(shape[at : rng.integers(at, len(shape)) + 1]) < rng.random()
        key = (slice(None),) * at + (mask,)
        return key, key, None
    list_shape = [None, (rng.integers(6),), (2, 3)][rng.integers(3)]
    items = [random_item(rng, extent, list_shape) for extent in shape]
    start, stop = sorted(rng.integers(0, len(shape) + 1, 2))
    full = items[:start] + [slice(None)] * (stop - start) + items[stop:]
    key = (*items[:start], ..., *items[stop:]) if stop > start else tuple(items)
    if [np.ndim(item) for item in full if isinstance(item, list | np.ndarray)] != [1]:
        return key, key, None
    # One list keeps its axis in place, as in h5py; in NumPy an integer could move it.
    kept = [i for i, item in enumerate(full) if not isinstance(item, int)]
    return key, tuple(slice(i, i + 1 or None) if isinstance(i, int) else i for i in full), kept


def expected_of(model, key, kept):
    part = model[key]
    return part if kept is None else part.reshape([part.shape[axis] for axis in kept])


def change(rng, x, model):
    key, numpy_key, kept = random_key(rng, model.shape)
    shape = np.shape(expected_of(model, numpy_key, kept))
    given = [n if rng.random() < 0.8 else 1 for n in shape[rng.integers(len(shape) + 1) :]]
    values = random_values(rng, given, model.dtype)
    x[key] = values
    spread = np.broadcast_to(values, shape).reshape(np.shape(model[numpy_key]))
    model[numpy_key] = spread if spread.ndim else spread[()]


def resized(rng, x, model):
    shape = tuple(rng.integers(0, 9, model.ndim).tolist())
    x.resize(shape)
    new = np.zeros(shape, model.dtype)
    if model.dtype.kind == "O":
        new[...] = b""
    common = tuple(slice(min(a, b)) for a, b in zip(shape, model.shape, strict=True))
    new[common] = model[common]
    return new


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_reads_and_writes_agree_with_numpy(path, seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 9, rng.integers(5)).tolist())
    model = random_values(rng, shape, np.dtype(DTYPES[rng.integers(len(DTYPES))]))
    storage = {}
    if shape and rng.random() < 0.6:
        storage = {"chunks": tuple(rng.integers(1, 5, len(shape))), "maxshape": [None] * len(shape)}
        storage["compression"] = rng.choice([None, "gzip", "lzf"]) if model.dtype != "O" else None
    with tenlode.File(path, "w", sync=False) as f:
        x = f.create_dataset("x", data=model, **storage)
        for _ in range(40):
            action = rng.random()
            if action < 0.4:
                change(rng, x, model)
            elif action < 0.5:
                f.flush()
            elif action < 0.55 and storage:
                model = resized(rng, x, model)
            key, numpy_key, kept = random_key(rng, model.shape)
            got, expected = x[key], expected_of(model, numpy_key, kept)
            assert (type(got), np.shape(got)) == (type(expected), np.shape(expected)), key
            assert np.array_equal(got, expected), key
    with h5py.File(path) as f:
        assert np.array_equal(f["x"][...], model)


def test_scattered_points_need_no_box_around_them(file):
    x = file.create_dataset("x", (10**6, 10**6), "i4", chunks=(4, 4))
    rows, columns = np.random.default_rng(1).integers(0, 10**6, (2, 300))
    x[rows, columns] = np.arange(300)
    assert x[rows[::-1], columns[::-1]].tolist() == list(range(300))[::-1]


def test_a_value_is_spread_over_a_large_selection_in_pieces(file, monkeypatch):
    monkeypatch.setattr("tenlode._transfer.SPREAD_BYTES", 64)
    model = np.zeros((9, 7, 11), "i4")
    x = file.create_dataset("x", data=model)
    for key, value in (np.s_[1::2], 3), (np.s_[:, 2:, 5], np.arange(5)), (np.s_[..., ::3], 9):
        x[key] = model[key] = value
    assert np.array_equal(x, model)


def test_a_read_of_several_pieces_has_them_in_order(path):
    places = np.array([0, 31, 32, 33, 34, 35, 39])
    with tenlode.File(path, "w", sync=False, threads=1) as f:
        x = f.create_dataset("x", (1, 80, 1 << 20), "u1", chunks=(1, 3, 1 << 16))
        x[0, 1 + 2 * places, 5] = np.arange(1, 8)
        got = x[:, 1::2]
    assert got.shape == (1, 40, 1 << 20) and np.count_nonzero(got) == 7
    assert got[0, places, 5].tolist() == list(range(1, 8))


@pytest.mark.parametrize("dtype", ["i4", ">i4"])
@pytest.mark.parametrize(
    ("key", "error"),
    [
        (3, IndexError),
        (-4, IndexError),
        (2**70, IndexError),
        ([0, 3], IndexError),
        (np.array([2**64 - 1], "u8"), IndexError),
        (([0, 1], [0, 1, 2]), IndexError),
        ((0, 0, 0), ValueError),
        ((..., ...), ValueError),
        (np.s_[::-1], ValueError),
        (np.s_[::0], ValueError),
        ("a", ValueError),
        (1.0, TypeError),
        ([1.0], TypeError),
        (None, TypeError),
        (np.True_, TypeError),
        (np.s_[1.5:], TypeError),
        (np.ones(2, bool), TypeError),
    ],
)
def test_a_bad_index_is_refused(file, dtype, key, error):
    x = file.create_dataset("x", (3, 4), dtype)
    with pytest.raises(error):
        x[key]
    with pytest.raises(error):
        x[key] = 1
    assert not x[()].any()


def test_an_ellipsis_of_no_axes_parts_two_lists(file):
    cube = file["x"] = np.arange(60).reshape(3, 4, 5)
    assert np.array_equal(file["x"][:, [0, 2], ..., [1, 3]], cube[:, [0, 2], ..., [1, 3]])


def test_a_dataset_is_a_sequence(file):
    x = file.create_dataset("x", data=[1, 2, 3])
    assert list(reversed(x)) == [3, 2, 1]


def test_numpys_own_strings_are_written_and_an_empty_list_is_no_element(file):
    x = file.create_dataset("x", (3,), tenlode.string_dtype())
    x[1:] = np.array(["a", "é"])
    assert x.asstr()[()].tolist() == ["", "a", "é"]
    assert file.create_dataset("y", data=[], dtype=tenlode.vlen_dtype("i4")).shape == (0,)
