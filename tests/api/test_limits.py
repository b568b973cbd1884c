"""Just below a limit a file works. Past it the refusal is quick, and takes little memory."""

import struct
import subprocess

import h5py
import pytest

import numpy as np
from harness import program, tenlode
from hdf5_patching import ADDRESS_SPACE, IS_SANITIZED


def capped(*arguments):
    """The exit status and messages of a command that has 3 s of CPU time and capped memory."""
    caps = ["--cpu=30"] if IS_SANITIZED else ["--cpu=3", f"--as={ADDRESS_SPACE}"]
    command = ["prlimit", *caps, program("tenlode"), *arguments, "--reader", "direct"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stderr


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.h5"


def test_nested_groups(path):
    with h5py.File(path, "w") as file:
        file.create_group("/g" * 1023)
    assert capped("check", path) == (0, "")
    with h5py.File(path, "a") as file:
        file.create_group("/g" * 1100)
    status, messages = capped("check", path)
    assert status == 1 and "nested more than 1024 deep" in messages


def test_links_followed(path):
    with h5py.File(path, "w") as file:
        file["0"] = 7
        for i in range(65):
            file[str(i + 1)] = h5py.SoftLink(f"/{i}")
    assert capped("get", path, "64") == (0, "")
    status, messages = capped("get", path, "65")
    assert status == 2 and "more than 64" in messages


def test_axes_with_those_of_an_array_type(path):
    with h5py.File(path, "w") as file:
        for name, inner in ("fits", (1,)), ("over", (1, 1)):
            file.create_dataset(name, (1,) * 31, np.dtype(("i1", inner)))
    assert capped("get", path, "fits") == (0, "")
    status, messages = capped("get", path, "over")
    assert status == 2 and "more than 32 axes" in messages


def test_the_size_of_one_string(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("s", (), "S54321")
    assert capped("get", path, "s") == (0, "")
    path.write_bytes(
        path.read_bytes().replace(struct.pack("<I", 54321), struct.pack("<I", 1 << 31))
    )
    status, messages = capped("get", path, "s")
    assert status == 2 and "an element of 2147483648 bytes is too large" in messages


@pytest.mark.parametrize("dtype", ["f8", h5py.string_dtype()])
def test_a_vast_tensor_that_is_nearly_unwritten(path, dtype):
    with h5py.File(path, "w") as file:
        tensor = file.create_dataset("x", (1 << 25, 1 << 25), dtype, chunks=(8, 8))
        tensor[5, 1 << 24] = 1 if dtype == "f8" else "one"
    copy = path.with_name("copy.h5")
    assert capped("check", path) == (0, "")
    assert capped("convert", path, copy) == (0, "")
    assert capped("diff", path, copy) == (0, "")


@pytest.mark.parametrize("writer", ["direct", "libhdf5"])
def test_a_writer_nests_exactly_as_deep_as_can_be_read(tmp_path, writer):
    name = tmp_path / "deep.h5"
    options = "--value", 1, "--writer", writer
    tenlode("put", name, "/g" * 1024, *options)
    tenlode("put", name, "/h" * 1023, "--attr", "a", *options)
    for command in [
        ("put", name, "/i" * 1025, *options),
        ("put", name, "/i" * 1024, "--attr", "a", *options),
        ("mv", name, "/h", "/i" * 1024),
    ]:
        assert "more than 1024 deep" in tenlode(*command, status=2).err
    tenlode("check", name)


def test_a_move_counts_the_groups_below(tmp_path):
    name = tmp_path / "deep.h5"
    tenlode("put", name, "/g" * 600, "--attr", "a", "--value", 1)
    assert "more than 1024 deep" in tenlode("mv", name, "/g", "/h" * 425, status=2).err
    tenlode("mv", name, "/g", "/h" * 424)
    tenlode("check", name)


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer needs all of the address space")
@pytest.mark.parametrize(
    ("codec", "reader"), [("deflate", "direct"), ("blosc", "direct"), ("zstd", "libhdf5")]
)
def test_a_lack_of_memory_is_not_damage(tmp_path, codec, reader):
    np.save(tmp_path / "x.npy", np.arange(4 << 20, dtype="f4"))
    storage = "--filter", codec, "--chunks", 4 << 20
    tenlode("convert", tmp_path / "x.npy", tmp_path / "x.h5", *storage)
    command = program("tenlode"), "check", tmp_path / "x.h5", "--reader", reader, "--threads", "1"
    for mib in range(16, 512, 8):
        done = subprocess.run(["prlimit", f"--as={mib << 20}", *command], capture_output=True)
        if done.returncode == 0:
            break
        assert done.returncode == 2 and b"out of memory" in done.stderr, (mib, done.stderr)
        assert b"damaged" not in done.stdout
    assert mib > 16 and done.returncode == 0
