"""Changes to one tensor in every layout and chunk index, against NumPy and in turn with libhdf5.

TENLODE_SEEDS sets how many seeds each kind of tensor gets.
"""

import os
import re
from dataclasses import dataclass

import h5py
import pytest
from h5py import h5d, h5f, h5p

import editor as api
import hdf5_making as making
import numpy as np
from editor import comparable, refused
from hdf5_making import pick

OLD, NEW = h5f.LIBVER_EARLIEST, h5f.LIBVER_V110
DONT_FILTER_EDGES = 2


@dataclass(frozen=True)
class Kind:
    """`maximum` has None for an axis without limit. libhdf5 picks the index from all of these."""

    version: int | None  # None: tenlode defines the tensor
    maximum: tuple
    chunk: tuple | None = None
    layout: int = h5d.CHUNKED
    is_early: bool = False
    may_filter: bool = True
    has_plain_edges: bool = False
    signature: bytes = b""


KINDS = {
    "ours": Kind(None, (None, 30), (3, 4), signature=b"TREE"),
    "ours-3d": Kind(None, (9, None, 11), (2, 3, 4), signature=b"TREE"),
    "ours-contiguous": Kind(None, (23, 90), layout=h5d.CONTIGUOUS, may_filter=False),
    "ours-compact": Kind(None, (9, 7), layout=h5d.COMPACT, may_filter=False),
    "btree1": Kind(OLD, (None, None), (2, 3), signature=b"TREE"),
    "btree1-1d": Kind(OLD, (None,), (1,), signature=b"TREE"),
    "btree1-early": Kind(OLD, (None, 20), (4, 3), is_early=True, signature=b"TREE"),
    "single": Kind(NEW, (12, 9), (12, 9)),
    "implicit": Kind(NEW, (30, 20), (4, 3), is_early=True, may_filter=False),
    "fixed": Kind(NEW, (30, 20), (4, 3), signature=b"FAHD"),
    "fixed-paged": Kind(NEW, (40, 32), (1, 1), signature=b"FAHD"),
    "fixed-edges": Kind(NEW, (30, 20), (4, 3), has_plain_edges=True, signature=b"FAHD"),
    "extensible": Kind(NEW, (None, 30), (2, 2), signature=b"EAHD"),
    "extensible-inner": Kind(NEW, (7, None, 9), (2, 3, 4), signature=b"EAHD"),
    "extensible-edges": Kind(NEW, (None, 20), (4, 3), has_plain_edges=True, signature=b"EAHD"),
    "btree2": Kind(NEW, (None, None), (2, 2), signature=b"BTHD"),
    "contiguous": Kind(OLD, (23, 90), layout=h5d.CONTIGUOUS, may_filter=False),
    "compact": Kind(NEW, (9, 7), layout=h5d.COMPACT, may_filter=False),
}


def resized(values, shape, fill):
    result = np.full(shape, fill, values.dtype)
    common = tuple(slice(min(a, b)) for a, b in zip(shape, values.shape, strict=True))
    result[common] = values[common]
    return result


