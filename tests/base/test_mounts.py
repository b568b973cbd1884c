"""File systems that lack something, and processes that start with less than usual."""

import errno
import fcntl
import os
import signal
import subprocess

import h5py
import pytest

import numpy as np
from cli_support import make, make_talkative
from harness import READERS, dump, program, tenlode
from mounts import mounted, names_in

KERNEL_ENOTSUPP = 524
NO_LOCKS = {"HDF5_USE_FILE_LOCKING": "FALSE"}


@pytest.fixture
def source(tmp_path):
    return make(tmp_path / "in.h5", {"x": np.arange(3000)})


def values(path, name="/x"):
    return dump(path)[name]["values"]


@pytest.mark.parametrize(
    "mount",
    [
        "no-nameless-files",
        "no-hard-links",
        "no-nameless-files no-hard-links",
        "no-nameless-files no-hard-links no-rename-flags",
        "no-hard-links no-rename-flags",
        "no-nameless-files lost-answers",
        "no-folder-syncs",
        f"no-flock={errno.ENOSYS}",
        "interrupts short-transfers",
    ],
)
@pytest.mark.parametrize("name", ["out.h5", "out.npz"])
def test_a_new_file_is_made(tmp_path, source, mount, name):
    mounted(mount, "convert", source, tmp_path / name)
    assert values(tmp_path / name) == list(range(3000))
    assert (tmp_path / name).stat().st_mode == source.stat().st_mode
    assert names_in(tmp_path) == ["in.h5", name]


@pytest.mark.parametrize(
    "mount", ["no-nameless-files", "no-hard-links", "no-chmod no-acls", "interrupts"]
)
def test_a_file_is_replaced(tmp_path, source, mount):
    old = make(tmp_path / "old.h5", {"x": [7]})
    mounted(mount, "convert", source, old, "--force")
    assert values(old) == list(range(3000))
    assert names_in(tmp_path) == ["in.h5", "old.h5"]


@pytest.mark.parametrize("writer", READERS)
@pytest.mark.parametrize("mount", ["no-range-locks", "interrupts short-transfers"])
def test_a_file_is_updated(source, mount, writer):
    mounted(mount, "put", source, "y", "--value", 5, "--writer", writer)
    assert mounted(mount, "get", source, "y", "--ignore-writer").out == "5\n"
    with h5py.File(source) as file:
        assert file["y"][()] == 5 and file["x"][2999] == 2999


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP, KERNEL_ENOTSUPP, errno.ENOSYS])
@pytest.mark.parametrize("setting", ["", "BEST_EFFORT", "TRUE", "1"])
def test_a_failed_lock_counts_as_in_libhdf5(source, number, setting):
    is_excused = number == errno.ENOSYS and setting in ("", "BEST_EFFORT")
    variables = {"HDF5_USE_FILE_LOCKING": setting}
    status = 0 if is_excused else 2
    done = mounted(f"no-flock={number}", "ls", source, variables=variables, status=status)
    assert is_excused or "cannot lock (HDF5_USE_FILE_LOCKING=FALSE does without)" in done.err


@pytest.mark.parametrize("setting", ["FALSE", "0"])
def test_without_locking_no_lock_is_asked_for(tmp_path, source, setting):
    variables = {"HDF5_USE_FILE_LOCKING": setting, "MOUNT": f"no-flock={errno.ENOLCK}"}
    for name in source, tmp_path / "new.h5":
        done = mounted("", "put", name, "y", "--value", "[1]", variables=variables)
        assert "[no-flock]" not in done.err and values(name, "/y") == [1]
    with h5py.File(source, "r+", locking=True):
        assert "/x" in dump(source, env=os.environ | variables)


def test_without_locking_our_own_writers_still_keep_apart(tmp_path, source):
    env = os.environ | NO_LOCKS
    other = make(tmp_path / "other.h5", {"z": 1})
    command = [program("driver_hosts"), "hold", source]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as host:
        assert host.stdout.readline() == b"open\n"
        for rival in [
            ("put", source, "y", "--value", 1),
            ("recover", source),
            ("convert", other, source, "--force"),
        ]:
            assert "busy" in tenlode(*rival, env=env, status=2).err
        assert list(dump(source, env=env)) == ["/", "/x"]
    assert host.returncode == 0 and "/held" in dump(source)


def test_a_mount_without_syncs_names_the_way_out(tmp_path, source):
    done = mounted("no-syncs", "convert", source, tmp_path / "out.h5", status=2)
    assert "TENLODE_NO_SYNC=1" in done.err and names_in(tmp_path) == ["in.h5"]


def test_a_folder_sync_that_fails_is_an_error(tmp_path, source):
    done = mounted("bad-folder-syncs", "convert", source, tmp_path / "out.h5", status=2)
    assert "cannot sync its folder to disk: Input/output error" in done.err


@pytest.mark.parametrize("mount", ["late-errors", "over-quota", "no-nameless-files late-errors"])
@pytest.mark.parametrize("name", ["old.h5", "old.npz", "old.npy"])
def test_a_full_quota_keeps_the_old_file(tmp_path, source, mount, name):
    (tmp_path / name).write_bytes(b"precious")
    done = mounted(mount, "convert", source, tmp_path / name, "--force", "--no-sync", status=2)
    assert "quota exceeded" in done.err
    assert (tmp_path / name).read_bytes() == b"precious"
    assert names_in(tmp_path) == ["in.h5", name]


