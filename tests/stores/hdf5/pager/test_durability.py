"""Whatever interrupts a commit or a recovery, the file holds its old state or its new one."""

import errno
import itertools
import os
import struct
import zlib

import h5py
import pytest

import editor as api
import numpy as np
from crashing import after_power_cut, is_fenced, recorded_calls
from editor import Died, Editor, Refused, contents, each_writer, refused
from harness import READERS, dump, tenlode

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

    def settle(self):
        """Recovers. Before that, h5py must get a whole state or be refused."""
        was_fenced = is_fenced(self.path)
        if was_fenced:
            with pytest.raises(OSError, match="bad superblock version number"):
                contents(self.path)
        else:
            assert contents(self.path) in (self.old, self.new)
        was_rolled_back = self.editor.recover(self.path)
        state = contents(self.path)
        assert state == self.new or self.path.read_bytes() == self.image
        assert not was_rolled_back or (was_fenced and state == self.old)
        return "new" if state == self.new else "fenced" if was_fenced else "old"

    def calls_of(self, work, folder):
        with Editor() as recorder:
            recorder.record(name=str(folder / "calls"))
            work(recorder, self.path)
        calls = list(recorded_calls(folder / "calls"))
        (folder / "calls").unlink()
        return calls

    def leave_fenced(self):
        """Dies with everything overwritten, before the write that leads up to the last sync."""
        self.reset()
        letters = "".join(call[0] for call in self.calls_of(change, self.path.parent))
        self.reset()
        assert dies(lambda victim: change(victim, self.path), "kill", letters.rindex("s") - 1)
        assert is_fenced(self.path)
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


@pytest.mark.parametrize("during", ["commit", "recovery"])
def test_a_power_cut_after_every_call(update, tmp_path, during):
    start = update.leave_fenced() if during == "recovery" else update.image
    update.reset(start)
    calls = update.calls_of(Editor.recover if during == "recovery" else change, tmp_path)
    rng = np.random.default_rng(0)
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


@each_writer
def test_a_commit_syncs_twice_and_one_without_a_change_writes_nothing(editor, tmp_path, backend):
    make_old(tmp_path / "file.h5")
    editor.open(tmp_path / "file.h5", api.UPDATE, backend=backend)
    editor.record(name=str(tmp_path / "calls"))
    for _ in range(5):
        editor.write("grown", VALUES[:1], flags=api.APPEND)
        editor.commit()
        calls = editor.calls
        editor.commit()
        assert editor.calls == calls
    assert [call[0] for call in recorded_calls(tmp_path / "calls")].count("s") == 10


@pytest.mark.parametrize(("value", "syncs"), [("1", False), ("0", True), ("", True)])
def test_the_environment_turns_syncs_off(tmp_path, value, syncs):
    with Editor("env", f"TENLODE_NO_SYNC={value}") as editor:
        editor.record(name=str(tmp_path / "calls"))
        create_and_update(editor, tmp_path / "file.h5", api.AUTO)
    assert any(call[0] == "s" for call in recorded_calls(tmp_path / "calls")) == syncs


def test_readers_see_the_last_commit_and_the_next_writer_rolls_back(update):
    update.reset()
    wanted = dump(update.path)
    fenced = update.leave_fenced()
    for reader, flags in itertools.product(READERS, ([], ["--ignore-writer"])):
        assert dump(update.path, "--reader", reader, *flags) == wanted
    assert update.path.read_bytes() == fenced
    change(update.editor, update.path)
    assert contents(update.path) == update.new


@pytest.mark.parametrize("mend", ["recover", api.DIRECT, api.LIBHDF5])
def test_what_a_killed_writer_left_past_the_end_is_cut_off(update, mend):
    update.reset()
    with Editor() as victim:
        victim.open(update.path, api.UPDATE)
        victim.write("lost", np.full(100_000, 7))
        victim.process.kill()
    assert update.path.stat().st_size > len(update.image)
    if mend == "recover":
        tenlode("recover", update.path)
    else:
        update.editor.open(update.path, api.UPDATE, backend=mend)
        update.editor.close()
    assert update.path.read_bytes() == update.image