class Model:
    def __init__(self, editor, path, name, seed):
        self.editor, self.path, self.kind = editor, path, KINDS[name]
        self.rng = np.random.default_rng([seed, *name.encode()])
        self.dtype = np.dtype(["<i4", "O", ">f8", "u1"][seed % 4])
        self.deflate = self.kind.may_filter and (self.kind.has_plain_edges or seed % 3 == 0)
        self.has_fill = self.rng.random() < 0.6
        self.fill = [[0, 7], [b"", b"none"]][self.dtype.hasobject][self.has_fill]
        self.now = np.full(self.some_shape(), self.fill, self.dtype)
        self.limits = {"cache_memory": pick(self.rng, [1, 3000, 0]), "backend": api.DIRECT}
        self.limits["update_memory"] = pick(self.rng, [1, 0])
        if self.kind.version is None:
            self.define()
        else:
            self.define_with_libhdf5()
            self.open()
        self.committed = self.now.copy()

    def some_shape(self):
        if self.kind.layout != h5d.CHUNKED:
            return self.kind.maximum
        most = 300 if len(self.kind.maximum) == 1 else 40
        return tuple(int(self.rng.integers(0, (n or most) + 1)) for n in self.kind.maximum)

    def some_part(self):
        if self.rng.random() < 0.15:
            return tuple(slice(0, n, 1) for n in self.now.shape)
        ends = [sorted(map(int, self.rng.choice(n + 1, 2, replace=False))) for n in self.now.shape]
        return tuple(slice(*pair, pick(self.rng, [1, 1, 1, 2, 5, 70])) for pair in ends)

    def values(self, shape):
        numbers = self.rng.integers(0, 100, shape)
        if self.dtype.hasobject:
            return api.texts(*("x" * (n % 9) + str(n) for n in numbers.flat)).reshape(shape)
        return numbers.astype(self.dtype.newbyteorder("="))

    def define(self):
        kind, options = self.kind, {"deflate": int(self.deflate)}
        if kind.chunk:
            options |= {"chunk": kind.chunk, "max_shape": [n or -1 for n in kind.maximum]}
        else:
            options["layout"] = api.COMPACT if kind.layout == h5d.COMPACT else api.CONTIGUOUS
        fill = self.fill if self.has_fill else None
        self.editor.open(self.path, api.CREATE, flags=api.NO_SYNC, **self.limits)
        self.editor.define("x", self.dtype.newbyteorder("="), self.now.shape, fill, **options)
        self.editor.commit()

    def define_with_libhdf5(self):
        kind, creation = self.kind, h5p.create(h5p.DATASET_CREATE)
        creation.set_layout(kind.layout)
        if kind.is_early:
            creation.set_alloc_time(h5d.ALLOC_TIME_EARLY)
        if kind.has_plain_edges:
            creation.set_chunk(kind.chunk)
            making.call("H5Pset_chunk_opts", creation, DONT_FILTER_EDGES)
        if kind.chunk and not any(n is None for n in kind.maximum) and self.rng.random() < 0.5:
            self.now = resized(self.now, kind.maximum, self.fill)
        if kind.chunk == kind.maximum:  # only then does it get the index for a single chunk
            self.now = resized(self.now, kind.maximum, self.fill)
        sizes = pick(self.rng, [(8, 8), (8, 8), (4, 8 if None in kind.maximum else 4)])
        version = pick(self.rng, [NEW, h5f.LIBVER_LATEST]) if kind.version == NEW else OLD
        with making.create(self.path, version, sizes, fan_out=4) as file:
            file.create_dataset(
                "x",
                self.now.shape,
                h5py.string_dtype() if self.dtype.hasobject else self.dtype,
                chunks=kind.chunk,
                maxshape=kind.chunk and kind.maximum,
                compression=1 if self.deflate else None,
                fillvalue=self.fill if self.has_fill else None,
                dcpl=creation,
            )

    def open(self):
        self.editor.open(self.path, api.UPDATE, flags=api.NO_SYNC, **self.limits)

    def write(self):
        if self.now.size:
            part = self.some_part()
            self.now[part] = values = self.values(self.now[part].shape)
            self.editor.write("x", values, part)

    def resize(self):
        if self.kind.chunk:
            self.now = resized(self.now, self.some_shape(), self.fill)
            self.editor.resize("x", shape=self.now.shape)

    def read(self):
        part = self.some_part() if self.now.size else None
        assert comparable(self.editor.read("x", part=part)) == comparable(self.now[part or ...])

    def commit(self):
        self.editor.commit()
        self.committed = self.now.copy()

    def discard(self):
        self.editor.discard()
        self.now = self.committed.copy()
        self.open()

    def let_libhdf5_edit(self):
        self.editor.close()
        with h5py.File(self.path, "r+") as file:
            tensor = file["x"]
            assert comparable(tensor[...]) == comparable(self.now)
            assert tensor.maxshape == self.kind.maximum
            # libhdf5 breaks a tensor whose single chunk it cuts off: that has a test of its own.
            if self.kind.chunk not in (None, self.kind.maximum) and self.rng.random() < 0.5:
                self.now = resized(self.now, self.some_shape(), self.fill)
                tensor.resize(self.now.shape)
            if self.now.size:
                part = self.some_part()
                tensor[part] = self.now[part] = self.values(self.now[part].shape)
        self.committed = self.now.copy()
        self.open()


@pytest.mark.parametrize("name", KINDS)
def test_random_changes_agree_with_numpy_and_libhdf5(editor, tmp_path, name):
    for seed in range(int(os.environ.get("TENLODE_SEEDS", "2"))):
        print("seed", seed)
        model = Model(editor, tmp_path / f"{seed}.h5", name, seed)
        steps = [model.write] * 6 + [model.read] * 4 + [model.resize] * 2
        steps += [model.commit, model.discard, model.let_libhdf5_edit]
        for _ in range(45):
            pick(model.rng, steps)()
        if model.kind.chunk:
            model.now = resized(model.now, [n or 9 for n in model.kind.maximum], model.fill)
            editor.resize("x", shape=model.now.shape)
        model.write()
        model.let_libhdf5_edit()
        assert comparable(editor.read("x")) == comparable(model.now)
        assert model.kind.signature in model.path.read_bytes()
        editor.remove("x")
        editor.close()
        assert api.contents(model.path) == {"/": "group"}
        model.path.unlink()


