"""A disk that fills up under rapid unsynced commits, which write through shared mappings.

The writer gets a small tmpfs in a mount namespace of its own. TENLODE_FULL_DISK=ext4 takes ext4 on
a loop device instead, which needs root.
"""

import errno
import os
import subprocess
from pathlib import Path

import pytest

import editor as api
import numpy as np
from crashing import is_fenced
from editor import Editor, Refused, comparable, contents

ROW = 100
ROWS = 2000
MOUNTS = {
    "tmpfs": ("-rm", 'mount -t tmpfs -o size=512k none "$0"'),
    "ext4": ("-m", 'mkfs.ext4 -q -b 4096 "$0.img" 3m >/dev/null 2>&1 && mount "$0.img" "$0"'),
}


@pytest.fixture
def writer(tmp_path):
    """An editor that sees the small disk at `tmp_path / "disk"`."""
    flags, mount = MOUNTS[os.environ.get("TENLODE_FULL_DISK", "tmpfs")]
    (tmp_path / "disk").mkdir()
    if subprocess.run(["unshare", flags, "sh", "-c", mount, tmp_path / "disk"]).returncode:
        pytest.skip("this system lets no test mount a small disk")
    with Editor("unshare", flags, "sh", "-c", f'{mount} && exec "$1"', tmp_path / "disk") as editor:
        yield editor
    assert editor.process.returncode == 0


def row(step):
    return np.full((1, ROW), step + 1, "i4")


def append_row(editor, step):
    editor.write("x", row(step), flags=api.APPEND)


def add_tensor(editor, step):
    editor.write(f"t{step}", row(step))


def fill_hole(editor, step):
    """The tensor has its place in the file, but no room on disk."""
    if step == 0:
        editor.define("x", "i4", (ROWS, ROW))
    editor.write("x", row(step), np.s_[step : step + 1, 0:ROW])


def state_after(change, steps):
    rows = np.concatenate([row(step) for step in range(steps)])
    if change is add_tensor:
        return {"/": "group"} | {f"/t{step}": comparable(row(step)) for step in range(steps)}
    unwritten = ROWS - steps if change is fill_hole else 0
    return {"/": "group", "/x": comparable(np.pad(rows, [(0, unwritten), (0, 0)]))}


def fill_disk(name, spared):
    with open(name, "wb", buffering=0) as ballast:
        with pytest.raises(OSError) as failure:
            while True:
                ballast.write(bytes(4096))
        assert failure.value.errno == errno.ENOSPC
        ballast.truncate(ballast.tell() - spared)


@pytest.mark.parametrize("change", [append_row, add_tensor, fill_hole])
def test_a_full_disk_gives_an_error_and_leaves_the_last_commit(writer, tmp_path, change):
    path, copy = tmp_path / "disk" / "file.h5", tmp_path / "copy.h5"
    process = Path(f"/proc/{writer.process.pid}")
    seen = process / "root" / path.relative_to("/")
    ballast = seen.with_name("ballast")
    writer.open(path, api.CREATE, flags=api.NO_SYNC)
    writer.close()
    writer.open(path, api.UPDATE, flags=api.NO_SYNC)

    def go_on(steps):
        change(writer, steps)
        writer.commit()
        return steps + 1

    steps, was_mapped = 0, False
    for spared in 0, 4096, 3 * 4096:
        for _ in range(150):
            steps = go_on(steps)
            if path.name in (process / "maps").read_text():
                was_mapped = True
                break
        fill_disk(ballast, spared)
        with pytest.raises(Refused, match="No space left on device") as refusal:
            while True:
                steps = go_on(steps)
        assert "recover" not in str(refusal.value)
        copy.write_bytes(seen.read_bytes())
        assert not is_fenced(copy) and contents(copy) == state_after(change, steps)
        ballast.unlink()
        writer.rollback()
    steps = go_on(steps)
    writer.close()
    copy.write_bytes(seen.read_bytes())
    assert contents(copy) == state_after(change, steps)
    if not was_mapped:
        pytest.skip("no page was mapped: Linux is before 5.14, or the commits were not rapid")
