"""`check` shares large groups among threads, and says what it would say without them."""

import json

import h5py
import pytest

import numpy as np
from harness import tenlode

RECORDS = 300


def write_records(path, libver):
    """Returns the offsets of some chunks and headers."""
    with h5py.File(path, "w", libver=libver) as f:
        for number in range(RECORDS):
            record = f.create_group(f"records/{number}")
            record.create_dataset("x", data=np.arange(200) + number, fletcher32=True)
            record["pair"] = np.float32([number, 1])
            record.attrs["name"] = f"record {number}"
        for number in range(40):
            f[f"records/7/inner/{number}"] = number
        f["records/20/shared"], f["records/30/up"] = f["records/250"], f["records"]
        f["records/soft"] = h5py.SoftLink("/nowhere")
        f["records/40/large"] = np.zeros(5 << 20, "u1")
        layout = h5py.VirtualLayout((200,), "i8")
        layout[:] = h5py.VirtualSource(".", "records/1/x", (200,))
        f.create_virtual_dataset("records/50/virtual", layout)
        chunks = [f[f"records/{n}/x"].id.get_chunk_info(0).byte_offset for n in (0, 99, 100, 299)]
        damaged = ["records/60", "records/61/pair", "records/7/inner/39"]
        return chunks + [h5py.h5o.get_info(f[name].id).addr for name in damaged]


def check(path, threads, status):
    done = tenlode("check", path, "--json", "--threads", threads, status=status)
    return json.loads(done.out), done.err


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_threads_change_neither_counts_nor_problems(tmp_path, libver):
    path = tmp_path / "a.h5"
    offsets = write_records(path, libver)
    counts, problems = check(path, 4, 0)
    assert (counts, problems) == check(path, 1, 0)
    assert (counts["groups"], counts["tensors"]) == (RECORDS + 3, 2 * RECORDS + 42)
    assert (counts["links"], counts["attributes"]) == (3, RECORDS)

    content = bytearray(path.read_bytes())
    for offset in offsets:
        content[offset] ^= 0x54
    path.write_bytes(content)
    counts, problems = check(path, 4, 1)
    assert (counts, problems) == check(path, 1, 1)
    assert counts["damaged"] == len(offsets) == len(problems.splitlines())
