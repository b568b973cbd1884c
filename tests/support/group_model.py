"""The links and attributes of a root group, edited by driver_groups.c and by libhdf5."""

import h5py
from h5py import h5, h5a, h5f, h5g, h5l, h5p, h5s, h5t

import numpy as np
from harness import run
from hdf5_making import call

HARD, SOFT, EXTERNAL = range(3)
ORDERED = h5p.CRT_ORDER_TRACKED | h5p.CRT_ORDER_INDEXED


def create(path, low=h5f.LIBVER_EARLIEST, order=0, sizes=None, settings=()):
    """`settings` are calls on the creation properties: (function, arguments...)."""
    creation, access = h5p.create(h5p.FILE_CREATE), h5p.create(h5p.FILE_ACCESS)
    creation.set_link_creation_order(order)
    creation.set_attr_creation_order(order)
    if sizes:
        creation.set_sizes(*sizes)
    for function, *arguments in settings:
        call(function, creation, *arguments)
    access.set_libver_bounds(low, h5f.LIBVER_LATEST)
    with h5py.File(h5f.create(bytes(path), fcpl=creation, fapl=access)) as file:
        h5g.create(file.id, b"!").close()


class Model:
    """What the group should hold, in the order of creation. Edits are lists of commands."""

    def __init__(self, path, is_ordered):
        self.path, self.is_ordered = path, is_ordered
        self.links, self.attrs = {"!": (HARD, "-")}, {}

    def by_us(self, edits, status=0):
        lines = []
        for verb, *rest in edits:
            if verb == "put":
                self.links.update(rest[0])
                lines += [
                    f"link {name} {kind} {to} other.h5" for name, (kind, to) in rest[0].items()
                ]
            elif verb == "remove":
                lines += [f"link {name}" for name in rest[0]]
                for name in rest[0]:
                    self.links.pop(name, None)
            elif verb == "set":
                self.attrs[rest[0]] = tuple(rest[1:])
            elif verb == "unset":
                self.attrs.pop(rest[0], None)
            lines.append(" ".join(map(str, [verb, *rest])) if "set" in verb else verb)
        text = "\n".join([*lines, "commit", "list", ""])
        done = run("driver_groups", self.path, input=text.encode(), status=status)
        if status:
            return done.err
        listed = done.out.splitlines()
        assert listed == [
            f"{what} {name} {first} {second}"
            for what, items in (("link", self.links), ("attr", self.attrs))
            for name, (first, second) in self.in_order(items)
        ]
        return None

    def by_libhdf5(self, edits):
        """It cannot replace anything, so that goes to the end of the order."""
        with h5py.File(self.path, "r+") as file:
            root = file["/"].id
            for verb, *rest in edits:
                if verb in ("put", "remove"):
                    for name in rest[0]:
                        if self.links.pop(name, None):
                            root.unlink(name.encode())
                        if verb == "put":
                            self.links[name] = rest[0][name]
                            make_link(root, name.encode(), *rest[0][name])
                elif "set" in verb:
                    name = rest[0].encode()
                    if self.attrs.pop(rest[0], None):
                        h5a.delete(root, name)
                    if verb == "set":
                        self.attrs[rest[0]] = size, byte = tuple(rest[1:])
                        attr = h5a.create(root, name, h5t.STD_U8LE, h5s.create_simple((size,)))
                        attr.write(np.full(size, byte, "u1"))
                        attr.close()

    def in_order(self, items):
        return list(items.items()) if self.is_ordered else sorted(items.items())

    def check(self):
        """libhdf5 lists all of it through one index, and finds each name through the other."""
        index = h5.INDEX_CRT_ORDER if self.is_ordered else h5.INDEX_NAME
        with h5py.File(self.path, "r") as file:
            root, links, attrs = file["/"].id, [], []
            root.links.iterate(links.append, idx_type=index)
            h5a.iterate(root, attrs.append, index_type=index)
            assert [(n.decode(), read_link(root, n)) for n in links] == self.in_order(self.links)
            assert [(n.decode(), read_attr(root, n)) for n in attrs] == self.in_order(self.attrs)
            assert (len(root), h5a.get_num_attrs(root)) == (len(links), len(attrs))


def make_link(root, name, kind, target):
    if kind == HARD:
        root.links.create_hard(name, root, b"!")
    elif kind == SOFT:
        root.links.create_soft(name, target.encode())
    else:
        root.links.create_external(name, b"other.h5", target.encode())


def read_link(root, name):
    kind = root.links.get_info(name).type
    if kind == h5l.TYPE_HARD:
        return HARD, "-"
    value = root.links.get_val(name)
    return (SOFT, value.decode()) if kind == h5l.TYPE_SOFT else (EXTERNAL, value[1].decode())


def read_attr(root, name):
    attr = h5a.open(root, name)
    values = np.empty(attr.shape, "u1")
    attr.read(values)
    attr.close()
    (byte,) = set(values.tobytes())
    return len(values), byte