@pytest.mark.parametrize("deflate", [None, 1])
def test_an_extensible_array_gets_secondary_blocks_and_pages(editor, tmp_path, deflate):
    path, rng = tmp_path / "far.h5", np.random.default_rng(5)
    places = [int(n) for n in np.unique((3_000_000 ** rng.random(150)).astype(int))]
    with making.create(path, NEW) as file:
        file.create_dataset(
            "x", (3_000_001,), "i4", None, chunks=(1,), maxshape=(None,), compression=deflate
        )
    for ours, theirs in (places[0::4], places[1::4]), (places[2::4], places[3::4]):
        editor.open(path, api.UPDATE, backend=api.DIRECT, flags=api.NO_SYNC)
        for at in ours:
            editor.write("x", np.array([at], "i4"), (slice(at, at + 1),))
        editor.close()
        with h5py.File(path, "r+") as file:
            for at in theirs:
                file["x"][at] = at
    editor.open(path, api.READ, backend=api.DIRECT)
    with h5py.File(path) as file:
        for at in places:
            expected = [at, at + 1 if at + 1 in places else 0]
            assert list(file["x"][at : at + 2]) == expected
            assert list(editor.read("x", part=(slice(at, at + 2),))) == expected


@pytest.mark.parametrize("deflate", [0, 1])
@pytest.mark.parametrize("threads", [1, 3])
def test_large_slabs_mix_with_chunks_that_wait(editor, tmp_path, deflate, threads):
    path, rng = tmp_path / "slabs.h5", np.random.default_rng(2)
    now = np.full((1500, 250), -1, "i4")
    editor.open(path, api.CREATE, backend=api.DIRECT, threads=threads, flags=api.NO_SYNC)
    editor.define("x", "i4", now.shape, -1, chunk=(20, 32), deflate=deflate)
    for start, stop in (600, 1000), (5, 6), (0, 400), (990, 1010), (1000, 1500), (33, 777):
        part = slice(start, stop), slice(0, 250)
        now[part] = rng.integers(0, 50, now[part].shape)
        editor.write("x", now[part], part)
    assert comparable(editor.read("x")) == comparable(now)
    editor.close()
    assert api.contents(path)["/x"] == comparable(now)


@pytest.mark.parametrize("chunk", [None, (50, 50)])
def test_space_that_is_used_again_shows_no_old_bytes(editor, tmp_path, chunk):
    path, now = tmp_path / "reused.h5", np.zeros((200, 200), "i4")
    editor.open(path, api.CREATE, backend=api.DIRECT, flags=api.NO_SYNC)
    editor.write("old", np.full((210, 200), -1, "i4"))
    editor.write("after", now[0])
    editor.commit()
    editor.remove("old")
    editor.commit()
    size = path.stat().st_size
    editor.define("x", "i4", now.shape, chunk=chunk)
    now[70, 70] = 5
    editor.write("x", now[70:71, 70:71], (slice(70, 71), slice(70, 71)))
    editor.close()
    assert path.stat().st_size < size + 5000
    assert api.contents(path)["/x"] == comparable(now)


@pytest.mark.parametrize("name", ["ours", "fixed", "extensible", "btree2", "contiguous"])
@pytest.mark.parametrize("seed", [0, 1], ids=["numbers", "strings"])
def test_rewriting_and_shrinking_give_space_back(editor, tmp_path, name, seed):
    model, sizes = Model(editor, tmp_path / "cycles.h5", name, seed), []
    shape = tuple(n or 30 for n in model.kind.maximum)
    for _ in range(16):
        if model.kind.chunk:
            editor.resize("x", shape=(0, shape[1]))
            editor.resize("x", shape=shape)
        editor.write("x", model.values(shape), tuple(slice(0, n) for n in shape))
        editor.commit()
        sizes.append(model.path.stat().st_size)
    assert max(sizes[5:]) < 1.4 * max(sizes[:5])


def test_tensors_that_follow_a_like_one_keep_their_own_traits(editor, tmp_path):
    path, rng, expected = tmp_path / "alike.h5", np.random.default_rng(3), {}
    choices = [["i4", "u4", "f4"], ["<", ">"], [(), (6,), (2, 3), (3, 2), (100,), (2, 50)]]
    traits = [options[0] for options in choices]
    editor.open(path, api.CREATE, backend=api.DIRECT, flags=api.NO_SYNC)
    for number in range(200):
        if (changed := rng.integers(6)) < 3:
            traits[changed] = pick(rng, choices[changed])
        dtype, order, shape = traits
        values = np.asarray(rng.integers(0, 99, shape), dtype)
        editor.write(f"t{number}", values, byte_order=api.BIG if order == ">" else api.LITTLE)
        expected[f"t{number}"] = order + dtype, comparable(values)
    editor.close()
    with h5py.File(path) as file:
        assert {k: (t.dtype.str, comparable(t[...])) for k, t in file.items()} == expected


