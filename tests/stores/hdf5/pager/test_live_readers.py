"""Readers beside a writer."""

import itertools
import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import h5py
import pytest

import editor as api
import numpy as np
from editor import Editor, each_writer, refused
from harness import READERS, dump, program, tenlode
from stepping import make_first_step, running, step_by_editor, step_by_h5py, tensors_at, write_step

REFRESHED, UNCHANGED, NO_WRITER = range(3)
ENDLESS = 1 << 40


@pytest.fixture
def path(tmp_path):
    make_first_step(tmp_path / "file.h5")
    return tmp_path / "file.h5"


@pytest.fixture
def reader():
    with Editor() as second:
        yield second


def commit_steps(editor, steps):
    for step in steps:
        write_step(editor, step)
        editor.commit()


@each_writer
@pytest.mark.parametrize("reading", [api.DIRECT, api.LIBHDF5])
def test_a_reader_keeps_its_commit_until_it_refreshes(editor, reader, path, backend, reading):
    editor.open(path, api.UPDATE, backend=backend)
    commit_steps(editor, [1])
    write_step(editor, 2)
    reader.open(path, api.READ, flags=api.IGNORE_WRITER, backend=reading)
    assert reader.refresh()["state"] == UNCHANGED
    editor.commit()
    commit_steps(editor, range(3, 12))
    editor.write("large", np.arange(300_000))
    editor.commit()
    assert step_by_editor(reader) == 1
    assert reader.refresh()["state"] == REFRESHED
    assert step_by_editor(reader) == 11
    editor.close()
    assert step_by_editor(reader) == 11
    assert reader.refresh(timeout=60)["state"] == NO_WRITER


@pytest.mark.parametrize("reading", [api.DIRECT, api.LIBHDF5])
def test_a_reader_keeps_what_a_writer_cuts_off_the_file(editor, reader, path, reading):
    last = np.arange(20_000)
    with h5py.File(path, "a") as f:
        f["last"] = last
    reader.open(path, api.READ, flags=api.IGNORE_WRITER, backend=reading)
    editor.open(path, api.UPDATE)
    editor.remove("last")
    editor.commit()
    assert step_by_editor(reader) == 0
    editor.close()
    assert path.stat().st_size < last.nbytes
    assert np.array_equal(reader.read("last"), last)


def test_a_writer_may_begin_while_a_reader_opens(editor, reader, path):
    """It commits before each of the reader's looks at the file's size and time, in turn."""
    with ThreadPoolExecutor() as pool:
        for look in itertools.count():
            reader.fault(kind="stop", at=look)
            opening = pool.submit(reader.open, path, api.READ, flags=api.IGNORE_WRITER)
            while not os.waitid(os.P_PID, reader.process.pid, os.WSTOPPED | os.WNOHANG):
                if opening.done():
                    reader.fault(kind="none", at=ENDLESS)
                    assert look > 3
                    return
                time.sleep(0.001)
            try:
                editor.open(path, api.UPDATE)
                commit_steps(editor, [look + 1])
            finally:
                reader.process.send_signal(signal.SIGCONT)
            opening.result()
            assert step_by_editor(reader) in (look, look + 1)
            reader.close()
            editor.close()


def test_a_reader_that_was_overtaken_says_so(editor, reader, path):
    reader.open(path, api.READ, flags=api.IGNORE_WRITER)
    for step in (1, 2, 3):
        editor.open(path, api.UPDATE)
        write_step(editor, step)
        editor.close()
    with refused("stale: .*a writer has changed the file since"):
        reader.read("same")
    assert reader.refresh()["state"] == REFRESHED
    assert step_by_editor(reader) == 3


def test_a_reader_outlives_a_killed_writer(editor, reader, path):
    reader.open(path, api.READ, flags=api.IGNORE_WRITER)
    editor.open(path, api.UPDATE)
    commit_steps(editor, [1, 2, 3])
    editor.process.kill()
    editor.process.wait()
    assert step_by_editor(reader) == 0
    assert [reader.refresh()["state"] for _ in range(2)] == [REFRESHED, NO_WRITER]
    assert step_by_editor(reader) == 3


