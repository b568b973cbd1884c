"""Whatever interrupts a commit or a recovery, the file holds its old state or its new one."""

import errno
import itertools
import os
import struct
import zlib

import h5py
import numpy as np
import pytest

import editor as api
from editor import Died, Editor, Refused, contents, each_writer, refused
from harness import READERS, tenlode

FORMATS = {
    "earliest": ({"libver": "earliest"}, 0),
    "user block, spilled": ({"libver": ("v110", "v110"), "userblock_size": 1024}, 24_000),
}
VALUES = np.arange(3000, dtype="i4")


def make_old(path, **options):
    with h5py.File(path, "w", **options) as f:
        for i in range(6):
            f[f"kept/{i}"] = VALUES[: 10 * i]
        f["replaced"], f["sliced"], f["removed"] = VALUES, VALUES, VALUES
        f.create_dataset("grown", data=VALUES, chunks=(700,), maxshape=(None,), compression=1)
        f.attrs["state"] = "old"
    with open(path, "r+b") as f:
        f.write(b"user block"[: options.get("userblock_size", 0)])
    return path.read_bytes()


def change(editor, path, **options):
    editor.open(path, api.UPDATE, **options)
    editor.remove("removed")
    editor.write("replaced", -VALUES)
    editor.write("sliced", VALUES[:1000] + 7, np.s_[0:3000:3,])
    editor.write("grown", VALUES, flags=api.APPEND)
    editor.write("added/deep", np.tile(VALUES, 4))
    editor.write("/", api.texts("new"), attr="state")
    editor.close()


class Update:
    """A file, and its states before and after `change`."""

    def __init__(self, editor, path, options, memory):
        self.memory = memory
        self.editor, self.path, self.image = editor, path, make_old(path, **options)
        self.old = contents(path)
        change(editor, path)
        self.new = contents(path)
        assert self.new != self.old

    def reset(self, image=None):
        self.path.write_bytes(image or self.image)

    def is_fenced(self):
        image = self.path.read_bytes()
        return image[image.index(b"\x89HDF") + 8] >= 0x80

    def settle(self):
        """Recovers. Before that, h5py must get a whole state or be refused."""
        was_fenced = self.is_fenced()
        if was_fenced:
            with pytest.raises(OSError, match="bad superblock version number"):
                contents(self.path)
        before = self.path.read_bytes()
        assert self.editor.recover(self.path) == was_fenced
        assert self.path.read_bytes() == before or was_fenced
        state = contents(self.path)
        assert state in (self.old, self.new)
        if was_fenced:
            assert self.path.read_bytes() == self.image
        return "fenced" if was_fenced else "old" if state == self.old else "new"

    def leave_fenced(self):
        """Dies with all pages overwritten, at the sync before the fence comes down."""
        self.reset()
        self.editor.fault(kind="once", at=1 << 60)
        change(self.editor, self.path)
        self.reset()
        assert dies(lambda victim: change(victim, self.path), "kill", self.editor.calls - 4)
        assert self.is_fenced()
        return self.path.read_bytes()


@pytest.fixture(params=FORMATS)
def update(request, editor, tmp_path):
    return Update(editor, tmp_path / "file.h5", *FORMATS[request.param])


def dies(work, kind, at):
    with Editor() as victim:
        victim.fault(kind=kind, at=at, errno=errno.EIO)
        try:
            work(victim)
        except Died:
            return True
    return False


def runs_of(items):
    return [item for item, _ in itertools.groupby(items)]


@pytest.mark.parametrize("kind", ["kill", "tear"])
def test_a_kill_at_every_call_of_an_update(update, kind):
    states = []
    for at in itertools.count():
        update.reset()
        died = dies(
            lambda victim: change(victim, update.path, update_memory=update.memory), kind, at
        )
        states.append(update.settle())
        if not died:
            break
    assert runs_of(states) == ["old", "fenced", "new"]
    assert os.listdir(update.path.parent) == [update.path.name]


