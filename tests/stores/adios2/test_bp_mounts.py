"""BP folders are staged as files are: on awkward mounts, with their access, and under signals."""

import functools
import itertools
import os
import resource
import signal
import subprocess

import h5py
import pytest

import numpy as np
from cli_support import make
from harness import dump, program, tenlode
from mounts import mounted, names_in


@pytest.fixture
def source(tmp_path):
    return make(tmp_path / "in.h5", {"x": [1, 2]})


@pytest.fixture
def old(tmp_path):
    tenlode("convert", make(tmp_path / "old.h5", {"x": [7]}), tmp_path / "old.bp")
    (tmp_path / "old.h5").unlink()
    return tmp_path / "old.bp"


def access(folder):
    facts = {p.name: p.stat() for p in [folder, *folder.iterdir()]}
    return {name: (each.st_uid, each.st_gid, each.st_mode) for name, each in facts.items()}


def test_a_folder_is_replaced_on_a_poor_mount_and_keeps_its_access(tmp_path, source, old):
    for path in [old, *old.iterdir()]:
        if os.geteuid() == 0:
            os.chown(path, 1000, 2000)
        path.chmod(0o2751 if path == old else 0o640)
    before = access(old)
    mounted("no-rename-flags no-folder-syncs no-range-locks", "convert", source, old, "--force")
    assert dump(old)["/x"]["values"] == [1, 2] and access(old) == before
    assert names_in(tmp_path) == ["in.h5", "old.bp"]


@pytest.mark.parametrize("more", [(), ("--no-sync",)])
def test_the_timings_of_adios2_are_as_private_as_the_rest(source, old, more):
    for path in old.iterdir():
        path.chmod(0o600)
    tenlode("convert", source, old, "--force", "--parameters", "Profile=On", *more, umask=0)
    assert (old / "profiling.json").stat().st_mode & 0o777 == 0o600


def test_a_read_only_folder_is_not_replaced(tmp_path, source, old):
    old.chmod(0o555)
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    command = [*powerless, program("tenlode"), "convert", source, old, "--force"]
    done = subprocess.run(command, capture_output=True)
    old.chmod(0o755)
    assert done.returncode == 2 and b"Permission denied" in done.stderr
    assert dump(old)["/x"]["values"] == [7] and names_in(tmp_path) == ["in.h5", "old.bp"]


def test_a_lack_of_descriptors_is_not_damage(source, folder):
    tenlode("convert", source, folder)
    for most in itertools.count(6):
        limit = functools.partial(resource.setrlimit, resource.RLIMIT_NOFILE, (most, most))
        done = tenlode("check", folder, preexec_fn=limit, status=None)
        if done.returncode == 0:
            break
        assert done.returncode == 2 and "Too many open files" in done.err.splitlines()[-1]
    assert most > 6


def test_a_failure_within_a_step_is_the_only_message(tmp_path):
    source = make(tmp_path / "in.h5", {"a": np.zeros(1 << 20), "z": h5py.SoftLink("/a")})
    done = tenlode("convert", source, tmp_path / "out.bp", status=2)
    assert len(done.err.splitlines()) == 1 and names_in(tmp_path) == ["in.h5"]


def test_a_signal_keeps_the_old_folder_until_the_new_one_has_its_name(tmp_path, source, old):
    for moment in itertools.count(1):
        mount = f"signal={int(signal.SIGTERM)} moment={moment}"
        done = subprocess.run(
            [program("tenlode_mounted"), "convert", source, old, "--force"],
            env=os.environ | {"MOUNT": mount, "TENLODE_NO_SYNC": "0"},
            capture_output=True,
        )
        assert names_in(tmp_path) == ["in.h5", "old.bp"]
        if dump(old)["/x"]["values"] != [7]:
            break
        assert done.returncode == -signal.SIGTERM and b"interrupted" in done.stderr
        assert b"corrupt" not in done.stderr
    assert moment > 4, "each of its files is synced first"
    assert dump(old)["/x"]["values"] == [1, 2]
