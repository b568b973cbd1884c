"""The C API in a process of its own, which a test can steer, stop and kill."""

import select
import subprocess
import tempfile
from contextlib import contextmanager

import pytest

import numpy as np
from harness import program

READ, CREATE, REPLACE, UPDATE = range(4)
NO_SYNC, IGNORE_WRITER, NO_WAIT, DROP_STEPS, WHOLE, TIMED_WAIT = 1, 2, 8, 16, 64, 256
READY, NOT_YET, END = range(3)
NEW, APPEND = 1, 4
LAYOUTS = {"native": 1, "variables": 2}
GROUP = "group"


class Refused(Exception):
    pass


def refused(words):
    return pytest.raises(Refused, match=words)


def dtype_name(array):
    if array.dtype.kind in "OU":
        return "string"
    return "longdouble" if array.dtype == np.longdouble else array.dtype.name


def encode(array):
    if dtype_name(array) == "string":
        return ",".join("s" + text.encode().hex() for text in array.flat)
    return array.tobytes().hex()


def listed(numbers):
    return ",".join(map(str, numbers)) or None


def flat(ranges):
    """`ranges` holds (start, count) or (start, count, step) for each axis."""
    return listed(number for each in ranges for number in (*each, 1)[:3])


def plain(value):
    """What must survive of a value, in a form that == compares."""
    if isinstance(value, str) and value == GROUP:
        return value
    array = np.asarray(value)
    return dtype_name(array), array.shape, array.tolist()


class Driver:
    def __init__(self, prefix=(), env=None):
        self.stderr = tempfile.TemporaryFile()  # noqa: SIM115 (closed by stop)
        self.process = subprocess.Popen(
            [*prefix, program("driver_steps")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.stderr,
            env=env,
        )
        self.is_deferring = False

    def printed(self):
        self.stderr.seek(0)
        return self.stderr.read().decode(errors="replace")

    def is_answering(self, seconds):
        return bool(select.select([self.process.stdout], [], [], seconds)[0])

    def answer(self):
        assert self.is_answering(15), "the call hangs"
        lines = [self.process.stdout.readline().decode()]
        while lines[-1] and not lines[-1].startswith(("ok\n", "error ")):
            lines.append(self.process.stdout.readline().decode())
        assert lines[-1], f"exit {self.process.wait()}: {self.printed()[-3000:]}"
        if lines[-1] != "ok\n":
            raise Refused(lines[-1].removeprefix("error ").strip())
        return lines[-2][:-1]

    def call(self, *words):
        line = "\t".join("-" if word is None else str(word) for word in words)
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()
        return None if self.is_deferring else self.answer()

    @contextmanager
    def deferred(self):
        """For one call that blocks: fetch its result later, with answer()."""
        self.is_deferring = True
        yield
        self.is_deferring = False

    def open(self, name, mode=READ, layout=None, flags=NO_SYNC, timeout=0, parameters=None):
        self.call("open", name, mode, flags, LAYOUTS.get(layout), timeout, parameters)
        return self

    def write(self, path, value, attr=None, at=(), flags=0, codec=None):
        array = np.asarray(value)
        description = dtype_name(array), listed(array.shape)
        self.call("write", path, attr, *description, encode(array), None, flat(at), flags, codec)

    def define(self, path, dtype, shape, fill=None, codec=None):
        fill = None if fill is None else encode(np.asarray(fill, dtype))
        self.call("write", path, None, dtype, listed(shape), None, fill, None, 0, codec)

    def read(self, path, attr=None, at=(), dtype=None):
        dtype, extents, data = self.call("read", path, attr, dtype, flat(at)).split("\t")
        shape = [int(extent) for extent in extents.split()]
        if dtype != "string":
            return np.frombuffer(bytes.fromhex(data), dtype).reshape(shape)
        texts = [bytes.fromhex(item[1:]).decode() for item in data.split(",") if item]
        return np.array(texts, object).reshape(shape)

    def begin(self, timeout=0):
        return int(self.call("begin", timeout))

    def count(self):
        return int(self.call("count"))

    def put(self, content):
        """Writes {"/path": value or GROUP, "/path@attribute": value}."""
        for key, value in content.items():
            path, _, attr = key.partition("@")
            if plain(value) == GROUP:
                self.call("group", path)
            else:
                self.write(path, value, attr or None)

    def content(self):
        """The current step, as expected() gives it."""
        found = {}
        for entry in self.call("objects").split("\t")[:-1]:
            path = entry[1:]
            found[path] = GROUP if entry[0] == "1" else plain(self.read(path))
            for attr in self.call("attrs", path).split("\t")[:-1]:
                found[f"{path}@{attr[1:]}"] = plain(self.read(path, attr[1:]))
        return found

    def steps(self, timeout=0):
        while (state := self.begin(timeout)) == READY:
            yield self.content()
        assert state == END

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Ends the process, which must not have crashed or, under a sanitizer, leaked."""
        was_killed = self.process.returncode == -9
        try:
            self.process.communicate(timeout=20)
        finally:
            self.kill()
        assert was_killed or self.process.returncode == 0, self.printed()[-3000:]
        self.stderr.close()


def expected(content):
    """What reads back after Driver.put(content): that, and the groups above it."""
    result = {key: plain(value) for key, value in content.items()}
    for key in content:
        path = key.partition("@")[0]
        while path:
            result.setdefault(path, GROUP)
            path = path.rpartition("/")[0]
    return {"/": GROUP} | result


def every_kind(step):
    """A value of every type and form, as tensors and as attributes, different in every step."""
    values = {
        "flag": np.bool_(step % 2),
        "flags": np.array([True, False, step > 0]),
        "text": "é" * step + "x",
        "blank": "",
        "words": ["laser", "", "on target" * step] + ["more"] * step,
        "one_word": ["only"],
        "table": [["a", "bc"], ["def", str(step)]],
        "one": np.array([step + 0.5]),
        "matrix": np.arange(6, dtype="uint8").reshape(2, 3) + step,
        "third": np.longdouble(1 + step) / 3,
        "thirds": np.arange(2 + step, dtype=np.longdouble) / 3,
        "complex64": np.complex64(step + 2j),
        "complex128": np.array([step - 0.1j, 3j]),
    }
    for dtype in np.typecodes["AllInteger"][:8] + "fd":
        values[f"scalar_{np.dtype(dtype).name}"] = np.array(100 + step, dtype)
        values[f"vector_{np.dtype(dtype).name}"] = np.arange(step + 2, dtype=dtype)
    content = {"/a/empty": GROUP, "/@step": step, "/a/nothing": np.zeros((0, 3), "int16")}
    content |= {f"/a/b/{name}": value for name, value in values.items()}
    content |= {f"/a@{name}": value for name, value in values.items()}
    return content | {"/a/b/matrix@unit": "m", "/a@b": 1.5}