@pytest.mark.parametrize("kind", ["once", "onward"])
def test_a_failure_at_every_call_of_an_update(update, kind):
    editor, states = update.editor, []
    for at in itertools.count():
        update.reset()
        editor.fault(kind=kind, at=at, errno=errno.ENOSPC)
        try:
            change(editor, update.path, update_memory=update.memory)
            message = None
        except Refused as error:
            message = str(error)
            editor.discard()
        was_reached = editor.calls > at
        editor.fault(kind="once", at=1 << 60)
        if message and kind == "once":
            assert update.path.read_bytes() == update.image
        states.append(update.settle())
        if message is None:
            assert states[-1] == "new"
        else:
            assert "No space left on device" in message
            assert states[-1] == "old" or "tenlode recover" in message
        if not was_reached:
            break
    assert runs_of(states) == (["old", "new"] if kind == "once" else ["old", "fenced", "new"])


@pytest.mark.parametrize("kind", ["kill", "tear", "once"])
def test_a_fault_at_every_call_of_a_recovery(update, kind):
    fenced = update.leave_fenced()
    for at in itertools.count():
        update.reset(fenced)
        try:
            was_stopped = dies(lambda victim: victim.recover(update.path), kind, at)
        except Refused:
            was_stopped = True
        assert update.settle() != "new"
        if not was_stopped:
            break
    assert at >= 6


def recorded_calls(path):
    record, at = path.read_bytes(), 0
    while at < len(record):
        letter, offset, size = struct.unpack_from("=3q", record, at)
        at += 24 + size
        yield chr(letter), offset, record[at - size : at]


def after_power_cut(image, calls, rng):
    """All up to the last sync is on disk, and of the rest any sectors and truncations."""
    image = bytearray(image)
    synced = max((i for i, call in enumerate(calls) if call[0] == "s"), default=-1)
    for i, (letter, offset, data) in enumerate(calls):
        if letter == "t" and (i < synced or rng.random() < 0.5):
            image = image[:offset].ljust(offset, b"\0")
        while data:
            size = min(len(data), 512 - offset % 512)
            if i < synced or rng.random() < 0.5:
                image.extend(bytes(max(offset + size - len(image), 0)))
                image[offset : offset + size] = data[:size]
            offset, data = offset + size, data[size:]
    return bytes(image)


@pytest.mark.parametrize("during", ["commit", "recovery"])
def test_a_power_cut_after_every_call(update, tmp_path, during):
    start = update.leave_fenced() if during == "recovery" else update.image
    update.reset(start)
    with Editor() as recorder:
        recorder.record(name=str(tmp_path / "calls"))
        (Editor.recover if during == "recovery" else change)(recorder, update.path)
    calls, rng = list(recorded_calls(tmp_path / "calls")), np.random.default_rng(0)
    for count in range(len(calls) + 1):
        for _ in range(3):
            update.reset(after_power_cut(start, calls[:count], rng))
            state = update.settle()
            assert count < len(calls) or state == ("new" if during == "commit" else "old")


def test_no_sync_makes_no_sync(update, tmp_path):
    update.reset()
    update.editor.record(name=str(tmp_path / "calls"))
    change(update.editor, update.path, flags=api.NO_SYNC)
    assert {call[0] for call in recorded_calls(tmp_path / "calls")} == {"w", "t"}
    assert contents(update.path) == update.new


def test_readers_name_recover_and_the_next_writer_rolls_back(update):
    fenced = update.leave_fenced()
    for reader in READERS:
        assert "tenlode recover" in tenlode("ls", "--reader", reader, update.path, status=2).err
    assert update.path.read_bytes() == fenced
    change(update.editor, update.path)
    assert contents(update.path) == update.new


def test_h5py_may_change_a_file_that_a_killed_writer_left_whole(update):
    update.reset()
    assert dies(lambda victim: change(victim, update.path), "kill", 3)
    with h5py.File(update.path, "a") as f:
        f["later"] = VALUES
    assert not update.editor.recover(update.path)
    assert contents(update.path) == {**update.old, "/later": api.comparable(VALUES)}


