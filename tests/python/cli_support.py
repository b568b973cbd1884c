"""What the tests of the command line share."""

import contextlib
import os
import pty
import subprocess
import time

import h5py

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
