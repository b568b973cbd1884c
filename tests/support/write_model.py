"""What an HDF5 file should hold, as a graph of objects, and the judge of whether it does."""

from collections import Counter
from dataclasses import dataclass, field

import h5py

import numpy as np
from editor import ORDER_ATTRS, ORDER_LINKS, comparable


@dataclass(eq=False)
class Value:
    elements: np.ndarray
    shared_type: "Node | None" = None


@dataclass(eq=False)
class Node:
    """A group has `links`, a tensor a `value`, and a committed type a `dtype`.

    A link is a Node, the target of a soft link, or the file and target of an external one.
    """

    order: int
    links: dict | None = None
    value: Value | None = None
    dtype: np.dtype | None = None
    max_shape: tuple | None = None
    fill: object = None
    attrs: dict = field(default_factory=dict)
    comment: str = ""


def objects(root):
    """Every object, with one path of hard links to it."""
    found, queue = {root: ""}, [root]
    for group in queue:
        for name, link in (group.links or {}).items():
            if isinstance(link, Node) and link not in found:
                found[link] = f"{found[group]}/{name}"
                queue.append(link)
    return found


def link_counts(root):
    counts = Counter([root])
    for node in objects(root):
        counts.update(link for link in (node.links or {}).values() if isinstance(link, Node))
        values = [node.value, *node.attrs.values()]
        counts.update(value.shared_type for value in values if value and value.shared_type)
    return counts


def in_order(names, is_tracked):
    return list(names) if is_tracked else sorted(names)


def links_by_creation(group):
    names = []
    group.id.links.iterate(names.append, idx_type=h5py.h5.INDEX_CRT_ORDER)
    return [name.decode() for name in names]


def attrs_by_creation(stored):
    order = {n: h5py.h5a.get_info(stored.id, n.encode()).corder for n in stored.attrs}
    return sorted(order, key=order.get)


def judge_links(node, group, addresses):
    assert sorted(group) == sorted(node.links) and len(group) == len(node.links)
    is_tracked = bool(group.id.get_create_plist().get_link_creation_order())
    assert is_tracked == bool(node.order & ORDER_LINKS)
    if is_tracked:
        assert links_by_creation(group) == list(node.links)
    for name, link in node.links.items():
        stored = group.get(name, getlink=True)
        if isinstance(link, Node):
            assert h5py.h5o.get_info(group.id, name.encode()).addr == addresses[link]
        elif isinstance(link, str):
            assert stored.path == link
        else:
            assert (stored.filename, stored.path) == link


def judge_value(value, stored_type, elements, addresses):
    assert comparable(elements) == comparable(value.elements)
    assert stored_type.committed() == bool(value.shared_type)
    if value.shared_type in addresses:
        assert h5py.h5o.get_info(stored_type).addr == addresses[value.shared_type]


def judge(root, path):
    """Asserts that libhdf5 finds just that in the file."""
    with h5py.File(path, "r") as f:
        paths, counts = objects(root), link_counts(root)
        addresses = {n: h5py.h5o.get_info(f[p or "/"].id).addr for n, p in paths.items()}
        assert len(set(addresses.values())) == len(paths)
        for node, name in paths.items():
            stored = f[name or "/"]
            assert h5py.h5o.get_info(stored.id).rc == counts[node], name
            assert f.id.get_comment((name or "/").encode()).decode() == node.comment
            assert sorted(stored.attrs) == sorted(node.attrs), name
            if node.order & ORDER_ATTRS:
                assert attrs_by_creation(stored) == list(node.attrs), name
            for key, value in node.attrs.items():
                stored_type = stored.attrs.get_id(key).get_type()
                judge_value(value, stored_type, stored.attrs[key], addresses)
            if node.links is not None:
                judge_links(node, stored, addresses)
            elif node.value:
                judge_value(node.value, stored.id.get_type(), stored[...], addresses)
            else:
                assert stored.dtype.newbyteorder("=") == node.dtype
