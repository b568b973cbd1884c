"""openPMD-api, 0.14 or 0.17, as a program that reads a series or writes that of openpmd_model.

Usage: openpmd_peer.py read NAME ACCESS CONFIG     prints lines like those of `pmd dump`
       openpmd_peer.py write NAME ENCODING CONFIG
"""

import json
import sys

import openpmd_api as io

import numpy as np
import openpmd_model as model

IS_OLD = io.__version__.startswith("0.14")
SCALAR = io.Record_Component.SCALAR


def attributes_of(*objects):
    hidden = model.MARKERS | {"value", "shape"}
    return {
        name: each.get_attribute(name)
        for each in objects
        for name in each.attributes
        if name not in hidden
    }


def component_node(series, component, *owners):
    is_patch = isinstance(component, io.Patch_Record_Component)
    if not is_patch and 0 in component.shape:
        data = np.zeros(component.shape, component.dtype)
    else:
        data = component.load() if is_patch else component.load_chunk()
    series.flush()
    node = {"data": np.array(data), "attributes": attributes_of(component, *owners)}
    return {**node, "constant": not is_patch and component.constant}


def add_records(series, nodes, folder, records):
    for name, record in records.items():
        path = f"{folder}/{name}"
        if list(record) in ([SCALAR], []):
            nodes[path] = component_node(series, record[SCALAR], record)
            continue
        nodes[path] = {"attributes": attributes_of(record)}
        for axis, component in record.items():
            nodes[f"{path}/{axis}"] = component_node(series, component)


def read(name, access, config):
    series = io.Series(name, getattr(io.Access, access), config)
    if IS_OLD or access == "read_linear":
        iterations = ((each.iteration_index, each) for each in series.read_iterations())
    else:
        iterations = series.snapshots().items()
    content = {None: {}}
    for index, iteration in iterations:
        iteration.open()
        content[None] = {"/": {"attributes": attributes_of(series)}}
        nodes = content[index] = {"": {"attributes": attributes_of(iteration)}}
        add_records(series, nodes, "meshes", iteration.meshes)
        for species_name, species in iteration.particles.items():
            folder = f"particles/{species_name}"
            nodes[folder] = {"attributes": attributes_of(species)}
            add_records(series, nodes, folder, species)
            if len(species.particle_patches):
                nodes[f"{folder}/particlePatches"] = {"attributes": {}}
                add_records(series, nodes, f"{folder}/particlePatches", species.particle_patches)
        iteration.close()
    for line in model.lines(content):
        print(json.dumps(line))


def write_node(iteration, path, node):
    parts = path.replace("particlePatches", "particle_patches").split("/") if path else []
    owner = iteration
    for part in parts:
        is_member = part in ("meshes", "particles", "particle_patches")
        owner = getattr(owner, part) if is_member else owner[part]
    component = owner
    if "data" in node:
        data = node["data"]
        component = owner if parts[-1] in ("x", "y") else owner[SCALAR]
        component.reset_dataset(io.Dataset(data.dtype, data.shape))
        if node.get("constant"):
            component.make_constant(data.flat[0])
        elif "particle_patches" in parts:
            for position, value in enumerate(data):
                component.store(position, value)
        else:
            component.store_chunk(data)
    for name, value in node["attributes"].items():
        value = np.complex128(value) if isinstance(value, complex) else value
        (component if name in ("unitSI", "position") else owner).set_attribute(name, value)


def write(name, encoding, config):
    series = io.Series(name, io.Access.create, config)
    series.iteration_encoding = getattr(io.Iteration_Encoding, f"{encoding}_based")
    content = model.series()
    for key, value in content.pop(None)["/"]["attributes"].items():
        series.set_attribute(key, value)
    for index, nodes in content.items():
        iteration = series.write_iterations()[index]
        for path, node in nodes.items():
            write_node(iteration, path, node)
        iteration.close()
    if not IS_OLD:
        series.close()


if __name__ == "__main__":
    {"read": read, "write": write}[sys.argv[1]](*sys.argv[2:])