def create_and_update(editor, path, backend):
    editor.open(path, api.REPLACE, backend=backend)
    editor.write("first", VALUES, deflate=1)
    editor.commit()
    editor.write("first", -VALUES)
    editor.write("second", VALUES)
    editor.close()


@each_writer
@pytest.mark.parametrize("kind", ["kill", "once"])
def test_a_new_file_appears_whole_or_not_at_all(editor, tmp_path, backend, kind):
    path, states = tmp_path / "new.h5", []
    first = {"/": "group", "/first": api.comparable(VALUES)}
    second = {**first, "/first": api.comparable(-VALUES), "/second": api.comparable(VALUES)}
    for at in itertools.count():
        path.unlink(missing_ok=True)
        try:
            was_stopped = dies(lambda victim: create_and_update(victim, path, backend), kind, at)
        except Refused:
            was_stopped = True
        assert os.listdir(tmp_path) in ([], ["new.h5"])
        if path.exists():
            editor.recover(path)
        states.append(contents(path) if path.exists() else None)
        if not was_stopped:
            break
    assert runs_of(states) == [None, first, second]


def test_a_size_limit_leaves_the_last_commit(update):
    editor = update.editor
    for room in range(0, 30_000, 5_000):
        update.reset()
        editor.limit_size(size=len(update.image) + room)
        with refused("File too large"):
            change(editor, update.path)
        editor.discard()
        editor.limit_size()
        assert update.path.read_bytes() == update.image


def test_nothing_is_committed_after_a_failed_write(update):
    editor = update.editor
    update.reset()
    editor.open(update.path, api.UPDATE, update_memory=8192)
    editor.write("small", VALUES[:3])
    editor.fault(kind="once", at=0, errno=errno.EIO)
    with refused("/large: .*Input/output error"):
        editor.write("large", np.tile(VALUES, 100))
    for call in (editor.commit, editor.close):
        with refused("Input/output error"):
            call()
    assert update.path.read_bytes() == update.image


def fenced_with_log(old, records, version=1, start=None, old_size=None):
    """Version 1 of the undo log, from docs/durability.md alone. This must recover for ever."""
    image = bytearray(old) + b"appended by the writer that died"
    for offset, size in records:
        image[offset + 9 : offset + size] = b"\xee" * len(image[offset + 9 : offset + size])
    image[8] |= 0x80
    log = b"".join(struct.pack("<QQ", o, n) + old[o : o + n].ljust(n) for o, n in records)
    log += struct.pack("<QQ", start or len(image), old_size or len(old))
    return bytes(image) + log + struct.pack("<II", zlib.crc32(log), version) + b"TNLDUNDO"


def test_version_1_of_the_log_is_rolled_back(editor, tmp_path):
    path = tmp_path / "file.h5"
    with h5py.File(path, "w") as f:
        f["x"] = np.arange(50_000)
    old = path.read_bytes()
    path.write_bytes(fenced_with_log(old, [(0, 100), (5000, 300_001), (len(old) - 20, 20)]))
    assert editor.recover(path)
    assert path.read_bytes() == old


def test_a_log_that_cannot_be_trusted_changes_nothing(editor, tmp_path):
    path = tmp_path / "file.h5"
    old = make_old(path)
    good = fenced_with_log(old, [(0, 100)])
    for image, words in [
        (good[:-1], "corrupt: .* is missing"),
        (good[:-50] + b"?" + good[-49:], "corrupt: .* bad checksum"),
        (fenced_with_log(old, [(0, 100)], version=2), "unsupported: .* version 2"),
        (fenced_with_log(old, [(0, 100)], start=1 << 40), "does not fit the file"),
        (fenced_with_log(old, [(0, 100)], old_size=8), "does not fit the file"),
        (fenced_with_log(old, [(0, 100), (len(old) - 10, 11)]), "record that does not fit"),
        (b"some other kind of file" * 100, "not an HDF5 file"),
    ]:
        path.write_bytes(image)
        with refused(words):
            editor.recover(path)
        with pytest.raises(Refused):
            editor.open(path, api.UPDATE)
        assert path.read_bytes() == image
