"""stats, against exact arithmetic."""

import math
from fractions import Fraction

import h5py
import pytest

import numpy as np
from cli_support import damage_chunk, make, ragged
from harness import READERS, json_lines, tenlode

RANDOM = np.random.default_rng(0).standard_normal(5001)
HARD = {
    "plain": RANDOM.astype("f4"),
    "half": RANDOM.astype("f2"),
    "far from zero": 1e15 + RANDOM,
    "huge": RANDOM * 1e307,
    "huge, then small": np.concatenate([RANDOM * 1e300, RANDOM]),
    "tiny": RANDOM * 1e-300,
    "constant": np.full(4099, 0.1),
    "nanoseconds": 1_700_000_000_000_000_000 + (RANDOM * 50).astype("i8"),
    "all of int64": np.array([-(2**63), 2**63 - 1, 5], "i8"),
    "top of uint64": np.array([2**64 - 1, 2**64 - 4], "u8"),
    "bytes": np.arange(-128, 128, dtype="i1"),
    "big-endian": RANDOM.astype(">f8").reshape(3, -1),
    "one": np.float64(-2.5),
}


def stats_of(file, *arguments, **options):
    lines = json_lines("stats", file, "--json", *arguments, **options)
    return {line.pop("path")[1:]: line for line in lines}


@pytest.fixture(scope="module")
def hard(tmp_path_factory):
    return stats_of(make(tmp_path_factory.mktemp("stats") / "a.h5", HARD))


@pytest.mark.parametrize("name", HARD)
def test_no_digits_are_lost(hard, name):
    array, got = np.asarray(HARD[name]), hard[name]
    exact = [Fraction(number) for number in array.ravel().tolist()]
    mean = sum(exact) / len(exact)
    variance = sum((number - mean) ** 2 for number in exact) / len(exact)
    assert (got["count"], got["bytes"], got["stored_bytes"]) == (array.size, *[array.nbytes] * 2)
    assert np.array([got["min"], got["max"]], array.dtype).tolist() == [min(exact), max(exact)]
    assert abs(Fraction(got["std"]) ** 2 - variance) <= variance / 10**13
    assert abs(Fraction(got["mean"]) - mean) <= abs(mean) / 2**52 + Fraction(got["std"]) / 10**15


def test_nan_and_infinities_are_counted_apart(tmp_path):
    numbers = RANDOM.copy()
    numbers[[0, 4000]], numbers[[7, 9, 5000]] = np.nan, [np.inf, -np.inf, np.inf]
    tensors = {"x": numbers, "huge": numbers * 1e300, "none": [np.nan], "z": [1j, np.nan, np.inf]}
    got, finite = stats_of(make(tmp_path / "a.h5", tensors)), numbers[np.isfinite(numbers)]
    for name, scale in ("x", 1), ("huge", 1e300):
        assert (got[name]["count"], got[name]["nan"], got[name]["inf"]) == (5001, 2, 3)
        want = [finite.min(), finite.max(), finite.mean(), finite.std()]
        assert [got[name][key] / scale for key in ("min", "max", "mean", "std")] == pytest.approx(
            want
        )
    assert (got["none"]["nan"], got["none"]["mean"]) == (1, None)
    assert (got["z"]["nan"], got["z"]["inf"], got["z"]["min"]) == (1, 1, None)


def test_other_types_have_a_count_and_sizes(tmp_path):
    tensors = {"r": np.zeros(3, "i4,f8"), "s": [b"ab"], "v": ragged([[1]], "i4"), "e": np.zeros(0)}
    got = stats_of(make(tmp_path / "a.h5", tensors | {"n": h5py.Empty("f4"), "b": [True, False]}))
    assert [(got[name]["count"], got[name]["std"]) for name in "rsven"] == [
        (count, None) for count in (3, 1, 1, 0, 0)
    ]
    assert got["r"]["bytes"] == 36
    assert [got["b"][key] for key in ("min", "max", "mean")] == [0, 1, 0.5]


@pytest.mark.parametrize("reader", READERS)
def test_what_was_never_written_is_read_once(tmp_path, reader):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        tensor = file.create_dataset("x", (1 << 20, 1 << 20), "f4", chunks=(8, 8), fillvalue=1)
        tensor[5, 5] = tensor[-1, 77] = 3
    got = stats_of(tmp_path / "a.h5", "--reader", reader, timeout=20)["x"]
    assert (got["count"], got["min"], got["max"], got["stored_bytes"]) == (2**40, 1, 3, 512)
    assert got["mean"] == 1 + 4 / 2**40
    assert got["std"] == pytest.approx(math.sqrt(8 / 2**40), rel=1e-9)


def test_many_blocks_of_chunks(tmp_path):
    numbers = np.arange(2300 * 1000, dtype="f8").reshape(2300, 1000)
    got = stats_of(make(tmp_path / "a.h5", {"x": numbers}, chunks=(2300, 70), compression="lzf"))[
        "x"
    ]
    assert (got["max"], got["mean"]) == (numbers.size - 1, (numbers.size - 1) / 2)
    assert got["std"] == pytest.approx(math.sqrt((numbers.size**2 - 1) / 12), rel=1e-14)


def test_damage_is_named_and_the_rest_is_measured(tmp_path):
    file = make(tmp_path / "a.h5", {"bad": np.arange(99), "g/good": [1, 3]}, compression="gzip")
    damage_chunk(file, "bad")
    got = stats_of(file, status=1)
    assert list(got["bad"]) == ["error"] and got["g/good"]["std"] == 1
    done = tenlode("stats", file, status=1)
    assert "/bad" in done.err
    assert done.out.splitlines()[1].split()[:8] == ["/g/good", "2", "1", "3", "2", "1", "0", "0"]
    assert list(stats_of(file, "g")) == ["g/good"]
    assert tenlode("stats", file, "missing", status=2).out == ""
