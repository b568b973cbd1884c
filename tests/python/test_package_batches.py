"""Large batches, which are read in the file's order and not in the caller's."""

import random
import time

import h5py
import pytest

import numpy as np
import tenlode

KINDS = [(">f4", (2,)), ("<f4", (2,)), ("<i2", (3, 2)), ("u1", ()), ("?", (5,)), ("<c8", (900,))]


def write_forest(path, libver):
    """Runs of like tensors among others, behind every kind of link. Returns paths from `/top`."""
    chance, names = random.Random(5), []
    with h5py.File(path.with_name("other.h5"), "w") as f:
        f["g/x"] = np.array([7, 8], ">f4")
    with h5py.File(path, "w", libver=libver) as f:
        top = f.create_group("top")
        for number in range(700):
            if chance.random() < 0.1 or not number:
                dtype, shape = chance.choice(KINDS)
                group = chance.choice(["", "a/", "a/b/", "long" * 30 + "/", "d/" * 40])
            options = {"compression": 1} if shape and number % 41 == 0 else {}
            values = (np.arange(np.prod(shape, dtype=int)) + number).reshape(shape).astype(dtype)
            names.append(f"{group}t{number}")
            top.create_dataset(names[-1], data=values, **options)
        top.create_dataset("unwritten", (2,), ">f4", fillvalue=3)
        top["text"], top["again"], top["a/same"] = "words", top[names[9]], top
        top["soft"], top["far"] = h5py.SoftLink("/top"), h5py.ExternalLink("other.h5", "/g")
    spelled = [f"{start}{names[i]}" for i, start in enumerate(["/top/", "./", "//top//", "soft/"])]
    return [*names, *spelled, "unwritten", "text", "again", f"a/same/{names[5]}", "far/x"]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_a_batch_gives_what_h5py_reads(path, libver, threads):
    names = write_forest(path, libver)
    with h5py.File(path) as f:
        expected = {name: f["top"][name][()] for name in names}
    names *= 3
    random.Random(1).shuffle(names)
    with tenlode.File(path, threads=threads) as f:
        for name, got in zip(names, f["top"].read_many(names), strict=True):
            assert np.array_equal(got, expected[name]), name
        pairs = [name for name in names if np.shape(expected[name]) == (2,)]
        assert np.array_equal(f["top"].read_stacked(pairs, "f8"), [expected[n] for n in pairs])


@pytest.mark.parametrize("threads", [1, 3])
def test_the_error_is_that_of_the_first_path_that_fails(path, threads):
    with tenlode.File(path, "w", sync=False) as f:
        for number in range(3000):
            f[f"g/{number}"] = np.int32(1000 if number in (5, 2000) else number % 100)
    names = [f"g/{number}" for number in reversed(range(3000))]
    with tenlode.File(path, threads=threads) as f:
        with pytest.raises(tenlode.CastError, match="/g/2000: "):
            f.read_stacked([*names, "g/absent"], "i1")
        with pytest.raises(KeyError, match="/g/absent: "):
            f.read_many([*names[:500], "g/absent", *names], "i1")
        assert f.read_stacked(names, "i1", cast="saturate")[-6] == 127


def test_tensors_that_were_made_at_different_times(tmp_path):
    kinds = [("<i4", (2,)), ("<i4", (2,)), ("<u4", (2,)), ("<i4", (1, 2))]
    files = [h5py.File(tmp_path / f"{v}.h5", "w", libver=v) for v in ("earliest", "latest")]
    expected = {}
    for number in range(200):
        if number == 100:
            time.sleep(1.02 - time.time() % 1)
        dtype, shape = kinds[number // 5 % 4]
        expected[f"t{number}"] = values = np.array([number, ~number]).astype(dtype).reshape(shape)
        for f in files:
            f.create_dataset(f"t{number}", data=values, track_times=True)
    names = [f"t{number + half}" for number in range(100) for half in (0, 100)]
    for f in files:
        name = f.filename
        f.close()
        with tenlode.File(name) as ours:
            for read in ours.read_many(names), [ours[name][()] for name in names]:
                assert [(x.dtype, x.tolist()) for x in read] == [
                    (expected[name].dtype, expected[name].tolist()) for name in names
                ]


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_many_look_ups_at_random_in_a_dense_group(path, mode):
    expected = {f"t{number}" + "x" * (number % 30): number for number in range(1500)}
    with h5py.File(path, "w", libver="latest") as f:
        for name, number in expected.items():
            f[name] = number
        f["soft"], expected["soft"] = h5py.SoftLink("/t30"), 30
    chance = random.Random(2)
    with tenlode.File(path, mode) as f:
        for turn in range(3):
            names = chance.sample(sorted(expected), len(expected))
            assert {name: f[name][()] for name in names} == expected
            assert not any(f"{name}y" in f for name in names)
            if mode == "r+":
                del f[f"t{60 + 30 * turn}"], expected[f"t{60 + 30 * turn}"], f["t0"]
                f["t0"] = expected["t0"] = -1 - turn
                f.flush()
                assert f"t{60 + 30 * turn}" not in f
