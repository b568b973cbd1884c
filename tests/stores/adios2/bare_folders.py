"""Writes and lists BP folders with ADIOS2's own bindings, as a simulation would."""

from contextlib import contextmanager

import adios2
import numpy as np
from adios2 import bindings


class BareWriter:
    def __init__(self, folder, **parameters):
        self.library = bindings.ADIOS()
        self.io = self.library.DeclareIO("peer")
        self.io.SetEngine(folder.suffix[1:].upper())
        self.io.SetParameters(parameters)
        self.engine = self.io.Open(str(folder), bindings.Mode.Write)
        self.variables = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.engine.Close()

    @contextmanager
    def step(self):
        self.engine.BeginStep()
        yield
        self.engine.EndStep()

    def put(self, name, block, shape=None, start=None):
        """One block of a global array, by default all of it. With `shape` [], a local one."""
        block = np.asarray(block)
        count = list(block.shape)
        shape = count if shape is None else shape
        start = start or [0] * len(shape)
        if name not in self.variables:
            self.variables[name] = self.io.DefineVariable(name, block, shape, start, count)
        elif count:
            if shape:
                self.variables[name].SetShape(shape)
            self.variables[name].SetSelection([start, count])
        self.engine.Put(self.variables[name], block, bindings.Mode.Sync)

    def attribute(self, name, value):
        self.io.DefineAttribute(name, value)

    def flush(self):
        self.engine.Flush(-1)


def names_and_types(folder):
    """The variables and the attributes that ADIOS2 finds, without the markers."""
    with adios2.FileReader(str(folder)) as judge:
        return tuple(
            {name: facts["Type"] for name, facts in found.items() if not name.startswith("__")}
            for found in (judge.available_variables(), judge.available_attributes())
        )


def stored_mask(folder, name):
    """How many blocks of the first step hold each element, as ADIOS2 lists them."""
    with adios2.FileReader(str(folder)) as judge:
        mask = np.zeros(judge.inquire_variable(name).shape(), int)
        for block in judge.engine.blocks_info(name, 0):
            start, count = (map(int, block[key].split(",")) for key in ("Start", "Count"))
            mask[tuple(slice(a, a + n) for a, n in zip(start, count, strict=True))] += 1
    return mask


def patch(file, offset, data):
    with file.open("r+b") as raw:
        raw.seek(offset)
        raw.write(data)


def mark_unfinished(folder):
    """Leaves the flag in md.idx as a killed writer does."""
    patch(folder / "md.idx", 38 if folder.suffix == ".bp4" else 39, b"\1")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}
