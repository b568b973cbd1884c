"""Writes and reads the series of openpmd_model with h5py alone."""

import h5py

import numpy as np
from openpmd_model import MARKERS


def set_attributes(target, attributes):
    for name, value in attributes.items():
        array = np.asarray(value)
        target.attrs[name] = np.char.encode(array, "utf-8") if array.dtype.kind == "U" else array


def write(name, content, group_name=str, **own):
    with h5py.File(name, "w") as file:
        layout = {"basePath": "/data/%T/", "iterationFormat": "/data/%T/"}
        set_attributes(file, {**layout, "iterationEncoding": "groupBased"})
        set_attributes(file, {**content[None]["/"]["attributes"], **own})
        for index, nodes in content.items():
            for path, node in nodes.items() if index is not None else ():
                where = f"data/{group_name(index)}/{path}"
                data = node.get("data")
                if data is None or node.get("constant"):
                    target = file.require_group(where)
                else:
                    target = file.create_dataset(where, data=data)
                if node.get("constant"):
                    target.attrs["value"] = data.flat[0] if data.size else data.dtype.type(0)
                    target.attrs["shape"] = np.array(data.shape, np.uint64)
                set_attributes(target, node["attributes"])
    return name


def node_of(item):
    attributes = {name: value for name, value in item.attrs.items() if name not in MARKERS}
    if isinstance(item, h5py.Dataset):
        return {"data": item[()], "attributes": attributes}
    if "value" not in attributes:
        return {"attributes": attributes}
    data = np.full(attributes.pop("shape"), attributes.pop("value"))
    return {"data": data, "constant": True, "attributes": attributes}


def nodes_of(group):
    paths = []
    group.visit(paths.append)
    nodes = {path: node_of(group[path]) for path in paths if path not in ("meshes", "particles")}
    return {"": node_of(group), **nodes}


def read(*names):
    content = {}
    for name in names:
        with h5py.File(name, "r") as file:
            content[None] = {"/": node_of(file)}
            for index in sorted(file["data"], key=int):
                content[int(index)] = nodes_of(file["data"][index])
    return content