def test_a_failed_update_keeps_what_lies_past_a_damaged_end(editor, tmp_path):
    path = tmp_path / "file.h5"
    image = bytearray(make_old(path, libver="earliest"))
    image[40:48] = struct.pack("<Q", len(image) - 20_000)
    path.write_bytes(image)
    editor.open(path, api.UPDATE, backend=api.DIRECT)
    editor.write("added", np.tile(VALUES, 100))
    editor.discard()
    assert path.read_bytes() == image


@each_writer
def test_a_rollback_keeps_the_file_open_at_its_last_commit(editor, tmp_path, backend):
    path = tmp_path / "file.h5"
    editor.open(path, api.CREATE, backend=backend)
    editor.write("never", np.tile(VALUES, 50))
    editor.rollback()
    editor.write("kept", VALUES)
    editor.commit()
    editor.write("kept", -VALUES)
    editor.fault(kind="once", at=0, errno=errno.ENOSPC)
    with refused("No space left"):
        editor.write("large", np.tile(VALUES, 100))
    editor.rollback()
    assert np.array_equal(editor.read("kept"), VALUES)
    editor.write("later", VALUES[:3])
    editor.close()
    wanted = {"/kept": api.comparable(VALUES), "/later": api.comparable(VALUES[:3])}
    assert contents(path) == {"/": "group", **wanted}


@pytest.mark.parametrize("with_h5py", [False, True])
def test_freed_space_is_used_again_after_reopening(editor, tmp_path, with_h5py):
    path, rng = tmp_path / "file.h5", np.random.default_rng(1)
    wanted = {f"t{i}": np.tile(VALUES, 2) for i in range(20)}
    editor.open(path, api.CREATE)
    for name, values in wanted.items():
        editor.write(name, values)
    editor.close()
    for cycle in range(300 if with_h5py else 1000):
        name = f"t{rng.integers(20)}"
        wanted[name] = np.full(rng.integers(1000, 11_000), cycle, "i4")
        if with_h5py and cycle % 7 == 0:
            with h5py.File(path, "a") as f:
                del f[name]
                f[name] = wanted[name]
            continue
        editor.open(path, api.UPDATE)
        editor.define(name, "i4", wanted[name].shape, fill=cycle)
        editor.write(name, wanted[name][:1], np.s_[0:1,])
        if cycle % 3 == 0:
            editor.commit()
        editor.close()
    assert contents(path) == {"/": "group"} | {
        f"/{k}": api.comparable(v) for k, v in wanted.items()
    }
    assert with_h5py or path.stat().st_size < 2 * 20 * 24_000


def test_h5py_may_change_a_file_that_a_killed_writer_left_whole(update):
    update.reset()
    assert dies(lambda victim: change(victim, update.path), "kill", 1)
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


def test_a_hand_over_stays_within_its_commit(editor, tmp_path):
    path = tmp_path / "file.h5"
    make_old(path)
    with h5py.File(path, "a") as f:
        f.create_dataset(
            "odd", (8,), "i4", chunks=(8,), compression=60_000, allow_unknown_filter=True
        )
    image, states = path.read_bytes(), []

    def work(victim):
        victim.open(path, api.UPDATE)
        victim.write("replaced", np.tile(VALUES, 30))
        with refused("60000"):
            victim.write("odd", [1], np.s_[0:1,])
        assert victim.hand_overs()["count"] == 1
        victim.remove("odd")
        victim.close()

    for at in itertools.count():
        path.write_bytes(image)
        died = dies(work, "kill", at)
        editor.recover(path)
        with h5py.File(path) as f:
            states.append(("odd" in f, len(f["replaced"][...])))
        if not died:
            break
    assert runs_of(states) == [(True, len(VALUES)), (False, 30 * len(VALUES))]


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
    """Version 1 of the undo log, from docs/commit-protocol.md alone. This must recover for ever."""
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
        (fenced_with_log(old, [(0, 100)], version=3), "unsupported: .* version 3"),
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
        with refused(words):
            editor.open(path, api.READ)
        assert path.read_bytes() == image
