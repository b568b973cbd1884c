"""Writes series with openPMD-api as simulations do. It runs as a program, since it may crash."""

import json
import os
import sys

import openpmd_api as pmd

import numpy as np

FLOAT = np.dtype("f8")
NEW_STEP = 'adios2.engine.preferred_flush_target = "new_step"'
PATCHES = [((8, 16), (8, 24)), ((40, 8), (16, 8))]


def spread(series, is_killed=False):
    """Each iteration takes three steps, in which its particles and a mesh grow."""
    for index in (10, 20):
        iteration = series.write_iterations()[index]
        field, grown = iteration.meshes["E"]["x"], iteration.meshes["grown"]["x"]
        species = iteration.particles["e"]
        field.reset_dataset(pmd.Dataset(FLOAT, [4, 2]))
        early = iteration.meshes["early"]["x"]
        early.reset_dataset(pmd.Dataset(FLOAT, [2]))
        early.store_chunk(np.full(2, float(index)))
        for part in range(3):
            field.store_chunk(np.full((1, 2), index + part + 0.0), [part, 0], [1, 2])
            grown.reset_dataset(pmd.Dataset(FLOAT, [2, part + 1]))
            grown.store_chunk(np.full((2, 1), part + 1.0), [0, part], [2, 1])
            species["position"]["x"].reset_dataset(pmd.Dataset(FLOAT, [part + 1]))
            species["position"]["x"].store_chunk(np.full(1, part + 0.5), [part], [1])
            # BP4 has no steps without a variable.
            if part < 2 or not sys.argv[2].endswith(".bp4"):
                series.flush(NEW_STEP)
            if is_killed and (index, part) == (20, 1):
                os._exit(0)
        early.set_attribute("late", 3.0)
        iteration.close()


def refined(series):
    """Two meshes that have data only in their patches."""
    for index in (0, 1):
        iteration = series.write_iterations()[index]
        for name, size in (("small", 64), ("large", 4096)):
            mesh = iteration.meshes[name]
            mesh.axis_labels = ["y", "x"]
            mesh.grid_spacing, mesh.grid_global_offset = [1, 1], [0, 0]
            mesh["x"].reset_dataset(pmd.Dataset(FLOAT, [size, size]))
            for start, extent in PATCHES:
                mesh["x"].store_chunk(np.full(extent, index + 1.0), start, extent)
            if series.openPMD.startswith("2"):
                mesh.grid_unit_SI = [0.5, 0.25]
        iteration.close()


def show(series):
    """Prints the elements that each component stores, their sum, and the rank table."""
    series.parse_base()
    found = {"ranks": {str(rank): host for rank, host in series.get_rank_table(False).items()}}
    for iteration in series.read_iterations():
        for name, mesh in iteration.meshes.items():
            component = mesh["x"]
            blocks = [
                component.load_chunk(c.offset, c.extent) for c in component.available_chunks()
            ]
            series.flush()
            stored = [sum(b.size for b in blocks), sum(b.sum() for b in blocks)]
            found[f"{iteration.iteration_index}/{name}"] = stored
    print(json.dumps(found))


if __name__ == "__main__":
    job, name, options = sys.argv[1:]
    opened = pmd.Series(
        name, pmd.Access.read_linear if job == "show" else pmd.Access.create, options
    )
    if job == "version2":
        opened.set_openPMD("2.0.0")
    jobs = {"spread": spread, "refined": refined, "version2": refined, "show": show}
    jobs.get(job, lambda series: spread(series, is_killed=True))(opened)
    opened.close()
