"""Compares what two modules with h5py's API give, and runs code in a fresh interpreter."""

import os
import subprocess
import sys
import textwrap

import numpy as np
from harness import BUILD


def python(code, *arguments, status=0, within=()):
    command = [*within, sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr[-2000:]
    return done


def plain_dtype(dtype):
    """All that a dtype says, its metadata too, in a form that compares across the two modules."""
    if dtype.subdtype:
        return plain_dtype(dtype.base), dtype.shape
    if dtype.names:
        return [(n, plain_dtype(dtype[n]), dtype.fields[n][1]) for n in dtype.names], dtype.itemsize
    marks = dict(dtype.metadata or {})
    if "ref" in marks:
        marks["ref"] = marks["ref"].__name__
    if isinstance(marks.get("vlen"), np.dtype):
        marks["vlen"] = plain_dtype(marks["vlen"])
    return dtype.str, marks


def plain(value, file):
    """A value likewise. A reference stands for what it selects of its target."""
    kind = type(value).__name__
    if kind == "Empty":
        return kind, plain_dtype(value.dtype)
    if kind.endswith("Reference"):
        if not value:
            return kind, None
        target = file[value]
        is_region = kind == "RegionReference"
        return kind, target.name, plain(target[value], file) if is_region else None
    if not isinstance(value, np.ndarray | np.generic):
        return kind, value
    array = np.asarray(value)
    if array.dtype.names:
        content = [plain(array[name], file) for name in array.dtype.names]
    elif array.dtype.hasobject:
        content = [plain(item, file) for item in array.flat]
    elif array.dtype.char in "gG":  # some of their bytes are padding
        content = [repr(item) for item in array.flat]
    else:
        content = array.tobytes()
    return kind, array.shape, array.dtype.str, content


PROPERTIES = ["shape", "size", "ndim", "maxshape", "compression", "compression_opts", "shuffle"]
PROPERTIES += ["fletcher32", "scaleoffset", "external", "is_virtual"]


def attributes(item):
    values = dict(item.attrs)
    if "REFERENCE_LIST" in values:  # its integers are signed in some releases of libhdf5
        values["REFERENCE_LIST"] = np.array(values["REFERENCE_LIST"].tolist(), object)
    return [(name, plain(value, item.file)) for name, value in values.items()]


def description(item):
    """All that the API says of one object."""
    facts = {"class": type(item).__name__, "name": item.name, "attrs": attributes(item)}
    if hasattr(item, "keys"):
        return facts | {"members": list(item)}
    facts["dtype"] = plain_dtype(item.dtype)
    if hasattr(item, "shape"):
        facts |= {name: getattr(item, name) for name in PROPERTIES}
        facts["values"] = plain(item[()], item.file)
    return facts


def tree(file):
    found = {"/": description(file)}
    file.visititems(lambda name, item: found.update({name: description(item)}))
    return found