def test_a_reader_holds_no_more_old_bytes_than_its_cap(editor, reader, path):
    reader.open(path, api.READ, flags=api.IGNORE_WRITER, update_memory=10_000)
    editor.open(path, api.UPDATE)
    commit_steps(editor, [1])
    with refused("stale: .*update_memory"):
        reader.read("same")


def test_a_refresh_finds_the_file_that_took_the_name(editor, reader, path):
    reader.open(path, api.READ, flags=api.IGNORE_WRITER)
    editor.open(path, api.REPLACE)
    editor.write("other", [7])
    editor.close()
    assert step_by_editor(reader) == 0
    assert reader.refresh()["state"] == REFRESHED
    assert reader.read("other") == [7]


def test_a_stalled_reader_is_given_up(reader, path):
    """The steps overwrite 80 MB in all."""
    reader.open(path, api.READ, flags=api.IGNORE_WRITER)
    with running("write", path, 3000) as writer:
        largest = 0
        while writer.poll() is None:
            largest = max(largest, path.stat().st_size)
            time.sleep(0.01)
    assert largest < 40 << 20 and step_by_h5py(path) == 3000


@pytest.mark.parametrize("writing", [[], ["reopen"]], ids=["commits", "reopens"])
def test_a_dump_beside_a_writer_that_never_pauses(path, writing):
    with h5py.File(path, "a") as f:
        for i in range(2000):
            f[f"many/{i}"] = i
    steps = set()
    with running("write", path, ENDLESS, *writing), running("watch", path) as watcher:
        for reader in (*READERS, "direct", "direct"):
            lines = dump(path, "--ignore-writer", "--reader", reader)
            step = lines["/same"]["values"][0]
            found = {
                name: lines[f"/{name}"]["values"]
                for name in ("same", "log", "odd")
                if f"/{name}" in lines
            }
            assert found == {name: values.tolist() for name, values in tensors_at(step).items()}
            steps.add(step)
    assert len(steps) == 4 and watcher.numbers[0] > 0


def test_a_rapid_writer_is_whole_wherever_it_stops(editor, path):
    """By then its commits go through mappings, where no system call can be made to fail."""
    rng = np.random.default_rng(0)
    for _ in range(12):
        path.unlink()
        make_first_step(path)
        command = [program("driver_live"), "write", str(path), str(ENDLESS)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
            try:
                assert writer.stdout.readline() == b"ready\n"
                step = 0
                while step < 100:
                    time.sleep(rng.uniform(0.01, 0.03))
                    editor.open(path, api.READ, flags=api.IGNORE_WRITER)
                    step = step_by_editor(editor)
                    editor.close()
                time.sleep(rng.uniform(0.01, 0.03))
            finally:
                writer.kill()
        editor.recover(path)
        assert step_by_h5py(path) >= step


def test_a_writer_that_is_stopped_can_be_read(editor, path):
    with running("write", path, ENDLESS) as writer:
        writer.send_signal(signal.SIGSTOP)
        try:
            editor.open(path, api.READ, flags=api.IGNORE_WRITER)
            step_by_editor(editor)
            editor.close()
        finally:
            writer.send_signal(signal.SIGCONT)


def test_follow_prints_each_row_once(editor, path):
    editor.open(path, api.UPDATE)
    command = [program("tenlode"), "get", path, "rows", "--follow", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        for first in range(0, 12, 4):
            rows = np.arange(first, first + 4).reshape(2, 2)
            editor.write("rows", rows, flags=api.APPEND)
            editor.commit()
            assert json.loads(follower.stdout.readline())["values"] == rows.ravel().tolist()
        editor.write("rows", [[-1, -2]], flags=api.APPEND)
        editor.close()
        assert json.loads(follower.stdout.read())["values"] == [-1, -2]
    assert follower.returncode == 0


def test_follow_without_a_writer(path):
    assert tenlode("get", path, "log", "--follow").out.split() == ["0"]
    assert "no such object" in tenlode("get", path, "none", "--follow", status=2).err
    assert "no rows" in tenlode("get", path, "/", "--attr", "step", "--follow", status=2).err