def test_a_single_chunk_that_libhdf5_cut_off_is_not_written_to(editor, tmp_path):
    path, other = tmp_path / "single.h5", np.arange(100, dtype="i4")
    with making.create(path, NEW) as file:
        file.create_dataset("x", data=other, chunks=(100,), maxshape=(100,))
    with h5py.File(path, "r+") as file:
        file["x"].resize((0,))
        file["other"] = other
    editor.open(path, api.UPDATE, backend=api.DIRECT)
    editor.resize("x", shape=(100,))
    editor.write("x", -other, (slice(0, 100),))
    editor.close()
    assert api.contents(path) == {
        "/": "group",
        "/x": comparable(-other),
        "/other": comparable(other),
    }


def test_a_tensor_that_libhdf5_has_shrunk_can_grow_back(editor, tmp_path):
    editor.open(tmp_path / "a.h5", api.CREATE, flags=api.NO_SYNC)
    editor.write("x", np.arange(20), chunk=[3])
    editor.close()
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file["x"].resize((7,))
    with h5py.File(tmp_path / "a.h5") as file:
        assert file["x"].maxshape == (20,)


def test_a_damaged_chunk_fails_the_write_and_leaves_the_file(editor, tmp_path):
    path = tmp_path / "damaged.h5"
    with h5py.File(path, "w") as file:
        tensor = file.create_dataset("x", data=np.arange(200), chunks=(100,), compression=1)
        tensor.id.write_direct_chunk((100,), b"not deflated")
    before = path.read_bytes()
    editor.open(path, api.UPDATE, backend=api.DIRECT)
    with refused("/x: chunk at address"):
        editor.write("x", np.zeros(20, int), (slice(90, 110),))
    with refused("."):
        editor.close()
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["btree1", "fixed", "extensible", "btree2"])
def test_a_damaged_index_is_refused_and_left_as_it_is(editor, tmp_path, name):
    model, refusals = Model(editor, tmp_path / "damaged.h5", name, 3), 0
    editor.resize("x", shape=(20, 18))
    editor.write("x", model.values((20, 18)), (slice(0, 20), slice(0, 18)))
    editor.close()
    sound = model.path.read_bytes()
    starts = [m.start() for m in re.finditer(b"TREE\x01|FA[HD][DB]|EA[HID][DB]|BT[HL][DF]", sound)]
    for _ in range(15 * int(os.environ.get("TENLODE_SEEDS", "2"))):
        damaged = bytearray(sound)
        at = min(pick(model.rng, starts) + model.rng.integers(100), len(sound) - 1)
        damaged[at] ^= 1 << model.rng.integers(8)
        model.path.write_bytes(damaged)
        try:
            model.open()
            editor.resize("x", shape=(30, 20))
            editor.write("x", model.values((10, 20)), (slice(1, 30, 3), slice(0, 20)))
            editor.resize("x", shape=(7, 7))
            editor.remove("x")
            editor.close()
        except api.Refused as refusal:
            assert str(refusal).startswith(("corrupt", "limit"))
            refusals += 1
            editor.discard()
            assert model.path.read_bytes() == damaged
    assert refusals > 10


def test_a_chunk_is_never_rounded_twice(editor, tmp_path):
    path, values = tmp_path / "lossy.h5", np.arange(25) / 7
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=(10,), maxshape=(None,), scaleoffset=1)
    editor.open(path, api.UPDATE)
    with refused("round the rest of a stored chunk"):
        editor.write("x", values[5:20], (slice(5, 20),))
    with refused("round the rest of a stored chunk"):
        editor.write("x", values[:2], flags=api.APPEND)
    with refused("round the rest of a stored chunk"):
        editor.resize("x", shape=(15,))
    editor.resize("x", shape=(20,))
    editor.write("x", -values[:10], (slice(0, 10),))
    editor.write("x", values[:3], flags=api.APPEND)
    editor.close()
    with h5py.File(path) as file:
        expected = [*-values[:10], *values[10:20], *values[:3]]
        assert np.allclose(file["x"][...], expected, atol=0.051)


def test_a_filter_that_we_lack_stops_writes_and_growth(editor, tmp_path):
    path, creation = tmp_path / "foreign.h5", making.chunked((4,))
    creation.set_filter(40000, h5py.h5z.FLAG_OPTIONAL)
    with making.create(path) as file:
        making.create_tensor(file, "x", "i4", (4,), creation, (None,))
    editor.open(path, api.UPDATE, backend=api.DIRECT)
    with refused("40000"):
        editor.write("x", np.ones(1, "i4"), (slice(0, 1),))
    with refused("40000"):
        editor.resize("x", shape=(9,))
    editor.close()
    with h5py.File(path) as file:
        assert file["x"].shape == (4,)
