"""openPMD-api judges a series of examples/mpi/restart.f90 against the same sums done in NumPy.

Usage: judge_restart.py NAME RANKS...    with the ranks that wrote each iteration, in order
"""

import sys

import openpmd_api as io

import numpy as np

NX, NY, DT, LAST_STEP = 12, 9, 0.25, 60


def heat_at(step):
    heat = np.zeros((NY + 2, NX + 2))
    heat[1, 3] = 1000
    for _ in range(step):
        heat[1:-1, 1:-1] = DT * (
            heat[1:-1, :-2] + heat[1:-1, 2:] + heat[:-2, 1:-1] + heat[2:, 1:-1]
        )
    return heat[1:-1, 1:-1]


def load(series, component):
    values = component.load_chunk()
    series.flush()
    return values


def judge_iteration(series, step, iteration):
    assert (iteration.time, iteration.dt) == (step * DT, DT)
    mesh = iteration.meshes["heat"]
    assert (mesh.axis_labels, mesh.grid_spacing, mesh.grid_unit_SI) == (["y", "x"], [2, 1], 1e-3)
    assert mesh.unit_dimension == [0, 0, 0, 0, 1, 0, 0]
    np.testing.assert_allclose(load(series, mesh), heat_at(step), rtol=1e-12)
    if step % 20:
        assert not list(iteration.particles)
        return
    dust = iteration.particles["dust"]
    ids = load(series, dust["id"])
    assert (ids.dtype, ids.tolist()) == (np.uint64, [1, 2, 3])
    assert load(series, dust["position"]["x"]).tolist() == (ids * (1 + step * DT)).tolist()
    assert dust["mass"].constant
    assert load(series, dust["mass"]).tolist() == [1e-9] * 3


def main(name, *ranks):
    series = io.Series(name, io.Access.read_linear)
    written = []
    for step, iteration in series.snapshots().items():
        iteration.open()
        written.append((step, iteration.get_attribute("ranks")))
        judge_iteration(series, step, iteration)
        iteration.close()
        # Past the last step of a BP folder, it would wait for ever for the writer that was killed.
        if len(written) == len(ranks) and step < LAST_STEP and name.startswith("run.bp"):
            break
    series.close()
    assert written == [(10 * i, int(each)) for i, each in enumerate(ranks)], written


main(*sys.argv[1:])
