"""The public API for writing, called in another process: see tests/support/editor/editor.c."""

import json
import subprocess
import tempfile

import h5py
import pytest

import numpy as np
from harness import program

READ, CREATE, REPLACE, UPDATE = range(4)
AUTO, DIRECT, LIBHDF5 = range(3)
NO_SYNC, IGNORE_WRITER, ALLOW_OUTSIDE = 1, 2, 4
NEW, IN_PLACE, APPEND, GROWABLE, NULL, NO_SHUFFLE, SHUFFLE, FLETCHER32 = (1 << i for i in range(8))
LITTLE, BIG = 1, 2
NULL_TERMINATED, NULL_PADDED, SPACE_PADDED = 1, 2, 3
ORDER_LINKS, ORDER_ATTRS, ORDER_NONE = 1, 2, 4
WALK_ATTRS, WALK_CREATION_ORDER = 8, 128
COMPACT, CONTIGUOUS, CHUNKED = 1, 2, 3

each_writer = pytest.mark.parametrize("backend", [DIRECT, LIBHDF5], ids=["direct", "libhdf5"])


class Refused(Exception):
    """A call gave an error: "status: message"."""


class Died(Exception):
    """The process was killed, as a fault had asked."""


def refused(pattern):
    return pytest.raises(Refused, match=pattern)


def texts(*values):
    return np.array([v.encode() if isinstance(v, str) else v for v in values], object)


def dtype_name(dtype):
    dtype = np.dtype(dtype)
    return "string" if dtype.hasobject else "longdouble" if dtype.char == "g" else dtype.name


def encoded(values):
    return [v.hex() for v in values.flat] if values.dtype.hasobject else values.tobytes().hex()


def flat_slice(part):
    ranges = [range(s.start, s.stop, s.step or 1) for s in part]
    return [n for r in ranges for n in (r.start, len(r), r.step)]


class Editor:
    """Each call is a method. It must end cleanly and silently, unless a fault has killed it."""

    def __init__(self, *prefix):
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        pipe = subprocess.PIPE
        command = [*prefix, program("driver_editor")]
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self.errors)
        self.calls = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=60)
        with self.errors:
            self.errors.seek(0)
            assert self.errors.read().decode() == ""
        assert self.process.returncode in (0, -9)

    def __getattr__(self, call):
        return lambda path=None, **arguments: self.call(call, path=path, **arguments)

    def call(self, call, **arguments):
        request = {key: value for key, value in arguments.items() if value is not None}
        self.process.stdin.write(
            json.dumps({"call": call, **request}, default=int).encode() + b"\n"
        )
        self.process.stdin.flush()
        line = self.process.stdout.readline()
        if not line:
            raise Died
        reply = json.loads(line)
        self.calls = reply["calls"]
        if reply["status"] != "ok":
            raise Refused(f"{reply['status']}: {reply['message']}")
        return reply

    def open(self, name, mode, **options):
        self.call("open", name=str(name), mode=mode, **options)

    def recover(self, name):
        return bool(self.call("recover", name=str(name))["rolled_back"])

    def define(self, path, dtype, shape, fill=None, **options):
        fill = None if fill is None else encoded(np.array([fill], dtype))
        options = {"dtype": dtype_name(dtype), **options}
        self.call("write", path=path, shape=shape, fill=fill, **options)

    def write(self, path, values, part=None, **options):
        """`part` is a tuple of slices, each with a start and a stop."""
        values = np.asarray(values)
        if part is not None:
            options["slice"] = flat_slice(part)
        self.define(path, values.dtype, values.shape, data=encoded(values), **options)

    def read(self, path, attr=None, part=None):
        reply = self.call("read", path=path, attr=attr, slice=part and flat_slice(part))
        if reply["dtype"] == "string":
            values = texts(*map(bytes.fromhex, reply["data"]))
        else:
            values = np.frombuffer(bytes.fromhex(reply["data"]), reply["dtype"])
        return values.reshape(reply["shape"])


def comparable(values):
    """What equal values have in common, whatever their byte order or kind of string."""
    values = np.asarray(values, object if isinstance(values, str | bytes) else None)
    if values.dtype.kind in "OS":
        return "string", values.shape, list(texts(*values.flat))
    native = values.astype(values.dtype.newbyteorder("="))
    return native.dtype.name, values.shape, native.tobytes()


def contents(path):
    """Everything in a file as h5py sees it, by path; an attribute's is "PATH@NAME"."""
    found = {}

    def visit(node, name):
        found.update({f"{name}@{key}": comparable(value) for key, value in node.attrs.items()})
        if isinstance(node, h5py.Dataset):
            found[name] = comparable(node[...])
            return
        found[name] = "group"
        for key in node:
            link, child = node.get(key, getlink=True), f"{name.rstrip('/')}/{key}"
            if isinstance(link, h5py.HardLink):
                visit(node[key], child)
            else:
                found[child] = ("link", link.path)

    with h5py.File(path, "r") as f:
        visit(f, "/")
    return found
