"""Seeded random changes, commits and discards, against a model. TENLODE_SEEDS sets how many."""

import copy
import os

import numpy as np
import pytest

import editor as api
from editor import comparable, contents, each_writer, refused

DTYPES = ["bool", "int8", "uint16", "int32", "int64", "float16", "float64", "complex64", "O"]


class Model:
    """`now` maps a path to "group", a link or an array, and "PATH@NAME" to an array."""

    def __init__(self, editor, path, backend, seed):
        self.editor, self.path, self.rng = editor, path, np.random.default_rng(seed)
        self.options = {"backend": backend, "update_memory": self.pick([1, 20_000, 0])}
        self.now, self.growable, self.committed = {"/": "group"}, set(), None
        editor.open(path, api.CREATE, **self.options)

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))] if choices else None

    def values(self, dtype, shape):
        numbers = self.rng.integers(0, 100, shape)
        if np.dtype(dtype).hasobject:
            return api.texts(*("é" * n for n in np.ravel(numbers))).reshape(shape)
        return np.asarray(numbers % 2 if np.dtype(dtype) == bool else numbers).astype(dtype)

    def shape(self, least_rank=0):
        rank = self.rng.integers(least_rank, 4)
        most = self.pick([4, [1, 3000, 60, 14][rank]])
        return tuple(int(n) for n in self.rng.integers(self.pick([0, 1, 1, 1]), most + 1, rank))

    def tensors(self):
        return [p for p, v in self.now.items() if isinstance(v, np.ndarray) and "@" not in p]

    def drop(self, path):
        for key in [k for k in self.now if k == path or k.startswith((f"{path}/", f"{path}@"))]:
            del self.now[key]
            self.growable.discard(key)

    def put(self, path, value):
        self.drop(path)
        parts = path.split("/")
        self.now.update({"/".join(parts[:n]): "group" for n in range(2, len(parts))})
        self.now[path] = value

    def some_path(self):
        groups = [f"/g{self.rng.integers(2)}" for _ in range(self.rng.integers(3))]
        return "".join(groups) + f"/t{self.rng.integers(6)}"

    def storage(self, shape):
        options = {"byte_order": self.pick([api.LITTLE, api.BIG]), "flags": 0}
        if shape and self.rng.random() < 0.6:
            options["chunk"] = self.pick(
                [None, [int(self.rng.integers(1, 9)) + n // 9 for n in shape]]
            )
            options["deflate"] = self.pick([0, 1])
            options["flags"] = self.pick([0, api.GROWABLE]) | self.pick([0, api.FLETCHER32])
        return options

    def write(self):
        path, dtype, shape = self.some_path(), self.pick(DTYPES), self.shape()
        options = self.storage(shape)
        if self.rng.random() < 0.6:
            value = self.values(dtype, shape)
            self.editor.write(path, value, **options)
        else:
            fill = self.pick([None, self.values(dtype, (1,))[0]])
            value = np.empty(shape, dtype)
            value[...] = fill if fill is not None else b"" if dtype == "O" else 0
            self.editor.define(path, dtype, shape, fill, **options)
        self.put(path, value)
        if options["flags"] & api.GROWABLE:
            self.growable.add(path)

    def write_slice(self):
        if path := self.pick([p for p in self.tensors() if self.now[p].size and self.now[p].ndim]):
            tensor = self.now[path]
            part = tuple(self.pick([slice(0, n), self.some_slice(n)]) for n in tensor.shape)
            tensor[part] = self.values(tensor.dtype, tensor[part].shape)
            self.editor.write(path, tensor[part], part)

    def some_slice(self, extent):
        start, last = sorted(self.rng.integers(0, extent, 2))
        return slice(start, last + 1, self.pick([1, 1, 2, 3]))

    def append(self):
        if path := self.pick(sorted(self.growable)):
            tensor = self.now[path]
            rows = self.values(tensor.dtype, (self.pick([0, 1, 7, 30]), *tensor.shape[1:]))
            self.editor.write(path, rows, flags=api.APPEND)
            self.now[path] = np.concatenate([tensor, rows])

    def set_attr(self):
        path = self.pick([p for p, v in self.now.items() if "@" not in p and type(v) is not tuple])
        name = f"a{self.rng.integers(12)}"
        value = self.values(self.pick(DTYPES), self.pick([(), (), (3,), (2, 2)]))
        if self.rng.random() < 0.05:
            value = self.values("int64", (9000,))
        self.editor.write(path, value, attr=name)
        self.now[f"{path}@{name}"] = value

    def link(self):
        path = self.some_path()
        if path in self.now:
            with refused("exists"):
                self.editor.link(path, target="/anywhere")
        else:
            self.editor.link(path, target="/anywhere")
            self.put(path, ("link", "/anywhere"))

    def remove(self):
        if key := self.pick(list(self.now)[1:]):
            path, _, attr = key.partition("@")
            self.editor.remove(path, attr=attr or None)
            self.drop(key)

    def read_back(self):
        if key := self.pick([k for k, v in self.now.items() if isinstance(v, np.ndarray)]):
            path, _, attr = key.partition("@")
            assert comparable(self.editor.read(path, attr or None)) == comparable(self.now[key])

    def commit(self):
        self.editor.commit()
        self.committed = copy.deepcopy((self.now, self.growable))

    def close(self):
        self.editor.close()
        self.committed = copy.deepcopy((self.now, self.growable))
        self.judge_and_reopen()

    def discard(self):
        self.editor.discard()
        self.now, self.growable = copy.deepcopy(self.committed or ({"/": "group"}, set()))
        self.judge_and_reopen()

    def judge_and_reopen(self):
        if not self.committed:
            assert not list(self.path.parent.iterdir())
            self.editor.open(self.path, api.CREATE, **self.options)
            return
        want = {k: comparable(v) if isinstance(v, np.ndarray) else v for k, v in self.now.items()}
        assert contents(self.path) == want
        self.editor.open(self.path, api.READ, backend=api.DIRECT)
        for _ in range(5):
            self.read_back()
        self.editor.close()
        self.editor.open(self.path, api.UPDATE, **self.options)


@each_writer
@pytest.mark.crosswise
@pytest.mark.parametrize("seed", range(int(os.environ.get("TENLODE_SEEDS", 6))))
def test_random_changes_match_a_model(editor, tmp_path, backend, seed):
    model = Model(editor, tmp_path / "model.h5", backend, seed)
    weights = {
        model.write: 24,
        model.write_slice: 16,
        model.append: 10,
        model.set_attr: 16,
        model.link: 3,
        model.remove: 5,
        model.read_back: 16,
        model.commit: 5,
        model.close: 2,
        model.discard: 2,
    }
    steps = [step for step, weight in weights.items() for _ in range(weight)]
    for _ in range(seed % 4 * 5):
        model.write()
    for _ in range(300):
        model.pick(steps)()
    model.close()
