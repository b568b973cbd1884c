"""Writes variables with ADIOS2's C library. Its Python module would turn int8 into char."""

import ctypes
import sys
from ctypes import c_float, c_int, c_size_t, c_void_p
from pathlib import Path

import numpy as np

# Values of ADIOS2's C enums.
TYPES = {"string": 0, "float32": 1, "float64": 2, "int8": 5, "uint64": 12}
WRITE, SYNC, NEXT_STEP = 1, 5, 0


def write_bare(name, steps):
    """Each step is {name: value}, and each value becomes a BP4 variable."""
    library = ctypes.CDLL(str(Path(sys.prefix) / "lib" / "libadios2_c.so"))

    def handle(function, *arguments):
        call = getattr(library, f"adios2_{function}")
        call.restype = c_void_p
        return c_void_p(call(*arguments))

    def do(function, *arguments):
        assert getattr(library, f"adios2_{function}")(*arguments) == 0, function

    def define(path, kind, shape):
        extents = (c_size_t * len(shape))(*shape) if shape else None
        origin = (c_size_t * len(shape))() if shape else None
        rank = c_size_t(len(shape))
        return handle("define_variable", io, path.encode(), kind, rank, extents, origin, extents, 0)

    adios = handle("init_serial")
    io = handle("declare_io", adios, b"bare")
    do("set_engine", io, b"BP4")
    engine = handle("open", io, bytes(name), WRITE)
    variables = {}
    for step in steps:
        do("begin_step", engine, NEXT_STEP, c_float(-1), ctypes.byref(c_int()))
        for path, value in step.items():
            is_text = isinstance(value, str)
            if path not in variables:
                kind = TYPES["string" if is_text else value.dtype.name]
                variables[path] = define(path, kind, np.shape(value))
            do("put", engine, variables[path], value.encode() if is_text else value.tobytes(), SYNC)
        do("end_step", engine)
    do("close", engine)
    do("finalize", adios)