def test_an_error_from_closing_the_standard_output_is_reported(tmp_path, source):
    with (tmp_path / "listing").open("wb") as listing:
        command = program("tenlode_mounted"), "ls", source
        env = os.environ | {"MOUNT": "late-errors"}
        done = subprocess.run(command, env=env, stdout=listing, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"standard output: Disk quota exceeded" in done.stderr


def test_an_empty_file_takes_a_copy_and_further_records(tmp_path, source):
    np.save(tmp_path / "x.npy", np.ones(3, "f4"))
    (tmp_path / "list.txt").write_text("x.npy\n")
    for command in "cp in.h5 x empty.h5", "calib create --append -l list.txt -o empty.h5":
        (tmp_path / "empty.h5").write_bytes(b"")
        tenlode(*command.split(), cwd=tmp_path)
        assert len(dump(tmp_path / "empty.h5")) > 1


def test_an_error_from_closing_an_update_is_reported(source):
    for command in ("put", source, "y", "--value", 1, "--no-sync"), ("recover", source):
        assert "in.h5: cannot finish writing" in mounted("late-errors", *command, status=2).err


@pytest.mark.parametrize(
    ("lease", "command"),
    [
        (fcntl.F_WRLCK, "ls in.h5"),
        (fcntl.F_RDLCK, "put in.h5 y --value 1"),
        (fcntl.F_RDLCK, "convert other.h5 in.h5 --force"),
    ],
)
def test_the_holder_of_a_lease_is_waited_for(tmp_path, source, lease, command):
    make(tmp_path / "other.h5", {"z": 1})
    asked = []

    def let_go(*_):
        asked.append(fcntl.fcntl(held, fcntl.F_SETLEASE, fcntl.F_UNLCK))

    with source.open("rb") as held:
        before = signal.signal(signal.SIGIO, let_go)
        try:
            fcntl.fcntl(held, fcntl.F_SETLEASE, lease)
            tenlode(*command.split(), cwd=tmp_path)
        finally:
            signal.signal(signal.SIGIO, before)
    assert asked


def test_the_longest_names_work(tmp_path, source):
    """A name of 255 bytes, in a folder whose whole path is more than the system takes."""
    folder = os.open(tmp_path, os.O_PATH)
    for _ in range(17):
        os.mkdir("d" * 250, dir_fd=folder)
        folder, above = os.open("d" * 250, os.O_PATH, dir_fd=folder), folder
        os.close(above)
    there = {"preexec_fn": lambda: os.fchdir(folder)}
    for name in "n" * 252 + ".h5", "n" * 251 + ".npz":
        tenlode("convert", source, name, **there)
        mounted("no-nameless-files", "convert", source, name, "--force", **there)
        assert dump(name, **there)["/x"]["shape"] == [3000]
    assert "too long" in tenlode("convert", source, "n" * 253 + ".h5", status=2, **there).err
    os.close(folder)


def test_an_empty_file_takes_a_put_and_keeps_its_mode(tmp_path):
    empty = tmp_path / "tmp.XYZ"
    empty.touch(0o600)
    tenlode("put", empty, "x", "--value", "[300]", "--as", "int8", status=2)
    assert empty.read_bytes() == b""
    tenlode("put", empty, "x", "--value", "[3]")
    assert h5py.File(empty)["x"][0] == 3 and empty.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("is_empty", [False, True])
def test_whoever_loses_the_race_to_create_is_told_that_it_is_busy(tmp_path, is_empty):
    name = tmp_path / "raced.h5"
    if is_empty:
        name.touch()
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([program("driver_hosts"), "hold", name], **pipes) as loser:
        assert loser.stdout.readline() == b"open\n"
        tenlode("put", tmp_path / "winner.h5", "x", "--value", "[1]")
        (tmp_path / "winner.h5").rename(name)
        assert b"busy: another writer has just made the file" in loser.communicate()[1]
    assert list(dump(name)) == ["/", "/x"]


@pytest.mark.parametrize("mount", ["no-hard-links", "no-hard-links no-rename-flags"])
def test_force_spares_a_file_that_appears_at_the_last_moment(tmp_path, source, mount):
    """Its writer may still hold it, and would go on committing to a file without a name."""
    name = tmp_path / "raced.h5"
    done = mounted(f"{mount} late-rival", "convert", source, name, "--force", status=2)
    assert "already exists" in done.err and name.read_bytes() == b""
    assert names_in(tmp_path) == ["in.h5", "raced.h5"]


def test_messages_never_go_into_a_file_that_took_a_closed_stream(tmp_path):
    def close_streams():
        os.closerange(0, 3)

    make_talkative(tmp_path / "a.h5")
    command = "convert", tmp_path / "a.h5", tmp_path / "b.npz", "--skip-unsupported"
    tenlode(*command, preexec_fn=close_streams, status=1)
    assert np.load(tmp_path / "b.npz")["y"] == [2]
    tenlode("ls", tmp_path / "a.h5", preexec_fn=close_streams, status=2)


@pytest.mark.parametrize(
    "command", ["get in.h5 x -o -", "convert in.h5 -", "cp in.h5 x -", "put - x --value 1"]
)
def test_a_dash_is_no_output(tmp_path, source, command):
    assert "must be a file" in tenlode(*command.split(), cwd=tmp_path, status=2).err
    assert names_in(tmp_path) == [source.name]
