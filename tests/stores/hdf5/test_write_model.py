"""Seeded random changes, commits and discards by the engine alone, against a model.

libhdf5 edits the file between the commits, and judges it. TENLODE_SEEDS sets how many seeds each
kind of file gets, and TENLODE_MODEL_SECONDS how long each kind goes on with further ones.
"""

import copy
import itertools
import os
import time

import h5py
import pytest

import editor as api
import numpy as np
from editor import comparable, refused
from write_model import Node, Value, in_order, judge, objects

DTYPES = ["bool", "int8", "uint16", "int32", "int64", "float16", "float64", "complex64", "O"]
TRACKED = api.ORDER_LINKS | api.ORDER_ATTRS

# The options with which h5py makes the file, if it does.
ORIGINS = {
    "ours": None,
    "ours-ordered": None,
    "earliest": {"libver": ("earliest", "latest")},
    "v108": {"libver": ("v108", "latest")},
    "v110": {"libver": ("v110", "latest")},
    "latest": {"libver": "latest"},
    "latest-ordered": {"libver": "latest", "track_order": True},
    "user-block": {"libver": ("earliest", "latest"), "userblock_size": 512},
}


class Model:
    def __init__(self, editor, path, origin, seed):
        self.editor, self.path, self.rng = editor, path, np.random.default_rng(seed)
        self.options = {"backend": api.DIRECT, "flags": api.NO_SYNC}
        self.options["update_memory"] = self.pick([1, 20_000, 0])
        self.options["cache_memory"] = self.pick([1, 20_000, 0])
        self.libver = (ORIGINS[origin] or {}).get("libver")
        self.root_order = TRACKED * origin.endswith("ordered")
        self.root, self.committed = Node(self.root_order, {}), None
        self.names = self.pick([6, 6, 40])
        if ORIGINS[origin]:
            h5py.File(path, "w", **ORIGINS[origin]).close()
            self.edit_with_libhdf5(30)
        self.open()

    # ---- Random things ----

    def pick(self, choices):
        choices = list(choices)
        return choices[self.rng.integers(len(choices))] if choices else None

    def values(self, dtype, shape):
        numbers = self.rng.integers(0, 100, shape)
        if np.dtype(dtype).hasobject:
            return api.texts(*("é" * n for n in np.ravel(numbers))).reshape(shape)
        return np.asarray(numbers % 2 if np.dtype(dtype) == bool else numbers).astype(dtype)

    def shape(self):
        rank = self.rng.integers(4)
        most = self.pick([4, [1, 3000, 60, 14][rank]])
        return tuple(int(n) for n in self.rng.integers(self.pick([0, 1, 1, 1]), most + 1, rank))

    def chunk(self, shape):
        return [int(self.rng.integers(1, 9)) + n // 9 for n in shape]

    def some_slice(self, extent):
        start, last = sorted(self.rng.integers(0, extent, 2))
        return self.pick([slice(0, extent), slice(start, last + 1, self.pick([1, 1, 2, 3]))])

    def some(self, test=lambda node: True):
        """An object that passes the test, and a path to it; or two Nones."""
        found = [(node, path or "/") for node, path in objects(self.root).items() if test(node)]
        return self.pick(found) or (None, None)

    def some_group(self):
        return self.some(lambda node: node.links is not None)

    def some_name(self):
        number = int(self.rng.integers(self.names))
        return f"t{number}" + {4: "é", 5: "n" * 300}.get(number, "")

    def some_link(self):
        group, path = self.some(lambda node: node.links)
        name = group and self.pick(group.links)
        return group, name, group and f"{path.rstrip('/')}/{name}"

    def roundabout(self, path):
        """A path through a new soft link, now and then."""
        if self.rng.random() > 0.1 or "via" in self.root.links:
            return path
        self.editor.link("via", target=path)
        self.root.links["via"] = path
        return "/via"

    def some_place(self, is_free=False):
        """A group, a name and their path. The group may be new, so the change must follow."""
        group, path = self.some_group()
        path = path.rstrip("/")
        while self.rng.random() < 0.2 and (name := f"g{self.rng.integers(3)}") not in group.links:
            group.links[name] = Node(group.order, {})
            group, path = group.links[name], f"{path}/{name}"
        name = self.some_name()
        while name in group.links and (is_free or is_group(group.links[name])):
            name += "'"
        return group, name, f"{path}/{name}"

    def some_type(self):
        """A dtype, its committed type or None, and the options that ask for that."""
        shared, path = self.some(lambda node: node.dtype is not None)
        if shared and self.rng.random() < 0.4:
            return shared.dtype.newbyteorder("="), shared, {"type_path": path}
        return self.pick(DTYPES), None, {"byte_order": self.pick([api.LITTLE, api.BIG])}

    # ---- Changes by the engine ----

    def write(self):
        (dtype, shared, options), shape = self.some_type(), self.shape()
        group, name, path = self.some_place()
        node = Node(group.order & api.ORDER_ATTRS, fill=b"" if dtype == "O" else 0)
        if shape and self.rng.random() < 0.6:
            node.max_shape = tuple(self.pick([max(n, 1), n + 20, None]) for n in shape)
            options["max_shape"] = [n or -1 for n in node.max_shape]
            chunk = [min(c, n or c) for c, n in zip(self.chunk(shape), node.max_shape, strict=True)]
            options["chunk"] = self.pick([None, chunk, chunk])
            options["layout"], options["deflate"] = api.CHUNKED, self.pick([0, 1])
            options["flags"] = self.pick([0, api.FLETCHER32])
        if self.rng.random() < 0.6:
            elements = self.values(dtype, shape)
            self.editor.write(path, elements, **options)
        else:
            fill = self.pick([None, self.values(dtype, (1,))[0]])
            node.fill = node.fill if fill is None else fill
            elements = filled(shape, dtype, node.fill)
            self.editor.define(path, dtype, shape, fill, **options)
        node.value = Value(elements, shared)
        group.links[name] = node

    def write_many(self):
        group, path = self.some_group()
        for name in [f"m{n}" for n in self.rng.integers(400, size=self.pick([12, 150]))]:
            if not is_group(group.links.get(name)):
                elements = self.values("int32", ())
                self.editor.write(f"{path}/{name}", elements)
                group.links[name] = Node(group.order & api.ORDER_ATTRS, value=Value(elements))

    def write_slice(self):
        node, path = self.some(
            lambda n: n.value and n.value.elements.size and n.value.elements.ndim
        )
        if node:
            tensor = node.value.elements
            part = tuple(self.some_slice(n) for n in tensor.shape)
            tensor[part] = self.values(tensor.dtype, tensor[part].shape)
            self.editor.write(self.roundabout(path), tensor[part], part)

    def append(self):
        node, path = self.some(lambda n: n.max_shape and n.max_shape[0] is None)
        if node:
            tensor = node.value.elements
            rows = self.values(tensor.dtype, (self.pick([0, 1, 7, 30]), *tensor.shape[1:]))
            self.editor.write(self.roundabout(path), rows, flags=api.APPEND)
            node.value.elements = np.concatenate([tensor, rows])

    def resized(self, node):
        old = node.value.elements
        limits = zip(old.shape, node.max_shape, strict=True)
        shape = [self.pick([n, int(self.rng.integers((most or n + 9) + 1))]) for n, most in limits]
        kept = tuple(slice(0, min(pair)) for pair in zip(old.shape, shape, strict=True))
        node.value.elements = filled(shape, old.dtype, node.fill)
        node.value.elements[kept] = old[kept]
        return shape

    def resize(self):
        node, path = self.some(lambda n: n.max_shape)
        if node:
            self.editor.resize(path, shape=self.resized(node))

    def set_attr(self):
        node, path = self.some()
        path = self.roundabout(path)
        for _ in range(self.pick([1, 1, 1, 12])):
            dtype, shared, options = self.some_type()
            if node.dtype is not None and shared:
                continue  # Types that share each other would never be given up.
            elements = self.values(dtype, self.pick([(), (), (3,), (2, 2)]))
            if self.rng.random() < 0.02 and not shared:
                elements = self.values("int64", (9000,))
            name = f"a{self.rng.integers(2 * self.names)}"
            self.editor.write(path, elements, attr=name, **options)
            node.attrs[name] = Value(elements, shared)

    def remove_attr(self):
        node, path = self.some(lambda n: n.attrs)
        if node:
            name = self.pick(node.attrs)
            self.editor.remove(self.roundabout(path), attr=name)
            del node.attrs[name]

    def comment(self):
        node, path = self.some()
        node.comment = self.pick(["", "short", "long " * 80])
        self.editor.comment(path, text=node.comment)

    def make_group(self):
        group, name, path = self.some_place(is_free=True)
        order = self.pick([0, 0, TRACKED, api.ORDER_LINKS, api.ORDER_ATTRS, api.ORDER_NONE])
        self.editor.make_group(path, order=order)
        group.links[name] = Node(order & TRACKED if order else group.order, {})

    def commit_type(self):
        node, like = self.some(lambda n: n.value and n.value.elements.dtype.kind in "iuf")
        if node:
            group, name, path = self.some_place(is_free=True)
            self.editor.commit_type(path, like=like)
            group.links[name] = Node(group.order & api.ORDER_ATTRS, dtype=node.value.elements.dtype)

    def link(self):
        group, name, path = self.some_place(is_free=True)
        target, file = self.pick(["/anywhere", "x/" * 200 + "y"]), self.pick([None, None, "b.h5"])
        self.editor.link(path, target=target, file=file)
        group.links[name] = (file, target) if file else target
        with refused("exists"):
            self.editor.link(path, target="/elsewhere")

    def hard_link(self):
        """It makes no cycle, which would keep its counts of links when it is cut off."""
        node, target = self.some()
        group, path = self.some(lambda n: n.links is not None and n not in objects(node))
        if group and (name := self.some_name()) not in group.links:
            self.editor.link(f"{path}/{name}", hard=target)
            group.links[name] = node

    def move(self):
        old, old_name, source = self.some_link()
        if old:
            link = old.links[old_name]
            below = objects(link) if isinstance(link, Node) else {}
            group, path = self.some(lambda n: n.links is not None and n not in below)
            if (name := self.some_name()) not in group.links:
                self.editor.move(source, to=f"{path}/{name}")
                group.links[name] = old.links.pop(old_name)

    def remove(self):
        group, name, path = self.some_link()
        if group:
            self.editor.remove(path)
            del group.links[name]

    def remove_many(self):
        group, path = self.some_group()
        for name in [name for name in group.links if name[0] == "m" and self.rng.random() < 0.8]:
            self.editor.remove(f"{path}/{name}")
            del group.links[name]

    def remove_via(self):
        if isinstance(self.root.links.get("via"), str):
            self.editor.remove("via")
            del self.root.links["via"]

    def read_back(self):
        node, path = self.some()
        if node.value:
            assert comparable(self.editor.read(path)) == comparable(node.value.elements)
        if name := self.pick(node.attrs):
            assert comparable(self.editor.read(path, name)) == comparable(node.attrs[name].elements)

    def list_back(self):
        node, path = self.some()
        listed = self.editor.list(path, flags=api.WALK_ATTRS | api.WALK_CREATION_ORDER)["names"]
        assert listed == in_order(node.attrs, node.order & api.ORDER_ATTRS)
        if node.links is not None:
            listed = self.editor.list(path, flags=api.WALK_CREATION_ORDER)["names"]
            assert listed == in_order(node.links, node.order & api.ORDER_LINKS)

    # ---- Changes by libhdf5 ----

    def peer_add(self, f):
        group, path = self.some_group()
        for name in dict.fromkeys(self.some_name() for _ in range(self.pick([1, 1, 12]))):
            if name in group.links:
                continue
            tracks = bool(self.pick([group.order, 0]))
            if self.rng.random() < 0.2:
                f[path].create_group(name, track_order=tracks)
                group.links[name] = Node(TRACKED * tracks, {})
                continue
            elements, options = self.values(self.pick(DTYPES[1:-1]), self.shape()), {}
            node = group.links[name] = Node(api.ORDER_ATTRS * tracks, value=Value(elements), fill=0)
            if elements.ndim and elements.size and self.rng.random() < 0.7:
                node.max_shape = tuple(self.pick([n, n + 20, None]) for n in elements.shape)
                limits = zip(self.chunk(elements.shape), elements.shape, strict=True)
                options = {"maxshape": node.max_shape, "compression": self.pick([None, 1])}
                options["chunks"] = self.pick([tuple(map(min, limits))] * 3 + [elements.shape])
            f[path].create_dataset(name, data=elements, track_order=tracks, **options)

    def peer_set_attrs(self, f):
        node, path = self.some()
        for _ in range(self.pick([1, 1, 12])):
            if (name := f"a{self.rng.integers(2 * self.names)}") not in node.attrs:
                elements = self.values(self.pick(DTYPES[1:-1]), (2,))
                stored = h5py.h5t.py_create(elements.dtype)
                space = h5py.h5s.create_simple((2,))
                h5py.h5a.create(f[path].id, name.encode(), stored, space).write(elements)
                node.attrs[name] = Value(elements)

    def peer_remove_attr(self, f):
        node, path = self.some(lambda n: n.attrs)
        if node:
            name = self.pick(node.attrs)
            del f[path].attrs[name], node.attrs[name]

    def peer_remove(self, f):
        group, name, path = self.some_link()
        if group:
            del f[path], group.links[name]

    def peer_resize_and_write(self, f):
        node, path = self.some(lambda n: n.max_shape and n.value.elements.dtype != object)
        if node:
            # libhdf5 leaves garbage in a single chunk that it cuts off and then writes in part.
            if f[path].chunks != f[path].maxshape:
                f[path].resize(self.resized(node))
            if (tensor := node.value.elements).size:
                part = tuple(self.some_slice(n) for n in tensor.shape)
                f[path][part] = tensor[part] = self.values(tensor.dtype, tensor[part].shape)

    def edit_with_libhdf5(self, count):
        steps = [self.peer_add, self.peer_set_attrs, self.peer_resize_and_write] * 2
        with h5py.File(self.path, "r+", libver=self.libver) as f:
            for _ in range(count):
                self.pick([*steps, self.peer_remove, self.peer_remove_attr])(f)
        self.committed = copy.deepcopy(self.root)

    # ---- Commits ----

    def open(self):
        if self.committed:
            self.editor.open(self.path, api.UPDATE, **self.options)
        else:
            self.editor.open(self.path, api.CREATE, root_order=self.root_order, **self.options)

    def commit(self):
        self.editor.commit()
        self.committed = copy.deepcopy(self.root)

    def close(self):
        self.editor.close()
        self.committed = copy.deepcopy(self.root)
        self.judge_and_reopen()

    def discard(self):
        self.editor.discard()
        self.root = copy.deepcopy(self.committed) or Node(self.root_order, {})
        self.judge_and_reopen()

    def judge_and_reopen(self):
        if self.committed:
            judge(self.root, self.path)
            self.edit_with_libhdf5(self.pick([0, 8]))
            self.editor.open(self.path, api.READ, backend=api.DIRECT)
            for step in [self.read_back, self.list_back] * 3:
                step()
            self.editor.close()
        else:
            assert not list(self.path.parent.iterdir())
        self.open()


def is_group(link):
    return isinstance(link, Node) and link.links is not None


def filled(shape, dtype, fill):
    elements = np.empty(shape, dtype)
    elements[...] = fill
    return elements


WEIGHTS = {
    Model.write: 48,
    Model.write_many: 1,
    Model.write_slice: 24,
    Model.append: 16,
    Model.resize: 10,
    Model.set_attr: 24,
    Model.remove_attr: 8,
    Model.comment: 4,
    Model.make_group: 6,
    Model.commit_type: 3,
    Model.link: 5,
    Model.hard_link: 8,
    Model.move: 10,
    Model.remove: 12,
    Model.remove_many: 2,
    Model.remove_via: 8,
    Model.read_back: 24,
    Model.list_back: 6,
    Model.commit: 8,
    Model.close: 2,
    Model.discard: 1,
}


def seeds():
    end = time.monotonic() + float(os.environ.get("TENLODE_MODEL_SECONDS", 0))
    first = int(os.environ.get("TENLODE_FIRST_SEED", 0))
    last = first + int(os.environ.get("TENLODE_SEEDS", 1))
    return itertools.takewhile(lambda n: n < last or time.monotonic() < end, itertools.count(first))


@pytest.mark.crosswise
@pytest.mark.parametrize("origin", ORIGINS)
def test_random_changes_match_a_model(editor, tmp_path, origin):
    steps = [step for step, weight in WEIGHTS.items() for _ in range(weight)]
    for seed in seeds():
        print("seed", seed)
        model = Model(editor, tmp_path / "model.h5", origin, [seed, *origin.encode()])
        for _ in range(300):
            model.pick(steps)(model)
        model.close()
        editor.discard()
        judge(model.root, model.path)
        model.path.unlink()
