"""The series that driver_openpmd writes, with all that the writer has to fill in.

A series is {iteration: {path: node}}, and its own attributes are the node "/" of iteration None.
A node has "attributes", and a component also "data" and, if it is constant, "constant".
"""

import json

import numpy as np

ITERATIONS = (0, 10, 200)
MARKERS = {"basePath", "iterationEncoding", "iterationFormat", "snapshot", "closed"}


def floats(*values):
    return np.array(values, dtype=np.float64)


def record(*powers):
    return {"unitDimension": floats(*powers, *[0] * (7 - len(powers))), "timeOffset": 0.0}


def grid(spacing=(1, 1), offset=(0, 0), unit=1.0):
    return {
        "geometry": "cartesian",
        "dataOrder": "C",
        "axisLabels": ["y", "x"],
        "gridSpacing": floats(*spacing),
        "gridGlobalOffset": floats(*offset),
        "gridUnitSI": unit,
    }


def component(data, constant=False, **attributes):
    node = {"data": np.asarray(data), "attributes": {"unitSI": 1.0, **attributes}}
    return {**node, "constant": True} if constant else node


def iteration(index):
    cells = np.arange(6).reshape(2, 3)
    count = 3 + index % 3
    x = index + 0.125 * np.arange(count)
    corner = floats(0, 0)
    scalar_mesh = {**grid(), **record(), "position": corner}
    length = {"attributes": {"unitDimension": record(1)["unitDimension"]}}
    patches = "particles/e/particlePatches"
    own = {
        "time": 0.25 * index,
        "dt": 0.25,
        "timeUnitSI": 1.0,
        "phase": f"phase {index}",
        "isCheckpoint": index == 10,
        "tags": ["saved" if index == 10 else "fresh", "on"],
        "impedance": complex(index, -0.5),
        "counts": np.array([1, -2, index], dtype=np.int32),
    }
    field = (cells + index).astype(np.float32)
    ids = np.arange(count, dtype=np.uint64) + np.uint64(2**63)
    return {
        "": {"attributes": own},
        "meshes/E": {
            "attributes": {**grid((0.5, 0.25), (index, -1), 1e-6), **record(1, 1, -3, -1)}
        },
        "meshes/E/x": component(field, unitSI=1e9, position=floats(0, 0.5)),
        "meshes/E/y": component(np.full_like(field, index + 1), True, unitSI=1e9, position=corner),
        "meshes/level": component(np.full((2, 3), index, np.int32), True, **scalar_mesh),
        "meshes/rho": component(index - 0.5 * cells, **scalar_mesh),
        "particles/e": {"attributes": {}},
        "particles/e/charge": component(np.full(count, -1.0), True, **record()),
        "particles/e/id": component(ids, **record()),
        patches: {"attributes": {}},
        f"{patches}/extent": length,
        f"{patches}/extent/x": component(floats(0.25, 1)),
        f"{patches}/numParticles": component(np.array([2, count - 2], np.uint64)),
        f"{patches}/numParticlesOffset": component(np.array([0, 2], np.uint64)),
        f"{patches}/offset": length,
        f"{patches}/offset/x": component(floats(x[0], x[2])),
        "particles/e/position": {"attributes": record(1)},
        "particles/e/position/x": component(x, unitSI=1e-6),
        "particles/e/positionOffset": {"attributes": record(1)},
        "particles/e/positionOffset/x": component(np.zeros(count), True),
    }


def series(iterations=ITERATIONS):
    own = {
        "openPMD": "1.1.0",
        "openPMDextension": np.uint32(0),
        "meshesPath": "meshes/",
        "particlesPath": "particles/",
        "author": "A. Name",
        "software": "model",
        "date": "2024-02-29 12:00:00 +0000",
    }
    return {None: {"/": {"attributes": own}}, **{index: iteration(index) for index in iterations}}


def as_json(value):
    array = np.asarray(value)
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8")
    values = array.ravel().tolist()
    if array.dtype.kind == "c":
        values = [[each.real, each.imag] for each in values]
    dtype = "string" if array.dtype.kind in "UO" else array.dtype.name
    return {"dtype": dtype, "shape": list(array.shape), "values": values}


def lines(content):
    """What `pmd dump` prints of a series."""
    found = []
    for index, nodes in content.items():
        for path in sorted(nodes, key=lambda path: path.split("/")):
            node = nodes[path]
            line = {"iteration": index, "path": path, "kind": "group"}
            if "data" in node:
                line.update(kind="tensor", **as_json(node["data"]))
            if node.get("constant"):
                line["constant"] = True
            line["attributes"] = {name: as_json(each) for name, each in node["attributes"].items()}
            found.append(line)
    return found


def parse(text):
    return [json.loads(line) for line in text.splitlines()]


def assert_holds(found, wanted):
    """Every value of the lines `wanted` is in `found`, in the same iterations and components.

    openPMD-api adds attributes of its own, and its Python types do not tell all stored ones apart.
    """
    by_place = {(line["iteration"], line["path"]): line for line in found}
    assert list(by_place) == [(line["iteration"], line["path"]) for line in wanted]
    for line in wanted:
        place = (line["iteration"], line["path"])
        got = by_place[place]
        for key in ("kind", "dtype", "shape", "values", "constant"):
            assert got.get(key) == line.get(key), (place, key, got.get(key))
        for name, value in line["attributes"].items():
            theirs = got["attributes"].get(name, {})
            assert theirs.get("values") == value["values"], (place, name, theirs)
            assert (theirs["dtype"] == "bool") == (value["dtype"] == "bool"), (place, name)
