"""Copying and following links, in the cases that need care."""

import resource

import h5py
import pytest

import numpy as np
from harness import program, tenlode


@pytest.mark.parametrize("writer", ["direct", "libhdf5"])
def test_a_null_dataspace_has_no_element_to_copy(tmp_path, writer):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["numbers"] = h5py.Empty("f4")
        file["strings"] = h5py.Empty(h5py.string_dtype())
    tenlode("convert", tmp_path / "in.h5", tmp_path / "out.h5", "--writer", writer)
    with h5py.File(tmp_path / "out.h5") as file:
        assert file["numbers"][()] == h5py.Empty("f4")
        assert file["strings"].shape is None


def cap_memory():
    """A sanitiser reserves more address space than any cap allows."""
    if not any(name in program("tenlode").read_bytes() for name in (b"__asan_", b"__tsan_")):
        resource.setrlimit(resource.RLIMIT_DATA, (80 << 20, 80 << 20))


@pytest.mark.parametrize("chunks", [None, (50, 2)])
def test_long_strings_are_checked_and_copied_a_few_at_a_time(tmp_path, chunks):
    def row(number):
        return [bytes([97 + number % 26]) * (1 << 20), b"%d" % number]

    source, target = tmp_path / "in.h5", tmp_path / "out.h5"
    with h5py.File(source, "w") as file:
        tensor = file.create_dataset("s", (100, 2), h5py.string_dtype(), chunks=chunks)
        for number in range(100):
            tensor[number] = row(number)
    tenlode("check", source, preexec_fn=cap_memory)
    tenlode("convert", source, target, "--writer", "direct", "--no-sync", preexec_fn=cap_memory)
    with h5py.File(target) as file:
        assert all(list(file["s"][number]) == row(number) for number in range(100))
    source.unlink()
    target.unlink()


def test_long_paths_below_one_group_share_its_name(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w", libver="latest") as file:
        group = file
        for letter in "abcd":
            group = group.create_group(letter * 25000)
        for number in range(1000):
            group[f"{number:0120}"] = h5py.SoftLink("/")
    assert "1000" in tenlode("check", tmp_path / "a.h5", preexec_fn=cap_memory).out


def test_files_that_were_moved_together_find_each_other(tmp_path):
    with h5py.File(tmp_path / "part.h5", "w") as file:
        file["x"] = np.int8(7)
    with h5py.File(tmp_path / "main.h5", "w") as file:
        file["moved"] = h5py.ExternalLink(tmp_path / "old/part.h5", "/x")
        file["lost"] = h5py.ExternalLink(tmp_path / "old/lost.h5", "/x")
    assert tenlode("get", tmp_path / "main.h5", "moved").out.strip() == "7"
    assert "old/lost.h5" in tenlode("get", tmp_path / "main.h5", "lost", status=2).err
