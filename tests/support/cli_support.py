"""What the tests of the command line share."""

import contextlib
import os
import pty
import subprocess
import time

import h5py

import numpy as np
from harness import program


def make(path, tensors=(), attributes=(), **options):
    """Writes a file with h5py. The attributes go on the root, the options to each tensor."""
    with h5py.File(path, "w") as file:
        for name, value in dict(tensors).items():
            if options:
                file.create_dataset(name, data=value, **options)
            else:
                file[name] = value
        file.attrs.update(dict(attributes))
    return path


def damage_chunk(path, name, index=0):
    with h5py.File(path) as file:
        chunk = file[name].id.get_chunk_info(index)
    with open(path, "r+b") as raw:
        raw.seek(chunk.byte_offset)
        raw.write(b"\xff" * min(chunk.size, 16))


def make_talkative(path):
    """Converting it to .npz gives more messages than a pipe holds, so the job must wait."""
    return make(path, {"x": [1], "y": [2]}, {f"{index}{'x' * 800}": 1 for index in range(200)})


def on_terminal(*arguments, status=0, pause=0, **environment):
    """All that the program writes when stdout and stderr are a terminal."""
    ours, theirs = pty.openpty()
    variables = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    command = [program("tenlode"), *map(str, arguments)]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=variables) as process:
        os.close(theirs)
        output = b""
        with contextlib.suppress(OSError):
            output = os.read(ours, 1)
            time.sleep(pause)
            while part := os.read(ours, 1 << 16):
                output += part
    os.close(ours)
    assert process.returncode == status, output
    return output.decode().replace("\r\n", "\n")


def peak_mib(process):
    """The most memory that a running process has held."""
    with open(f"/proc/{process.pid}/status") as lines:
        return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def make_with_damaged_structure(path):
    """The header of /a is broken, and so are the links of /g and the attributes of /h."""
    with h5py.File(path, "w", libver="latest") as file:
        file["a"] = file["z"] = 1
        for index in range(20):
            file[f"g/{index}"] = index
            file.require_group("h").attrs[str(index)] = index
        header = h5py.h5o.get_info(file["a"].id).addr
    content = bytearray(path.read_bytes().replace(b"BTLF", b"XXXX"))
    content[header + 12] ^= 0xFF
    path.write_bytes(content)
    return path


def ragged(rows, dtype):
    """An array that h5py stores as sequences."""
    array = np.empty(len(rows), h5py.vlen_dtype(dtype))
    for index, row in enumerate(rows):
        array[index] = np.array(row, dtype)
    return array


def put_raw(file, name, datatype, data, creation=None):
    """A vector of any type, from its stored bytes."""
    space = h5py.h5s.create_simple((len(data) // datatype.get_size(),))
    tensor = h5py.h5d.create(file.id, name.encode(), datatype, space, dcpl=creation)
    tensor.write(space, space, np.frombuffer(data, f"V{datatype.get_size()}"), datatype)


def wide_integer(order=h5py.h5t.STD_U64LE):
    datatype = order.copy()
    datatype.set_size(16)
    datatype.set_precision(128)
    return datatype


def make_with_every_type(path):
    soil = h5py.enum_dtype({"dry": -1, "wet": 7}, "i2")
    point = np.dtype([("x", "f4"), ("tag", "S3")])
    entry = np.dtype(
        [("n", ">i2"), ("hits", h5py.vlen_dtype("u1")), ("to", h5py.ref_dtype), ("soil", soil)]
    )
    with h5py.File(path, "w") as file:
        grid = file.create_dataset("g/grid", data=np.arange(24).reshape(4, 6))
        file["rows"] = ragged([[701], [], [702, 703]], "i4")
        file["points"] = ragged([[(0.5, b"a")], [(1, b"bc"), (2, b"def")]], point)
        file["refs"] = np.array([grid.ref, h5py.Reference(), file["g"].ref], h5py.ref_dtype)
        mask = np.isin(np.arange(24).reshape(4, 6), [1, 23])
        regions = [grid.regionref[1:3, ::2], grid.regionref[mask], h5py.RegionReference()]
        file["regions"] = np.array(regions, h5py.regionref_dtype)
        file["soil"] = np.array([7, -1], soil)
        file["days"] = np.array([11356], "M8[D]").astype(h5py.opaque_dtype(np.dtype("M8[D]")))
        entries = file.create_dataset("entries", (2,), entry)
        entries[0] = (1, np.array([4, 5], "u1"), grid.ref, 7)
        entries[1] = (2, np.array([6], "u1"), file.ref, -1)
        file["g"].attrs["rows"] = ragged([[1.5], [2, 3]], "f8")
        file["g"].attrs["best"] = grid.ref
    return path
