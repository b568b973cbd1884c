"""A file that replaces another keeps its access, and no temporary file gives anybody more."""

import os
import re
import struct

import pytest

import numpy as np
from cli_support import make
from harness import dump, run, tenlode
from mounts import mounted, names_in

ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
OWNER, USER, OWN_GROUP, GROUP, MASK, OTHERS = 0x01, 0x02, 0x04, 0x08, 0x10, 0x20
NOBODY = 0xFFFFFFFF


def acl(*entries):
    """Each entry is a tag, permissions and perhaps an id."""
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *(*e, NOBODY)[:3]) for e in entries)


def access(path):
    facts = path.stat()
    labels = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return facts.st_uid, facts.st_gid, facts.st_mode, labels


def give_away(path):
    """To another owner if we are root, and to another group if we have one."""
    groups = [2000] if os.geteuid() == 0 else [g for g in os.getgroups() if g != os.getegid()]
    os.chown(path, 1000 if os.geteuid() == 0 else -1, groups[0] if groups else -1)
    return bool(groups)


@pytest.fixture
def source(tmp_path):
    return make(tmp_path / "in.h5", {"x": np.arange(3000)})


@pytest.fixture
def old(tmp_path):
    return make(tmp_path / "old.h5", {"x": [7]})


@pytest.mark.parametrize("mount", ["", "no-nameless-files", "no-hard-links"])
def test_owner_group_acl_and_labels_are_kept(source, old, mount):
    os.setxattr(old, ACL, acl((OWNER, 6), (USER, 6, 1234), (OWN_GROUP, 0), (MASK, 6), (OTHERS, 0)))
    os.setxattr(old, "user.origin", b"beamline 4")
    give_away(old)
    before = access(old)
    mounted(mount, "convert", source, old, "--force")
    assert access(old) == before and dump(old)["/x"]["shape"] == [3000]


def test_the_folders_default_acl_reaches_only_new_files(tmp_path, source, old):
    old.chmod(0o640)
    before = access(old)
    generous = acl((OWNER, 7), (USER, 7, 1234), (OWN_GROUP, 5), (MASK, 7), (OTHERS, 0))
    os.setxattr(tmp_path, DEFAULT_ACL, generous)
    tenlode("convert", source, old, "--force")
    tenlode("convert", source, tmp_path / "new.h5")
    assert access(old) == before and ACL in os.listxattr(tmp_path / "new.h5")


@pytest.mark.parametrize(("before", "after"), [(0o660, 0o600), (0o664, 0o644), (0o604, 0o600)])
def test_a_group_that_cannot_be_kept_gives_nobody_more(source, old, before, after):
    if not give_away(old):
        pytest.skip("this user has only one group")
    old.chmod(before)
    mounted("no-chown", "convert", source, old, "--force")
    assert old.stat().st_mode & 0o777 == after


def test_nor_does_it_under_an_acl(source, old):
    def with_rights(common):
        named = (USER, 6, 1234), (OWN_GROUP, common), (GROUP, 0, 77)
        return acl((OWNER, 6), *named, (MASK, 6), (OTHERS, common))

    if not give_away(old):
        pytest.skip("this user has only one group")
    os.setxattr(old, ACL, with_rights(4))
    mounted("no-chown", "convert", source, old, "--force")
    assert os.getxattr(old, ACL) == with_rights(0)


def writes(done):
    """The files that were written, with their modes and whether they close on exec."""
    return set(re.findall(r"\[write (\d+) (\d+) (\d)\]", done.err))


@pytest.mark.parametrize("mount", ["watch", "watch no-nameless-files"])
@pytest.mark.parametrize(("name", "files"), [("old.h5", 1), ("old.npz", 2)])
def test_temporary_files_are_private(tmp_path, source, mount, name, files):
    (tmp_path / name).touch(0o600)
    done = mounted(mount, "convert", source, tmp_path / name, "--force", umask=0)
    assert [facts[1:] for facts in writes(done)] == [("600", "1")] * files


def test_changes_past_their_memory_wait_in_a_private_file_even_in_a_read_only_folder(tmp_path):
    folder, spare = tmp_path / "read-only", tmp_path / "spare"
    folder.mkdir(), spare.mkdir()
    name = make(folder / "a.h5", {"x": np.zeros(100_000, "u1")})
    for place, mode in (folder, 0o700), (spare, 0o500):
        folder.chmod(mode)
        done = run("driver_hosts", "spill", name, env=os.environ | {"TMPDIR": str(spare)}, umask=0)
        assert re.fullmatch(rf"{place}/#\d+ \(deleted\) 600\n", done.out)
    assert set(dump(name)["/x"]["values"]) != {0} and names_in(folder) == ["a.h5"]
